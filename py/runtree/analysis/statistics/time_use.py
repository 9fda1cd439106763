"""Wall-clock time in models, in tools and idle. A moment counts once, however many calls share it."""

from dataclasses import dataclass
from enum import Enum, auto
from operator import itemgetter

from runtree.analysis.family import Family
from runtree.analysis.statistics.calls import Call, Calls
from runtree.model import Flag


class Activity(Enum):
    MODELS = auto()
    TOOLS = auto()
    BOTH = auto()
    IDLE = auto()  # inside a run, with no call under way


@dataclass(slots=True)
class Spent:
    total: float = 0
    longest: float = 0
    call: Call | None = None  # the call that began its longest stretch; for idle time, the call that ended it


@dataclass
class TimeUse:
    spent: dict[Activity, Spent]
    between_runs: float
    untimed_calls: int
    inferred_calls: int

    @property
    def total(self) -> float:
        return sum(each.total for each in self.spent.values())


_RUN, _MODEL, _TOOL = range(3)
_Stretch = tuple[float, float, Call | None]


def time_use(family: Family, calls: Calls) -> TimeUse | None:
    """How a family's time was spent.

    None where no call has both its times, since the runs would look idle when their time is only unknown.
    """
    models, tools = _stretches(calls.models), _stretches(calls.working_tools)
    if not models and not tools:
        return None
    layers = {_RUN: _run_stretches(family), _MODEL: models, _TOOL: tools}
    edges: list[tuple[float, int, bool, Call | None]] = []
    for layer, stretches in layers.items():
        for start, end, call in _merged(stretches):
            edges += (start, layer, True, call), (end, layer, False, call)
    if not edges:  # every call ended at the moment at which it began
        return None
    edges.sort(key=itemgetter(0))

    idle, in_models, in_tools, in_both, between = Spent(), Spent(), Spent(), Spent(), Spent()
    active = [False] * 3
    since, began = edges[0][0], None
    for at, layer, begins, call in edges:
        if at > since:
            if active[_MODEL]:
                spent = in_both if active[_TOOL] else in_models
            elif active[_TOOL]:
                spent = in_tools
            else:
                spent = idle if active[_RUN] else between
            spent.total += at - since
            if at - since > spent.longest:
                spent.longest = at - since
                spent.call = (call or began) if spent is idle else began
        active[layer], since = begins, at
        if begins and call:
            began = call

    timed = [call for _, _, call in models + tools if call]
    return TimeUse(
        {Activity.MODELS: in_models, Activity.TOOLS: in_tools, Activity.BOTH: in_both, Activity.IDLE: idle},
        between_runs=between.total,
        untimed_calls=len(calls.models) + len(calls.working_tools) - len(timed),
        inferred_calls=sum(1 for call in timed if call.event.flags & Flag.TIME_INFERRED),
    )


def _stretches(calls: list[Call]) -> list[_Stretch]:
    return [
        (start, end, call)
        for call in calls
        if (start := call.event.started_at) is not None and (end := call.event.ended_at) is not None
    ]


def _run_stretches(family: Family) -> list[_Stretch]:
    """The start and end of each run.

    A run that carries on from inherited events begins at the first that is its own.
    """
    found: list[_Stretch] = []
    for run in family.runs:
        if run.key not in family.outlines or run.is_copy:
            continue
        own = (event.started_at for event in family.outlines[run.key] if not event.flags & Flag.INHERITED)
        start = next(own, None) if run.inherited else run.started_at
        if start is not None and run.ended_at is not None:
            found.append((start, run.ended_at, None))
    return found


def _merged(stretches: list[_Stretch]) -> list[_Stretch]:
    """Join stretches that overlap, keeping the first call of each."""
    merged: list[_Stretch] = []
    for stretch in sorted(stretches, key=itemgetter(0)):
        start, end, _ = stretch
        if merged and start < merged[-1][1]:
            if end > merged[-1][1]:
                merged[-1] = merged[-1][0], end, merged[-1][2]
        elif end > start:
            merged.append(stretch)
    return merged
