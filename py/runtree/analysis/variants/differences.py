"""How one attempt first departs from another, as Compare aligns them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from runtree.analysis.compare.alignment import CallPair, Change, Comparison, Row, Stage
from runtree.analysis.compare.steps import Call, Outcome, Step
from runtree.analysis.family import Family, Place
from runtree.analysis.findings.loops import loops
from runtree.analysis.variants.attempts import Attempt

LONGEST_VALUE = 40

_ABSENT = object()


class Departure(StrEnum):
    """What B does, seen from A."""

    SKIPS = "skips"
    ADDS = "adds"
    REPEATS = "repeats"
    LOOPS = "loops"
    REORDERS = "reorders"
    REPLACES = "replaces"
    ARGUMENTS = "arguments"
    FAILS = "fails"
    SUCCEEDS = "succeeds"
    UNFINISHED = "unfinished"
    # Compare reports these as caveats, and no step differs.
    SUBAGENTS = "subagents"
    UNRECORDED = "unrecorded"


class Argument(NamedTuple):
    """An argument in which two calls differ. Values are cut short, and empty where a call has no such argument."""

    name: str
    a: str
    b: str


@dataclass(frozen=True)
class Difference:
    departure: Departure
    # The runs to compare. Of conversations, they are the turns in which they part.
    a: str
    b: str
    step: int | None = None  # as Compare numbers it
    turn: int | None = None  # of a conversation, from 1
    tools: Sequence[str] = ()
    instead_of: Sequence[str] = ()
    times: int = 0  # the rounds of a loop
    call_a: Place | None = None
    call_b: Place | None = None
    argument: Argument | None = None
    in_subagent: bool = False
    later: int = 0  # further steps that differ


def first_difference(comparison: Comparison, a: Attempt, b: Attempt, among: Family) -> Difference | None:
    """How attempt B first departs from A, or None if it does not.

    `comparison` is of the two attempts, each as one run.
    """
    rows = comparison.rows
    lone = [at for at, row in enumerate(rows) if row.stage is Stage.START and len(row.sides) == 1]
    if not (positions := comparison.differences or lone):
        return Difference(Departure.UNRECORDED, a.first.key, b.first.key) if _one_lacks_arguments(comparison) else None
    position = positions[0]
    top = next((row for row in comparison.path(position) if row.stage is Stage.STEP), None)
    later = [rows[at] for at in positions[1:]]
    found = _departure(comparison, rows[position], later) if comparison.differences else None
    found = found or Difference(Departure.SUBAGENTS, "", "")
    found = replace(found, a=a.first.key, b=b.first.key, step=top.number if top else None)
    if top and len(a.turns) + len(b.turns) > 2:
        return _in_turns(found, rows, top, _Conversation(a, among), _Conversation(b, among))
    return found


def differing_argument(a: object, b: object) -> Argument | None:
    """The first field in which two calls' arguments differ, as deep as both have fields."""
    path: list[str] = []
    while isinstance(a, dict) and isinstance(b, dict):
        name = next((name for name in {**a, **b} if a.get(name, _ABSENT) != b.get(name, _ABSENT)), None)
        if name is None:
            return None
        path.append(name)
        a, b = a.get(name, _ABSENT), b.get(name, _ABSENT)
    shown = [_shown(a), _shown(b)]
    is_telling = all(len(each) <= LONGEST_VALUE for each in shown) and shown[0] != shown[1]
    if is_telling:
        return Argument(".".join(path)[:LONGEST_VALUE], *shown)
    return Argument(".".join(path)[:LONGEST_VALUE], "", "") if path else None


def _shown(value: object) -> str:
    return "" if value is _ABSENT else json.dumps(value, ensure_ascii=False)


def _one_lacks_arguments(comparison: Comparison) -> bool:
    pairs = (pair for row in comparison.rows for pair in row.calls) if comparison.without_arguments else ()
    return any(a and b and bool(a.event.digest) != bool(b.event.digest) for a, b in pairs)


