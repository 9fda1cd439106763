"""What went wrong in a run, from recorded facts only: statuses, flags, counts and digests, never a message's wording.

To add a kind of finding, write a module with a `Rule`, import it here, and give it a line in `Topic`.
"""

import operator
from enum import Enum, auto
from typing import Any, NamedTuple, Self

from runtree.analysis.family import Family, Place
from runtree.analysis.findings import breaks, endings, loops, trouble
from runtree.analysis.findings.loops import LONGEST_CYCLE, LOOP_REPEATS, Loop
from runtree.analysis.findings.rule import Case, Evidence, Fact, Figures, Rule, Words
from runtree.model import Event, Run, Status

__all__ = ["LONGEST_CYCLE", "LOOP_REPEATS", "Finding", "Outcome", "Topic", "failures", "findings", "session_findings"]


class Topic(Enum):
    """The kinds of finding, most telling first."""

    LIMIT = (endings.LIMIT,)
    FAILED = (endings.FAILED,)
    NEVER_ENDED = (endings.NEVER_ENDED,)
    INTERRUPTED = (endings.INTERRUPTED,)
    LOOP = (loops.RULE,)
    FAILED_CALLS = (trouble.FAILED_CALLS,)
    ERRORS = (trouble.ERRORS,)
    RATE_LIMITS = (trouble.RATE_LIMITS,)
    RETRIES = (trouble.RETRIES,)
    UNREAD = (trouble.UNREAD,)  # runs with failures whose outlines were not read
    CACHE_BREAK = (breaks.RULE,)

    rule: Rule

    def __new__(cls, rule: Rule) -> Self:
        topic = object.__new__(cls)
        topic._value_, topic.rule = len(cls.__members__) + 1, rule
        return topic


class Outcome(Enum):
    """What a finding meant for the run that is being looked at."""

    ENDED = auto()
    RECOVERED = auto()  # the run finished all the same
    WENT_ON = auto()  # the model answered again, but the run did not finish well, or has not yet
    OPEN = auto()  # nothing recorded says


class Finding(NamedTuple):
    """All occurrences of one topic, represented by one of them."""

    topic: Topic
    run: Run
    event: Event | None
    outcome: Outcome = Outcome.OPEN
    times: int = 1
    cycle: int = 1  # how many calls a loop goes through
    particulars: Any = None  # of a loop, its `Loop`; of cache breaks, each `CacheBreak`, costliest first

    @property
    def kind(self) -> str:
        """A stable name, such as "loop" or "cache-break"."""
        return self.topic.rule.kind

    @property
    def place(self) -> Place:
        return Place(self.run.key, self.event.id if self.event else None)

    def words(self, subject: Run | None, figures: Figures) -> Words:
        """The wording of this finding. `subject` is the run that is looked at, and None for a session."""
        fact = Fact(self.run, self.event, times=self.times, particulars=self.particulars, is_ending=self.run is subject)
        return self.topic.rule.word(fact if subject else fact._replace(others="run"), figures)


def findings(family: Family) -> list[Finding]:
    """What went wrong in a run and its descendants: how the run itself ended, and at most one finding a topic."""
    return _findings(family, family.runs[0])


def session_findings(family: Family) -> list[Finding]:
    """What went wrong in any of these runs: at most one finding a topic."""
    return _findings(family, None)


def _findings(family: Family, subject: Run | None) -> list[Finding]:
    evidence = Evidence(family, [Case(run, family) for run in family.runs if not run.is_copy])
    ending: list[Finding] = []
    others: list[Finding] = []
    for topic in Topic:
        facts = []
        for fact in topic.rule.find(evidence):
            if fact.is_ending and fact.run is subject:
                ending.append(_finding(topic, fact, Outcome.OPEN if topic is Topic.NEVER_ENDED else Outcome.ENDED))
            else:
                facts.append(fact)
        if facts:
            told = topic.rule.merge(facts)
            outcome = _outcome(subject, told) if subject and topic.rule.has_outcome else Outcome.OPEN
            others.append(_finding(topic, told, outcome))
    # An ending with no event to show says no more than the run's status does.
    return ending + others if ending and ending[0].event else others + ending


def failures(family: Family, also: Place | None = None) -> list[Place]:
    """Every failed event, and `also`, oldest first. A failed run that has none stands for itself."""
    found: list[tuple[float, Place]] = []
    for run in family.runs:
        at, is_told = run.started_at or 0, False
        also_here = also.event if also and also.run == run.key else None
        for event in Case(run, family).events:
            at = event.started_at or at
            if event.status is Status.FAILED or event.id == also_here:
                found.append((at, Place(run.key, event.id)))
                is_told |= event.status is Status.FAILED
        if not is_told and run.status is Status.FAILED and not run.is_copy:
            found.append((run.ended_at or at, Place(run.key)))
    return [place for _, place in sorted(found, key=operator.itemgetter(0))]


def _finding(topic: Topic, fact: Fact, outcome: Outcome) -> Finding:
    cycle = fact.particulars.cycle if isinstance(fact.particulars, Loop) else 1
    return Finding(topic, fact.run, fact.event, outcome, fact.times, cycle, fact.particulars)


def _outcome(subject: Run, fact: Fact) -> Outcome:
    if subject.status is Status.DONE:
        return Outcome.RECOVERED
    return Outcome.WENT_ON if fact.went_on else Outcome.OPEN
