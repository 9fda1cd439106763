"""What the Compare menu offers for a run, each with how it differs."""

from collections import Counter

from runtree.analysis.compare.suggestions import Relation, suggest
from runtree.analysis.filters import Filter
from runtree.analysis.variants.answers import Offer
from runtree.analysis.variants.attempts import Attempt
from runtree.model import Run
from runtree.store.annotations.reading import AnnotatedRuns
from runtree.store.database import Database
from runtree.store.keys import Index
from runtree.store.runs import Runs
from runtree.store.variants import gathering
from runtree.store.variants.queries import named
from runtree.store.variants.reading import PathReader

MOST_CANDIDATES = 200  # the newest, from each index


async def offers_for(database: Database, key: str, parent_key: str | None) -> list[Offer]:
    stored = await AnnotatedRuns(database).reload()
    run, parent = await named(stored, key), next(iter(await stored.get(filter(None, [parent_key]))), None)
    nearby = suggest(run, parent, await _nearby(stored, run, parent), paths={})
    branches = await _of_branches(database, run, [each.run for each in nearby if each.relation is Relation.BRANCH])
    same_task = await _of_task(database, stored, await gathering.opening_of(stored, run), [each.run for each in nearby])
    return [*branches, *same_task, *(Offer(*each) for each in nearby if each.relation is Relation.PARENT)]


async def _nearby(stored: Runs, run: Run, parent: Run | None) -> list[Run]:
    found = await stored.lookup(Index.PARENT, [run.follows] if run.follows else [], MOST_CANDIDATES)
    candidates = await stored.get(key for each in found for key in each)
    if run.branch_point is not None and run.session is not None:
        candidates += await stored.of_session(run.session)
    if parent and parent.session is not None and parent.session != run.session:
        candidates += await stored.of_session(parent.session)
    return candidates


async def _of_branches(database: Database, run: Run, others: list[Run]) -> list[Offer]:
    if not others:
        return []
    among = await gathering.with_relatives(Runs(database), [run, *others])
    own, *attempts = [Attempt.of([each], among) for each in (run, *others)]
    reader = PathReader(database, among)
    await reader.read([own, *attempts])
    return [await _offer(reader, Relation.BRANCH, own, each) for each in attempts]


async def _of_task(database: Database, stored: Runs, run: Run, offered: list[Run]) -> list[Offer]:
    among, attempts, _ = await gathering.by_task(stored, run, Filter(), MOST_CANDIDATES)
    own = next((each for each in attempts if each.holds(run.key)), None) or Attempt.of([run], among)
    taken = {each.key for each in (run, *offered)}
    others = {each.first.key: each for each in attempts if each.first.key not in taken}
    if not others:
        return []
    reader = PathReader(database, among)
    variants = await reader.variants([own, *await reader.with_task_of(run, list(others.values()))])
    paths = {each.first.key: variant.path for variant in variants for each in variant.attempts}
    counts = Counter(path for key, path in paths.items() if key in others)
    return [
        (await _offer(reader, relation, own, others[other.key]))._replace(alike=counts[paths[other.key]])
        for relation, other in suggest(run, None, [each.first for each in others.values()], paths)
    ]


async def _offer(reader: PathReader, relation: Relation, own: Attempt, other: Attempt) -> Offer:
    if not all(run.key in reader.trails for run in (*own.runs, *other.runs)):
        return Offer(relation, other.first)
    return Offer(relation, other.first, own.first.key, (await reader.contrast(own, other))[1])
