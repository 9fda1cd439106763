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


def concerns(family: Family) -> Iterator[tuple[Run, Event | None, Concern]]:
    """Find the concerns of one session. Unusual cost is not among them, since only the sum knows the other sessions."""
    last = last_turn(family.runs)
    for run in family.runs:
        case = Case(run, family)
        end = None if run.is_copy else ending(case)
        if end and (end.kind == Reason.LIMIT or (end.kind == Reason.FAILED and run is last)):
            reason = Reason.LIMIT if end.event and end.event.flags & Flag.RATE_LIMITED else end.kind
            said = (end.event.error or end.event.preview) if end.event else run.status_word
            yield run, end.event, Concern(reason, run.ended_at or run.started_at or 0, said)
        for rounds, cycle in loops(case.events) if run.looped and not run.rewound else ():
            call = rounds[0]
            yield run, call, Concern(Reason.LOOP, len(rounds), f"{call.name} {call.preview}".strip(), cycle)
    for run, event, how in cache_breaks(family):
        # A compaction gives up the cache on purpose.
        if how.cause is not Cause.COMPACTION and how.extra:
            yield run, event, Concern(Reason.CACHE_BREAK, how.extra, how.cause, how.idle_ms)
