"""What is asked of the variants, and the answer: plain data that is small enough to cross from the worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runtree.analysis.compare.suggestions import Relation
from runtree.analysis.filters import Filter
from runtree.analysis.variants.attempts import Attempt
from runtree.analysis.variants.differences import Difference
from runtree.analysis.variants.grouping import Middle
from runtree.analysis.variants.sketches import Stroke
from runtree.analysis.variants.splits import Side
from runtree.model import Run, Status

PAGE = 20  # of variants
MEMBERS_PAGE = 50


@dataclass(frozen=True)
class Question:
    task_of: str = ""  # the key of a run; without it, all top-level runs that the filter admits are grouped
    wanted: Filter = field(default_factory=Filter)
    by_arguments: bool = True
    split: str = ""
    most: int = PAGE
    most_runs: int | None = None  # of a task, where fewer are wanted than can be grouped
    opened: str = ""  # the path whose attempts are to be listed
    most_members: int = MEMBERS_PAGE


class Member(NamedTuple):
    run: Run  # its first turn
    status: Status
    score: str
    dollars: float | None
    is_estimate: bool
    is_short: bool
    duration: float | None

    @classmethod
    def of(cls, attempt: Attempt) -> "Member":
        totals = attempt.totals
        cost = totals.dollars, totals.estimate is not None, totals.is_cost_short
        return cls(attempt.first, attempt.status, attempt.graded.score, *cost, attempt.duration)


@dataclass
class VariantRow:
    path: str
    count: int
    outcomes: Sequence[tuple[Status, int]]
    scores: Sequence[tuple[str, int]]
    mean_score: Middle
    cost: Middle
    time: Middle
    example: str  # the key of the run that stands for it
    sketch: Sequence[Stroke]
    difference: Difference | None = None  # from the commonest
    on_sides: Sequence[int] = ()
    has_asker: bool = False  # the run whose task was asked for took this path
    members: Sequence[Member] = ()  # newest first


@dataclass
class Answer:
    title: str = ""  # of the task
    attempts: int = 0
    are_conversations: bool = False  # some attempts have several turns
    variants: int = 0
    rows: Sequence[VariantRow] = ()
    sides: Sequence[Side] = ()
    splits: Sequence[str] = ()  # that are worth offering
    unread: int = 0  # attempts with a damaged run, which are in no variant
    is_cut: bool = False  # older runs were left out


class Offer(NamedTuple):
    """A run in the Compare menu."""

    relation: Relation
    run: Run
    against: str = ""  # the key of the run that it was compared with, if both could be read
    difference: Difference | None = None  # from the run on screen
    alike: int = 1  # how many runs of the task, but the one on screen, took its path
