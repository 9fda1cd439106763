"""A format's reader, made from its way of decoding one record."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from runtree.formats.builder import originals
from runtree.formats.builder.content import blocks_of
from runtree.formats.builder.items import Call, Entry, Item, Result, Thread
from runtree.formats.builder.reading import Circumstances, Reading, State
from runtree.formats.builder.runs import Rules
from runtree.formats.builder.side_files import is_side_record, side_files
from runtree.formats.format import Format
from runtree.formats.meanings import Tools
from runtree.formats.source import Checkpoint, Line, Source
from runtree.formats.values import as_dict, as_record, as_time
from runtree.model import Block, Event, Recording


@dataclass(frozen=True)
class Reader:
    name: str
    # From the record alone, because an event's content is decoded again from only its own records.
    decode: Callable[[dict[str, Any]], Entry]
    tools: Tools
    writes_ends: bool = False  # every run that finishes has an `End`, so an answer alone does not finish one
    # Alters an entry by what came before it. It may change or replace items and append more, but content still comes
    # from what `decode` put in each place. The dict is its own and is kept in checkpoints: it must stay small and fit
    # for JSON, and its values are to be replaced, never changed.
    revise: Callable[[Entry, dict[str, Any], State], None] = lambda entry, record, state: None
    # Alters a finished run, by nothing but what it holds, because it is also called when the run is rebuilt.
    finish: Callable[[Recording], None] = lambda recording: None

    @property
    def rules(self) -> Rules:
        return Rules(self.tools, self.writes_ends)

    def format(
        self,
        label: str,
        recognises: Callable[[Source], bool],
        read: Callable[[Source], Iterable[Recording]],
        **more: Any,
    ) -> Format:
        """The `Format` that reads with this reader. `more` are further fields of `Format`, such as its location."""

        def recognises_any(source: Source) -> bool:
            return originals.states_thread(source) or recognises(source)

        def read_any(source: Source) -> Iterable[Recording]:
            return self._read_stated(source) if originals.states_thread(source) else read(source)

        more.setdefault("side_files", side_files)
        more.setdefault("reassemble", partial(originals.reassemble, time_of=self._time_of))
        return Format(self.name, label, recognises_any, read_any, self.content, **more)

    def read_lines(
        self, source: Source, thread: Thread, is_rewritten: bool = False, lines: Iterable[Line] | None = None
    ) -> Iterator[Recording]:
        """The runs of a file that holds one thread and only grows.

        Reading on from its checkpoint costs only the last turn.

        `is_rewritten` says that `read_records` may have given the same runs, in a state that these should replace.
        `lines` stand in for the source's own, where those wrap the records.
        """
        if source.checkpoint and source.checkpoint.state.get("thread") != thread.id:
            source.checkpoint = None
        saved = source.checkpoint.state if source.checkpoint else None
        reading = self._reading(source, thread, saved, Circumstances(is_rewritten))
        for recording in self._runs(reading, source.lines() if lines is None else lines):
            if reached := reading.checkpoint:
                source.checkpoint = reached._replace(state=reached.state | {"format": self.name, "thread": thread.id})
            yield recording

    def read_records(
        self, source: Source, thread: Thread, records: Iterable[dict[str, Any]], *, is_rewritten: bool = True
    ) -> Iterator[Recording]:
        """The runs of a thread in a document or a database.

        Where it `is_rewritten`, a later state replaces an earlier.
        """
        return self._runs(self._reading(source, thread, None, Circumstances(is_rewritten)), _numbered(records))

    def resume_records(
        self, source: Source, thread: Thread, records: Iterable[dict[str, Any]], saved: State | None
    ) -> tuple[list[Recording], Checkpoint | None]:
        """As `read_records`, for a caller that can leave out the runs before a checkpoint, whose state is `saved`.

        Also returns the next checkpoint, whose number counts these records.
        """
        reading = self._reading(source, thread, saved, Circumstances(is_rewritten=True))
        return list(self._runs(reading, _numbered(records))), reading.checkpoint

    def content(self, event: Event, records: Sequence[Any]) -> list[Block]:
        if not event.items:
            return blocks_of(event, self._likely_items(event, records), self.tools)
        places = list(zip(event.items[::2], event.items[1::2], strict=False))
        decoded = {at: self.decode(as_dict(records[at])).items for at, _ in places if at < len(records)}
        items = [item for at, place in places for item in decoded.get(at, [])[place : place + 1]]
        return blocks_of(event, items, self.tools)

    def _likely_items(self, event: Event, records: Sequence[Any]) -> list[Item]:
        """Guess an event's items, for an older outline that does not name them and is yet to be rebuilt."""
        items = [item for record in records for item in self.decode(as_dict(record)).items]
        if event.is_tool_call:
            return [item for item in items if item.id == event.id.partition("+")[0]]
        return [item for item in items if not isinstance(item, Call | Result)]

    def _read_stated(self, source: Source) -> Iterator[Recording]:
        lines = (line._replace(number=0) if is_side_record(line.raw) else line for line in source.lines())
        thread, told = originals.stated(next(lines).record)
        return self._runs(self._reading(source, thread, None, told), lines)

    def _runs(self, reading: Reading, lines: Iterable[Line]) -> Iterator[Recording]:
        for recording in reading.runs(lines, self._entry):
            self.finish(recording)
            yield recording

    def _reading(self, source: Source, thread: Thread, saved: State | None, told: Circumstances) -> Reading:
        return Reading(self.name, self.rules, thread, source.problems, saved, told)

    def _time_of(self, record: bytes) -> float | None:
        return as_time(self.decode(json.loads(record)).time)

    def _entry(self, line: Line, state: State) -> Entry:
        entry = self.decode(line.record)
        self.revise(entry, line.record, state)
        return entry


def _numbered(records: Iterable[dict[str, Any]]) -> Iterator[Line]:
    return (Line(number, 0, as_record(record), record) for number, record in enumerate(records, 1))
