"""Two runs and their subagents as one list of rows, each with what both did at that point."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from runtree.analysis.compare.matching import Pair, in_any_order, in_order
from runtree.analysis.compare.setups import Aspect, aspects
from runtree.analysis.compare.steps import Call, Step, end_of, lacks_arguments, start_of, steps_of
from runtree.analysis.family import Family, Place
from runtree.model import Run, Setup


class Stage(StrEnum):
    START = "start"
    STEP = "step"
    END = "end"


class Change(StrEnum):
    SAME = "same"
    OUTCOME = "outcome"  # the same calls, which ended differently
    ARGUMENTS = "arguments"  # the same tools
    TOOLS = "tools"
    ONLY_A = "only-a"
    ONLY_B = "only-b"


class CallPair(NamedTuple):
    a: Call | None
    b: Call | None

    @property
    def change(self) -> Change:
        if self.a is None or self.b is None:
            return Change.ONLY_B if self.a is None else Change.ONLY_A
        if self.a.deed.tool != self.b.deed.tool:
            return Change.TOOLS
        if self.a.deed.arguments != self.b.deed.arguments:
            return Change.ARGUMENTS
        return Change.SAME if self.a.deed == self.b.deed else Change.OUTCOME

    @property
    def result_differs(self) -> bool:
        """Whether equal calls returned different results. False if either result was not recorded."""
        if self.a is None or self.b is None or self.a.deed != self.b.deed:
            return False
        a, b = self.a.event.result_digest, self.b.event.result_digest
        return bool(a and b) and a != b


@dataclass(slots=True)
class Row:
    stage: Stage
    a: Step | None
    b: Step | None
    depth: int = 0  # of subagents
    parent: int | None = None  # the position of the step that launched these runs, or else of their parents' start
    ordinal: int = 0  # which step of its runs it is, from 1

    @property
    def sides(self) -> list[Step]:
        return [step for step in (self.a, self.b) if step]

    @property
    def place(self) -> Place | None:
        """The row's first event, from A if A has one."""
        return next((Place(step.run.key, step.events[0].id) for step in self.sides if step.events), None)

    @property
    def number(self) -> int:
        """The step's number in A, or else in B. Where neither has one, its place in the order."""
        return next((step.number for step in self.sides if step.number is not None), self.ordinal)

    @property
    def differs(self) -> bool:
        """Whether the tool calls or their success differ. A step that only talks is no difference."""
        return (self.a.deeds if self.a else ()) != (self.b.deeds if self.b else ())

    @property
    def result_differs(self) -> bool:
        """Whether a call that both sides made returned different results."""
        if self.a is None or self.b is None or not (self.a.calls and self.b.calls):
            return False
        if len(self.a.calls) == len(self.b.calls) == 1:  # the usual case needs no pairing
            return CallPair(self.a.calls[0], self.b.calls[0]).result_differs
        return any(pair.result_differs for pair in self.calls)

    @property
    def change(self) -> Change:
        if self.a is None or self.b is None:
            return Change.ONLY_B if self.a is None else Change.ONLY_A
        changes = {pair.change for pair in self.calls} if self.differs else {Change.SAME}
        if changes & {Change.TOOLS, Change.ONLY_A, Change.ONLY_B}:
            return Change.TOOLS
        return next(change for change in (Change.ARGUMENTS, Change.OUTCOME, Change.SAME) if change in changes)

    @property
    def calls(self) -> list[CallPair]:
        """The two sides' calls, paired. Those that differ come first, in the order in which they were made."""
        a = self.a.calls if self.a else []
        b = self.b.calls if self.b else []
        pairs = (CallPair(*pair) for pair in in_any_order(a, b, _CALL_KEYS))
        order = {id(call): at for calls in (a, b) for at, call in enumerate(calls)}

        def rank(pair: CallPair) -> tuple[bool, bool, int]:
            return pair.change is Change.SAME, not pair.result_differs, max(order[id(call)] for call in pair if call)

        return sorted(pairs, key=rank)


@dataclass
class Comparison:
    a: Family  # its first run is the one compared
    b: Family
    rows: list[Row] = field(default_factory=list)
    unread: int = 0  # pairs of runs whose steps were not compared, because an outline was not read
    without_arguments: bool = False  # some calls were compared by tool and outcome alone
    setup: list[Aspect] = field(default_factory=list)  # of the two runs themselves
    by_arguments: bool = True  # false if arguments were ignored on purpose

    @cached_property
    def differences(self) -> list[int]:
        """The positions of the rows that differ."""
        return [position for position, row in enumerate(self.rows) if row.differs]

    @property
    def first_divergence(self) -> int | None:
        """The number of the first step that differs.

        Where subagents part first, it is that of the step that launched them.
        """
        return self._first_step(self.differences)

    @cached_property
    def result_differences(self) -> list[int]:
        """The positions of the rows in which equal calls returned different things."""
        return [position for position, row in enumerate(self.rows) if row.result_differs]

    @property
    def first_result_difference(self) -> int | None:
        """The number of the first step whose equal calls returned different results."""
        return self._first_step(self.result_differences)

    @property
    def stops(self) -> list[int]:
        """The rows to step through: those that differ or, where none does, those whose results differ."""
        return self.differences or self.result_differences

    @cached_property
    def prompts_differ(self) -> bool:
        """Whether the two compared runs were given different prompts. False unless both recorded the text."""
        a, b = ([event.digest for event in step.events if event.digest] for step in self.rows[0].sides)
        return bool(a and b) and a != b

    @cached_property
    def lone_subagents(self) -> int:
        return sum(row.stage is Stage.START and len(row.sides) == 1 for row in self.rows)

    def position_of(self, place: Place) -> int | None:
        """The position of the first row that holds an event."""
        for position, row in enumerate(self.rows):
            for step in row.sides:
                if step.run.key == place.run and any(event.id == place.event for event in step.events):
                    return position
        return None

    def path(self, position: int) -> list[Row]:
        """The rows from the top down to this one, through the steps that launched its subagents."""
        rows = [self.rows[position]]
        while (parent := rows[-1].parent) is not None:
            rows.append(self.rows[parent])
        return rows[::-1]

    def _first_step(self, positions: list[int]) -> int | None:
        return next(row.number for row in self.path(positions[0]) if row.stage is Stage.STEP) if positions else None


