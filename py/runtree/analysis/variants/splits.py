"""Which side each attempt falls on, when they are split by model, day, tag or an attribute."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from runtree.analysis.variants.attempts import Attempt
from runtree.analysis.variants.grouping import Variant
from runtree.model import Run

MOST_SIDES = 6
DAY = "day"
_OF_A_RUN: dict[str, Callable[[Run], Sequence[str]]] = {
    "model": lambda run: [run.model],
    "tag": lambda run: run.annotations.tags,
}
FIXED_SPLITS = ("model", DAY, "tag")
MOST_OFFERED = 30  # of the attributes

Values = Mapping[str, Sequence[str]]  # by the key of an attempt's first run; an attempt with two tags is on two sides


class Side(NamedTuple):
    values: Sequence[str]  # several where the rarest share a side, and none for the attempts that have no value
    attempts: int = 0


def sides_of(variants: Sequence[Variant], values: Values, *, are_days: bool = False) -> list[Side]:
    """The sides of a split. The commonest values, or the latest days, have one each, and the rest share one."""
    attempts = [attempt for variant in variants for attempt in variant.attempts]
    counts = Counter(value for attempt in attempts for value in values[attempt.first.key])
    ranked = sorted(counts, reverse=True) if are_days else sorted(counts, key=lambda value: (-counts[value], value))
    alone = len(ranked) if len(ranked) <= MOST_SIDES else MOST_SIDES - 1
    own, rest = [[value] for value in sorted(ranked[:alone])], sorted(ranked[alone:])
    groups = [rest, *own] if are_days else [*own, rest]
    sides = [Side(each) for each in groups if each] + [Side([])]
    counted = (side._replace(attempts=count_on(side, attempts, values)) for side in sides)
    return [side for side in counted if side.attempts]


def count_on(side: Side, attempts: Sequence[Attempt], values: Values) -> int:
    wanted, held = set(side.values), (values[attempt.first.key] for attempt in attempts)
    return sum(not wanted.isdisjoint(each) if wanted else not each for each in held)


def values_of(attempt: Attempt, split: str, offset_ms: Callable[[float], float]) -> list[str]:
    """An attempt's values for a split.

    `split` is one of `FIXED_SPLITS`, or the name of an attribute. `offset_ms` gives the time zone, at a time.
    """
    if split == DAY:
        time = attempt.first.started_at
        return [datetime.fromtimestamp((time + offset_ms(time)) / 1000, UTC).date().isoformat()] if time else []
    if split in _OF_A_RUN:
        return sorted({value for turn in attempt.turns for value in _OF_A_RUN[split](turn) if value})
    return sorted({value for name, value in _attributes(attempt) if name == split})


def splits_among(attempts: Sequence[Attempt]) -> list[str]:
    """The splits to offer: the fixed ones, and the attributes that divide these attempts.

    Those with the fewest values go first.
    """
    holders: dict[str, Counter[str]] = defaultdict(Counter)
    for (name, value), count in Counter(pair for attempt in attempts for pair in _attributes(attempt)).items():
        holders[name][value] = count
    dividing = [name for name, counts in holders.items() if min(counts.values()) < len(attempts)]
    dividing.sort(key=lambda name: (len(holders[name]), name))
    return [*FIXED_SPLITS, *(name for name in dividing[:MOST_OFFERED] if name not in FIXED_SPLITS)]


def _attributes(attempt: Attempt) -> set[tuple[str, str]]:
    return {pair for turn in attempt.turns for pair in turn.attributes}
