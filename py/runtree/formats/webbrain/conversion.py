"""A run of another format, in WebBrain's terms. What those cannot say is carried beside them; see `restore.py`."""

from collections.abc import Iterator

from runtree.formats import carried
from runtree.formats.outline import text_of, value_of
from runtree.formats.values import as_record
from runtree.formats.webbrain.fields import VERDICTS, Data
from runtree.formats.webbrain.reader import VERSION
from runtree.model import Block, Event, Flag, FullRun, Kind, Part, Status, Usage

STATUS_WORDS = {Status.FAILED: "error", Status.INTERRUPTED: "cancelled"}
VERDICT_WORDS = {status: word for word, status in VERDICTS.items()}


def converted(full: FullRun) -> tuple[bytes, list[bytes]]:
    """The run record and its events."""
    run_id = full.run.id or full.run.identity
    events: list[bytes] = []
    unlisted: list[Data] = []
    for sequence, (event, blocks) in enumerate(zip(full.events, full.contents, strict=True)):
        own = carried.of_placed_event(event, sequence, _without_a_field(event, blocks))
        step = None if event.flags & Flag.INHERITED else event.step
        for kind, data in _events(event, blocks, is_task=event.id == full.run.task_event):
            record = {"runId": run_id, "seq": len(events) + 1, "ts": event.ended_at or event.started_at, "kind": kind}
            events.append(as_record({**record, "data": {"step": step, **data}, carried.KEY: own}))
            own = {}
        if own:
            unlisted.append(own)
    own = carried.of_run(full.run) | {carried.UNLISTED: unlisted}
    return as_record({"runId": run_id, **_run(full), carried.KEY: own}), events


def _run(full: FullRun) -> Data:
    run, totals = full.run, full.run.totals
    contents = {event.id: blocks for event, blocks in zip(full.events, full.contents, strict=True)}
    return {
        "conversationId": run.session,
        "parentRunId": run.parent_id,
        "parentSessionId": run.parent_session or (full.parent.session if full.parent else None),
        "delegationDepth": min(full.depth or int(run.parent_id is not None), 64),
        "traceFormatVersion": VERSION,
        "startedAt": run.started_at,
        "endedAt": run.ended_at,
        "durationMs": run.duration,
        "status": STATUS_WORDS.get(run.status, run.status.value),
        "model": run.model,
        "userMessage": text_of(contents.get(run.task_event or "", []), Part.PROMPT) or run.title,
        "finalContent": text_of(contents.get(run.answer_event or "", []), Part.ANSWER) or None,
        "stepCount": totals.steps,
        "totalInputTokens": totals.usage.context or 0,
        "totalOutputTokens": totals.output or 0,
        "totalCost": totals.cost or 0,
        "llmRequestCount": totals.model_calls,
        "llmResponseCount": totals.model_calls,
        "toolCallCount": totals.tool_calls,
        "errorCount": totals.errors,
        "retryCount": totals.retries,
        "totalLlmLatencyMs": totals.model_ms or 0,
        "totalToolLatencyMs": totals.tool_ms or 0,
        "convertedFrom": run.source,
    }


def _is_counted(event: Event) -> bool:
    """Whether an event is counted in this run.

    WebBrain counts every call and error that it finds, so any other becomes a note.
    """
    return not event.flags & (Flag.INHERITED | Flag.UNCOUNTED)


def _without_a_field(event: Event, blocks: list[Block]) -> list[Block]:
    """The content that `_events` writes only in a note, or not at all. A request's context repeats earlier events."""
    if event.kind is Kind.MARK:
        return []
    written = {Part.CONTEXT, Part.IMAGE}
    if _is_counted(event):
        if event.is_tool_call:
            has_result = any(block.part is Part.RESULT for block in blocks)
            written |= {Part.ARGUMENTS, Part.RESULT if has_result else Part.ERROR}
        elif event.kind is Kind.MODEL:
            written |= {Part.ANSWER, Part.ERROR} if event.status is Status.FAILED else {Part.ANSWER}
        elif event.kind is Kind.ERROR:
            written.add(Part.ERROR)
    return [block for block in blocks if block.part not in written]


def _events(event: Event, blocks: list[Block], is_task: bool) -> Iterator[tuple[str, Data]]:
    counted = _is_counted(event)
    if event.kind is Kind.MODEL and counted:
        if thinking := text_of(blocks, Part.THINKING):
            yield "note", {"note": "thinking", "extra": {"text": thinking}}
        answer = {"model": event.name, "content": text_of(blocks, Part.ANSWER) or None}
        yield "llm_response", {**answer, "usage": _usage(event.usage), "latencyMs": event.duration or None}
        if event.status is Status.FAILED:
            yield "error", {"phase": "agent", "message": text_of(blocks, Part.ERROR) or event.error}
    elif event.is_tool_call and counted:
        yield "tool", _tool(event, blocks)
    elif event.kind is Kind.ERROR and counted:
        yield "error", {"phase": "agent", "message": text_of(blocks, Part.ERROR) or event.error}
    elif not is_task and event.kind not in (Kind.MARK, Kind.IMAGE):
        text = "\n\n".join(block.text for block in blocks if block.part not in (Part.IMAGE, Part.CONTEXT))
        name = "llm_retry" if event.flags & Flag.RETRY else event.kind.value
        yield "note", {"note": name, "extra": {"name": event.name, "text": text or event.preview}}
    for block in blocks:
        if block.part is Part.IMAGE:
            yield "screenshot", {"caption": block.label, "screenshot_base64": block.text}


def _tool(event: Event, blocks: list[Block]) -> Data:
    arguments = value_of(blocks, Part.ARGUMENTS)
    call = {
        "name": event.name,
        "args": arguments if arguments is None or isinstance(arguments, dict) else {"input": arguments},
        "result": value_of(blocks, Part.RESULT),
        "resultStatus": VERDICT_WORDS.get(event.status, "unknown"),
        "latencyMs": event.duration or None,
    }
    return {**call, "outcome": {"success": False, "error": event.error}} if event.status is Status.FAILED else call


def _usage(usage: Usage | None) -> Data | None:
    if usage is None:
        return None
    fields = {
        "prompt_tokens": usage.context,
        "completion_tokens": usage.output,
        "cached_tokens": usage.cache_read,
        "cache_write_tokens": usage.cache_write,
        "cost": usage.cost,
    }
    return {name: value for name, value in fields.items() if value is not None}
