"""The envelope that the lines of Codex and of the tutorial harness share, and the draft of a Codex turn."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from runtree.formats.endings import FOLLOWED_MARK
from runtree.formats.outline import describe_message, first_mark, is_message, searchable
from runtree.formats.source import Line
from runtree.formats.usage import UsageRule
from runtree.formats.values import as_dict, as_text, as_time
from runtree.model import Block, Event, Flag, Kind, Recording, Run, Usage

__all__ = ["COPIED_MARK", "FOLLOWED_MARK", "Draft", "Entry", "describe_message", "first_text", "unwrap"]

# That a run is a copy lies outside its own records.
COPIED_MARK = FOLLOWED_MARK + 1


class Entry(NamedTuple):
    """A record without its envelope."""

    kind: str  # such as `turn_context`, `function_call`, `message/user`, `event/token_count` or `item/Reasoning`
    payload: dict[str, Any]


def unwrap(record: dict[str, Any]) -> Entry:
    kind, payload = record.get("type"), record.get("payload")
    if not isinstance(payload, dict):
        payload = record
        if kind is None:
            kind = record.get("record_type") or ("session_meta" if "id" in record else "record")
    elif kind == "response_item":
        kind = payload.get("type")
    elif kind == "event_msg" or kind == "agent_event":
        kind = payload.get("type")
        if kind == "item_completed":
            return Entry(f"item/{as_dict(payload.get('item')).get('type')}", payload)
        return Entry(f"event/{kind}", payload)
    return Entry(f"message/{payload.get('role')}" if kind == "message" else str(kind), payload)


class Draft:
    """The events of one run, while its lines are gone through in order."""

    def __init__(self, prefix: str, lines: list[Line], entries: list[Entry], problems: list[str]) -> None:
        self.prefix = prefix
        self.lines = lines
        self.entries = entries
        self.problems = problems
        self.events: list[Event] = []
        self.position = 0  # of the line in hand
        self._records: dict[str, list[int]] = {}

    def each_entry(self) -> Iterator[Entry]:
        for position, entry in enumerate(self.entries):
            self.position = position
            yield entry

    @property
    def time(self) -> float | None:
        return self.time_of(self.position)

    def time_of(self, position: int) -> float | None:
        written = self.lines[position].record.get("timestamp")
        time = as_time(written)
        if time is None and written is not None:
            self.report("its timestamp is not a date", position)
        return time

    def report(self, cause: str, position: int | None = None) -> None:
        problem = f"line {self.lines[self.position if position is None else position].number}: {cause}"
        if problem not in self.problems[-3:]:
            self.problems.append(problem)

    def add(self, kind: Kind, name: str = "", event_id: str | None = None) -> Event:
        """Begin an event at the line in hand."""
        while event_id is None or event_id in self._records:
            event_id = f"{self.prefix}.{self.position}" if event_id is None else f"{event_id}+{self.position}"
        records = self._records[event_id] = [self.position]
        event = Event(event_id, kind, name, started_at=self.time, records=records)
        self.events.append(event)
        return event

    def attach(self, event: Event) -> None:
        records = self._records[event.id]
        if records[-1] != self.position:
            records.append(self.position)

    def entries_of(self, event: Event) -> list[Entry]:
        return [self.entries[position] for position in event.records]

    def usage(
        self, counts: dict[str, Any], prompt_name: str, cached_name: str, output_name: str, written_name: str = ""
    ) -> Usage | None:
        """Read a call's usage, where the input includes what the cache gave and what was written to it."""
        rule = UsageRule(prompt_name, output_name, cached_name, written_name, reads_in_input=True, writes_in_input=True)
        usage, faults = rule.read(counts)
        for fault in faults:
            self.report(fault)
        return usage

    def chain(self, last: str | None) -> str | None:
        """Have each event follow the message before it, from `last` on. Returns the last message."""
        for event in self.events:
            event.history_parent = last
            event.flags |= Flag.HISTORY_PARENT_INFERRED
            if is_message(event):
                last = event.id
        return last

    def recording(self, run: Run, contents: list[list[Block]], outside_marks: list[int]) -> Recording:
        records = [line.raw for line in self.lines]
        marks = [first_mark(records[0]), *map(zlib.crc32, records[1:]), *outside_marks]
        return Recording(run, self.events, records, [searchable(blocks) for blocks in contents], marks, contents)


def first_text(payload: dict[str, Any], *names: str) -> str:
    return next((text for name in names if (text := as_text(payload.get(name)))), "")
