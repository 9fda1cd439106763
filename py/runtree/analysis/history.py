"""Message history laid out for reading: one branch of a conversation, turn by turn, with subagents nested in it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise, repeat
from typing import NamedTuple

from runtree.analysis.branches import after_rewind, alternatives, detours_of, lead_in, opener_of, threads
from runtree.analysis.context import Context
from runtree.analysis.family import Family, Place
from runtree.model import Event, Flag, Kind, Run, Status

_BACKGROUND = frozenset({Kind.MARK, Kind.SPAN, Kind.UNKNOWN})
_SPOKEN = frozenset({Kind.PROMPT, Kind.MODEL})


class Branch(NamedTuple):
    run: Run
    event: Event | None  # where it begins, if that is within the run
    is_abandoned: bool


class Fork(NamedTuple):
    branches: Sequence[Branch]
    taken: int  # the one that the next row begins

    @property
    def opener(self) -> Run | None:
        """For a fork between runs, the run whose lead-in comes before all the branches."""
        return opener_of(branch.run for branch in self.branches)


class Turn(NamedTuple):
    """A run, with how it is shown in the conversation."""

    run: Run
    depth: int = 0
    is_open: bool = True
    abandoned: Collection[str] = ()  # ids of the events on branches given up within it
    shared: Collection[str] = ()  # ids of the events that stay in the conversation even if the run was rewound


# None stands for the turn's heading. Plain tuples, because there is one for every event.
Row = tuple[Turn, Event | Fork | None]


def branch_through(runs: Iterable[Run], wanted: Collection[str] = ()) -> list[Run]:
    """The runs of one branch of each thread: the branch that holds the `wanted` keys, or else the live one."""
    runs = list(runs)
    by_first = {thread[0].key: thread for thread in threads(runs)}
    shown: list[Run] = []
    for run in runs:
        if run.thread is None:
            shown.append(run)
        elif run.key in by_first:
            shown += _one_branch(by_first[run.key], wanted)
    return shown


def _one_branch(thread: list[Run], wanted: Collection[str]) -> list[Run]:
    leading: set[str | None] = set()
    for run in reversed(thread):
        if run.key in wanted or run.recorded_id in leading:
            leading |= {run.recorded_id, run.follows} - {None}
    passed_over: set[str | None] = set()
    for branches in alternatives(thread):
        taken = max(branches, key=lambda run: (run.recorded_id in leading, not run.rewound, run.position))
        passed_over.update(run.recorded_id for run in branches if run.recorded_id != taken.recorded_id)
    shown = []
    for run in thread:
        if run.recorded_id is not None and (run.recorded_id in passed_over or run.follows in passed_over):
            passed_over.add(run.recorded_id)
        else:
            shown.append(run)
    return shown


def forks_between(runs: Iterable[Run]) -> dict[str, Fork]:
    """The forks between runs, by the key of each run that has alternatives."""
    return {
        run.key: Fork([Branch(each, None, each.rewound) for each in branches], taken)
        for thread in threads(runs)
        for branches in alternatives(thread)
        for taken, run in enumerate(branches)
    }


def forks_within(run: Run, outline: Sequence[Event]) -> tuple[dict[str, Fork], set[str]]:
    """The forks in one run, by the id of each branch's first message; and the ids of the abandoned events."""
    aside = _off_the_last_branch(outline)
    if not any(map(_can_fork, aside.values())):
        return {}, set()

    # For each event, the nearest one before it that was said or done. Notes between them make no branch of their own.
    after: dict[str | None, str | None] = {}
    starts: dict[str | None, list[Event]] = defaultdict(list)
    for event in outline:
        point = after.get(event.history_parent, event.history_parent)
        after[event.id] = event.id if event.kind in _SPOKEN or event.is_tool_call else point
        if point is not None and _can_fork(event):
            starts[point].append(event)

    forks: dict[str, Fork] = {}
    abandoned: set[str] = set()
    for events in starts.values():
        if len(events) > 1:
            branches = [Branch(run, event, event.id in aside) for event in events]
            forks |= {event.id: Fork(branches, taken) for taken, event in enumerate(events)}
    for event in aside.values():
        if event.id in forks or event.history_parent in abandoned:
            abandoned.add(event.id)
    return forks, abandoned


def _can_fork(event: Event) -> bool:
    """Whether an event can begin a branch. A parent that was only guessed is no evidence of a fork."""
    return event.kind in _SPOKEN and not event.flags & (Flag.HISTORY_PARENT_INFERRED | Flag.SIDE_CALL)


def _off_the_last_branch(outline: Sequence[Event]) -> dict[str, Event]:
    spoken = (event.id for event in reversed(outline) if event.kind in _SPOKEN and not event.flags & Flag.SIDE_CALL)
    wanted, aside = next(spoken, None), []
    for event in reversed(outline):
        if event.id == wanted:
            wanted = event.history_parent
        else:
            aside.append(event)
    return {event.id: event for event in reversed(aside)}


