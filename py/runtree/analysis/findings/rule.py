"""What a kind of finding must provide, and what it is given."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from runtree.analysis.family import Family
from runtree.model import Event, Flag, Kind, Run, Status

_TROUBLE = Flag.RETRY | Flag.RATE_LIMITED | Flag.LIMIT_REACHED | Flag.REPAIRED


class Fact(NamedTuple):
    run: Run
    event: Event | None
    went_on: bool = False  # the model answered again
    times: int = 1
    particulars: Any = None  # whatever its rule needs to word it
    is_ending: bool = False  # it is how its run ended
    others: str = "subagent"  # in wording: what the runs are called that are not the one looked at


class Figures(Protocol):
    """The functions that format numbers in a finding's words. `views/common/figures.py` provides them."""

    def number(self, value: float | None) -> str: ...
    def compact(self, value: float | None) -> str: ...
    def money(self, dollars: float | None) -> str: ...
    def duration(self, ms: float | None) -> str: ...
    def counted(self, count: int, noun: str, plural: str = "") -> str: ...


class Words(NamedTuple):
    """The wording of a finding. It is put together as: HEADLINE. OPENING in “a subagent”, step 3: SAID"""

    headline: str
    opening: str = ""
    said: str | None = None  # None is what the event itself says


class Case:
    """One run, with the facts about it that several rules need."""

    def __init__(self, run: Run, family: Family) -> None:
        inherited = Flag.INHERITED
        self.run = run
        self.events = [event for event in family.outlines.get(run.key, ()) if not event.flags & inherited]

    @cached_property
    def trouble(self) -> list[tuple[int, Event]]:
        failed = Status.FAILED
        return [(at, event) for at, event in enumerate(self.events) if event.status is failed or event.flags & _TROUBLE]

    @cached_property
    def answered(self) -> int:
        """The position of the model's last answer, or -1."""
        return next((at for at in reversed(range(len(self.events))) if _is_answer(self.events[at])), -1)


class Evidence(NamedTuple):
    family: Family
    cases: Sequence[Case]  # of the runs that are no copies


def earliest(facts: Sequence[Fact]) -> Fact:
    first = min(facts, key=lambda fact: (fact.event and fact.event.started_at) or fact.run.started_at or 0)
    return first._replace(times=sum(fact.times for fact in facts), went_on=all(fact.went_on for fact in facts))


class Rule(NamedTuple):
    kind: str  # stable: scripts rely on it
    find: Callable[[Evidence], Iterable[Fact]]
    word: Callable[[Fact, Figures], Words]
    merge: Callable[[Sequence[Fact]], Fact] = earliest  # the one that stands for all
    has_outcome: bool = True  # it makes sense to ask whether the run got over it


def _is_answer(event: Event) -> bool:
    return event.kind is Kind.MODEL and event.status is Status.DONE and not event.flags & Flag.SIDE_CALL
