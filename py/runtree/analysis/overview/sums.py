"""Adding up rollups. Sums of different sessions can be joined, so those of many can be kept ready."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar, cast

from runtree.analysis.filters import Filter
from runtree.analysis.overview.concerns import Concern
from runtree.analysis.overview.disagreement import Tries
from runtree.analysis.overview.rollups import Rollup
from runtree.analysis.overview.slices import UNDATED, Sighting, Slice, Spot, Tally, joined_tally
from runtree.model import Totals
from runtree.model.totals import sum_known

LAST_DAY = 10**7

Key = TypeVar("Key")


@dataclass(frozen=True)
class Scope:
    """The filter and the days that the overview counts.

    Both days are included. The filter's own dates are not looked at.
    """

    wanted: Filter = field(default_factory=Filter)
    first_day: int = UNDATED
    last_day: int = LAST_DAY

    @property
    def is_filtered(self) -> bool:
        return bool(replace(self.wanted, since=None, before=None))


class SessionRow(NamedTuple):
    session: str | None
    first: str  # the key of its first run
    title: str
    is_one_run: bool
    project: str
    source: str
    latest: float | None
    turns: int
    active_ms: float | None
    edits: int
    tokens: int | None
    dollars: float | None
    is_estimate: bool
    is_short: bool  # its cost is known to be higher


class Cell(NamedTuple):
    day: int
    project: str
    model: str
    source: str
    dollars: float | None
    tokens: int | None
    is_estimate: bool


class Lead(NamedTuple):
    """A session to look at, and why."""

    row: SessionRow
    concern: Concern
    spot: Spot | None = None


class Sum(NamedTuple):
    totals: Totals
    runs: int
    usage_unknown: int
    unread: int
    rows: list[SessionRow]
    cells: list[Cell]
    leads: list[Lead]  # the weightiest of each session, for each reason
    failures: Tally  # by subject: how often, and in how many sessions
    edits: Tally
    tries: list[tuple[str, Tries]]  # with the titles of their sessions


def add_up(rollups: Sequence[Rollup]) -> Sum:
    slices = [part for rollup in rollups for part in rollup.slices]
    rows = list(map(_row, rollups))
    spent = totals_by(slices, lambda part: (part.day, part.repository, part.facets.model, part.facets.source))
    return Sum(
        totals=Totals.sum(spent.values()),
        runs=sum(part.runs for part in slices),
        usage_unknown=sum(part.usage_unknown for part in slices),
        unread=sum(rollup.unread for rollup in rollups),
        rows=rows,
        cells=[Cell(*key, totals.dollars, totals.tokens, totals.estimate is not None) for key, totals in spent.items()],
        leads=[lead for row, rollup in zip(rows, rollups, strict=True) for lead in _leads(row, rollup)],
        failures=_tally(rollups, lambda part: part.failures),
        edits=_tally(rollups, lambda part: part.edits),
        tries=[(rollup.title, rollup.tries) for rollup in rollups if rollup.tries],
    )


def join(sums: Sequence[Sum]) -> Sum:
    return Sum(
        totals=Totals.sum(each.totals for each in sums),
        runs=sum(each.runs for each in sums),
        usage_unknown=sum(each.usage_unknown for each in sums),
        unread=sum(each.unread for each in sums),
        rows=[row for each in sums for row in each.rows],
        cells=[cell for each in sums for cell in each.cells],
        leads=[lead for each in sums for lead in each.leads],
        failures=joined_tally(pair for each in sums for pair in each.failures.items()),
        edits=joined_tally(pair for each in sums for pair in each.edits.items()),
        tries=[pair for each in sums for pair in each.tries],
    )


def totals_by(slices: Iterable[Slice], key: Callable[[Slice], Key]) -> dict[Key, Totals]:
    groups: dict[Key, list[Totals]] = defaultdict(list)
    for part in slices:
        groups[key(part)].append(part.totals)
    return {name: Totals.sum(parts) for name, parts in groups.items()}


def _row(rollup: Rollup) -> SessionRow:
    """A session's row in the table.

    It sums only the figures that it shows, since a filter has it done for every session.
    """
    slices, first = rollup.slices, rollup.slices[0]
    spent = [part.totals for part in slices]
    tokens = [value for each in spent for value in (each.input, each.output, each.cache_read, each.cache_write)]
    return SessionRow(
        session=rollup.session,
        first=rollup.first,
        title=rollup.title,
        is_one_run=rollup.is_one_run,
        project=first.repository,
        source=first.facets.source,
        latest=max([part.latest or 0 for part in slices]) or None,
        turns=sum([part.turns for part in slices]),
        active_ms=sum_known([part.active_ms for part in slices]),
        edits=sum([len(part.edits) for part in slices]),
        tokens=cast("int | None", sum_known(tokens)),
        dollars=sum_known([value for each in spent for value in (each.cost, each.estimate)]),
        is_estimate=any(each.estimate is not None for each in spent),
        is_short=any(each.is_cost_short for each in spent),
    )


def _leads(row: SessionRow, rollup: Rollup) -> Iterable[Lead]:
    found = [pair for part in rollup.slices for pair in part.concerns]
    found.sort(key=lambda pair: pair[1].weight)
    return {concern.reason: Lead(row, concern, spot) for spot, concern in found}.values()


def _tally(rollups: Sequence[Rollup], sightings: Callable[[Slice], list[Sighting]]) -> Tally:
    subjects = ([each.subject for part in rollup.slices for each in sightings(part)] for rollup in rollups)
    sessions = map(Counter, filter(None, subjects))
    return joined_tally((subject, (times, 1)) for counts in sessions for subject, times in counts.items())
