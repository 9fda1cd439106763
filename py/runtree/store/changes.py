"""Reading what a run or a session changed."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from runtree.analysis.changes.calls import EditOrCommand, in_order, is_own_call
from runtree.analysis.changes.files import Changes, changes_in
from runtree.analysis.changes.sessions import OtherSessions, paths_changed
from runtree.analysis.family import Family
from runtree.analysis.lineage import Group, group_of
from runtree.model import Action, Event, Run
from runtree.store.bodies import Bodies
from runtree.store.database import Database
from runtree.store.reading import RUNS_AT_ONCE
from runtree.store.runs import Runs

MOST_EVENTS_SEARCHED = 200_000


async def changes_of(database: Database, family: Family) -> Changes:
    """What these runs changed, relative to the project of the first. Outlines that the family lacks are read."""
    calls = await calls_of(Bodies(database), family.runs, family.outlines)
    return changes_in(in_order(family, calls), family.runs[0].project)


async def calls_of(
    bodies: Bodies,
    runs: Sequence[Run],
    outlines: Mapping[str, Sequence[Event]],
    wants_output: Callable[[Event], bool] = lambda _: False,
) -> list[list[EditOrCommand]]:
    """For each run, its calls that change files or run commands. Of the commands, only those wanted are read."""

    async def of_run(run: Run) -> list[EditOrCommand]:
        outline = outlines[run.key] if run.key in outlines else await bodies.outline(run)
        events = list(filter(is_own_call, outline))
        read = [event for event in events if event.action is Action.CHANGE or wants_output(event)]
        contents = dict(zip((event.id for event in read), await bodies.contents(run, read), strict=True))
        return [EditOrCommand.of(run, event, contents.get(event.id, ())) for event in events]

    found: list[list[EditOrCommand]] = []
    for start in range(0, len(runs), RUNS_AT_ONCE):
        found += await asyncio.gather(*map(of_run, runs[start : start + RUNS_AT_ONCE]))
    return found


async def other_sessions(database: Database, path: str, but: Group) -> OtherSessions:
    """The sessions that changed the file with this full path, among the newest runs that made any call."""
    found: dict[str, Run] = {}
    bodies, events, searched = Bodies(database), 0, 0
    async for page in Runs(database).pages():
        for start in range(0, len(page), RUNS_AT_ONCE):
            if events > MOST_EVENTS_SEARCHED:
                return OtherSessions(list(found.values()), searched)
            batch = page[start : start + RUNS_AT_ONCE]
            runs = [run for run in batch if run.totals.tool_calls and group_of(run) not in (but.id, *found)]
            outlines = await bodies.sound_outlines(runs) if runs else {}
            for run in runs:
                if isinstance(outline := outlines[run.key], list) and path in paths_changed(run, outline):
                    found.setdefault(group_of(run), run)
            events, searched = events + sum(run.event_count for run in runs), searched + len(batch)
    return OtherSessions(list(found.values()))
