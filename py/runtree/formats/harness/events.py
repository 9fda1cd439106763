"""Gathers a run's records into events."""

import re
from collections.abc import Callable
from typing import Any

from runtree.formats.outline import one_line, rate_limit_flag
from runtree.formats.rollout import Draft, Entry
from runtree.formats.source import Line
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text, as_time
from runtree.model import Event, Flag, Kind, Status

RESUME_REPAIR = "SESSION_RESUME_INTERRUPTED"
SPAWN_TOOL = "task"

_CANCELLED = re.compile(r"\b(?:run|operation|request) (?:was )?(?:aborted|cancell?ed)\b", re.IGNORECASE)


class RunEvents(Draft):
    def __init__(self, prefix: str, lines: list[Line], entries: list[Entry], problems: list[str]) -> None:
        super().__init__(prefix, lines, entries, problems)
        self.model_name = ""
        self.status: Status | None = None  # None until the run ends
        self.end: int | None = None
        self.last_model: Event | None = None
        self.spans: dict[str, dict[str, Any]] = {}  # by event id
        self.children: dict[str, str] = {}  # the subagent that a call names, by event id
        self.call_ids: dict[str, str] = {}  # by event id
        self._calls: dict[str, Event] = {}  # the latest for each id, because a provider may use one again
        self._announced: Event | None = None  # a model call that has been started, but not yet requested
        self._compaction: Event | None = None

    def gather(self) -> None:
        for entry in self.each_entry():
            _HANDLERS.get(entry.kind, RunEvents._unknown)(self, entry)

    def _mark(self, entry: Entry, kind: Kind = Kind.MARK) -> Event:
        return self.add(kind, entry.kind.rpartition("/")[2])

    def _unknown(self, entry: Entry) -> None:
        self._mark(entry, Kind.UNKNOWN)

    def _settings(self, entry: Entry) -> None:
        self.model_name = as_text(entry.payload.get("model")) or self.model_name
        self._mark(entry)

    def _message(self, entry: Entry) -> None:
        self._mark(entry, Kind.PROMPT if entry.kind == "message/user" else Kind.NOTE)

    def _open(self, event: Event, payload: dict[str, Any]) -> None:
        event.started_at = as_time(payload.get("startedAt")) or self.time
        self.spans[event.id] = as_dict(payload.get("span"))

    def _close(self, event: Event, payload: dict[str, Any]) -> None:
        timing = as_dict(payload.get("timing"))
        start, end = as_time(timing.get("startedAt")), as_time(timing.get("endedAt"))
        if start is None or end is None:
            event.flags |= Flag.TIME_INFERRED
            if timing:
                self.report("its timing is not a pair of dates")
        event.started_at, event.ended_at = start or event.started_at, end or self.time
        self.spans[event.id] = as_dict(payload.get("span")) or self.spans.get(event.id, {})

    def _new_model(self) -> Event:
        model = self.add(Kind.MODEL, self.model_name)
        model.step = (self.last_model.step or 0) + 1 if self.last_model else 1
        model.status, model.flags = Status.RUNNING, Flag.UNCOUNTED
        self.last_model = model
        return model

    def _model_started(self, entry: Entry) -> None:
        self._announced = self._new_model()

    def _model_requested(self, entry: Entry) -> None:
        model, self._announced = self._announced or self._new_model(), None
        self.attach(model)
        model.name = as_text(entry.payload.get("model")) or model.name
        self._open(model, entry.payload)

    def _model_completed(self, entry: Entry) -> None:
        payload, last = entry.payload, self.last_model
        model = last if last and last.status is Status.RUNNING else self._new_model()
        self._announced = None
        self.attach(model)
        self._close(model, payload)
        model.name = as_text(payload.get("model")) or model.name
        model.status = Status.DONE
        model.flags &= ~Flag.UNCOUNTED
        counts = as_dict(as_dict(payload.get("usage")).get("tokenUsage"))
        model.usage = self.usage(counts, "inputTokens", "cachedInputTokens", "outputTokens")
        model.preview = one_line(
            ", ".join(as_text(as_dict(call).get("name")) for call in as_list(payload.get("toolCalls")))
        )

    def _about_model(self, entry: Entry) -> None:
        if self.last_model:
            self.attach(self.last_model)
        else:
            self._mark(entry)

    def _call(self, about: dict[str, Any]) -> Event:
        """The call that the line in hand speaks of. Whichever record names it first begins it."""
        call_id, model = as_id(about.get("callId") or about.get("toolCallId")), self.last_model
        call = self._calls.get(call_id or "")
        if call and (call.status is Status.RUNNING or model is None or call.step == model.step):
            self.attach(call)
            return call
        name = as_text(about.get("name") or about.get("toolName"))
        call = self.add(Kind.SPAWN if name == SPAWN_TOOL else Kind.TOOL, name, call_id)
        call.status = Status.RUNNING
        if model:
            call.step, call.span_parent, call.flags = model.step, model.id, Flag.SPAN_PARENT_INFERRED
        if call_id:
            self._calls[call_id] = call
            self.call_ids[call.id] = call_id
        return call

    def _about_call(self, entry: Entry) -> None:
        self._call(as_dict(entry.payload.get("request", entry.payload)))

    def _tools_requested(self, entry: Entry) -> None:
        requests = as_list(entry.payload.get("toolRequests"))
        for request in requests:
            self._call(as_dict(request))
        if not requests:
            self._about_model(entry)

    def _tool_started(self, entry: Entry) -> None:
        self._open(self._call(entry.payload), entry.payload)

    def _tool_finished(self, entry: Entry) -> None:
        payload = entry.payload
        call = self._call(payload)
        if payload.get("isError") and call.id not in self.spans:
            call.kind = Kind.TOOL  # it never started, so it launched nothing
        self._close(call, payload)
        error = as_dict(as_dict(payload.get("result")).get("error"))
        _settle(call, payload, as_text(error.get("message")) or as_text(payload.get("modelOutput")))
        if child := as_id(payload.get("subagentSessionId")):
            call.kind = Kind.SPAWN
            self.children[call.id] = child

    def _tool_output(self, entry: Entry) -> None:
        """It is written after its whole batch, so its time is never the call's end."""
        payload = entry.payload
        known = as_id(payload.get("callId")) in self._calls
        call = self._call(payload)
        if not known:
            call.flags |= Flag.UNCOUNTED
        if is_repair(entry):
            call.flags |= Flag.REPAIRED
            call.status = Status.INTERRUPTED if call.status is Status.RUNNING else call.status
        elif call.status is Status.RUNNING:
            _settle(call, payload, as_text(payload.get("output")))

    def _compacted(self, entry: Entry) -> None:
        if entry.kind == "compaction_summary":
            self._compaction = self.add(Kind.COMPACTION, "compaction")
            return
        compaction, self._compaction = self._compaction or self.add(Kind.COMPACTION, "compaction"), None
        self.attach(compaction)
        compaction.tokens_before = as_count(as_dict(entry.payload.get("tokenUsageBeforeCompaction")).get("totalTokens"))

    def _succeeded(self, entry: Entry) -> None:
        self.status, self.end = Status.DONE, self.position
        self._mark(entry)

    def _stopped(self, entry: Entry) -> None:
        self.end = self.position
        error = as_text(entry.payload.get("error"))
        # A cancelled subagent ends with `run_failed`.
        if entry.kind == "event/run_cancelled" or _CANCELLED.search(error):
            self.status = Status.INTERRUPTED
            self._mark(entry, Kind.NOTE)
            return
        model = self.last_model
        failure = model if model and model.status is Status.RUNNING else self.add(Kind.ERROR, "error")
        self.attach(failure)
        self.status = failure.status = Status.FAILED
        failure.error, failure.ended_at = one_line(error), self.time
        failure.flags |= rate_limit_flag(error)


