"""Failures on the way, which did not end their run."""

from collections.abc import Iterator

from runtree.analysis.findings.endings import fatal_event
from runtree.analysis.findings.rule import Evidence, Fact, Figures, Rule, Words
from runtree.model import Event, Flag, Status


def _kind_of(event: Event) -> str | None:
    if event.is_tool_call and event.status is Status.FAILED:
        return "failed-call"
    if event.flags & Flag.RATE_LIMITED:
        return "rate-limit"
    if event.flags & Flag.RETRY:
        return "retry"
    return None if event.flags & (Flag.REPAIRED | Flag.LIMIT_REACHED) else "error"


def _rule(kind: str, noun: str, plural: str = "") -> Rule:
    def find(evidence: Evidence) -> Iterator[Fact]:
        for case in evidence.cases:
            fatal = fatal_event(case) if case.trouble else None
            if ats := [at for at, event in case.trouble if event is not fatal and _kind_of(event) == kind]:
                yield Fact(case.run, case.events[ats[0]], ats[-1] < case.answered, len(ats))

    def word(fact: Fact, figures: Figures) -> Words:
        return Words(figures.counted(fact.times, noun, plural), "The first is" if fact.times > 1 else "")

    return Rule(kind, find, word)


def _find_unread(evidence: Evidence) -> Iterator[Fact]:
    runs = (case.run for case in evidence.cases)
    return (Fact(run, None) for run in runs if run.key not in evidence.family.outlines and run.has_failures)


def _word_unread(fact: Fact, figures: Figures) -> Words:
    headline = figures.counted(fact.times, "more run with failures", "more runs with failures")
    return Words(headline, "The first is", "There are too many events to read them all here.")


FAILED_CALLS = _rule("failed-call", "failed tool call")
ERRORS = _rule("error", "error")
RATE_LIMITS = _rule("rate-limit", "rate limit")
RETRIES = _rule("retry", "retry", "retries")
UNREAD = Rule("unread", _find_unread, _word_unread, has_outcome=False)
