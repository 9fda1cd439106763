"""One session, cut into slices by day and by all that a filter can ask. Each call is in exactly one slice."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runtree.analysis.changes.paths import full_path, project_folder, within
from runtree.analysis.family import Family
from runtree.analysis.filters import Facets
from runtree.analysis.overview.concerns import Concern, concerns
from runtree.analysis.overview.disagreement import Tries, tries_in
from runtree.analysis.overview.messages import pattern_of
from runtree.analysis.projects import repository_of
from runtree.analysis.sessions import session_title, unmetered
from runtree.analysis.spawns import missing_subagents
from runtree.model import Action, Event, Flag, Kind, Run, Status, Totals

DAY_MS = 86_400_000
UNDATED = -1
ROUNDING = 1e-9
# Joins the two halves of a subject: a tool and its message, or a repository and a path in it.
JOINT = "\t"

_WORKTREE = re.compile(r"^(?:\.[^/]+/|\.)worktrees/[^/]+/")


class Zone(NamedTuple):
    name: str = "UTC"
    offset_ms: Callable[[float], float] = lambda _: 0

    def day(self, time: float | None) -> int:
        """The local day of a time, counted from 1970."""
        return max(int((time + self.offset_ms(time)) // DAY_MS), 0) if time else UNDATED


class Spot(NamedTuple):
    """Where and when something happened."""

    run: str  # its key
    event: str | None = None
    time: float | None = None


class Sighting(NamedTuple):
    """A failed call, or the change of a file."""

    subject: str
    spot: Spot
    said: str


@dataclass(slots=True)
class Slice:
    day: int
    facets: Facets  # of its runs, but the model is that of the calls
    totals: Totals = field(default_factory=Totals)
    latest: float | None = None
    # A run is counted in the slice in which it began.
    runs: int = 0
    usage_unknown: int = 0
    turns: int = 0
    active_ms: float | None = None
    tools: dict[str, list[int]] = field(default_factory=dict)  # calls, and failed calls
    failures: list[Sighting] = field(default_factory=list)
    edits: list[Sighting] = field(default_factory=list)
    concerns: list[tuple[Spot, Concern]] = field(default_factory=list)

    @property
    def repository(self) -> str:
        return dict(self.facets.more)["repository"]


class Rollup(NamedTuple):
    session: str | None
    first: str  # the key of its first run
    title: str
    is_one_run: bool
    unread: int  # runs whose record or outline is damaged
    tries: Tries | None
    slices: Sequence[Slice]


def roll_up(family: Family, zone: Zone, among: Sequence[Run] | None = None) -> Rollup:
    """Make a session's rollup.

    `family` is the whole session, with every outline that can be read. If it is only a part, `among` holds the
    subagents.
    """
    runs, slicer = family.runs, _Slicer(zone)
    missing = missing_subagents(runs, runs if among is None else among)
    for run in runs:
        events = [event for event in family.outlines.get(run.key, ()) if not event.flags & Flag.INHERITED]
        is_turn = family.parent(run) is None and not run.is_copy
        slicer.add(run, events, run.totals._replace(missing_subagents=missing.get(run.key, 0)), is_turn=is_turn)
    for run in unmetered(runs, among or ()):
        slicer.homes[run.key].usage_unknown += 1
    for run, event, concern in concerns(family):
        slicer.slice_of(run, event).concerns.append((_spot(run, event), concern))
    session = next((run.session for run in runs if not run.damage), None)
    return Rollup(
        session, runs[0].key, session_title(runs), len(runs) == 1, family.unread, tries_in(family), slicer.finished()
    )


class _Slicer:
    def __init__(self, zone: Zone) -> None:
        self._zone = zone
        self._slices: dict[tuple[int, Facets], Slice] = {}
        self._totals: dict[tuple[int, Facets], list[Totals]] = defaultdict(list)
        self._facets: dict[str, Facets] = {}
        self.homes: dict[str, Slice] = {}  # by run key: the slice that counts the run itself

    def slice_of(self, run: Run, event: Event | None) -> Slice:
        return self._slice(run, self._zone.day(_spot(run, event).time), run.model)

    def add(self, run: Run, events: Sequence[Event], totals: Totals, *, is_turn: bool) -> None:
        self._facets[run.key] = Facets.of(run)
        groups = self._grouped(run, events)
        # Where the run's own model did nothing on its first day, a slice for it would be an empty one.
        home = next(iter(groups), (self._zone.day(run.started_at), run.model))
        for (day, model), share in _shares(totals, groups, home).items():
            part = self._slice(run, day, model)
            self._totals[day, part.facets].append(share)
            times = [event.started_at or 0 for event in groups.get((day, model), ())]
            part.latest = max([part.latest or 0, run.started_at or 0, *times]) or None
            _note_calls(part, run, groups.get((day, model), ()))

        first = self.homes[run.key] = self._slice(run, *home)
        first.runs += 1
        first.turns += is_turn
        if is_turn and run.duration is not None:
            first.active_ms = (first.active_ms or 0) + run.duration

    def finished(self) -> list[Slice]:
        for key, parts in self._totals.items():
            self._slices[key].totals = Totals.sum(parts)
        return list(self._slices.values())

    def _grouped(self, run: Run, events: Sequence[Event]) -> dict[tuple[int, str], list[Event]]:
        """Group a run's events by day and model.

        A tool call goes with the model that asked for it, and one with no time with the last.
        """
        groups: dict[tuple[int, str], list[Event]] = defaultdict(list)
        time = run.started_at
        model = next((event.name for event in events if event.kind is Kind.MODEL and event.name), run.model)
        for event in events:
            time = event.started_at or time
            own_model = (event.name or run.model) if event.kind is Kind.MODEL else model
            model = model if event.flags & Flag.SIDE_CALL else own_model
            if event.kind not in (Kind.MARK, Kind.NOTE) or event.usage or event.flags & Flag.RETRY:
                groups[self._zone.day(time), own_model].append(event)
        return dict(groups)

    def _slice(self, run: Run, day: int, model: str) -> Slice:
        facets = self._facets[run.key]._replace(model=model[:200])
        return self._slices.setdefault((day, facets), Slice(day, facets))


def _shares(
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
        return dict.fromkeys(away, Totals()) | {home: totals}
    rest = (_remainder(whole, part, own) for (whole, part), own in zip(pairs, Totals.of(groups[home]), strict=True))
    return away | {home: Totals._make(rest)}


def _remainder(whole: float | None, part: float | None, own: float | None) -> float | None:
    """What is left of a figure once a part is taken.

    One that the remaining events do not have stays unknown, and does not become zero.
    """
    if whole is None or part is None:
        return whole
    return None if own is None and whole - part < ROUNDING else max(whole - part, 0)


def _note_calls(part: Slice, run: Run, events: Sequence[Event]) -> None:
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
            part.edits += (Sighting(file, _spot(run, event), event.name) for file in dict.fromkeys(_files(run, event)))


def _files(run: Run, event: Event) -> Iterator[str]:
    """The files that an event changed, each under the one name that it has in all worktrees of its repository."""
    repository, folder = repository_of(run), project_folder(run.project)
    for written in event.paths:
        path = full_path(written, folder)
        inside = within(path, project_folder(repository))
        yield repository + JOINT + (within(path, folder) if inside == path else _WORKTREE.sub("", inside))


def _spot(run: Run, event: Event | None) -> Spot:
    return Spot(run.key, event.id, event.started_at or run.started_at) if event else Spot(run.key, None, run.started_at)
