"""Reading runs whole: as a family for analysis, or with all their content for export."""

import asyncio
from collections.abc import AsyncIterator, Sequence

from runtree.analysis.family import Family
from runtree.analysis.lineage import Forest, build_lineage
from runtree.analysis.waiting import as_shown, under_way
from runtree.model import FullRun, Run
from runtree.store.annotations.reading import AnnotatedRuns, notebook
from runtree.store.bodies import Bodies, content
from runtree.store.database import Database
from runtree.store.runs import Runs

# In a browser, waiting for the store takes longer than reading a small run.
RUNS_AT_ONCE = 100


async def lineage_of(database: Database, runs: Sequence[Run]) -> Forest:
    ids = {run_id for run in runs for run_id in (run.id, run.parent_id) if run_id is not None}
    return build_lineage(runs, await Runs(database).holders(ids, {run.key: run for run in runs}))


async def everything(database: Database) -> Family:
    """All run records, without outlines. For the terminal, whose store holds only the files that it was given."""
    runs = {run.key: run async for page in (await AnnotatedRuns(database).reload()).pages() for run in page}
    runs |= {key: as_shown(runs[key], True) for key in under_way(runs.values())}
    forest = build_lineage(runs.values())
    return Family([runs[node.key] for node in forest.in_order()], forest)


async def family_of(database: Database, among: Family, run: Run) -> Family:
    """A run and its descendants, with all their outlines."""
    runs = [among.by_key[node.key] for node in among.forest.family(run.key)]
    outlines = await Bodies(database).outlines(runs)
    return Family(runs, among.forest, {each.key: outline for each, outline in zip(runs, outlines, strict=True)})


async def full_runs(database: Database, runs: Sequence[Run], *, with_content: bool = True) -> list[FullRun]:
    return [full async for full in each_full_run(database, runs, with_content=with_content)]


async def each_full_run(database: Database, runs: Sequence[Run], *, with_content: bool) -> AsyncIterator[FullRun]:
    """These runs, each with its outline and records, in display order. Lineage is as it stands in the whole store."""
    forest, bodies = await lineage_of(database, runs), Bodies(database)
    waiting = await Runs(database).under_way(runs)
    known = {run.key: as_shown(run, run.key in waiting) for run in runs}
    outside = {node.parent for node in forest.nodes.values() if node.parent} - known.keys()
    known |= {run.key: run for run in await Runs(database).get(outside)}
    known = {run.key: run for run in (await notebook(database)).onto(known.values())}
    nodes = list(forest.in_order())
    for start in range(0, len(nodes), RUNS_AT_ONCE):
        page = nodes[start : start + RUNS_AT_ONCE]
        held = [known[node.key] for node in page]
        outlines, stored = await bodies.outlines(held), await asyncio.gather(*map(bodies.all_records, held))
        for node, run, events, records in zip(page, held, outlines, stored, strict=True):
            contents = [
                content(run, event, [records[at] for at in event.records]) if with_content else [] for event in events
            ]
            parent = known.get(node.parent or "")
            yield FullRun(run, node.state, parent, node.depth, events, contents, records, run.key in waiting)
