"""Each of the harness's records, as the builder's items. One fact is written in up to seven records."""

import re
from collections.abc import Callable
from typing import Any

from runtree.formats import builder
from runtree.formats.builder import About, Call, Compaction, End, Failure, Item, Note, Prompt, Request, Response, Result
from runtree.formats.harness.meanings import exit_code_of
from runtree.formats.outline import value_block
from runtree.formats.rollout import Entry, first_text, unwrap
from runtree.formats.usage import UsageRule
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text, as_time, parsed
from runtree.model import Block, Flag, Part, Status

Payload = dict[str, Any]

RESUME_REPAIR = "SESSION_RESUME_INTERRUPTED"

_TOKENS = UsageRule("inputTokens", "outputTokens", "cachedInputTokens", reads_in_input=True, writes_in_input=True)
_CANCELLED = re.compile(r"\b(?:run|operation|request) (?:was )?(?:aborted|cancell?ed)\b", re.IGNORECASE)
_SETTINGS = ("session_meta", "turn_context", "event/run_started")


def decode(record: dict[str, Any]) -> builder.Entry:
    kind, payload = unwrap(record)
    word = kind.rpartition("/")[2]
    if kind in _SETTINGS:
        items: list[Item] = [About(name=word, model=as_text(payload.get("model")))]
    else:
        items = _DECODERS[kind](payload) if kind in _DECODERS else [builder.unknown(word)]
    if kind in ("event/model_requested", "event/tool_started"):
        items[0].started = as_time(payload.get("startedAt")) or as_time(record.get("timestamp"))
    return builder.Entry(items, record.get("timestamp"))


def is_repair(entry: Entry) -> bool:
    """Whether this is the output that a resume makes up for a call that the run before it left open."""
    output = as_text(entry.payload.get("output"))
    return entry.kind == "function_call_output" and bool(entry.payload.get("isError")) and RESUME_REPAIR in output[:200]


def _prompt(payload: Payload) -> list[Item]:
    text = as_text(payload.get("content"))
    return [Prompt(text, title=text.removeprefix("Task:\n").partition("\nGoal:")[0].partition("\nContext:")[0])]


def _requested(payload: Payload) -> list[Item]:
    messages = map(as_dict, as_list(as_dict(payload.get("request")).get("messages")))
    return [Request(name=as_text(payload.get("model")), blocks=list(map(_context, messages)))]


def _context(message: Payload) -> Block:
    said = message.get("content") or {name: value for name, value in message.items() if name not in ("role", "content")}
    return value_block(Part.CONTEXT, said or "", as_text(message.get("role")))


def _completed(payload: Payload) -> list[Item]:
    texts = (as_text(as_dict(message).get("text")) for message in as_list(payload.get("assistantMessages")))
    counts = _TOKENS.read(as_dict(payload.get("usage")).get("tokenUsage"))
    response = Response("\n\n".join(filter(None, texts)), name=as_text(payload.get("model")), counts=counts)
    return [_timed(response, payload)]


def _timed(item: Item, payload: Payload) -> Item:
    timing = as_dict(payload.get("timing"))
    item.started, item.ended = as_time(timing.get("startedAt")), as_time(timing.get("endedAt"))
    if timing and not (item.started and item.ended):
        item.counts = item.counts._replace(faults=(*item.counts.faults, "its timing is not a pair of dates"))
    return item


def _call_id(payload: Payload) -> str | None:
    return as_id(payload.get("callId") or payload.get("toolCallId"))


def _call(payload: Payload) -> Call:
    """A tool call, from whichever record names it first."""
    about = as_dict(payload.get("request", payload))
    return Call(
        id=_call_id(about),
        name=first_text(about, "name", "toolName"),
        arguments=parsed(as_dict(about.get("input", about)).get("argumentsJson")),
    )


def _tools_requested(payload: Payload) -> list[Item]:
    return [_call(as_dict(request)) for request in as_list(payload.get("toolRequests"))] or [Request(continues=True)]


def _approval(payload: Payload) -> list[Item]:
    call = _call(payload)
    call.blocks = [Block(Part.NOTE, as_text(as_dict(payload.get("resolution")).get("type")), "approval")]
    return [call]


def _result(payload: Payload, output: object) -> Result:
    result = Result(value_block(Part.RESULT, output or "").text, id=_call_id(payload))
    result.name = as_text(payload.get("toolName"))
    result.exit_code = exit_code_of(result.text) if result.name == "shell" else None
    if payload.get("isError"):
        result.status = Status.FAILED
        result.error = as_text(as_dict(as_dict(payload.get("result")).get("error")).get("message"))
    elif result.exit_code:
        result.error = result.text.removesuffix("\n\nstderr:\n(empty)")
    return result


def _finished(payload: Payload) -> list[Item]:
    result = _result(payload, payload.get("modelOutput"))
    result.child = as_id(payload.get("subagentSessionId"))
    return [_call(payload), _timed(result, payload)]


def _output(payload: Payload) -> list[Item]:
    """A call's output. It is written after its whole batch, so its time is never the call's end."""
    result = _result(payload, payload.get("output"))
    result.echo = True
    if is_repair(Entry("function_call_output", payload)):
        result.status, result.flags = Status.INTERRUPTED, Flag.REPAIRED
    return [result]


def _compacted(payload: Payload) -> list[Item]:
    before = as_count(as_dict(payload.get("tokenUsageBeforeCompaction")).get("totalTokens"))
    return [Compaction(first_text(payload, "summary", "reason"), echo=True, tokens_before=before)]


def _failed(payload: Payload) -> list[Item]:
    error = as_text(payload.get("error"))
    # A cancelled subagent ends with `run_failed`.
    if _CANCELLED.search(error):
        return _cancelled(error, "run_failed")
    return [Failure(error), End(name="run_failed", status=Status.FAILED)]


def _cancelled(reason: str, word: str) -> list[Item]:
    return [Note(reason, name=word), End(name=word, status=Status.INTERRUPTED)]


_DECODERS: dict[str, Callable[[Payload], list[Item]]] = {
    "message/system": lambda payload: [Note(as_text(payload.get("content")), name="system")],
    "message/user": _prompt,
    "message/assistant": lambda payload: [Response(as_text(payload.get("content")), continues=True, echo=True)],
    "function_call_output": _output,
    "compaction_summary": lambda payload: [Compaction(as_text(payload.get("content")))],
    "event/model_started": lambda _: [Request()],
    "event/model_requested": _requested,
    "event/assistant_delta": lambda payload: [Request(as_text(payload.get("delta")), continues=True)],
    "event/model_completed": _completed,
    "event/step_created": lambda _: [Request(continues=True)],
    "event/tool_requested": _tools_requested,
    **dict.fromkeys(
        ("function_call", "event/tool_permission_decided", "event/approval_requested", "event/tool_started"),
        lambda payload: [_call(payload)],
    ),
    "event/approval_resolved": _approval,
    "event/tool_finished": _finished,
    "event/history_compacted": _compacted,
    "event/run_succeeded": lambda _: [End(name="run_succeeded")],
    "event/run_failed": _failed,
    "event/run_cancelled": lambda payload: _cancelled(as_text(payload.get("reason")), "run_cancelled"),
}
