"""Gathers the items of one run into events: steps, and each call with its result, in whatever order they come."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, NamedTuple

from runtree.formats.builder.items import (
    Call,
    Compaction,
    Entry,
    Failure,
    Item,
    Note,
    Prompt,
    Request,
    Response,
    Result,
    mark,
)
from runtree.formats.source import Line
from runtree.model import Event, Flag, Kind, Status

ORPHAN_RESULT = "result without a call"


class Written(NamedTuple):
    """A record, decoded and timed."""

    line: Line
    entry: Entry
    time: float | None


@dataclass(slots=True, eq=False)
class EventDraft:
    """An event, with the items that make it."""

    event: Event
    position: int  # of the record that began it
    items: list[Item] = field(default_factory=list)
    times: list[float | None] = field(default_factory=list)  # of each item's record
    places: list[tuple[int, int]] = field(default_factory=list)  # each item's record, and its place in that
    asker: "EventDraft | None" = None  # of a tool call
    calls: list[str] = field(default_factory=list)  # of a model call: the names of its tools
    is_answered: bool = False


class RunDraft:
    def __init__(self, written: Sequence[Written], prefix: str, model: str) -> None:
        """Gather the records' items into events.

        `prefix` begins the id of an event that has none of its own, and `model` is that of calls that name none.
        """
        self.written, self.model = written, model
        self.rows: list[EventDraft] = []
        self.order: list[int] = []  # the positions of the records, without those that were rewritten
        self.facts: list[tuple[int, Item]] = []  # the items that make no event, each with its record's position
        self.by_id: dict[str | None, EventDraft] = {}  # by the id of its items; of calls that share one, the latest
        self._prefix = prefix
        self._ids: set[str] = set()
        self._step = 0
        self._last_model: EventDraft | None = None
        self._asker: EventDraft | None = None  # of the calls that come next
        self._calls: dict[str | None, EventDraft] = {}
        self._open_calls: dict[EventDraft, None] = {}
        self._early_results: dict[str | None, EventDraft] = {}
        self._position = self._place = 0
        self._versions: list[int] = []
        self._gather()

    def _gather(self) -> None:
        versions: dict[str | int, list[int]] = {}
        for position, written in enumerate(self.written):
            versions.setdefault(written.entry.id or position, []).append(position)
        # A rewritten record keeps its first place, and says what its last version says.
        for positions in versions.values():
            self._position, self._versions = positions[-1], positions
            self.order.append(self._position)
            items = self.written[self._position].entry.items
            rows = [self._add(place, item) for place, item in enumerate(items)]
            if not any(rows):
                shown = mark(items[0].name, items[0].text) if items else mark("record")
                self._take(self._begin(Kind.MARK, shown), shown, place=0)
        self.rows = [row for row in self.rows if row.items]

    def _add(self, place: int, item: Item) -> EventDraft | None:
        self._place = place
        if (find_row := _ROW_FINDERS.get(type(item))) is None:
            self.facts.append((self._position, item))
            self.model = getattr(item, "model", "") or self.model
            return None
        row = find_row(self, item)
        self._take(row, item, place)
        if item.id:
            self.by_id[item.id] = row
        return row

    def _take(self, row: EventDraft, item: Item, place: int) -> None:
        row.items.append(item)
        row.times.append(self.written[self._position].time)
        row.places.append((self._position, place))
        assert isinstance(row.event.records, list)
        row.event.records += self._versions

    def _begin(self, kind: Kind, item: Item) -> EventDraft:
        entry = self.written[self._position].entry
        event_id = item.id or entry.id or f"{self._prefix}.{self._position}"
        suffixes = chain((f"+{self._position}",), repeat(f".{self._place}"))
        while event_id in self._ids:
            event_id += next(suffixes)
        self._ids.add(event_id)
        event = Event(event_id, kind, item.name, records=[], flags=Flag.COPIED if entry.is_copy else 0)
        event.call_key = entry.key and f"{entry.key}/{self._place}"
        self.rows.append(row := EventDraft(event, self._position))
        return row

    def _same(self, kind: Kind, item: Item) -> EventDraft | None:
        row = self.by_id.get(item.id)
        return row if row and row.event.kind is kind else None

    def _message(self, item: Prompt | Compaction | Note) -> EventDraft:
        kind = item.kind if isinstance(item, Note) else _KINDS[type(item)]
        row = self._same(kind, item) or self._begin(kind, item)
        if isinstance(item, Note) and item.is_step:
            self._begin_step(row)
        return row

    def _begin_step(self, row: EventDraft) -> None:
        self._step += 1
        row.event.step, self._asker = self._step, row
        self._open_calls.clear()

    def _waiting(self) -> EventDraft | None:
        last = self._last_model
        return last if last and not last.is_answered and not isinstance(last.items[-1], Failure) else None

    def _model(self, item: Request | Response) -> EventDraft:
        row = self._same(Kind.MODEL, item)
        if row is None and item.continues:
            row = self._last_model
        elif row is None and isinstance(item, Response) and not item.flags & Flag.SIDE_CALL:
            row = self._waiting()
        is_new = row is None
        row = row or self._new_model(item)
        row.event.name = item.name or row.event.name
        row.is_answered |= isinstance(item, Response) and (is_new or not item.continues)
        return row

    def _new_model(self, item: Item) -> EventDraft:
        row = self._begin(Kind.MODEL, item)
        row.event.name = self.model
        if not item.flags & Flag.SIDE_CALL:
            self._begin_step(row)
            self._last_model = row
        return row

    def _failure(self, item: Failure) -> EventDraft:
        return self._waiting() or self._begin(Kind.ERROR, item)

    def _call(self, item: Call) -> EventDraft:
        # Some providers number the calls of each response afresh.
        row = self._calls.get(item.id) if item.id else None
        if row and (row.asker is self._asker or not item.name):
            return row
        if early := self._early_results.pop(item.id, None):
            self._ids.remove(early.event.id)
        row = self._calls[item.id] = self._begin(Kind.TOOL, item)
        if self._asker and not item.flags & Flag.UNCOUNTED:
            row.asker, row.event.step = self._asker, self._asker.event.step
            self._asker.calls.append(item.name)
        if early:
            row.items, row.times, row.places, early.items = early.items, early.times, early.places, []
            row.event.records, row.is_answered = early.event.records, True
        else:
            self._open_calls[row] = None
        return row

    def _result(self, item: Result) -> EventDraft:
        row = self._calls.get(item.id) if item.id else self._oldest_open(item.name)
        row = row or self._early_results.get(item.id)
        if row is None:
            row = self._begin(Kind.TOOL, item)
            row.event.name = item.name or ORPHAN_RESULT
            row.event.flags |= Flag.UNCOUNTED | Flag.PARENT_ABSENT
            if item.id:
                self._early_results[item.id] = row
        row.is_answered = item.status is not Status.RUNNING
        self._open_calls.pop(row, None)
        return row

    def _oldest_open(self, name: str) -> EventDraft | None:
        """The oldest unanswered call of the last response that has this name.

        Those of earlier responses were never answered.
        """
        return next((row for row in self._open_calls if name in ("", row.event.name)), None)


_KINDS: dict[type, Kind] = {Prompt: Kind.PROMPT, Compaction: Kind.COMPACTION}
_ROW_FINDERS: dict[type, Callable[[RunDraft, Any], EventDraft]] = {
    **dict.fromkeys((Prompt, Compaction, Note), RunDraft._message),
    **dict.fromkeys((Request, Response), RunDraft._model),
    Failure: RunDraft._failure,
    Call: RunDraft._call,
    Result: RunDraft._result,
}