def _departure(comparison: Comparison, row: Row, later: list[Row]) -> Difference:
    pairs = [pair for pair in row.calls if pair.change is not Change.SAME]
    unlike = [pair for pair in pairs if pair.change not in (Change.ARGUMENTS, Change.OUTCOME)]
    only_a, only_b = [pair.a for pair in unlike if pair.a], [pair.b for pair in unlike if pair.b]
    first = (unlike or pairs)[0]
    found = Difference(
        Departure.REPLACES,
        *("", ""),
        tools=_tools(only_b or only_a or [first.a]),
        call_a=_place(row.a, first.a),
        call_b=_place(row.b, first.b),
        in_subagent=row.depth > 0,
        later=len(later),
    )
    if not unlike:
        return replace(found, departure=_of_like_calls(first))
    rest_a = Counter(deed for each in (row, *later) if each.a for deed in each.a.deeds)
    rest_b = Counter(deed for each in (row, *later) if each.b for deed in each.b.deeds)
    if all(rest_a[call.deed] == rest_b[call.deed] for call in only_a + only_b):
        return replace(found, departure=Departure.REORDERS, later=0 if rest_a == rest_b else found.later)
    if only_a and only_b:
        return replace(found, instead_of=_tools(only_a))
    if not (row.b and only_b):
        return replace(found, departure=Departure.SKIPS)
    return _extra(found, comparison.b, row.b, only_b, later)


def _of_like_calls(pair: CallPair) -> Departure:
    if pair.change is Change.ARGUMENTS or pair.b is None:
        return Departure.ARGUMENTS
    endings = {Outcome.OK: Departure.SUCCEEDS, Outcome.FAILED: Departure.FAILS}
    return endings.get(pair.b.deed.outcome, Departure.UNFINISHED)


def _extra(found: Difference, family: Family, step: Step, calls: list[Call], later: list[Row]) -> Difference:
    """Describe calls that B made and A did not: new ones, repeats, or a loop.

    Loops are those that the findings report.
    """
    outline = family.outlines[step.run.key]
    made = [event for event in outline if event.is_tool_call]
    positions = {event.id: at for at, event in enumerate(made)}
    for rounds, cycle in loops(outline):
        looping = made[positions[rounds[0].id] : positions[rounds[-1].id] + cycle]
        ids = {event.id for event in looping}
        if calls[0].event.id in ids:
            beyond = sum(not (row.b and any(call.event.id in ids for call in row.b.calls)) for row in later)
            tools = list(dict.fromkeys(event.name for event in looping[:cycle]))
            return replace(found, departure=Departure.LOOPS, tools=tools, times=len(rounds), later=beyond)
    counts = Counter((event.name, event.digest) for event in made if event.digest)
    is_repeat = all(counts[call.event.name, call.event.digest] > 1 for call in calls)
    return replace(found, departure=Departure.REPEATS if is_repeat else Departure.ADDS)


def _tools(calls: Iterable[Call | None]) -> list[str]:
    return list(dict.fromkeys(call.deed.tool for call in calls if call))


def _place(step: Step | None, call: Call | None) -> Place | None:
    return Place(step.run.key, call.event.id) if step and call else None


class _Conversation:
    """Maps the steps of an attempt that was compared as one run back to its turns."""

    def __init__(self, attempt: Attempt, among: Family) -> None:
        self.turns = attempt.turns
        self.events = {
            event.id: (at, event) for at, turn in enumerate(attempt.turns) for event in among.outlines[turn.key]
        }

    def turn_at(self, steps: Iterable[Step | None]) -> int:
        """The turn of the first of these steps that is not None, or else the last turn."""
        return next((self.events[step.events[0].id][0] for step in steps if step), len(self.turns) - 1)

    def place(self, place: Place | None) -> Place | None:
        if place is None or place.run != self.turns[0].key:
            return place
        return place._replace(run=self.turns[self.events[place.event or ""][0]].key)


def _in_turns(found: Difference, rows: list[Row], top: Row, a: _Conversation, b: _Conversation) -> Difference:
    onward = [row for row in rows if row.stage is Stage.STEP and not row.depth and row.ordinal >= top.ordinal]
    at_a, at_b = a.turn_at(row.a for row in onward), b.turn_at(row.b for row in onward)
    turn, event = (a if top.a else b).events[top.sides[0].events[0].id]
    return replace(
        found,
        a=a.turns[at_a].key,
        b=b.turns[at_b].key,
        turn=turn + 1,
        step=event.step or found.step,
        call_a=a.place(found.call_a),
        call_b=b.place(found.call_b),
    )
