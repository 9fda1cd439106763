"""What Codex and the tutorial harness have in common: the envelope of a line, and line order as the only lineage."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from runtree.formats.outline import digest, one_line, searchable, text_of
from runtree.formats.source import Line
from runtree.formats.values import as_count, as_dict, as_text, as_time, faulty_counts
from runtree.model import Block, Event, Flag, Kind, Part, Recording, Run, Usage

# Facts about a run that lie outside its own records. No checksum is this large.
FOLLOWED_MARK = 2**32
COPIED_MARK = 2**32 + 1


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


def describe_message(event: Event, blocks: list[Block]) -> None:
    """Fill in the row of anything but a tool call."""
    text = text_of(blocks, Part.PROMPT, Part.ANSWER, Part.SUMMARY, Part.NOTE, Part.ERROR)
    event.preview = one_line(text or text_of(blocks, Part.THINKING)) or event.preview
    event.size = len(text)
    event.digest = digest(text)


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
        """Both formats count what the cache gave, and what was written to it, within the input."""
        names = prompt_name, cached_name, output_name, written_name
        prompt, cached, output, written = values = [as_count(counts.get(name)) for name in names]
        if None in values:
            for name in faulty_counts(counts, names, needed=(prompt_name, output_name)):
                self.report(f"{name} is not a count")
        if prompt is None:
            return None if cached is None and output is None else Usage(None, output, cached, written)
        uncached = max(prompt - (cached or 0), 0)
        written = min(written or 0, uncached)
        return Usage(uncached - written, output, cached, written)

    def chain(self, last: str | None) -> str | None:
        """Have each event follow the message before it, from `last` on. Returns the last message."""
        for event in self.events:
            event.history_parent = last
            event.flags |= Flag.HISTORY_PARENT_INFERRED
            if event.kind not in (Kind.MARK, Kind.SPAN, Kind.UNKNOWN) and not event.flags & Flag.SIDE_CALL:
                last = event.id
        return last

    def recording(self, run: Run, contents: list[list[Block]], outside_marks: list[int]) -> Recording:
        records = [line.raw for line in self.lines]
        marks = [*map(zlib.crc32, records), *outside_marks]
        return Recording(run, self.events, records, [searchable(blocks) for blocks in contents], marks)


def first_text(payload: dict[str, Any], *names: str) -> str:
    return next((text for name in names if (text := as_text(payload.get(name)))), "")
