"""Answering the overview's questions from the rollups as they stand."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import compress

from runtree.analysis.overview.answers import Answer, Question, answer, is_asked, listing
from runtree.analysis.overview.disagreement import Disagreement
from runtree.analysis.overview.naming import Naming
from runtree.analysis.overview.rollups import Rollup
from runtree.analysis.overview.slices import Slice, Zone
from runtree.analysis.overview.sums import Scope, Sum, add_up, join
from runtree.analysis.variants import answers as variants
from runtree.model.annotation import About
from runtree.store import upkeep
from runtree.store.annotations.reading import copies_of, notebook
from runtree.store.database import Database, StoreError
from runtree.store.overview import codec, refreshing
from runtree.store.overview.shelves import FORGET_ALL, DamagedShelfError, Shelf, Shelves
from runtree.store.runs import Runs
from runtree.store.variants import queries as variant_queries

# Of a task whose runs disagree. More are only counted, so that the overview never waits for them.
MOST_COMPARED = 60

# The sums behind the latest answer. Sorting, turning a page or a growing session then reads few shelves or none.
Memory = dict[tuple[Shelf, Scope], Sum]


async def ask(database: Database, question: Question, zone: Zone, memory: Memory | None = None) -> Answer:
    """Answer from the stored rollups.

    The answer may be partial, and says so, unless `refreshing.refresh` went before.
    """
    is_partial = await refreshing.is_stale(database, zone) or await upkeep.is_owed(database)
    shelves = await Shelves.open(database)
    if shelves.contents.version != refreshing.version(zone):
        return Answer(is_partial=True)
    memory = {} if memory is None else memory
    naming = await _naming(database)
    fresh = await refreshing.arriving(database, question.scope.wanted, zone)
    try:
        found = await _answer(shelves, question, memory, naming, fresh)
        if question.widens and not found.sessions:
            widened = replace(question, scope=Scope(question.scope.wanted))
            found = await _answer(shelves, widened, memory, naming, fresh)
            found.is_widened = True
    except DamagedShelfError:
        async with database.exclusive():
            await database.write([FORGET_ALL])
        return Answer(is_partial=True)
    if found.disagreement and not is_partial:
        found.disagreement = await _compared(database, found.disagreement, question.scope)
    return replace(found, is_partial=is_partial)


async def rollups(database: Database, scope: Scope, zone: Zone) -> list[Rollup]:
    """All the rollups in scope, brought up to date.

    For the terminal, whose store holds only the files that it was given.
    """
    await refreshing.refresh(database, zone)
    shelves = await Shelves.open(database)
    fresh = await refreshing.arriving(database, scope.wanted, zone)
    return await _selected(shelves, _touched(shelves, scope), scope, fresh=fresh)


async def _compared(database: Database, counted: Disagreement, scope: Scope) -> Disagreement | None:
    """Group a disagreeing task's runs by path, if they are few.

    That covers all periods, as the view that it leads to does.
    """
    if counted.runs > MOST_COMPARED:
        return counted
    question = variants.Question(counted.key, scope.wanted, most=4, most_runs=MOST_COMPARED)
    try:
        found = await variant_queries.ask(database, question)
    except StoreError:  # a run was deleted meanwhile, and the counts say no more than that there were such runs
        return counted
    if found.is_cut:
        return counted
    return Disagreement(counted.key, found.title, found.attempts, found.variants, found) if found.variants > 1 else None


async def _naming(database: Database) -> Naming:
    written = await notebook(database)
    of_runs = [entry for entry in written.entries if entry.anchor.about is About.RUN]
    copies = await copies_of(Runs(database), [entry.anchor for entry in of_runs])
    return Naming(
        written, {key: entry.annotation for entry, found in zip(of_runs, copies, strict=True) for key in found}
    )


async def _answer(
    shelves: Shelves, question: Question, memory: Memory, naming: Naming, fresh: Mapping[str, Rollup]
) -> Answer:
    scope = question.scope
    numbers = _touched(shelves, scope)
    if not (question.failure or question.file):
        if fresh:
            total = add_up(await _selected(shelves, numbers, scope, fresh=fresh))
        else:
            total = await _sum(shelves, numbers, scope, memory)
        found = answer(naming.sum(total), question)
        return replace(found, annotations={row.first: written for row in found.rows if (written := naming.of(row))})

    def has_calls(part: Slice) -> bool:
        return any(is_asked(subject, question) for subject, *_ in (part.failures if question.failure else part.edits))

    tallies = (each.failures if question.failure else each.edits for each in await shelves.sums(numbers))
    has_it = (any(is_asked(subject, question) for subject in tally) for tally in tallies)
    selected = await _selected(shelves, compress(numbers, has_it), scope, has_calls, fresh)
    return listing(map(naming.row, selected), question)


async def _sum(shelves: Shelves, numbers: list[int], scope: Scope, memory: Memory) -> Sum:
    """Sum what is in scope on these shelves. A shelf that is counted whole has its sum ready."""
    everything = Scope()

    def wanted_of(shelf: Shelf) -> tuple[Shelf, Scope]:
        is_whole = not scope.is_filtered and scope.first_day <= shelf.first_day and shelf.last_day <= scope.last_day
        return shelf, everything if is_whole else scope

    wanted = {number: wanted_of(shelves.contents.shelves[number]) for number in numbers}
    sums = {number: memory[key] for number, key in wanted.items() if key in memory}
    whole = [number for number in numbers if number not in sums and wanted[number][1] is everything]
    sums.update(zip(whole, await shelves.sums(whole), strict=True))
    for number in set(numbers) - sums.keys():
        sums[number] = add_up(await _selected(shelves, [number], scope))
    memory.clear()
    memory.update((wanted[number], each) for number, each in sums.items())
    return join([sums[number] for number in numbers])


def _touched(shelves: Shelves, scope: Scope) -> list[int]:
    return [
        number
        for number, shelf in enumerate(shelves.contents.shelves)
        if shelf.sessions and shelf.first_day <= scope.last_day and scope.first_day <= shelf.last_day
    ]


async def _selected(
    shelves: Shelves,
    numbers: Iterable[int],
    scope: Scope,
    keeps: Callable[[Slice], bool] = bool,
    fresh: Mapping[str, Rollup] = {},
) -> list[Rollup]:
    """The rollups in scope on these shelves. Those in `fresh` take the place of the stored ones."""
    stored = [each for number in numbers for each in (await shelves.rollups(number, scope, keeps)).items()]
    in_scope = codec.decode_rollups(codec.encode_rollups(fresh), scope, keeps)
    return [*(rollup for name, rollup in stored if name not in fresh), *in_scope.values()]
