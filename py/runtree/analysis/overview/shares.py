"""One run, cut into slices. Each call is in exactly one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from runtree.analysis.changes.paths import full_path, project_folder, within
from runtree.analysis.filters import Facets
from runtree.analysis.findings.rule import Case
from runtree.analysis.overview.concerns import Found, concerns_of_run
from runtree.analysis.overview.messages import pattern_of
from runtree.analysis.overview.slices import JOINT, Sighting, Slice, Spot, Zone
from runtree.model import Action, Event, Flag, Kind, Run, Status, Totals

ROUNDING = 1e-9

_WORKTREE = re.compile(r"^(?:\.[^/]+/|\.)worktrees/[^/]+/")

# What one run adds to its session's rollup, whatever the other runs. The first slice counts the run itself.
Share = list[Slice]


def share_of(case: Case, zone: Zone) -> Share:
    run, share = case.run, Share()
    groups = _grouped(run, case.events, zone)
    # Where the run's own model did nothing on its first day, a slice for it would be an empty one.
    home = next(iter(groups), None) or (zone.day(run.started_at), run.model)
    for (day, model), totals in _split(run.totals, groups, home).items():
        events = groups.get((day, model), ())
        latest = max([0, run.started_at or 0, *[event.started_at or 0 for event in events]]) or None
        share.append(Slice(day, _facets(run, model), totals, latest, runs=int(not share)))
        _note_calls(share[-1], run, events)
    return [*share, *sliced(concerns_of_run(case), zone)]


def sliced(found: Found, zone: Zone) -> Iterator[Slice]:
    for run, event, concern in found:
        spot = _spot(run, event)
        yield Slice(zone.day(spot.time), _facets(run, run.model), concerns=[(spot, concern)])


def _facets(run: Run, model: str) -> Facets:
    facets = Facets.of(run)
    return facets if model == run.model else facets._replace(model=model[:200])


def _grouped(run: Run, events: Sequence[Event], zone: Zone) -> dict[tuple[int, str], list[Event]]:
    """Group a run's events by day and model.

    A tool call goes with the model that asked for it, and one with no time with the last.
    """
    groups: dict[tuple[int, str], list[Event]] = defaultdict(list)
    time, model_call, idle = run.started_at, Kind.MODEL, (Kind.MARK, Kind.NOTE)
    model = next((event.name for event in events if event.kind is model_call and event.name), run.model)
    for event in events:
        time = event.started_at or time
        own_model = (event.name or run.model) if event.kind is model_call else model
        model = model if event.flags & Flag.SIDE_CALL else own_model
        if event.kind not in idle or event.usage or event.flags & Flag.RETRY:
            groups[zone.day(time), own_model].append(event)
    return dict(groups)


def _split(
    totals: Totals, groups: dict[tuple[int, str], list[Event]], home: tuple[int, str]
) -> dict[tuple[int, str], Totals]:
    """Split a run's totals among its groups of events, so that the parts add up.

    `home` also gets what a source states beyond its events, or everything if it states less.
    """
    if len(groups) < 2:
        return {home: totals}
    away = {key: Totals.of(events)._replace(steps=0) for key, events in groups.items() if key != home}
    pairs = list(zip(totals, Totals.sum(away.values()), strict=True))
    if any((part or 0) > (whole or 0) + ROUNDING for whole, part in pairs):
        return {home: totals} | dict.fromkeys(away, Totals())
    rest = (_remainder(whole, part, own) for (whole, part), own in zip(pairs, Totals.of(groups[home]), strict=True))
    return {home: Totals._make(rest)} | away


def _remainder(whole: float | None, part: float | None, own: float | None) -> float | None:
    """What is left of a figure once a part is taken.

    One that the remaining events do not have stays unknown, and does not become zero.
    """
    if whole is None or part is None:
        return whole
    return None if own is None and whole - part < ROUNDING else max(whole - part, 0)


def _note_calls(part: Slice, run: Run, events: Sequence[Event]) -> None:
    repository = part.repository
    for event in events:
        is_failed = event.status is Status.FAILED
        if event.is_tool_call and not event.flags & Flag.UNCOUNTED:
            calls, failed = part.tools.get(event.name, (0, 0))
            part.tools[event.name] = [calls + 1, failed + is_failed]
            if is_failed:
                subject = event.name.replace(JOINT, " ") + JOINT + pattern_of(event.error)
                said = " · ".join(filter(None, dict.fromkeys([event.preview, event.error])))
                part.failures.append(Sighting(subject, _spot(run, event), said))
        if event.action is Action.CHANGE and event.status is Status.DONE:
            files = dict.fromkeys([_file(written, run.project, repository) for written in event.paths])
            part.edits += [Sighting(file, _spot(run, event), event.name) for file in files]


@lru_cache(maxsize=4096)  # a few files are changed again and again
def _file(written: str, project: str, repository: str) -> str:
    """The one name that a file has in all worktrees of its repository."""
    folder = project_folder(project)
    path = full_path(written, folder)
    inside = within(path, project_folder(repository))
    return repository + JOINT + (within(path, folder) if inside == path else _WORKTREE.sub("", inside))


def _spot(run: Run, event: Event | None) -> Spot:
    return Spot(run.key, event.id, event.started_at or run.started_at) if event else Spot(run.key, None, run.started_at)
