"""The outline of a WebBrain run, from its recorded events."""

from collections.abc import Callable
from typing import ClassVar

from runtree.formats.meanings import describe_action
from runtree.formats.outline import arguments_line, digest, leaves, one_line
from runtree.formats.values import as_count, as_dict, as_list, as_text, as_time
from runtree.formats.webbrain.fields import LIMITS, Data, is_cut, positive, status_of, usage_of, verdict
from runtree.formats.webbrain.meanings import TOOLS
from runtree.model import Event, Flag, Kind, Status

CODE_FLAGS = {
    "RATE_LIMIT": Flag.RATE_LIMITED,
    "COST_LIMIT": Flag.LIMIT_REACHED,
    "SERVICE_WORKER_EVICTED": Flag.REPAIRED,
}


class Outline:
    """Builds a run's outline from its recorded events, given in the order of their sequence numbers."""

    def __init__(self, model: str) -> None:
        self.events: list[Event] = []
        self.unanswered: dict[int | None, Event] = {}  # by step
        self.last_answer: Event | None = None
        self.looped = False
        self._model = model
        self._ids: set[str] = set()
        self._batch: list[Event] = []

    def add(self, position: int, record: Data) -> None:
        data, kind, time = as_dict(record.get("data")), as_text(record.get("kind")), as_time(record.get("ts"))
        step = as_count(data.get("step"))
        if kind == "llm_response" and step in self.unanswered:
            event = self.unanswered.pop(step)
            event.records = (*event.records, position)
        else:
            name = kind or "event"
            event = Event(self._new_id(record, position), Kind.UNKNOWN, name, "", time, step=step, records=(position,))
            self.events.append(event)
        event.ended_at = time
        # An event is written when its work ends.
        if time is not None and (latency := positive(data.get("latencyMs"))) and latency < time:
            event.started_at = time - latency
        if "code" in data:
            event.flags |= CODE_FLAGS.get(as_text(data["code"]), 0)
        if data.get("repaired") is True or data.get("phase") == "repair":
            event.flags |= Flag.REPAIRED
        if describe := self._DESCRIBERS.get(kind):
            describe(self, event, data)
        else:
            event.preview = arguments_line(record.get("data"))

    def _new_id(self, record: Data, position: int) -> str:
        event_id = f"e{as_count(record.get('seq'))}"
        if event_id in self._ids or event_id == "eNone":
            event_id = f"r{position}"
        self._ids.add(event_id)
        return event_id

    def _request(self, event: Event, data: Data) -> None:
        event.kind, event.name = Kind.MODEL, as_text(data.get("model")) or self._model
        event.status, event.ended_at, event.preview = Status.INTERRUPTED, None, "No response was recorded"
        event.flags |= Flag.UNCOUNTED | (Flag.TRUNCATED if is_cut(data.get("messages")) else 0)
        self.unanswered[event.step] = event

    def _response(self, event: Event, data: Data) -> None:
        requested = event.name if event.kind is Kind.MODEL else self._model
        event.kind, event.name, event.status = Kind.MODEL, as_text(data.get("model")) or requested, Status.DONE
        event.flags &= ~Flag.UNCOUNTED
        event.usage = usage_of(data.get("usage"))
        text = as_text(data.get("content"))
        tools = ", ".join(as_text(as_dict(call).get("name")) for call in as_list(data.get("toolCalls")))
        event.preview = one_line(text or tools or as_text(data.get("phase")))
        event.digest, event.size = (digest(text), len(text)) if text else (0, as_count(data.get("contentChars")))
        if data.get("empty") is True:
            _fail(event, _words("The response was empty", data.get("emptyReason")))
        self.last_answer = event

    def _tool(self, event: Event, data: Data) -> None:
        arguments, result = data.get("args"), data.get("result")
        event.kind, event.name = Kind.TOOL, as_text(data.get("name")) or "tool"
        if arguments is not None:
            event.preview, event.digest = arguments_line(arguments), digest(arguments)
        describe_action(event, TOOLS, arguments)
        event.status, cause = verdict(data)
        event.error = one_line(cause)
        if is_cut(result):
            event.flags |= Flag.TRUNCATED
            event.size = as_count(as_dict(result).get("length"))
        elif result is not None:
            event.size = sum(map(len, leaves(result)))
        # No call id is recorded, and the oldest runs give a tool no step either.
        if self.last_answer and event.step in (None, self.last_answer.step):
            event.span_parent, event.step = self.last_answer.id, self.last_answer.step
        if isinstance(data.get("batch"), dict):
            self._batch.append(event)
        elif event.name == "browser_batch":  # written after the actions in it
            for action in self._batch:
                if action.step == event.step:
                    action.span_parent = event.id
            self._batch = []

    def _error(self, event: Event, data: Data) -> None:
        message = as_text(data.get("message")) or _words(data.get("code"), data.get("phase")) or "Error"
        event.kind, event.preview = Kind.ERROR, one_line(message)
        _fail(event, message)
        # Runs from before error codes have only the provider's words.
        if "rate limit" in message.lower():
            event.flags |= Flag.RATE_LIMITED
        self.looped |= data.get("phase") == "loop"

    def _screenshot(self, event: Event, data: Data) -> None:
        event.kind, event.preview = Kind.IMAGE, one_line(as_text(data.get("caption")))

    def _vision(self, event: Event, data: Data) -> None:
        event.kind, event.name = Kind.MODEL, as_text(data.get("model")) or "vision"
        event.flags |= Flag.SIDE_CALL
        event.preview = one_line(as_text(data.get("description")) or _words("Vision", data.get("context")))
        if cause := as_text(data.get("error")) or as_text(data.get("errorCode")):
            _fail(event, cause)

    def _note(self, event: Event, data: Data) -> None:
        extra = as_dict(data.get("extra"))
        event.kind, event.name, event.preview = Kind.NOTE, as_text(data.get("note")) or "note", arguments_line(extra)
        if event.name == "llm_retry":
            event.flags |= Flag.RETRY | (Flag.RATE_LIMITED if extra.get("code") == "RATE_LIMIT" else 0)
        elif event.name == "system_one" and extra.get("decision") == "usage":
            event.kind, event.name, event.preview = Kind.MODEL, as_text(extra.get("model")) or event.name, event.name
            event.flags |= Flag.SIDE_CALL
            event.usage = usage_of(extra.get("usage"), extra.get("estimatedCostUsd"))
            if event.ended_at is not None and (latency := positive(extra.get("latencyMs"))):
                event.started_at = max(event.ended_at - latency, 0)
        elif event.name.endswith("_timing"):
            event.kind = Kind.MARK

    def _mark(self, event: Event, data: Data) -> None:
        word = as_text(data.get("status"))
        event.kind = Kind.MARK
        event.preview = one_line(_words(word, data.get("reason"), data.get("code"), data.get("handoffOutcome")))
        if event.name.startswith("turn_"):
            event.step = None  # it carries the number of the last step, but belongs to the run
        if event.name.endswith("_end"):
            event.flags |= Flag.LIMIT_REACHED if word in LIMITS else 0
            if status_of(word) is Status.INTERRUPTED:
                event.status = Status.INTERRUPTED
            elif status_of(word) is Status.FAILED or data.get("ok") is False:
                _fail(event, event.preview or "The step failed")

    _DESCRIBERS: ClassVar[dict[str, Callable[["Outline", Event, Data], None]]] = {
        "llm_request": _request,
        "llm_response": _response,
        "tool": _tool,
        "error": _error,
        "screenshot": _screenshot,
        "vision_sub_call": _vision,
        "note": _note,
        **dict.fromkeys(("turn_start", "turn_end", "step_start", "step_end"), _mark),
        **dict.fromkeys(("streaming", "vision_route", "terminal_runtime"), _mark),
    }


def _fail(event: Event, cause: str) -> None:
    event.status, event.error = Status.FAILED, one_line(cause)


def _words(*values: object) -> str:
    return " · ".join(dict.fromkeys(filter(None, map(as_text, values))))
