"""Why a run failed, from recorded facts only: statuses, flags and digests, never the wording of a message."""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from runtree.analysis.family import Family, Place
from runtree.model import Event, Flag, Kind, Run, Status

LOOP_REPEATS = 3
LONGEST_CYCLE = 3


class Topic(Enum):
    """Most telling first."""

    LIMIT = auto()
    FAILED = auto()
    NEVER_ENDED = auto()
    INTERRUPTED = auto()
    LOOP = auto()
    FAILED_CALLS = auto()
    ERRORS = auto()
    RATE_LIMITS = auto()
    RETRIES = auto()
    UNREAD = auto()  # runs with failures whose outlines were not read


class Outcome(Enum):
    """What it meant for the run that is being looked at."""

    ENDED = auto()
    RECOVERED = auto()  # the run finished all the same
    WENT_ON = auto()  # the model answered again, but the run did not finish well, or has not yet
    OPEN = auto()  # nothing recorded says


class Finding(NamedTuple):
    """All occurrences of one topic, told by the first."""

    topic: Topic
    run: Run
    event: Event | None
    outcome: Outcome = Outcome.OPEN
    times: int = 1
    cycle: int = 1  # how many calls a loop goes through

    @property
    def place(self) -> Place:
        return Place(self.run.key, self.event.id if self.event else None)


class _Fact(NamedTuple):
    topic: Topic
    event: Event | None
    went_on: bool = False
    times: int = 1
    cycle: int = 1


_TROUBLE = Flag.RETRY | Flag.RATE_LIMITED | Flag.LIMIT_REACHED | Flag.REPAIRED
_WORK = (Kind.PROMPT, Kind.MODEL, Kind.TOOL, Kind.SPAWN)


def findings(family: Family) -> list[Finding]:
    """What went wrong in a run and its descendants: how the run itself ended, and at most one finding a topic."""
    subject = family.runs[0]
    ending: list[Finding] = []
    by_topic: dict[Topic, list[Finding]] = defaultdict(list)
    for run in family.runs:
        if run.is_copy:
            continue
        if run.key not in family.outlines and run.has_failures:
            by_topic[Topic.UNREAD].append(Finding(Topic.UNREAD, run, None))
        end, facts = _examine(run, _own_events(family, run))
        if end and run is subject:
            outcome = Outcome.OPEN if end.topic is Topic.NEVER_ENDED else Outcome.ENDED
            ending.append(Finding(end.topic, run, end.event, outcome))
        elif end:
            facts.append(end)
        for topic, event, went_on, times, cycle in facts:
            by_topic[topic].append(Finding(topic, run, event, _outcome(subject, went_on), times, cycle))
    others = [_tell(by_topic[topic]) for topic in Topic if topic in by_topic]
    # An ending with no event to show says no more than the run's status does.
    return ending + others if ending and ending[0].event else others + ending


def failures(family: Family, also: Place | None = None) -> list[Place]:
    """Every failed event, and `also`, oldest first. A failed run that has none stands for itself."""
    found: list[tuple[float, Place]] = []
    for run in family.runs:
        at, is_told = run.started_at or 0, False
        also_here = also.event if also and also.run == run.key else None
        for event in _own_events(family, run):
            at = event.started_at or at
            if event.status is Status.FAILED or event.id == also_here:
                found.append((at, Place(run.key, event.id)))
                is_told |= event.status is Status.FAILED
        if not is_told and run.status is Status.FAILED and not run.is_copy:
            found.append((run.ended_at or at, Place(run.key)))
    return [place for _, place in sorted(found, key=operator.itemgetter(0))]


def _own_events(family: Family, run: Run) -> list[Event]:
    inherited = Flag.INHERITED
    return [event for event in family.outlines.get(run.key, ()) if not event.flags & inherited]


def _examine(run: Run, events: list[Event]) -> tuple[_Fact | None, list[_Fact]]:
    """How a run ended, if badly, and the trouble on the way there."""
    failed = Status.FAILED
    trouble = [(at, event) for at, event in enumerate(events) if event.status is failed or event.flags & _TROUBLE]
    answered = next((at for at in reversed(range(len(events))) if _is_answer(events[at])), -1)
    end = _ending(run, events, trouble, answered)
    # What ended the run is told once, as its ending.
    told = end.event if end and end.topic in (Topic.FAILED, Topic.LIMIT) else None

    by_topic: dict[Topic, list[int]] = defaultdict(list)
    for at, event in trouble:
        if event is not told and (topic := _topic(event)):
            by_topic[topic].append(at)
    facts = [_Fact(topic, events[ats[0]], ats[-1] < answered, len(ats)) for topic, ats in by_topic.items()]
    return end, [*facts, *_loops(events)]


