"""One run while its records arrive. This is the reader's inner loop."""

from zlib import crc32

from runtree.formats.claude_code import notes
from runtree.formats.claude_code.calls import ModelCall, call_key, record_key
from runtree.formats.claude_code.chain import Chain
from runtree.formats.claude_code.origin import SIDECAR_START, TranscriptFile
from runtree.formats.claude_code.records import (
    BOOKKEEPING,
    SYNTHETIC_MODEL,
    Record,
    Voice,
    parent_of,
    text_in,
    text_of,
    voice_in,
)
from runtree.formats.claude_code.tools import ToolCalls
from runtree.formats.endings import open_run_status
from runtree.formats.outline import first_mark
from runtree.formats.source import Line
from runtree.formats.values import as_dict, as_text, as_time
from runtree.model import Event, Flag, Kind, Recording, Run, Status
from runtree.model.recording import SIDE_MARK

_OPEN = (Status.RUNNING, "")


def event_id(line: Line) -> str:
    return as_text(line.record.get("uuid")) or f"line-{line.number}"


class TranscriptRun:
    def __init__(self, origin: TranscriptFile, first_line: int) -> None:
        self.origin = origin
        # Counts its own lines only. An id made of it stays when the run is rebuilt without the lines in between.
        self._number = first_line - 1
        self.opening: Line | None = None  # its prompt, or else its first work; without one this is no run
        self.prompt = ""
        self.events: list[Event] = []
        self.bookkeeping: list[Record] = []
        self.chain = Chain()
        self.calls: dict[str, ModelCall] = {}
        self.first_parent: str | None = None
        self.last_uuid = ""
        self._records: list[bytes] = []
        self._texts: dict[str, str] = {}  # by event id
        self.tools = ToolCalls(origin, self._records, self._texts)
        self._task: Event | None = None
        self._repeat: Event | None = None
        self._ending: tuple[Status, str] | ModelCall = _OPEN
        self._waiting_since: float | None = None  # when the model was last given something to answer
        self._ended_at = 0.0

    @property
    def opening_id(self) -> str:
        return event_id(self.opening) if self.opening else ""

    def add(self, line: Line, voice: Voice | None) -> None:
        record = line.record
        self._records.append(line.raw)
        self._number += 1
        uuid, owners = as_text(record.get("uuid")), self.chain.owners
        kind = record.get("type")
        if uuid in owners:
            owner = self._attach(owners[uuid])
        elif self._repeat and self._is_repeated(record):
            owner = self._attach(self._repeat)
        elif voice is Voice.RESULTS:
            owner = self._add_results(line)
        elif kind == "assistant":
            owner = self._add_response(line)
        elif kind == "progress":
            owner = self._add_progress(line)
        else:
            owner = self._add_other(line, voice)
        if uuid:
            owners[uuid], self.last_uuid = owner, uuid
            if self.first_parent is None:
                self.first_parent = parent_of(record)

    def add_repeat(self, line: Line) -> None:
        """Add a prompt that was written a second time. It and the old records that follow it are kept, as one mark."""
        self._records.append(line.raw)
        self._number += 1
        uuid = event_id(line)
        if uuid in self.chain.owners:
            self._attach(self.chain.owners[uuid])
            return
        if self._repeat is None:
            self._repeat = self._add_mark(f"line-{self._number}", "repeated history")
        else:
            self._attach(self._repeat)
        self.chain.owners[uuid] = self._repeat

    def add_sidecar(self, raw: bytes) -> None:
        self._records.append(raw)
        self._add_mark(f"{self.origin.agent}.meta", "meta.json")

    def follow(self, event: str | None, inferred: bool) -> None:
        """Join the first event to the run before."""
        self.events[0].history_parent = event
        self.events[0].flags |= Flag.HISTORY_PARENT_INFERRED if inferred else 0

    def finish(self, run: Run, followed: bool) -> Recording:
        """Make the recording.

        `followed` says that a later turn has begun, so whatever is still open here will stay so.
        """
        assert self.opening
        problems, calls = self.origin.source.problems, self.calls.values()
        for call in calls:
            self._texts[call.event.id] = call.finish(problems)
        advisors = {call.event.id: found for call in calls if (found := call.advisors(problems))}
        if advisors:
            self.events = [each for event in self.events for each in (event, *advisors.pop(event.id, ()))]
        run.status, run.status_word = self._status(followed)
        self.tools.finish(run.status)
        if self._task:
            run.task_event, run.title = self._task.id, self._task.preview
        run.answer_event = next((call.event.id for call in reversed(calls) if call.answer and not call.tools), None)
        run.model = next((call.event.name for call in reversed(calls)), "")
        run.project = as_text(self.opening.record.get("cwd"))
        run.started_at = as_time(self.opening.record.get("timestamp"))
        run.ended_at = self._ended_at or run.started_at
        texts = [self._texts.get(event.id, "") for event in self.events]
        exchanges = self.tools.exchanges()
        _separate_ids(self.events)
        marks = [crc32(record) + SIDE_MARK * record.startswith(SIDECAR_START) for record in self._records]
        marks[0] = first_mark(self._records[0])
        return Recording(run, self.events, self._records, texts, marks, exchanges=exchanges)

    def _status(self, followed: bool) -> tuple[Status, str]:
        status, word = self._ending.ending() if isinstance(self._ending, ModelCall) else self._ending
        if status is Status.RUNNING and followed:
            # Notifications that arrive together are answered together, in the last one's run.
            unanswered_notice = not self.calls and self._task and self._task.kind is not Kind.PROMPT
            return Status.DONE if unanswered_notice else open_run_status(followed), word
        return status, word

    def _add_response(self, line: Line) -> Event:
        record = line.record
        message = as_dict(record.get("message"))
        if message.get("model") == SYNTHETIC_MODEL or record.get("isApiErrorMessage"):
            return self._add_other(line, None)
        time = self._work_time(line)
        message_id = as_text(message.get("id") or record.get("requestId")) or event_id(line)
        call = self.calls.get(message_id) or self._start_call(line, message_id, as_text(message.get("model")), time)
        position = len(self._records) - 1
        self._ending, self._waiting_since = call, time
        owner = call.event
        for block in call.add(message, position, time):
            owner, is_new = self.tools.add_call(block, call, line.number, position, time)
            if is_new:
                self.events.append(owner)
                self.chain.append_tool(owner)
                if stand_in := self.tools.adopt_early_result(owner):
                    self.chain.replace(stand_in, owner, self.events)
                    self._waiting_since = owner.ended_at
        return owner

    def _start_call(self, line: Line, message_id: str, model: str, time: float | None) -> ModelCall:
        records: list[int] = []
        started = self._waiting_since if time and self._waiting_since and self._waiting_since < time else time
        event = Event(event_id(line), Kind.MODEL, model, "", started)
        event.step, event.records = len(self.calls) + 1, records
        event.call_key, event.flags = call_key(line.record, message_id), Flag.TIME_INFERRED
        self._append(event, parent_of(line.record))
        call = self.calls[message_id] = ModelCall(event, records, line.number)
        return call

    def _add_results(self, line: Line) -> Event:
        time = self._work_time(line)
        self._ending = _OPEN
        blocks = line.record["message"]["content"]
        position = len(self._records) - 1
        for block in blocks:
            if isinstance(block, dict) and block.get("type") == "tool_result":
                owner, is_new = self.tools.add_result(block, line, position, time)
                if is_new:
                    self._append(owner, parent_of(line.record))
                else:
                    self._waiting_since = time
        if len(blocks) > 1 and (text := text_in(blocks)):
            # Words beside a result are the user's, or the CLI's, but they start no run.
            stopped = voice_in(text) is Voice.INTERRUPTION
            owner = self._add_other(line, Voice.INTERRUPTION if stopped else Voice.CONTEXT)
            owner.records = [position]
        return owner

    def _add_progress(self, line: Line) -> Event:
        """Keep a progress record with what it concerns. It is no message, so its children follow its parent."""
        record = line.record
        tool = self.tools.note_progress(record)
        parent = self.chain.owners.get(parent_of(record))
        if parent is None:
            return self._attach(tool) if tool else self._add_other(line, None)
        self._attach(tool or parent)
        return parent

    def _add_other(self, line: Line, voice: Voice | None) -> Event:
        record, parent = line.record, parent_of(line.record)
        if voice is Voice.SUMMARY and (boundary := self.chain.owners.get(parent)) and boundary.kind is Kind.COMPACTION:
            self._texts[boundary.id] = text_of(record)
            boundary.size = len(self._texts[boundary.id])
            return self._attach(boundary)
        time = self._time(line)
        own_id = event_id(line if voice else line._replace(number=self._number))
        event = Event(own_id, Kind.NOTE, "", "", time, time, records=[len(self._records) - 1])
        text = self._texts[event.id] = notes.describe(event, record, voice)
        if event.kind is Kind.UNKNOWN and "content" in as_dict(record.get("message")):
            self.origin.source.problems.append(f"line {line.number}: a message of an unknown type is not counted")
        if "uuid" not in record and not voice:
            self._add_aside(event)
            if as_text(record.get("type")) in BOOKKEEPING:
                self.bookkeeping.append(record)
                self.tools.spawns.add_notification(as_text(record.get("content")))
            return event
        if event.kind is Kind.COMPACTION:
            event.kept = self.chain.kept(as_dict(record.get("compactMetadata")), self.events)
        if event.kind is not Kind.MARK:
            event.call_key = record_key(record)
        self._append(event, parent)
        if not self.opening and voice in (Voice.PROMPT, Voice.NOTIFICATION):
            self.opening, self._task, self.prompt = line, event, text
            self.chain.prompt_parent = parent
        elif self.opening:
            self.chain.note_detour(event, parent)
        self._take_effect(line, event, voice, text)
        return event

    def _take_effect(self, line: Line, event: Event, voice: Voice | None, text: str) -> None:
        """Update the run's clock and status for a record that is no call."""
        if event.name == Voice.NOTIFICATION:
            self.tools.spawns.add_notification(text)
        if event.kind is Kind.COMPACTION or (voice and voice is not Voice.SUMMARY):
            self._waiting_since = event.ended_at
        if voice in (Voice.PROMPT, Voice.NOTIFICATION):
            self._ending = _OPEN
        elif event.status is not Status.DONE:
            self._ending = event.status, event.name
            self._ended_at = max(self._ended_at, event.ended_at or 0)
        elif event.name == "turn_duration" and self._status(followed=False)[0] is Status.RUNNING:
            self._ending = Status.DONE, event.name

    def _is_repeated(self, record: Record) -> bool:
        time = as_time(record.get("timestamp"))
        return self.chain.owners.get(parent_of(record)) is self._repeat and bool(time and time <= self._ended_at)

    def _add_mark(self, mark_id: str, name: str) -> Event:
        event = Event(mark_id, Kind.MARK, name, records=[len(self._records) - 1])
        self._add_aside(event)
        return event

    def _add_aside(self, event: Event) -> None:
        """Add an event from outside the chain of messages."""
        if self.chain.last:
            event.history_parent = self.chain.last.id
            event.flags |= Flag.HISTORY_PARENT_INFERRED
        self.events.append(event)

    def _append(self, event: Event, parent: str) -> None:
        self.chain.append(event, parent)
        self.events.append(event)

    def _attach(self, event: Event) -> Event:
        assert isinstance(event.records, list)
        event.records.append(len(self._records) - 1)
        return event

    def _work_time(self, line: Line) -> float | None:
        """The time of a model or tool record. Those alone extend a run, and begin one that has no prompt."""
        time = self._time(line)
        if time and time > self._ended_at:
            self._ended_at = time
        if self.opening is None:
            self.opening = line
        return time

    def _time(self, line: Line) -> float | None:
        stamp = line.record.get("timestamp")
        time = as_time(stamp)
        if time is None and stamp is not None:
            self.origin.source.problems.append(f"line {line.number}: the timestamp is not a date, so it is unknown")
        return time


def _separate_ids(events: list[Event]) -> None:
    """Make repeated event ids unique. They come from both uuids and tool ids, and a file may use one as the other."""
    seen = set()
    for position, event in enumerate(events):
        while event.id in seen:
            event.id += f"#{position}"
        seen.add(event.id)