def compare(
    a: Family, b: Family, setups: Sequence[Setup] = (Setup(), Setup()), *, by_arguments: bool = True
) -> Comparison:
    setup = aspects(a.runs[0], setups[0], b.runs[0], setups[1])
    comparison = Comparison(a, b, setup=setup, by_arguments=by_arguments)
    # A stack, because subagents nest to any depth.
    walks = [_walk(comparison, (a.runs[0], b.runs[0]), None, 0)]
    while walks:
        if launch := next(walks[-1], None):
            walks.append(_walk(comparison, *launch, len(walks)))
        else:
            walks.pop()
    return comparison


# From the closest likeness to the loosest.
_STEP_LIKENESSES: list[Callable[[Step], Sequence[Hashable]]] = [
    lambda step: [step.deeds] if step.deeds else [],
    lambda step: [(deed.tool, deed.arguments) for deed in step.deeds],
    lambda step: [deed.tool for deed in step.deeds],
    lambda step: [True] if step.deeds else [],
    lambda step: [] if step.deeds else [True],
    lambda step: [True],
]
_CALL_KEYS: list[Callable[[Call], Hashable]] = [
    lambda call: (call.deed, call.event.result_digest),
    lambda call: call.deed,
    lambda call: (call.deed.tool, call.deed.arguments),
    lambda call: (call.deed.tool, call.event.preview),
    lambda call: call.deed.tool,
    lambda call: call.event.kind,
]
_SUBAGENT_KEYS: list[Callable[[Run], Hashable]] = [
    lambda run: (run.agent, run.title),
    lambda run: run.title,
    lambda run: run.agent,
]


def _walk(
    comparison: Comparison, runs: Pair[Run], parent: int | None, depth: int
) -> Iterator[tuple[Pair[Run], int | None]]:
    """Append the rows of two runs, and yield each pair of subagents at the point where their rows belong."""
    (a, b), rows, start = runs, comparison.rows, len(comparison.rows)
    outline_a = comparison.a.outlines.get(a.key) if a else None
    outline_b = comparison.b.outlines.get(b.key) if b else None
    start_a = start_of(a, outline_a or ()) if a else None
    start_b = start_of(b, outline_b or ()) if b else None
    rows.append(Row(Stage.START, start_a, start_b, depth, parent))
    if a is None or b is None:
        return
    if outline_a is None or outline_b is None:
        comparison.unread += 1
        return

    by_arguments = comparison.by_arguments and not (lacks_arguments(outline_a) or lacks_arguments(outline_b))
    comparison.without_arguments |= by_arguments != comparison.by_arguments
    steps_a = steps_of(a, outline_a, by_arguments=by_arguments)
    steps_b = steps_of(b, outline_b, by_arguments=by_arguments)
    waiting_a, waiting_b = _by_spawn(comparison.a.children(a)), _by_spawn(comparison.b.children(b))
    for ordinal, pair in enumerate(in_order(steps_a, steps_b, _STEP_LIKENESSES), 1):
        row, position = Row(Stage.STEP, *pair, depth, parent, ordinal), len(rows)
        rows.append(row)
        for call_a, call_b in row.calls if waiting_a or waiting_b else ():
            launched_a = waiting_a.pop(call_a.event.id, []) if call_a else []
            launched_b = waiting_b.pop(call_b.event.id, []) if call_b else []
            yield from ((subagents, position) for subagents in in_any_order(launched_a, launched_b, _SUBAGENT_KEYS))

    # Some sources do not say which call launched a child.
    loose_a, loose_b = ([run for each in waiting.values() for run in each] for waiting in (waiting_a, waiting_b))
    yield from ((subagents, start) for subagents in in_any_order(loose_a, loose_b, _SUBAGENT_KEYS))
    rows.append(Row(Stage.END, end_of(a, outline_a), end_of(b, outline_b), depth, parent))


def _by_spawn(children: list[Run]) -> dict[str | None, list[Run]]:
    found: dict[str | None, list[Run]] = defaultdict(list)
    for child in children:
        found[child.spawn_event].append(child)
    return found
