"""Each of Gemini CLI's messages, and each change to its list of them, as the builder's items."""

from collections.abc import Iterator

from runtree.formats import builder
from runtree.formats.builder import About, Compaction, End, Entry, Failure, Item, Note, Prompt, Response, Rewind
from runtree.formats.gemini_parts import Record, call_of, fields_in, images_in, parts_of, result_of, text_in
from runtree.formats.usage import UsageRule
from runtree.formats.values import as_dict, as_id, as_list, as_text, as_time
from runtree.model import Status

SESSION_CONTEXT = "<session_context>"
AFTER_SUMMARY = "Got it. Thanks for the additional context!"

_TOKENS = UsageRule("input", "output", "cached", reads_in_input=True, further_input="tool", further_output="thoughts")
_INJECTED = (SESSION_CONTEXT, "<hook_context>", "System: Potential loop detected")
_CANCELLED = "Request cancelled."
_UNFINISHED = ("validating", "scheduled", "awaiting_approval", "executing")
_SUBMIT = "complete_task"


def decode(record: Record) -> Entry:
    if "$rewindTo" in record:
        return Entry([Rewind(name="rewind", to=as_id(record["$rewindTo"]) or "")])
    if "$set" in record:
        return _update(record)
    if "$patch" in record:  # it trims or restates what the model is sent, and what happened stays as it was
        return Entry([builder.mark("patch")])
    if "sessionId" in record:
        return Entry([About(name="session", session_title=as_text(record.get("summary")))], record.get("startTime"))
    if "sideFile" in record:
        return Entry([builder.mark("project", as_text(record.get("value")))])
    return Entry(list(_message(record)), record.get("timestamp"), as_id(record.get("id")))


def listed_in(record: Record) -> list[Record]:
    return list(map(as_dict, as_list(as_dict(record.get("$set", record)).get("messages"))))


def said(message: Record) -> str:
    return text_in(parts_of(message.get("content")))


def summary_among(messages: list[Record]) -> int | None:
    """The position of a compaction's summary among these messages.

    A compaction has no record of its own, but its summary opens the new history and gets a stock reply.
    """
    return next((at for at, reply in enumerate(messages[1:3]) if said(reply) == AFTER_SUMMARY), None)


def _update(record: Record) -> Entry:
    """Decode a change to the session's fields.

    A new list of messages only repeats work, but for the summary or the context that opens it.
    """
    fields, messages = as_dict(record["$set"]), listed_in(record)
    item: Item = About(name="update", session_title=as_text(fields.get("summary")))
    if (at := summary_among(messages)) is not None:
        item = Compaction(said(messages[at]))
    elif len(messages) == 1 and said(messages[0]).startswith(SESSION_CONTEXT):
        item = Note(said(messages[0]), name="context")
    return Entry([item], fields.get("lastUpdated"))


def _message(message: Record) -> Iterator[Item]:
    kind, text = as_text(message.get("type")), said(message)
    if kind == "user":
        yield _from_user(message)
    elif kind == "gemini":
        yield from _from_model(message)
    elif kind == "error":
        yield Failure(text)
    elif kind not in ("info", "warning"):
        yield builder.unknown(kind or "message")
    elif text:
        yield Note(text, name=kind, status=Status.INTERRUPTED if text == _CANCELLED else Status.DONE)
    else:
        yield builder.mark(kind)


def _from_user(message: Record) -> Item:
    parts = parts_of(message.get("content"))
    if fields_in(parts, "functionResponse"):
        return builder.mark("tool results")
    text, typed = text_in(parts), text_in(parts_of(message.get("displayContent")))
    if not typed and all(as_text(part.get("text")).startswith(_INJECTED) for part in parts):
        return Note(text, name="context")
    return Prompt(text, title=typed, blocks=images_in(parts))


def _from_model(message: Record) -> Iterator[Item]:
    parts, model = parts_of(message.get("content")), as_text(message.get("model"))
    calls = list(map(as_dict, as_list(message.get("toolCalls"))))
    if model or message.get("tokens"):
        thoughts = [
            "\n".join(filter(None, (as_text(each.get("subject")), as_text(each.get("description")))))
            for each in map(as_dict, as_list(message.get("thoughts")))
        ]
        thinking = "\n\n".join(thoughts) or text_in(parts, thought=True)
        counts = _TOKENS.read(message.get("tokens"))
        yield Response(text_in(parts), name=model, thinking=thinking, blocks=images_in(parts), counts=counts)
        yield About(model=model)
    else:
        yield Note(text_in(parts), name="gemini", is_step=bool(calls))
    for fields in calls:
        call, result = call_of(fields), result_of(parts_of(fields.get("result")), fields)
        result.id, result.ended, result.child = call.id, as_time(fields.get("timestamp")), as_id(fields.get("agentId"))
        yield from (call,) if fields.get("status") in _UNFINISHED else (call, result)
        if call.name == _SUBMIT and fields.get("status") == "success":  # this is how a subagent answers
            yield End(name=_SUBMIT, ended=result.ended)
    # The model is not asked again once the person has refused all its calls.
    if calls and all(fields.get("status") == "cancelled" for fields in calls):
        yield End(name="cancelled", status=Status.INTERRUPTED, ended=as_time(calls[-1].get("timestamp")))
