"""Finding the attempts at one task, or those that a filter admits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from runtree.analysis.family import Family
from runtree.analysis.filters import Filter
from runtree.analysis.lineage import build_lineage
from runtree.analysis.variants.attempts import Attempt, attempts_of
from runtree.model import Lineage, Run
from runtree.store import keys
from runtree.store.keys import Index
from runtree.store.runs import PAGE, Runs

# The newest runs are taken until there are this many, or until they have this many events.
MOST_RUNS = 5_000
MOST_EVENTS = 1_000_000

_BELOW_ANOTHER = (Lineage.ATTACHED, Lineage.PARENT_NOT_LOADED)


class Gathered(NamedTuple):
    among: Family  # without outlines
    attempts: list[Attempt]
    is_cut: bool = False


async def by_filter(stored: Runs, wanted: Filter) -> Gathered:
    runs: list[Run] = []
    async for page in stored.pages(wanted):
        runs += page
        if len(_within_bounds(runs, MOST_RUNS)) < len(runs):
            break
    taken = _within_bounds(runs, MOST_RUNS)
    among = await with_relatives(stored, taken)
    tops = [run for run in taken if among.forest.nodes[run.key].state not in _BELOW_ANOTHER]
    return Gathered(among, attempts_of(among, tops), len(taken) < len(runs))


async def by_task(stored: Runs, asker: Run, wanted: Filter, most: int | None = None) -> Gathered:
    """The attempts that may have the asker's task. Titles are cut short, so only their trails tell which do."""
    index, name = (Index.TASK, asker.task_key) if asker.task_key else (Index.TITLE, asker.title)
    limit = most or MOST_RUNS
    [found] = await stored.lookup(index, [name], limit + 1) if name else [[asker.key]]
    runs = await stored.get(found)
    taken = _within_bounds(runs, limit)
    among = await with_relatives(stored, [*taken, asker])
    attempts = attempts_of(among, [*taken, asker])
    admitted = [each for each in attempts if not wanted or any(map(wanted.admits, each.turns))]
    return Gathered(among, admitted, len(taken) < len(runs))


async def opening_of(stored: Runs, run: Run) -> Run:
    """The run that states this one's task: itself or, in an evaluation, the first turn of its conversation."""
    if run.task_key or run.parent_id is not None:
        return run
    return next(iter(await _evaluations(stored, [run])), run)


async def with_relatives(stored: Runs, runs: Sequence[Run]) -> Family:
    """These runs, the other turns of those that are evaluated conversations, and the descendants of all."""
    known = {run.key: run for run in runs}
    sessions = {run.session for run in await _evaluations(stored, runs) if run.session is not None}
    if sessions:
        pages = await stored.session_keys([(keys.token(session), "") for session in sessions], PAGE)
        known |= {run.key: run for run in await _others(stored, pages, known)}
    generation = list(known.values())
    while generation:
        children = await stored.lookup_all(Index.PARENT, list({run.id for run in generation if run.id is not None}))
        generation = await _others(stored, children, known)
        known |= {run.key: run for run in generation}
    ids = {name for run in known.values() if run.parent_id is not None for name in (run.id, run.parent_id) if name}
    forest = build_lineage(known.values(), await stored.holders(ids, known))
    return Family([known[node.key] for node in forest.in_order()], forest)


async def _evaluations(stored: Runs, runs: Sequence[Run]) -> list[Run]:
    """The runs that name an evaluation's task: among these, and among the other runs of their sessions."""
    named = {run.session for run in runs if run.task_key}
    sessions = {run.session for run in runs if run.follows and run.session and run.session not in named}
    openings = await _others(stored, await stored.lookup(Index.TASK, list(map(keys.session_name, sessions)), 1), {})
    return [run for run in (*runs, *openings) if run.task_key]


async def _others(stored: Runs, found: Iterable[list[str]], known: dict[str, Run]) -> list[Run]:
    return await stored.get({key for each in found for key in each} - known.keys())


def _within_bounds(runs: Sequence[Run], most: int) -> list[Run]:
    events = 0
    for count, run in enumerate(runs[:most]):
        events += run.event_count
        if count and events > MOST_EVENTS:
            return list(runs[:count])
    return list(runs[:most])
