"""What would become of the children of some runs, if those were deleted."""

from collections import Counter
from collections.abc import Sequence

from runtree.analysis.lineage import build_lineage
from runtree.model import Lineage, Run
from runtree.store.database import Database
from runtree.store.keys import Index
from runtree.store.relatives import Relatives
from runtree.store.runs import Runs


async def fates_of_children(database: Database, doomed: Sequence[Run]) -> Counter[Lineage]:
    """How many of the children that stay would be in each state. It links them in memory, and writes nothing."""
    stored, gone = Runs(database), {run.key for run in doomed}
    found = await stored.lookup_all(Index.PARENT, [run.id for run in doomed if run.id is not None])
    child_keys = {key for each in found for key in each} - gone
    children = await stored.get(child_keys)

    relatives = Relatives(database)
    await relatives.gather(set(), {child.key for child in children if child.links})
    relatives.runs = {key: run for key, run in relatives.runs.items() if key not in gone}
    await relatives.settle()
    runs = {child.key: child for child in children} | relatives.runs

    named = {run_id for key in child_keys & runs.keys() for run_id in (runs[key].id, runs[key].parent_id) if run_id}
    holders = {key for each in await stored.lookup_all(Index.ID, list(named)) for key in each}
    runs |= {run.key: run for run in await stored.get(holders - gone - runs.keys())}
    forest = build_lineage(runs.values())
    return Counter(forest.nodes[child.key].state for child in children)