def _is_answer(event: Event) -> bool:
    return event.kind is Kind.MODEL and event.status is Status.DONE and not event.flags & Flag.SIDE_CALL


def _topic(event: Event) -> Topic | None:
    if event.flags & Flag.LIMIT_REACHED:
        return Topic.LIMIT
    if event.is_tool_call and event.status is Status.FAILED:
        return Topic.FAILED_CALLS
    if event.flags & Flag.RATE_LIMITED:
        return Topic.RATE_LIMITS
    if event.flags & Flag.RETRY:
        return Topic.RETRIES
    return None if event.flags & Flag.REPAIRED else Topic.ERRORS


def _ending(run: Run, events: list[Event], trouble: list[tuple[int, Event]], answered: int) -> _Fact | None:
    last_work = next((event for event in reversed(events) if event.kind in _WORK), None)
    if limit := next((event for _, event in reversed(trouble) if event.flags & Flag.LIMIT_REACHED), None):
        return _Fact(Topic.LIMIT, limit)
    if run.status is Status.DONE:
        return None
    left_waiting = run.status is Status.UNKNOWN and last_work is not None and last_work.status is Status.RUNNING
    if run.status is Status.RUNNING or left_waiting or any(event.flags & Flag.REPAIRED for _, event in trouble):
        return _Fact(Topic.NEVER_ENDED, last_work)
    if run.status is Status.FAILED:
        return _Fact(Topic.FAILED, _cause(events, trouble, answered))
    return _Fact(Topic.INTERRUPTED, last_work) if run.status is Status.INTERRUPTED else None


def _cause(events: list[Event], trouble: list[tuple[int, Event]], answered: int) -> Event | None:
    """The last failure that no answer followed. An error says more than a tool, and a tool more than a span."""
    answered_at = events[answered].ended_at if answered >= 0 else None
    final = [
        event
        for at, event in reversed(trouble)
        if event.status is Status.FAILED and (at > answered or (answered_at and (event.ended_at or 0) > answered_at))
    ]
    return max(final, key=lambda event: (event.kind in (Kind.ERROR, Kind.MODEL), event.is_tool_call), default=None)


def _loops(events: Sequence[Event]) -> Iterator[_Fact]:
    tools = (Kind.TOOL, Kind.SPAWN)
    calls = [event for event in events if event.kind in tools]
    # A call whose arguments were not recorded equals no other.
    signatures = [(event.name, event.digest or event.id) for event in calls]
    for rounds, cycle in chain(_cycles(calls, signatures), _vain_attempts(calls, signatures)):
        # Equal calls that one step makes together are a fan-out.
        if len({event.step or event.id for event in rounds}) >= LOOP_REPEATS:
            yield _Fact(Topic.LOOP, rounds[0], times=len(rounds), cycle=cycle)


def _cycles(calls: list[Event], signatures: Sequence[object]) -> Iterator[tuple[list[Event], int]]:
    """One call, or a short cycle of them, made again and again with no other between: the first of each round."""
    for cycle in range(1, LONGEST_CYCLE + 1):
        for start, end in _streaks(map(operator.eq, signatures, signatures[cycle:]), cycle * (LOOP_REPEATS - 1)):
            yield calls[start : end + 1 : cycle], cycle


def _vain_attempts(calls: list[Event], signatures: Sequence[object]) -> Iterator[tuple[list[Event], int]]:
    """One call that keeps failing, while nothing tried in between succeeds either."""
    failed = Status.FAILED
    for start, end in _streaks([event.status is failed for event in calls], LOOP_REPEATS):
        attempts = defaultdict(list)
        for at in range(start, end):
            attempts[signatures[at]].append(calls[at])
        yield max(attempts.values(), key=len), 1


def _streaks(truths: Iterable[bool], shortest: int) -> Iterator[tuple[int, int]]:
    """Where it is true that many times in a row. A regular expression finds that far sooner than a loop would."""
    return (streak.span() for streak in re.finditer(b"\1{%d,}" % shortest, bytes(truths)))


def _outcome(subject: Run, went_on: bool) -> Outcome:
    if subject.status is Status.DONE:
        return Outcome.RECOVERED
    return Outcome.WENT_ON if went_on else Outcome.OPEN


def _tell(alike: list[Finding]) -> Finding:
    if alike[0].topic is Topic.LOOP:
        return max(alike, key=lambda loop: loop.times)
    first = min(alike, key=lambda found: (found.event and found.event.started_at) or found.run.started_at or 0)
    outcome = first.outcome if all(found.outcome is first.outcome for found in alike) else Outcome.OPEN
    return first._replace(times=sum(found.times for found in alike), outcome=outcome)
