"""Runs that ended badly, or never."""

from collections.abc import Iterator
from typing import NamedTuple

from runtree.analysis.findings.rule import Case, Evidence, Fact, Figures, Rule, Words
from runtree.model import Event, Flag, Kind, Status

_WORK = (Kind.PROMPT, Kind.MODEL, Kind.TOOL, Kind.SPAWN)
_STOPS = ("never-ended", "interrupted")


class Ending(NamedTuple):
    kind: str
    event: Event | None


def ending(case: Case) -> Ending | None:
    status = case.run.status
    if limit := next((event for _, event in reversed(case.trouble) if event.flags & Flag.LIMIT_REACHED), None):
        return Ending("limit", limit)
    if status is Status.DONE:
        return None
    last_work = next((event for event in reversed(case.events) if event.kind in _WORK), None)
    left_waiting = status is Status.UNKNOWN and last_work is not None and last_work.status is Status.RUNNING
    if status is Status.RUNNING or left_waiting or any(event.flags & Flag.REPAIRED for _, event in case.trouble):
        return Ending("never-ended", last_work)
    if status is Status.FAILED:
        return Ending("failed", _cause(case))
    return Ending("interrupted", last_work) if status is Status.INTERRUPTED else None


def fatal_event(case: Case) -> Event | None:
    """The event that ended the run, if any. It is reported once, as the ending."""
    end = ending(case)
    return end.event if end and end.kind not in _STOPS else None


def _cause(case: Case) -> Event | None:
    """The last failure that no answer followed. An error says more than a tool, and a tool more than a span."""
    answered = case.answered
    answered_at = case.events[answered].ended_at if answered >= 0 else None
    final = [
        event
        for at, event in reversed(case.trouble)
        if event.status is Status.FAILED and (at > answered or (answered_at and (event.ended_at or 0) > answered_at))
    ]
    return max(final, key=lambda event: (event.kind in (Kind.ERROR, Kind.MODEL), event.is_tool_call), default=None)


def _rule(kind: str, of_the_run: str, of_others: str) -> Rule:
    def find(evidence: Evidence) -> Iterator[Fact]:
        for case in evidence.cases:
            if (end := ending(case)) and end.kind == kind:
                yield Fact(case.run, end.event, is_ending=True)

    def word(fact: Fact, figures: Figures) -> Words:
        if not fact.is_ending:
            headline = f"{figures.counted(fact.times, fact.others)} {of_others}"
        else:
            headline = "The run failed" if kind == "failed" and not fact.event else of_the_run
        if fact.is_ending and not fact.event:
            source_word = f"The source says “{fact.run.status_word}”. " if fact.run.status_word else ""
            lack = "shows any work" if kind == "never-ended" else "gives the cause"
            return Words(headline, said=f"{source_word}No recorded event {lack}.")
        if fact.times > 1:
            return Words(headline, "The first is")
        return Words(headline, "It stops" if kind in _STOPS else "")

    return Rule(kind, find, word)


LIMIT = _rule("limit", "A limit stopped the run", "reached a limit")
FAILED = _rule("failed", "An error ended the run", "failed")
NEVER_ENDED = _rule("never-ended", "The run has no recorded end", "never ended")
INTERRUPTED = _rule("interrupted", "The run was interrupted", "stopped early")
