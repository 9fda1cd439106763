"""Each of OpenCode's messages, with its parts, as the builder's items."""

from collections.abc import Iterator
from typing import Any

from runtree.formats import builder
from runtree.formats.builder import About, Compaction, End, Entry, Item, Note, Prompt, Request, Response, Rewind, Start
from runtree.formats.endings import is_bad_stop
from runtree.formats.opencode import tools
from runtree.formats.opencode.flat import with_parts
from runtree.formats.outline import digest
from runtree.formats.setups import settings_in
from runtree.formats.usage import Counts, UsageRule
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text, as_time
from runtree.model import Flag, Setup, Status

Record = dict[str, Any]

SESSION = "session"  # the one field of the record that keeps a session's own
EMPTY = "empty message"

_TOKENS = UsageRule("tokens.input", "tokens.output", "tokens.cache.read", "tokens.cache.write", cost="cost")
_ABORTED = ("MessageAbortedError", "aborted")
_GOES_ON = ("", "tool-calls", "unknown")
_UNDERSTOOD = ("text", "reasoning", "file", "tool", "step-start", "step-finish", "compaction", "subtask")
_BOOKKEEPING = ("patch", "snapshot", "agent")


def decode(record: Record) -> Entry:
    if is_session_record(record):
        return Entry(_session(as_dict(record[SESSION])))
    info, parts = info_of(record), parts_of(record)
    entry = Entry([], as_dict(info.get("time")).get("created"), id_in(info, "id"))
    if info.get("role") == "user":
        entry.items = [*_user(info, parts), *_asides(parts)] or [builder.mark(EMPTY)]
    elif info.get("role") == "assistant":
        entry.items = [*_assistant(info, parts), *_asides(parts)]
        entry.key = _copy_key(info, parts)
    else:
        entry.items = [_other(info)]
    return entry


def is_session_record(record: Record) -> bool:
    return record.keys() == {SESSION}


def info_of(message: Record) -> Record:
    return as_dict(with_parts(message).get("info"))


def parts_of(message: Record) -> list[Record]:
    return list(map(as_dict, as_list(with_parts(message).get("parts"))))


def id_in(fields: Record, name: str) -> str | None:
    """The id in a field, unless a filter of secrets has redacted it."""
    found = as_id(fields.get(name))
    return None if found and "REDACTED" in found else found


def setup_in(record: Record) -> Setup:
    info = info_of(record)
    if info.get("role") != "user":
        return Setup()
    settings = settings_in(as_dict(info.get("model")) | info, "agent", "providerID", "variant", "tools")
    return Setup([as_text(info.get("system"))], settings=settings)


def _session(info: Record) -> list[Item]:
    title = as_text(info.get("title"))
    items: list[Item] = [About(title, name=SESSION, session_title=title)]
    if undone := as_id(as_dict(info.get("revert")).get("messageID")):
        items.append(Rewind(to=undone))
    return items


def _user(info: Record, parts: list[Record]) -> Iterator[Item]:
    texts, files = _of_type(parts, "text"), _of_type(parts, "file")
    typed = _joined([part for part in texts if not part.get("synthetic")])
    typed = typed or "\n\n".join(as_text(part.get("prompt")) for part in _of_type(parts, "subtask"))
    if typed or files:
        yield Prompt(typed, title=typed, blocks=tools.attached(files))
        yield Start(run=id_in(info, "id"))
    if added := _joined([part for part in texts if part.get("synthetic")]):
        yield Note(added, name="added by OpenCode")
    for part in _of_type(parts, "compaction"):
        yield builder.mark("compaction requested", "automatic" if part.get("auto") else "by the user")


def _assistant(info: Record, parts: list[Record]) -> Iterator[Item]:
    time, error = as_dict(info.get("time")), as_dict(info.get("error"))
    steps, started, completed = _steps(parts), as_time(time.get("created")), as_time(time.get("completed"))
    response = None
    for step in steps:
        is_last = step is steps[-1]
        if _is_model_call(info, step):
            is_retry = response is not None and response.status is Status.UNKNOWN
            response = _response(info, step, is_last, is_only=len(steps) == 1)
            response.started, started = started, response.ended
            response.flags |= Flag.RETRY if is_retry else 0
            yield response
        elif not step and not completed and info.get("summary") is not True:
            yield Request(name=as_text(info.get("modelID")), started=started)
        for part in _of_type(step, "tool"):
            yield from tools.call_and_result(part, id_in(part, "callID"), is_aborted=error.get("name") in _ABORTED)
    finish = as_text(info.get("finish"))
    if response is None:
        return
    if info.get("summary") is True and response.status is Status.DONE:
        yield Compaction(_joined(_of_type(parts, "text")), started=completed, ended=completed)
    elif error or (finish not in _GOES_ON and completed and not _of_type(steps[-1], "tool")):
        status = Status.FAILED if is_bad_stop(response.stop) else response.status
        yield End(name=as_text(error.get("name")) or finish, status=status, ended=completed)


