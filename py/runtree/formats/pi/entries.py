"""Each of Pi's entries, as the builder's items."""

import re
from typing import Any

from runtree.formats import builder
from runtree.formats.builder import About, Call, Compaction, Entry, Item, Note, Prompt, Response, Result, Start
from runtree.formats.changes import hunks_of
from runtree.formats.meanings import COMMON_TOOLS, DELEGATES, RUNS, SEARCHES, Tools, as_exit_code
from runtree.formats.outline import arguments_line, digest
from runtree.formats.pi import openclaw
from runtree.formats.setups import settings_in, tools_in
from runtree.formats.usage import Counts, UsageRule
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text, as_time, parsed
from runtree.model import Block, Flag, Kind, Part, Setup, Status

Record = dict[str, Any]

# Extensions add tools of their own.
TOOLS: Tools = {**COMMON_TOOLS, "bash": RUNS, "exec": RUNS, "find": SEARCHES, "sessions_spawn": DELEGATES}

_TOKENS = UsageRule("input", "output", "cacheRead", "cacheWrite", cache_write_1h="cacheWrite1h", cost="cost.total")
_EXIT_LINE = re.compile(r"Command exited with code (-?\d{1,10})\)?$")
_ABORTED = ("Command aborted", "Operation aborted")
_STOPS = {"aborted": Status.INTERRUPTED, "error": Status.FAILED}
_BOOKKEEPING = ("thinking_level_change", "custom", "label", "context_edit")


def decode(record: Record) -> Entry:
    if record.get("type") == "session":
        return Entry([About(name="session", model=as_text(record.get("modelId")))], record.get("timestamp"))
    entry = Entry(_items(record), record.get("timestamp"), as_id(record.get("id")))
    if "parentId" in record:
        entry.parent = as_id(record["parentId"]) or builder.ROOT
    # An id has only eight digits, and the first version has none.
    if stamp := as_text(entry.time):
        entry.key = f"pi:{entry.id or digest(record)}:{stamp}"
    return entry


def mark_retry(entry: Entry, record: Record, state: dict[str, Any]) -> None:
    first = entry.items[0]
    if isinstance(first, Response) and state.get("failed"):
        first.flags |= Flag.RETRY
    if record.get("type") == "message":
        state["failed"] = as_dict(record.get("message")).get("stopReason") == "error"


def setup_in(record: Record) -> Setup:
    tools = tools_in(as_dict(record.get("message")).get("toolsAdded"))
    return Setup(tools=tools, settings=settings_in(record, "thinkingLevel"))


def _items(record: Record) -> list[Item]:
    kind = as_text(record.get("type"))
    if kind == "message":
        return _message(as_dict(record.get("message")))
    if kind == "compaction":
        return [_compaction(record), *_own_call(record)]
    if kind == "branch_summary":
        return [Start(), Note(as_text(record.get("summary")), name="branch summary"), *_own_call(record)]
    if kind == "custom_message":
        return [_custom(record)]
    if kind == "usage":  # of work outside the conversation, such as keeping the cache warm
        counts, model = _counts(record.get("usage")), as_text(record.get("model"))
        return [Note(as_text(record.get("kind")), name=model, counts=counts, flags=Flag.SUMMED)]
    if kind == "model_change":
        return [About(as_text(record.get("modelId")), name=kind, model=as_text(record.get("modelId")))]
    if kind == "session_info":
        return [About(name=kind, session_title=as_text(record.get("name")))]
    if kind in _BOOKKEEPING:
        return [builder.mark(kind, as_text(record.get("thinkingLevel") or record.get("label")))]
    return [builder.mark(record["sideFile"]) if as_text(record.get("sideFile")) else builder.unknown(kind or "entry")]


def _message(message: Record) -> list[Item]:
    role = as_text(message.get("role"))
    if role == "user":
        text = _text(message)
        return [Prompt(text, title=openclaw.task_in(text), blocks=_images(message))]
    if role == "assistant":
        return [_response(message), *map(_call, _blocks(message, "toolCall"))]
    if role == "toolResult":
        return [_result(openclaw.unwrapped_result(message, _text(message))), *_own_call(message)]
    if role == "system":
        sections = filter(None, (_text(message), *map(as_text, as_dict(message.get("sections")).values())))
        return [Note(name=role, kind=Kind.MARK, blocks=[Block(Part.CONTEXT, "\n\n".join(sections), role)])]
    if role == "bashExecution":
        return [Note(f"$ {as_text(message.get('command'))}\n{as_text(message.get('output'))}", name="command")]
    return [_custom(message) if role in ("custom", "hookMessage") else builder.unknown(role or "message")]


