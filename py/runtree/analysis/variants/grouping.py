"""Attempts that took one path, and what they have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

from runtree.analysis.family import Family
from runtree.analysis.variants.attempts import Attempt
from runtree.analysis.variants.paths import Trail, path_of
from runtree.model import Status


class Middle(NamedTuple):
    """A median or a mean, of the attempts for which the figure is known."""

    value: float | None = None
    unknown: int = 0  # how many it leaves out
    is_estimate: bool = False
    is_short: bool = False  # some of the figures are known to be too low


@dataclass
class Variant:
    path: str
    attempts: list[Attempt]  # oldest first

    @property
    def outcomes(self) -> list[tuple[Status, int]]:
        return Counter(each.status for each in self.attempts).most_common()

    @property
    def scores(self) -> list[tuple[str, int]]:
        return Counter(score for each in self.attempts if (score := each.graded.score)).most_common()

    @property
    def mean_score(self) -> Middle:
        known = [value for each in self.attempts if (value := each.graded.score_value) is not None]
        return Middle(fmean(known) if known else None, len(self.attempts) - len(known))

    @property
    def median_cost(self) -> Middle:
        priced = [each.totals for each in self.attempts if each.totals.dollars is not None]
        return self._median(each.dollars for each in priced)._replace(
            is_estimate=any(each.estimate is not None for each in priced),
            is_short=any(each.is_cost_short for each in priced),
        )

    @property
    def median_time(self) -> Middle:
        return self._median(each.duration for each in self.attempts)

    def holding(self, key: str) -> Attempt | None:
        return next((each for each in self.attempts if each.holds(key)), None)

    def _median(self, values: Iterable[float | None]) -> Middle:
        known = [value for value in values if value is not None]
        return Middle(median(known) if known else None, len(self.attempts) - len(known))


def group(attempts: Iterable[Attempt], among: Family, trails: Mapping[str, Trail]) -> list[Variant]:
    """Group attempts by path, commonest first, and then the first to be taken.

    Attempts that were not read are in no group.
    """
    by_path: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        if path := path_of(attempt, among, trails):
            by_path[path].append(attempt)
    return sorted(map(Variant, by_path, by_path.values()), key=lambda variant: -len(variant.attempts))