def _steps(parts: list[Record]) -> list[list[Record]]:
    steps: list[list[Record]] = [[]]
    has_begun = False
    for part in parts:
        if part.get("type") == "step-start":
            steps += [[]] if has_begun else []
            has_begun = True
        steps[-1].append(part)
    return steps


def _is_model_call(info: Record, step: list[Record]) -> bool:
    """Whether a step of a message is a model call.

    A message also holds what OpenCode runs unasked: the user's shell command, or a command's subagent.
    """
    has_answer = any(part.get("type") in ("step-start", "step-finish", "text", "reasoning") for part in step)
    return has_answer or bool(info.get("error") or _counts(info, info).usage)


def _response(info: Record, step: list[Record], is_last: bool, is_only: bool) -> Response:
    finished, completed = _of_type(step, "step-finish"), as_time(as_dict(info.get("time")).get("completed"))
    response = Response(name=as_text(info.get("modelID")), thinking=_joined(_of_type(step, "reasoning")))
    if finished or is_only:
        response.counts = _counts(finished[-1] if finished else info, info)
    if info.get("summary") is True:
        response.flags = Flag.SIDE_CALL
    else:
        response.text, response.blocks = _joined(_of_type(step, "text")), tools.attached(_of_type(step, "file"))

    # A message is completed only when its tools are, so the model had finished when the last of them began.
    asked = [tools.times_of(part)[0] for part in _of_type(step, "tool")]
    written = [as_time(as_dict(part.get("time")).get("end")) for part in step]
    response.ended = max(filter(None, asked or written), default=None)
    if is_last and completed and not any(asked):
        response.ended = completed
    else:
        response.flags |= Flag.TIME_INFERRED

    error, finish = as_dict(info.get("error")), as_text(info.get("finish"))
    if not is_last:
        response.status = Status.DONE if finished else Status.UNKNOWN
    elif error:
        response.status = Status.INTERRUPTED if error.get("name") in _ABORTED else Status.FAILED
        response.error = as_text(as_dict(error.get("data")).get("message")) or as_text(error.get("name"))
    elif finished or completed:
        response.stop = finish.replace("-", "_")
    else:
        response.status = Status.RUNNING
    return response


def _counts(holder: Record, info: Record) -> Counts:
    counts = _TOKENS.read(holder)
    if not counts.usage or not counts.usage.tokens:  # no call is free: it broke off before its usage came
        return counts._replace(usage=None)
    tokens = as_dict(holder.get("tokens"))
    total, reasoning = as_count(tokens.get("total")), as_count(tokens.get("reasoning")) or 0
    # The output included reasoning until after the total was introduced.
    is_apart = total != counts.usage.tokens if total else "type" in info or reasoning > (counts.usage.output or 0)
    return _TOKENS._replace(further_output="tokens.reasoning").read(holder) if is_apart else counts


def _copy_key(info: Record, parts: list[Record]) -> str | None:
    """A key that is the same on every copy of a message. A fork gives its copies new ids, and changes nothing else."""
    time, usage = as_dict(info.get("time")), _TOKENS.read(info).usage
    if not (usage and usage.tokens and as_time(time.get("completed"))):
        return None
    calls = [part.get("callID") for part in _of_type(parts, "tool")]
    return f"opencode:{as_time(time.get('created'))}:{digest([time['completed'], usage[:4], calls]):x}"


def _asides(parts: list[Record]) -> Iterator[Item]:
    for part in parts:
        kind = as_text(part.get("type"))
        if kind == "retry":
            cause = as_dict(as_dict(part.get("error")).get("data")).get("message")
            yield Note(as_text(cause), name=kind, flags=Flag.RETRY)
        elif kind in _BOOKKEEPING:
            yield builder.mark(kind, "\n".join(map(as_text, as_list(part.get("files")))) or as_text(part.get("name")))
        elif kind not in _UNDERSTOOD:
            yield builder.unknown(kind or "part")


def _other(info: Record) -> Item:
    kind, text = as_text(info.get("type")), as_text(info.get("text"))
    if kind == "compaction" and info.get("status", "completed") == "completed":
        return Compaction(as_text(info.get("summary")))
    if kind == "shell":
        output = as_text(info.get("output")) or as_text(as_dict(info.get("output")).get("output"))
        return Note(f"$ {as_text(info.get('command'))}\n{output}", name="command")
    if kind in ("synthetic", "system", "skill"):
        return Note(text, name=kind)
    return builder.mark(kind) if kind.endswith(("-switched", "compaction")) else builder.unknown(kind or "message")


def _of_type(parts: list[Record], kind: str) -> list[Record]:
    return [part for part in parts if part.get("type") == kind]


def _joined(parts: list[Record]) -> str:
    return "\n\n".join(filter(None, (as_text(part.get("text")) for part in parts)))