def is_repair(entry: Entry) -> bool:
    """Whether this is the output that a resume makes up for a call that the run before it left open."""
    output = as_text(entry.payload.get("output"))
    return entry.kind == "function_call_output" and bool(entry.payload.get("isError")) and RESUME_REPAIR in output[:200]


def _settle(call: Event, payload: dict[str, Any], error: str) -> None:
    call.status = Status.FAILED if payload.get("isError") else Status.DONE
    if call.status is Status.FAILED:
        call.error = one_line(error)


_HANDLERS: dict[str, Callable[[RunEvents, Entry], None]] = {
    "session_meta": RunEvents._settings,
    "turn_context": RunEvents._settings,
    "message/system": RunEvents._message,
    "message/user": RunEvents._message,
    "message/assistant": RunEvents._about_model,
    "function_call": RunEvents._about_call,
    "function_call_output": RunEvents._tool_output,
    "compaction_summary": RunEvents._compacted,
    "event/run_started": RunEvents._settings,
    "event/model_started": RunEvents._model_started,
    "event/model_requested": RunEvents._model_requested,
    "event/assistant_delta": RunEvents._about_model,
    "event/model_completed": RunEvents._model_completed,
    "event/step_created": RunEvents._about_model,
    "event/tool_requested": RunEvents._tools_requested,
    "event/tool_permission_decided": RunEvents._about_call,
    "event/approval_requested": RunEvents._about_call,
    "event/approval_resolved": RunEvents._about_call,
    "event/tool_started": RunEvents._tool_started,
    "event/tool_finished": RunEvents._tool_finished,
    "event/history_compacted": RunEvents._compacted,
    "event/run_succeeded": RunEvents._succeeded,
    "event/run_failed": RunEvents._stopped,
    "event/run_cancelled": RunEvents._stopped,
}
