"""Which runs to offer for comparison with a run."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from runtree.analysis.variants.attempts import may_share_task
from runtree.model import Run

MOST_OF_A_KIND = 5


class Relation(StrEnum):
    BRANCH = "Other branch"
    SAME_TASK = "Same task"
    PARENT = "Parent"


class Suggestion(NamedTuple):
    relation: Relation
    run: Run


def suggest(
    run: Run, parent: Run | None, candidates: Iterable[Run], paths: Mapping[str, str] | None = None
) -> list[Suggestion]:
    """The runs to compare with, best first: those that ended otherwise, and then the nearest in time.

    `paths` names, by key, the path of each run that has its task. Then one run stands for each, and its own is last.
    """

    def rank(other: Run) -> tuple[bool, float, str]:
        return other.status is run.status, abs((other.started_at or 0) - (run.started_at or 0)), other.key

    taken = {run.key, parent and parent.key}
    related = {other.key: other for other in candidates if other.key not in taken and _relation(run, other)}
    ranked = sorted(related.values(), key=rank)
    found = []
    for relation in (Relation.BRANCH, Relation.SAME_TASK):
        others = [other for other in ranked if _relation(run, other) is relation]
        if paths is not None and relation is Relation.SAME_TASK:
            others = _one_of_each_path(others, paths, paths.get(run.key))
        found += [Suggestion(relation, other) for other in others[:MOST_OF_A_KIND]]
    return [*found, Suggestion(Relation.PARENT, parent)] if parent and parent.key != run.key else found


def _one_of_each_path(ranked: list[Run], paths: Mapping[str, str], own: str | None) -> list[Run]:
    first: dict[str, Run] = {}
    for other in ranked:
        if other.key in paths:
            first.setdefault(paths[other.key], other)
    return sorted(first.values(), key=lambda other: paths[other.key] == own)


def _relation(run: Run, other: Run) -> Relation | None:
    if other.is_copy:  # it only repeats a run that is there itself
        return None
    if run.branch_point is not None and _fork_point(other) == _fork_point(run):
        return Relation.BRANCH
    if _forks_before(run, other) or _forks_before(other, run):
        return Relation.BRANCH
    return Relation.SAME_TASK if may_share_task(run, other) else None


def _fork_point(run: Run) -> tuple[str | None, ...]:
    return run.session, run.thread, run.branch_point


def _forks_before(fork: Run, run: Run) -> bool:
    """Whether another session carries on from the very run that this one follows."""
    carries_on = fork.spawn_event is None and fork.session != run.session and fork.parent_session == run.session
    return carries_on and run.follows is not None and fork.parent_id == run.follows