def _response(message: Record) -> Response:
    stop = as_text(message.get("stopReason"))
    return Response(
        _text(message),
        name=as_text(message.get("model")),
        thinking="\n\n".join(filter(None, (as_text(each.get("thinking")) for each in _blocks(message, "thinking")))),
        started=as_time(message.get("timestamp")),
        stop=stop,
        status=_STOPS.get(stop, Status.DONE),
        error=as_text(message.get("errorMessage")),
        counts=_counts(message.get("usage")),
    )


def _counts(fields: object) -> Counts:
    counts = _TOKENS.read(fields)
    if not counts.usage or counts.usage.tokens == 0:  # no call is free: it broke off before its usage came
        return counts._replace(usage=None)
    # Some versions left Google's cached tokens in the input, and then the parts exceed the total by just those.
    total, cached = as_count(as_dict(fields).get("totalTokens")), counts.usage.cache_read
    if total and cached and counts.usage.tokens == total + cached:
        return _TOKENS._replace(reads_in_input=True).read(fields)
    return counts


def _own_call(holder: Record) -> list[Item]:
    """The model call that a summary or a tool made itself, if any."""
    counts = _counts(holder.get("usage"))
    return [Response(counts=counts, flags=Flag.SIDE_CALL)] if counts.usage or counts.faults else []


def _call(block: Record) -> Call:
    name, arguments = openclaw.unwrapped_call(as_text(block.get("name")), block.get("arguments"))
    return Call(id=as_id(block.get("id")), name=name, arguments=arguments)


def _result(message: Record) -> Result:
    text, details, tool = _text(message), as_dict(message.get("details")), as_text(message.get("toolName"))
    result = Result(text, id=as_id(message.get("toolCallId")), name=tool, blocks=_images(message))
    if tool == "bash" and message.get("isError") is False:
        result.exit_code = 0
    elif tool in ("bash", "exec"):
        ending = _EXIT_LINE.search(text[-100:]) if message.get("isError") else None
        result.exit_code = int(ending[1]) if ending else as_exit_code(details.get("exitCode"))
    elif tool == "sessions_spawn":
        result.child = as_id((details or as_dict(parsed(text))).get("childSessionKey"))
    if message.get("isError"):
        result.status = Status.INTERRUPTED if text.endswith(_ABORTED) else Status.FAILED
    if patch := hunks_of(as_text(details.get("patch"))):
        result.amend = lambda change: change._replace(patch=patch)
    if as_dict(details.get("truncation")).get("truncated"):
        result.flags = Flag.TRUNCATED
    return result


def _compaction(record: Record) -> Compaction:
    index = as_count(record.get("firstKeptEntryIndex"))
    return Compaction(
        as_text(record.get("summary")),
        tokens_before=as_count(record.get("tokensBefore")),
        kept_from=as_id(record.get("firstKeptEntryId")) if index is None else builder.on_line(index + 1),
    )


def _custom(holder: Record) -> Note:
    # OpenClaw notes each call that a tool made, with no text.
    text = _text(holder) or arguments_line(settings_in(as_dict(holder.get("details")), "toolName", "input"))
    return Note(text, name=as_text(holder.get("customType")), blocks=_images(holder))


def _blocks(message: Record, kind: str) -> list[Record]:
    return [block for block in map(as_dict, as_list(message.get("content"))) if block.get("type") == kind]


def _text(message: Record) -> str:
    return as_text(message.get("content")) or "\n".join(
        as_text(block.get("text")) for block in _blocks(message, "text")
    )


def _images(message: Record) -> list[Block]:
    return [
        Block(Part.IMAGE, f"data:{as_text(block.get('mimeType'))};base64,{as_text(block.get('data'))}")
        for block in _blocks(message, "image")
    ]
