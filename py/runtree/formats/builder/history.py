"""Message history: what each event follows, within its run and back through its thread's earlier runs."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from runtree.formats.builder.draft import EventDraft, RunDraft
from runtree.formats.builder.items import ROOT, Compaction, Rewind, on_line
from runtree.formats.outline import is_message
from runtree.formats.source import StaleCheckpointError
from runtree.model import Flag, Kind, Run


class HistoryPoint(NamedTuple):
    """A point in the history: just after this event, of this run."""

    run: str | None = None
    event: str | None = None


class _Spot(NamedTuple):
    """The points in the history just before and just after a record."""

    before: HistoryPoint
    after: HistoryPoint
    task_of: str | None = None  # the run whose task it holds


class History:
    """One thread's message history.

    A checkpoint keeps only its tip, and the answers that the runs after the checkpoint have needed.
    """

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        self._is_partial = saved is not None
        saved = saved or {}
        self.tip = HistoryPoint(*saved.get("tip", ()))
        self.answers: dict[str, Any] = {}
        self._remembered: dict[str, Any] = saved.get("answers", {})
        self._last: str | None = saved.get("last")  # the id of the last record
        self._spots: dict[str, _Spot] = {}
        self._parents: dict[str, str | None] = {}  # by event id
        self._compactions: set[str] = set()

    def save(self) -> dict[str, Any]:
        """The state for a checkpoint. From here on, what is asked of the past is noted in the returned `answers`."""
        self.answers = {}
        return {"tip": self.tip, "last": self._last, "answers": self.answers}

    def join(self, draft: RunDraft, run: Run) -> None:
        """Set the history parents of a run and its events, and move the tip to its end."""
        begun: dict[int, list[EventDraft]] = {}
        for row in draft.rows:
            begun.setdefault(row.position, []).append(row)
        rewinds = {position: item for position, item in draft.facts if isinstance(item, Rewind)}
        own: dict[str, _Spot] = {}
        origin = None
        for position in draft.order:
            entry = draft.written[position].entry
            recorded = self._after(entry.parent, own)
            before = self.tip = recorded or self.tip
            origin = origin or before
            rows = begun.get(position, [])
            for row in rows:
                self._append(row, run, is_recorded=recorded is not None)
            is_task = any(row.event.id == run.task_event for row in rows)
            if is_task:
                # To go back to before a run's task is to take the place of the run.
                own = {record: _Spot(origin, origin) for record in own}
            if position in rewinds:
                self._rewind(rewinds[position].to, own, run)
            spot = _Spot(origin, self.tip, run.id) if is_task else _Spot(before, self.tip)
            own[entry.id or on_line(draft.written[position].line.number)] = spot
            self._last = entry.id
            self._set_kept(rows, own)
        self._spots |= own
        run.follows = origin.run if origin else None
        run.branch_point = f"after {run.follows}" if run.follows else "start"

    def _append(self, row: EventDraft, run: Run, is_recorded: bool) -> None:
        event = row.event
        event.history_parent = self.tip.event
        if not is_recorded:
            event.flags |= Flag.HISTORY_PARENT_INFERRED
        if is_message(event):
            self._parents[event.id], self.tip = self.tip.event, HistoryPoint(run.id, event.id)
        if event.kind is Kind.COMPACTION:
            self._compactions.add(event.id)

    def _after(self, record: str | None, own: dict[str, _Spot]) -> HistoryPoint | None:
        if record is None:
            return None
        if record == ROOT:
            return HistoryPoint()
        if record == self._last:
            return self.tip
        spot = self._spot(record, own)
        return spot.after if spot else None

    def _rewind(self, record: str, own: dict[str, _Spot], run: Run) -> None:
        if spot := self._spot(record, own):
            self.tip = spot.before
            run.rewinds = [*run.rewinds, spot.task_of] if spot.task_of else run.rewinds

    def _spot(self, record: str, own: dict[str, _Spot]) -> _Spot | None:
        found = own.get(record) or self._recall(f"spot {record}", lambda: self._earlier_spot(record))
        return found and _Spot(HistoryPoint(*found[0]), HistoryPoint(*found[1]), found[2])

    def _earlier_spot(self, record: str) -> _Spot | None:
        if self._is_partial and record not in self._spots:
            raise StaleCheckpointError
        return self._spots.get(record)

    def _set_kept(self, rows: list[EventDraft], own: dict[str, _Spot]) -> None:
        for row in rows:
            for item in row.items:
                if isinstance(item, Compaction) and item.kept_from and (first := self._spot(item.kept_from, own)):
                    between = partial(self._between, first.before.event, row.event.history_parent)
                    row.event.kept = self._recall(f"kept {row.event.id}", between)

    def _between(self, stop: str | None, last: str | None) -> list[str]:
        """The messages after `stop`, up to `last`. There are none if those lie on different branches."""
        found: dict[str, None] = {}
        while last != stop:
            if last is None or last in found:
                return []
            if self._is_partial and last not in self._parents:
                raise StaleCheckpointError
            found[last], last = None, self._parents.get(last)
        return [event for event in reversed(found) if event not in self._compactions]

    def _recall(self, question: str, work_out: Callable[[], Any]) -> Any:
        answer = self.answers[question] = self._remembered[question] if question in self._remembered else work_out()
        return answer
