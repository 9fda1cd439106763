"""Runs grouped by the path that they took."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from runtree.analysis.variants.answers import Question, VariantRow
from runtree.analysis.variants.attempts import attempts_of, may_share_task
from runtree.analysis.variants.splits import values_of
from runtree.api.blocking_store import BlockingStore
from runtree.api.errors import RuntreeError
from runtree.api.grouping import LOCAL
from runtree.api.results import Row, seconds
from runtree.api.runs import Run
from runtree.store.runs import Runs
from runtree.store.variants.gathering import opening_of
from runtree.store.variants.queries import describe
from runtree.store.variants.reading import PathReader
from runtree.views.variants import wording


class Variant(NamedTuple):
    """The top-level runs that took one path. A conversation of an evaluation is one attempt, with all its turns."""

    runs: list[Run]  # oldest first
    attempts: int
    path: str  # in short
    first_divergence: int | None  # the step at which it parts from the commonest
    turn: int | None  # in which that step is, of a conversation
    difference: str  # how it parts, in words; empty for the commonest
    outcomes: dict[str, int]
    scores: dict[str, int]
    mean_score: float | None
    median_cost: float | None  # US dollars, of the attempts whose cost is known
    median_seconds: float | None
    sides: dict[str | None, int]  # how many attempts have each value of the split; None counts those with none
    record: VariantRow

    def row(self) -> Row:
        """The variant as a flat dictionary, for a dataframe."""
        return {
            name: value for name, value in self._asdict().items() if not isinstance(value, list | dict | VariantRow)
        }


def variants_of(
    store: BlockingStore,
    runs: Sequence[Run],
    by_key: Mapping[str, Run],
    task: Run | None,
    *,
    by_arguments: bool,
    split: str,
) -> list[Variant]:
    among, records = store.everything, [run.record for run in runs]
    reader = PathReader(store.database, among, by_arguments=by_arguments)
    if task is None:
        attempts = attempts_of(among, records)
    else:
        asker = store.wait(opening_of(Runs(store.database), task.record))
        attempts = attempts_of(among, [run for run in records if may_share_task(asker, run)])
        attempts = store.wait(reader.with_task_of(asker, attempts))
    groups = store.wait(reader.variants(attempts))
    if unread := len(attempts) - sum(len(group.attempts) for group in groups):
        raise RuntreeError(f"the store is damaged: {unread} of the runs cannot be read")
    rows = store.wait(describe(reader, groups, Question(most=len(groups)), LOCAL.offset_ms)).rows
    found = []
    for group, row in zip(groups, rows, strict=True):
        sides = Counter[str | None]()
        for attempt in group.attempts if split else ():
            sides.update(value or None for value in values_of(attempt, split, LOCAL.offset_ms) or [""])
        parting = row.difference
        variant = Variant(
            runs=[by_key[turn.key] for attempt in group.attempts for turn in attempt.turns],
            attempts=row.count,
            path=wording.path_text(row.sketch),
            first_divergence=parting.step if parting else None,
            turn=parting.turn if parting else None,
            difference=wording.how(parting) if parting else "",
            outcomes={str(status): count for status, count in row.outcomes},
            scores=dict(row.scores),
            mean_score=row.mean_score.value,
            median_cost=row.cost.value,
            median_seconds=seconds(row.time.value),
            sides=dict(sides),
            record=row,
        )
        found.append(variant)
    return found
