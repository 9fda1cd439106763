"""A run's tool calls. Results come in any order, or never, so each is paired with its call by id alone."""

from typing import NamedTuple

from runtree.formats.claude_code.calls import ModelCall
from runtree.formats.claude_code.meanings import TOOLS, exit_code_of
from runtree.formats.claude_code.origin import TranscriptFile
from runtree.formats.claude_code.records import Record, text_in
from runtree.formats.claude_code.spawns import SPAWNING_TOOLS, Spawns
from runtree.formats.meanings import describe_action
from runtree.formats.outline import arguments_line, digest, failure_line, leaves, one_line, unanswered_status
from runtree.formats.source import Line
from runtree.formats.values import as_dict, as_text
from runtree.model import Action, Event, Flag, Kind, Status

_STOPPED_BY_USER = ("[Request interrupted", "The user doesn't want to", "Interrupted by user")
_INFERRED = Flag.TIME_INFERRED | Flag.SPAN_PARENT_INFERRED


class _Early(NamedTuple):
    """A result whose call has not been written yet, and may never be."""

    stand_in: Event
    block: Record
    details: Record


class ToolCalls:
    def __init__(self, origin: TranscriptFile, records: list[bytes], texts: dict[str, str]) -> None:
        """Start with no calls. `records` and `texts` are the run's own, and are added to."""
        self.spawns = Spawns()
        self._origin, self._records, self._texts = origin, records, texts
        self._events: dict[str, Event] = {}  # by the id that results name
        self._displaced: list[Event] = []
        self._early: dict[str, _Early] = {}
        self._arguments: dict[str, object] = {}  # by event id
        self._plain_results: list[tuple[Event, str]] = []

    def add_call(
        self, block: Record, call: ModelCall, number: int, position: int, time: float | None
    ) -> tuple[Event, bool]:
        """The event of a `tool_use` block, and whether it is new."""
        model = call.event
        tool_id = own_id = as_text(block.get("id")) or f"#{number}.{len(call.tools)}"
        if (earlier := self._events.get(tool_id)) and tool_id not in self._early:
            if earlier.span_parent == model.id:
                earlier.records = [*earlier.records, position]
                return earlier, False
            own_id = f"{tool_id}#{number}"  # some gateways number each response's calls afresh
            self._displaced.append(earlier)
        name, arguments = as_text(block.get("name")), block.get("input")
        event = Event(
            own_id, Kind.TOOL, name, arguments_line(arguments), time, None, Status.RUNNING, model.step, model.id
        )
        event.digest, event.flags, event.records = digest(arguments), _INFERRED, [position]
        event.call_key = model.call_key and f"{model.call_key}/{tool_id[-12:]}"
        describe_action(event, TOOLS, arguments)
        self._texts[own_id] = "\n".join(leaves(arguments))
        self._events[tool_id], self._arguments[own_id] = event, arguments
        call.tools.append(name)
        if name in SPAWNING_TOOLS:
            self.spawns.add_call(event, tool_id, as_dict(arguments))
        return event, True

    def adopt_early_result(self, call: Event) -> Event | None:
        """Give a new call the result that was written before it. Returns the event that has stood for that result."""
        if (early := self._early.pop(call.id, None)) is None:
            return None
        stand_in = early.stand_in
        self._settle(call, early.block, early.details, stand_in.ended_at)
        call.records = [*call.records, *stand_in.records]
        call.flags |= stand_in.flags & Flag.TRUNCATED
        self._texts[call.id] += self._texts.pop(stand_in.id)
        return stand_in

    def add_result(self, block: Record, line: Line, position: int, time: float | None) -> tuple[Event, bool]:
        """The event of a `tool_result` block, and whether it is new because its call is not in this run so far."""
        tool_id, text = as_text(block.get("tool_use_id")), text_in(block.get("content"))
        event, details = self._events.get(tool_id), as_dict(line.record.get("toolUseResult"))
        is_new = event is None
        if event is None:
            event = Event(f"{tool_id}#{line.number}", Kind.TOOL, "result without a call", one_line(text), time)
            event.flags = Flag.UNCOUNTED | Flag.PARENT_ABSENT
            self._events[tool_id], self._early[tool_id] = event, _Early(event, block, details)
        event.records = [*event.records, position]
        self._settle(event, block, details, time)
        if text.startswith("<persisted-output>"):
            text = self._whole_output(event, text)
        elif type(block.get("content")) is str and "#" not in event.id:
            self._plain_results.append((event, text))
        self._texts[event.id] = f"{self._texts.get(event.id, '')}\n{text}"
        return event, is_new

    def note_progress(self, record: Record) -> Event | None:
        """The call that a `progress` record concerns."""
        event = self._events.get(as_text(record.get("parentToolUseID")))
        if event and event.name in SPAWNING_TOOLS:
            self.spawns.add_agent(event, as_text(as_dict(record.get("data")).get("agentId")))
        return event

    def finish(self, run_status: Status) -> None:
        for event in (*self._displaced, *self._events.values()):
            if event.ended_at is None and event.status is Status.RUNNING:
                event.status = unanswered_status(run_status)

    def exchanges(self) -> dict[str, tuple[object, str]]:
        """The arguments and the result of each call that has just one request and one text in answer, by event id."""
        plain = (each for each in self._plain_results if len(each[0].records) == 2)
        return {event.id: (self._arguments[event.id], text) for event, text in plain}

    def _settle(self, event: Event, result: Record, details: Record, time: float | None) -> None:
        text = text_in(result.get("content"))
        event.ended_at, event.status, event.size, event.error = time, Status.DONE, len(text), ""
        if result.get("is_error"):
            event.status = Status.INTERRUPTED if text.startswith(_STOPPED_BY_USER) else Status.FAILED
            event.error = failure_line(text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>"))
        if event.action is Action.RUN:
            event.exit_code = exit_code_of(text, bool(result.get("is_error")), details)
        if event.name in SPAWNING_TOOLS:
            self.spawns.add_result(event, text, details)

    def _whole_output(self, event: Event, preview: str) -> str:
        saved = self._origin.saved_output(preview)
        if saved is None:
            event.flags |= Flag.TRUNCATED
            return preview
        text, record = saved
        event.records = [*event.records, len(self._records)]
        self._records.append(record)
        return text
