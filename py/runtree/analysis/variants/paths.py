"""The path that an attempt took, as a short name that is equal where Compare finds no difference."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple, Self

from runtree.analysis.compare.steps import Deed, deeds_of
from runtree.analysis.family import Family
from runtree.analysis.variants.attempts import Attempt, task_of
from runtree.model import Event, Run

_LOOSE = -1  # the position of a subagent that no recorded call launched


class Trail(NamedTuple):
    """All that grouping needs of a run's outline, so that thousands need not be held at once."""

    task: str
    steps: list[tuple[Deed, ...]]  # without those that only talk
    positions: Mapping[str, int]  # among the steps, of the calls that launched a subagent

    @classmethod
    def of(cls, run: Run, outline: Sequence[Event], among: Family, *, by_arguments: bool = True) -> Self:
        grouped: dict[int | str, list[Event]] = defaultdict(list)
        for event in outline:
            grouped[event.id if event.step is None else event.step].append(event)
        done = [(deeds, each) for each in grouped.values() if (deeds := deeds_of(each, by_arguments=by_arguments))]
        positions = {}
        if launching := {child.spawn_event for child in among.children(run)}:
            positions = {event.id: at for at, (_, each) in enumerate(done) for event in each if event.id in launching}
        return cls(task_of(run, outline), [deeds for deeds, _ in done], positions)


def trails_of(family: Family, *, by_arguments: bool = True) -> dict[str, Trail]:
    """Of the runs whose outlines it has, by key."""
    read = (run for run in family.runs if run.key in family.outlines)
    return {run.key: Trail.of(run, family.outlines[run.key], family, by_arguments=by_arguments) for run in read}


def path_of(attempt: Attempt, among: Family, trails: Mapping[str, Trail]) -> str | None:
    """None where a run of it was not read. Where one turn ends and the next begins makes no difference."""
    if not all(run.key in trails for run in attempt.runs):
        return None
    names: dict[str, str] = {}

    def name(turns: Sequence[Run]) -> str:
        steps, launched = list[tuple[Deed, ...]](), []
        for turn in turns:
            trail = trails[turn.key]
            for child in among.children(turn):
                at = trail.positions.get(child.spawn_event or "")
                launched.append((_LOOSE if at is None else len(steps) + at, names[child.key]))
            steps += trail.steps
        # Subagents that one step launched have no order, and one that called nothing is no difference.
        subagents = sorted(each for each in launched if each[1])
        return blake2b(json.dumps([steps, subagents]).encode(), digest_size=8).hexdigest() if steps or subagents else ""

    for run in reversed(attempt.runs):  # children before their parents
        if not attempt.holds(run.key):
            names[run.key] = name([run])
    return name(attempt.turns) or "none"