@dataclass
class Conversation:
    """Lays out the rows of the History view.

    A subagent is shown under its opened call, and its messages once its own heading is opened.
    """

    family: Family  # only its runs and its forest are read
    tops: Sequence[Run]
    outlines: Mapping[str, Sequence[Event]]  # a run that is absent here is shown folded
    forks: Mapping[str, Fork] = field(default_factory=dict)
    toggled: Collection[Place] = ()  # calls and headings that are not as they first appear
    selection: Place | None = None  # shown even if it is no message
    with_headings: bool = False  # for the top runs
    with_background: bool = False
    left_out: int = 0  # events that are no messages; counted while the rows are laid out

    @cached_property
    def rows(self) -> list[Row]:
        rows: list[Row] = []
        stack = [iter([(run, 0) for run in self.tops])]
        while stack:
            if entered := next(stack[-1], None):
                stack.append(self._lay_out(*entered, rows))
            else:
                stack.pop()
        return rows

    def _lay_out(self, run: Run, depth: int, rows: list[Row]) -> Iterator[tuple[Run, int]]:
        """Append a run's rows, and yield each child at the point where its rows belong."""
        is_open = run.key in self.outlines and (Place(run.key) in self.toggled) == (depth > 0)
        outline = self.outlines[run.key] if is_open else ()
        forks, abandoned = forks_within(run, outline)
        turn = Turn(run, depth, is_open, abandoned, _shared(run, outline))
        if fork := self.forks.get(run.key):
            if (opener := fork.opener) and (opener.key == run.key or (self.with_headings and not depth)):
                common = lead_in(opener, self.outlines.get(opener.key, ()))
                above = Turn(opener, depth, shared={event.id for event in common})
                rows += zip(repeat(above), self._without_background(opener, common, ()))
                outline = outline[len(common) :] if opener.key == run.key else outline
            rows.append((turn, fork))
        for holder in detours_of([run], self.family.runs) if self.with_headings and not depth else ():
            notes = after_rewind(self.outlines.get(holder.key, ()))
            before = Turn(holder, shared={note.id for note in notes})
            rows += zip(repeat(before), self._without_background(holder, notes, ()))
        if depth or self.with_headings:
            rows.append((turn, None))
        if not is_open:
            return

        launched: dict[str | None, list[Run]] = defaultdict(list)
        for child in self.family.children(run):
            launched[child.spawn_event].append(child)
        shown = self._shown(run, outline, launched)
        if not forks and not launched:
            rows += zip(repeat(turn), shown)
            return

        ids = {event.id for event in shown}
        loose = [child for child in reversed(self.family.children(run)) if child.spawn_event not in ids]
        for event in shown:
            while loose and 0 < (loose[-1].started_at or 0) < (event.started_at or 0):
                yield loose.pop(), depth + 1
            if event.id in forks:
                rows.append((turn, forks[event.id]))
            rows.append((turn, event))
            if event.id in launched and Place(run.key, event.id) in self.toggled:
                yield from zip(launched[event.id], repeat(depth + 1))
        yield from zip(reversed(loose), repeat(depth + 1))

    def _shown(self, run: Run, outline: Sequence[Event], launched: Collection[str | None]) -> Sequence[Event]:
        """The events of a run to show. Bookkeeping is left out, unless the run would then look empty."""
        if all(event.kind in _BACKGROUND for event in outline):
            return outline
        return self._without_background(run, outline, launched)

    def _without_background(
        self, run: Run, outline: Sequence[Event], launched: Collection[str | None]
    ) -> Sequence[Event]:
        background = [] if self.with_background else [event for event in outline if event.kind in _BACKGROUND]
        if not background:
            return outline
        selected = self.selection.event if self.selection and self.selection.run == run.key else None
        needed = {selected, run.task_event, run.answer_event, *launched}
        # What a tool call did inside it, such as a script's edits, is part of what was said.
        has_spans = any(event.kind is Kind.SPAN for event in background)
        calls = {event.id for event in outline if event.is_tool_call} if has_spans else ()
        hidden = {
            event.id
            for event in background
            if event.status is not Status.FAILED
            and event.id not in needed
            and not (event.kind is Kind.SPAN and event.span_parent in calls)
        }
        self.left_out += len(hidden)
        return [event for event in outline if event.id not in hidden]


def _shared(run: Run, outline: Sequence[Event]) -> set[str]:
    return {event.id for event in (*lead_in(run, outline), *after_rewind(outline))} if run.rewound else set()


def rows_of_context(context: Context) -> list[Row]:
    """The rows for a context: its messages and then its own event, with a heading for each turn."""
    rows: list[Row] = []
    for _, messages in groupby([*context.messages, context.of], key=lambda message: message.run.key):
        runs, events = zip(*messages, strict=True)
        # A lead-in, and what followed a rewind, are no part of the turn that holds them.
        if (runs[0].rewound and not context.of.run.rewound) or events[0].flags & Flag.AFTER_REWIND:
            rows += zip(repeat(Turn(runs[0], shared={event.id for event in events})), events)
        else:
            rows += zip(repeat(Turn(runs[0], shared=_shared(runs[0], events))), (None, *events))
    return rows


def way_to(family: Family, key: str) -> list[Run]:
    """A run, and then each run that it is nested in. Empty if the family does not hold it."""
    way, run = [], family.by_key.get(key)
    while run:
        way.append(run)
        run = family.parent(run)
    return way


def opened_to(way: Sequence[Run], toggled: Collection[Place]) -> set[Place]:
    """`toggled`, changed so that the messages of the first run of `way` are shown."""
    opened = set(toggled) - {Place(top.key) for top in way[-1:]}
    for child, parent in pairwise(way):
        opened.add(Place(child.key))
        if child.spawn_event:
            opened.add(Place(parent.key, child.spawn_event))
    return opened
