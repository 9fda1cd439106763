"""Totals by day, project, model, source or tool, from the rollups behind the tab's overview."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from runtree import model
from runtree.analysis import projects
from runtree.analysis.overview.rollups import roll_up
from runtree.analysis.overview.slices import UNDATED, Slice, Zone
from runtree.analysis.sessions import Summary
from runtree.analysis.statistics.calls import gather
from runtree.api.blocking_store import BlockingStore
from runtree.api.errors import RuntreeError
from runtree.api.results import Totals
from runtree.api.runs import Session

LOCAL = Zone("local", lambda at: time.localtime(max(at, 0) / 1000).tm_gmtoff * 1000)
_KEYS: dict[str, Callable[[Slice], str]] = {
    "day": lambda part: "" if part.day == UNDATED else str(date(1970, 1, 1) + timedelta(days=part.day)),
    "project": lambda part: part.repository,
    "model": lambda part: part.facets.model,
    "source": lambda part: part.facets.source,
}
GROUPINGS = (*_KEYS, "tool")


class GroupTotals(NamedTuple):
    key: str | None  # None gathers what is not recorded
    summary: Summary

    @property
    def totals(self) -> Totals:
        return Totals.of(self.summary)


def groups(store: BlockingStore, sessions: Sequence[Session], by: str) -> list[GroupTotals]:
    """Adds up the sessions by a grouping.

    Days go newest first, tools by their calls, and the rest by cost and then tokens.
    """
    if by not in GROUPINGS:
        raise RuntreeError(f"{by}: no such grouping; choose from {', '.join(GROUPINGS)}")
    if by == "tool":
        return _by_tool(store, sessions)
    slices = [part for session in sessions for part in _slices(store, session)]
    homes = projects.merged(part.repository for part in slices) if by == "project" else {}
    grouped = defaultdict(list)
    for part in slices:
        key = _KEYS[by](part)
        grouped[homes.get(key, key)].append(part)
    found = [GroupTotals(key or None, _summary(parts)) for key, parts in sorted(grouped.items(), reverse=by == "day")]
    return found if by == "day" else sorted(found, key=_spending, reverse=True)


def _slices(store: BlockingStore, session: Session) -> Sequence[Slice]:
    records = [run.record for run in session.runs]
    return roll_up(store.family(records), LOCAL, among=store.naming_as_parent(records)).slices


def _summary(parts: Sequence[Slice]) -> Summary:
    totals = model.Totals.sum(part.totals for part in parts)
    return Summary(sum(part.runs for part in parts), totals, sum(part.usage_unknown for part in parts))


def _spending(group: GroupTotals) -> tuple[float, int]:
    return group.summary.totals.dollars or 0, group.summary.totals.tokens or 0


def _by_tool(store: BlockingStore, sessions: Sequence[Session]) -> list[GroupTotals]:
    """Counts each tool's calls, and the runs that made them. Tokens belong to models, so there are none here."""
    calls, failed, runs = Counter[str](), Counter[str](), defaultdict(set)
    for session in sessions:
        for run, event, _ in gather(store.family([run.record for run in session.runs])).tools:
            calls[event.name] += 1
            failed[event.name] += event.status is model.Status.FAILED
            runs[event.name].add(run.key)
    return [
        GroupTotals(
            tool or None, Summary(len(runs[tool]), model.Totals(tool_calls=count, failed_calls=failed[tool]), 0)
        )
        for tool, count in calls.most_common()
    ]
