"""The path that an attempt took, as a short name that is equal where Compare finds no difference."""

import json
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from operator import attrgetter
from typing import NamedTuple, Self

from runtree.analysis.compare.steps import OUTCOMES, Outcome
from runtree.analysis.family import Family
from runtree.analysis.variants.attempts import Attempt
from runtree.model import Kind, Run, Status

# A trail is made from these alone, as plain tuples, because making events of a thousand runs would take seconds.
EVENT_FIELDS = ("id", "kind", "step", "name", "digest", "status")
EventFields = tuple[str, Kind, int | None, str, int, Status]
Deeds = list[tuple[str, int, Outcome]]  # of one step, as Compare's

_UNPLACED = -1  # the position of a subagent that no recorded call launched
_CALLS = frozenset({Kind.TOOL, Kind.SPAWN})
_fields_of = attrgetter(*EVENT_FIELDS)


class Trail(NamedTuple):
    """All that grouping needs of a run's outline."""

    task: str  # an evaluation's name for it, or else a name for the whole prompt; empty where unknown
    steps: list[Deeds]  # without those that only talk
    positions: Mapping[str, int]  # among the steps, of the calls that launched a subagent

    @classmethod
    def of(cls, run: Run, events: Iterable[EventFields], among: Family, *, by_arguments: bool = True) -> Self:
        grouped: dict[int | str, Deeds] = {}
        launching = {child.spawn_event for child in among.children(run)}
        launched_in, prompt, task_event, worked = {}, 0, run.task_event, Outcome.OK
        for event_id, kind, step, name, digest, status in events:
            if kind in _CALLS:
                deeds = grouped.setdefault(event_id if step is None else step, [])
                deeds.append((name, digest if by_arguments else 0, OUTCOMES.get(status, worked)))
                if event_id in launching:
                    launched_in[event_id] = deeds
            elif step is not None and step not in grouped:
                grouped[step] = []
            if event_id == task_event:
                prompt = digest
        steps = list(filter(None, grouped.values()))
        order = {id(deeds): at for at, deeds in enumerate(steps)} if launched_in else {}
        positions = {event_id: order[id(deeds)] for event_id, deeds in launched_in.items()}
        task = run.task_key or (run.title and f"{prompt:08x} {run.title}")
        return cls(task, list(map(sorted, steps)), positions)


def trails_of(family: Family, runs: Iterable[Run], *, by_arguments: bool = True) -> dict[str, Trail]:
    """The trails of those runs whose outlines the family has, by run key."""
    read = ((run, map(_fields_of, family.outlines[run.key])) for run in runs if run.key in family.outlines)
    return {run.key: Trail.of(run, events, family, by_arguments=by_arguments) for run, events in read}


def path_of(attempt: Attempt, among: Family, trails: Mapping[str, Trail]) -> str | None:
    """The name of an attempt's path, or None if one of its runs was not read.

    Where one turn ends and the next begins makes no difference.
    """
    if not all(run.key in trails for run in attempt.runs):
        return None
    names: dict[str, str] = {}

    def name(turns: Sequence[Run]) -> str:
        steps, launched = list[Deeds](), []
        for turn in turns:
            trail = trails[turn.key]
            for child in among.children(turn):
                at = trail.positions.get(child.spawn_event or "")
                launched.append((_UNPLACED if at is None else len(steps) + at, names[child.key]))
            steps += trail.steps
        # Subagents that one step launched have no order, and one that called nothing is no difference.
        subagents = sorted(each for each in launched if each[1])
        return blake2b(json.dumps([steps, subagents]).encode(), digest_size=8).hexdigest() if steps or subagents else ""

    for run in reversed(attempt.runs):  # children before their parents
        if not attempt.holds(run.key):
            names[run.key] = name([run])
    return name(attempt.turns) or "none"
