"""The plain values that the library answers with."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from runtree import model
from runtree.analysis import findings
from runtree.analysis.sessions import Summary
from runtree.views.findings import sentence

if TYPE_CHECKING:
    from runtree.api.events import Event
    from runtree.api.runs import Run

Row = dict[str, Any]


class Totals(NamedTuple):
    """What some runs used. Each figure sums what is known, and is None when nothing is. Copied history is left out."""

    runs: int
    steps: int
    model_calls: int
    tool_calls: int
    failed_calls: int
    input: int | None  # tokens that were not cached
    output: int | None
    cache_read: int | None
    cache_write: int | None
    tokens: int | None  # those four together
    cost: float | None  # US dollars, recorded plus estimated
    usage_unknown: int  # runs that recorded no usage
    unpriced_calls: int
    low_estimates: int
    missing_subagents: int

    @classmethod
    def of(cls, summary: Summary) -> Self:
        own: Row = {"runs": summary.runs, "cost": summary.totals.dollars, "usage_unknown": summary.usage_unknown}
        return cls(*(own[name] if name in own else getattr(summary.totals, name) for name in cls._fields))


class Finding(NamedTuple):
    """One kind of trouble, told by its most telling occurrence."""

    kind: str  # such as "loop" or "cache-break"
    run: str | None  # the id of the run that it is in
    step: int | None
    text: str

    @classmethod
    def of(cls, found: findings.Finding, subject: model.Run | None) -> Self:
        return cls(found.kind, found.run.id, found.event.step if found.event else None, sentence(found, subject))


class Hit(NamedTuple):
    run: "Run"
    event: "Event | None"  # None where the run's title or id matched
    label: str  # the tool, the kind of event, or the name that matched
    excerpt: str


def moment(milliseconds: float | None) -> datetime | None:
    return None if milliseconds is None else datetime.fromtimestamp(milliseconds / 1000, UTC)


def seconds(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000
