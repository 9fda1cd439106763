"""Subagents that were launched but are not there. Run records tell, so the answer follows every import and delete."""

from collections import defaultdict
from collections.abc import Iterable

from runtree.model import Event, Flag, Kind, Run, Status


def launched_child(event: Event) -> bool:
    return event.kind is Kind.SPAWN and event.status is not Status.FAILED and not event.flags & Flag.LAUNCHED_NOTHING


def own_spawns(events: Iterable[Event]) -> list[str]:
    """The ids of a run's calls that should each have a child. An inherited call's child belongs to the original."""
    return [event.id for event in events if launched_child(event) and not event.flags & Flag.INHERITED]


def missing_subagents(runs: Iterable[Run], among: Iterable[Run]) -> dict[str, int]:
    """By run key, how many of its spawns have no child in `among`. A run that misses none is left out."""
    spawners = [run for run in runs if run.spawns]
    if not spawners:
        return {}
    children: dict[str, list[Run]] = defaultdict(list)
    for run in among:
        if run.parent_id is not None:
            children[run.parent_id].append(run)
    return {run.key: count for run in spawners if (count := _missing(run, children.get(run.id or "", [])))}


def _missing(run: Run, children: list[Run]) -> int:
    childless = set(run.spawns).difference(child.spawn_event for child in children)
    unassigned = {child.thread or child.key for child in children if _may_be_of_any_spawn(child)}
    return max(len(childless) - len(unassigned), 0)


def _may_be_of_any_spawn(child: Run) -> bool:
    """Whether a child's source names its parent but has no way to name the call.

    False for a fork, which no call launched.
    """
    has_link_keys = child.links is not None and bool(child.links.wants)
    return child.spawn_event is None and not has_link_keys and child.parent_session in (None, child.session)
