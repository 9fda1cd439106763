"""Recorded facts that make a session worth opening."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from runtree.analysis.attention import last_turn
from runtree.analysis.cache import Cause
from runtree.analysis.family import Family
from runtree.analysis.findings.endings import ending
from runtree.analysis.findings.loops import loops
from runtree.analysis.findings.rule import Case
from runtree.analysis.succession import cache_breaks
from runtree.model import Event, Flag, Run


class Reason(StrEnum):
    """Why a session is worth opening, most pressing first."""

    FAILED = "failed"
    LIMIT = "limit"
    LOOP = "loop"
    DEAR = "dear"
    CACHE_BREAK = "cache-break"


class Concern(NamedTuple):
    reason: str
    weight: float  # the greater goes first among those of one reason: a time, a number of rounds, or dollars
    said: str = ""  # the error, the looping call, or the cause of a cache break
    figure: float | None = None  # the calls in a round, the usual cost, or the time that a cache was idle


Found = Iterator[tuple[Run, Event | None, Concern]]


def concerns_of_run(case: Case) -> Found:
    """Find the concerns that a run raises whatever else its session holds."""
    yield from _ended_by(Reason.LIMIT, case)
    for rounds, cycle in loops(case.events) if case.run.looped and not case.run.rewound else ():
        call = rounds[0]
        yield case.run, call, Concern(Reason.LOOP, len(rounds), f"{call.name} {call.preview}".strip(), cycle)


def concerns_of_session(family: Family) -> Found:
    """Find the other concerns. Unusual cost is not among them, since only the sum knows the other sessions."""
    if last := last_turn(family.runs):
        yield from _ended_by(Reason.FAILED, Case(last, family))
    for run, event, how in cache_breaks(family):
        # A compaction gives up the cache on purpose.
        if how.cause is not Cause.COMPACTION and how.extra:
            yield run, event, Concern(Reason.CACHE_BREAK, how.extra, how.cause, how.idle_ms)


def _ended_by(kind: Reason, case: Case) -> Found:
    run = case.run
    if not run.is_copy and (end := ending(case)) and end.kind == kind:
        reason = Reason.LIMIT if end.event and end.event.flags & Flag.RATE_LIMITED else end.kind
        said = (end.event.error or end.event.preview) if end.event else run.status_word
        yield run, end.event, Concern(reason, run.ended_at or run.started_at or 0, said)
