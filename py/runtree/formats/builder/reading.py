"""One pass over a thread's records."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import chain
from typing import Any, NamedTuple

from runtree.formats.builder.draft import RunDraft, Written
from runtree.formats.builder.history import History, HistoryPoint
from runtree.formats.builder.items import About, Entry, Item, Note, Start, Thread
from runtree.formats.builder.links import links_of
from runtree.formats.builder.runs import Rules, record, revision_of
from runtree.formats.builder.turns import RunRecords, Turns
from runtree.formats.outline import digest
from runtree.formats.source import Checkpoint, Line
from runtree.formats.values import as_time
from runtree.model import Flag, Kind, Recording, Run
from runtree.model.recording import SIDE_MARK

State = dict[str, Any]

_SAID = ("message", "content")  # a record that has one of these may be a prompt or an answer


def timed(line: Line, entry: Entry, problems: list[str]) -> Written:
    time = as_time(entry.time)
    if time is None and entry.time is not None:
        problems.append(f"line {line.number}: its timestamp is not a date, so it is unknown")
    if entry.items and all(map(_is_unknown, entry.items)) and any(name in line.record for name in _SAID):
        problems.append(f"line {line.number}: a message of an unknown type is not counted")
    return Written(line, entry, time)


def _is_unknown(item: Item) -> bool:
    return isinstance(item, Note) and item.kind is Kind.UNKNOWN


class Circumstances(NamedTuple):
    is_rewritten: bool = False  # its source rewrites it in place
    # Of a thread that is put together from stored runs, some of which may have been deleted.
    numbers: Sequence[int] = ()  # of the runs that are there
    after_deleted: Mapping[str, str | None] = {}  # by the number of a run, the deleted one that it follows
    is_followed: bool = False  # by a deleted run


class Reading:
    def __init__(
        self, name: str, rules: Rules, thread: Thread, problems: list[str], saved: State | None, told: Circumstances
    ) -> None:
        """Begin a pass. `saved` is the state of the checkpoint from which the records will come."""
        self.checkpoint: Checkpoint | None = None  # at the last record before which all runs are final
        self._name, self._rules, self._thread, self._problems = name, rules, thread, problems
        self._told = told
        self._side_lines = () if saved else thread.side_lines
        self._history = History(saved["history"] if saved else None)
        self._turns = Turns(saved["runs"] if saved else 0, told.numbers)
        self._model = saved["model"] if saved else thread.model
        self._state: State = dict(saved["revising"]) if saved else {}

    def runs(self, lines: Iterable[Line], decode: Callable[[Line, State], Entry]) -> Iterator[Recording]:
        for line in chain(self._side_lines, lines):
            state = copy(self._state)
            written = timed(line, decode(line, self._state), self._problems)
            if written.time and written.time < (self._thread.copies_until or 0):
                written.entry.is_copy = True
            final = self._turns.release_before(written)
            yield from self._recordings(final)
            if self._turns.count and not self._turns.is_holding:
                saved = {"history": self._history.save(), "runs": self._turns.count, "model": self._model}
                self.checkpoint = Checkpoint(line.number, line.offset, saved | {"revising": state})
            self._turns.add(written)
        yield from self._recordings(self._turns.release(self._told.is_followed))

    def _recordings(self, turns: list[RunRecords]) -> Iterator[Recording]:
        subagents: dict[str, History] = {}
        for turn in turns:
            yield self._recording(turn, subagents.setdefault(turn.agent, History()) if turn.agent else self._history)

    def _recording(self, turn: RunRecords, history: History) -> Recording:
        assert turn.opening
        home, opening = self._thread, turn.opening.entry
        draft = RunDraft(turn.written, str(turn.number), self._model)
        thread = _subagent(home, turn.agent, draft) if turn.agent else home
        start = next((item for item in opening.items if isinstance(item, Start)), Start())
        # Runs with no time are put in order by their ids, as text.
        digits = 1 if start.started or turn.opening.time or home.started_at else 4
        own_name = start.run or opening.id or f"{turn.number:0{digits}}"
        run = Run(self._name, f"{self._name}:{thread.id}:{own_name}", start.run or f"{thread.id}:{own_name}")
        run.session, run.thread, run.position = home.session or home.parent or home.id, thread.id, turn.number
        run.started_at = start.started

        recording = record(run, draft, thread, self._rules, turn.followed, self._problems)
        if deleted := self._told.after_deleted.get(str(turn.number)):
            history.tip = HistoryPoint(deleted, event=deleted)  # which of its events is no longer known
        history.join(draft, run)
        if turn.agent:
            run.branch_point = None  # its earlier runs may have been released
        else:
            self._model = draft.model
        run.links = links_of(run, draft, thread, home.id)
        if run.links.wants:
            _mark_as_subagent(recording, run.links.wants)
        if opening.is_copy:
            _spread_copy(recording)
        if self._told.is_rewritten:
            run.revision = revision_of(recording, draft)
        return recording


def _subagent(home: Thread, agent: str, draft: RunDraft) -> Thread:
    calls = (item.spawned_by for _, item in draft.facts if isinstance(item, About) and item.spawned_by)
    return home._replace(
        id=f"{home.id}/{agent}", agent="subagent", parent=home.id, call=next(calls, agent), known_as=None
    )


def _mark_as_subagent(recording: Recording, wants: Sequence[str]) -> None:
    """Add the wanted spawn to a run's marks.

    A side file that comes late may name it, and the run must then count as updated.
    """
    recording.marks = [*(recording.marks or ()), *(SIDE_MARK + digest(want) % 2**32 for want in wants)]
    recording.run.session_title = ""  # that of its own thread, which is not the session's


def _spread_copy(recording: Recording) -> None:
    """Mark the events before the first copied one as copied too, so that a fork's header does not count as its work."""
    for event in recording.events:
        if event.flags & Flag.COPIED:
            return
        event.flags |= Flag.COPIED
