"""A slice: the part of a session that lies in one day, and is alike in all that a filter can ask."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runtree.analysis.filters import Facets
from runtree.analysis.overview.concerns import Concern
from runtree.model import Totals

DAY_MS = 86_400_000
UNDATED = -1
# Joins the two halves of a subject: a tool and its message, or a repository and a path in it.
JOINT = "\t"

Tally = dict[str, list[int]]  # a pair of counts for each name


class Zone(NamedTuple):
    name: str = "UTC"
    offset_ms: Callable[[float], float] = lambda _: 0

    def day(self, time: float | None) -> int:
        """The local day of a time, counted from 1970."""
        return max(int((time + self.offset_ms(time)) // DAY_MS), 0) if time else UNDATED


class Spot(NamedTuple):
    """Where and when something happened."""

    run: str  # its key
    event: str | None = None
    time: float | None = None


class Sighting(NamedTuple):
    """A failed call, or the change of a file."""

    subject: str
    spot: Spot
    said: str


@dataclass(slots=True)
class Slice:
    day: int
    facets: Facets  # of its runs, but the model is that of the calls
    totals: Totals = field(default_factory=Totals)
    latest: float | None = None
    # A run is counted in the slice in which it began.
    runs: int = 0
    usage_unknown: int = 0
    turns: int = 0
    active_ms: float | None = None
    tools: Tally = field(default_factory=dict)  # calls, and failed calls
    failures: list[Sighting] = field(default_factory=list)
    edits: list[Sighting] = field(default_factory=list)
    concerns: list[tuple[Spot, Concern]] = field(default_factory=list)

    @property
    def repository(self) -> str:
        return dict(self.facets.more)["repository"]


def joined(parts: list[Slice]) -> Slice:
    """One slice for several that have the same day and facets."""
    return Slice(
        parts[0].day,
        parts[0].facets,
        totals=Totals.sum([part.totals for part in parts]),
        latest=max([part.latest or 0 for part in parts]) or None,
        runs=sum([part.runs for part in parts]),
        tools=joined_tally([pair for part in parts for pair in part.tools.items()]),
        failures=[each for part in parts for each in part.failures],
        edits=[each for part in parts for each in part.edits],
        concerns=[each for part in parts for each in part.concerns],
    )


def joined_tally(counts: Iterable[tuple[str, Sequence[int]]]) -> Tally:
    """Adds the pairs of numbers that have one name."""
    found: Tally = {}
    for name, (first, second) in counts:
        so_far = found.get(name, (0, 0))
        found[name] = [so_far[0] + first, so_far[1] + second]
    return found
