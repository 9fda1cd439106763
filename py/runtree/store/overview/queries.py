"""Answering the overview's questions from the rollups as they stand."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

from runtree.analysis.overview.answers import Answer, Question, answer, is_asked, listing
from runtree.analysis.overview.rollups import Rollup, Zone
from runtree.analysis.overview.sums import Scope, Sum, add_up, join
from runtree.store import upkeep
from runtree.store.database import Database
from runtree.store.overview import refreshing
from runtree.store.overview.shelves import FORGET_ALL, DamagedShelfError, Shelves


async def ask(database: Database, question: Question, zone: Zone) -> Answer:
    """The answer says that it is partial, unless `refreshing.refresh` went before."""
    is_partial = await refreshing.is_stale(database, zone) or await upkeep.is_owed(database)
    shelves = await Shelves.open(database)
    if shelves.contents.version != refreshing.version(zone):
        return Answer(is_partial=True)
    try:
        found = await _answer(shelves, question)
        if question.widens and not found.sessions:
            found = await _answer(shelves, replace(question, scope=Scope(question.scope.wanted)))
            found.is_widened = True
    except DamagedShelfError:
        async with database.exclusive():
            await database.write([FORGET_ALL])
        return Answer(is_partial=True)
    return replace(found, is_partial=is_partial)


async def rollups(database: Database, scope: Scope, zone: Zone) -> list[Rollup]:
    """All that are in scope, up to date. For the terminal, whose store holds only the files that it was given."""
    await refreshing.refresh(database, zone)
    shelves = await Shelves.open(database)
    return await _selected(shelves, _touched(shelves, scope), scope)


async def _answer(shelves: Shelves, question: Question) -> Answer:
    scope = question.scope
    numbers = _touched(shelves, scope)
    if not (question.failure or question.file):
        return answer(await _sum(shelves, numbers, scope), question)
    tallies = (each.failures if question.failure else each.edits for each in await shelves.sums(numbers))
    has_it = (any(is_asked(subject, question) for subject in tally) for tally in tallies)
    return listing(await _selected(shelves, compress(numbers, has_it), scope), question)


async def _sum(shelves: Shelves, numbers: list[int], scope: Scope) -> Sum:
    """A shelf that is counted whole has its sum ready."""

    def is_whole(number: int) -> bool:
        shelf = shelves.contents.shelves[number]
        return scope.first_day <= shelf.first_day and shelf.last_day <= scope.last_day

    whole = [] if scope.is_filtered else list(filter(is_whole, numbers))
    cut = [add_up(await _selected(shelves, [number], scope)) for number in numbers if number not in whole]
    return join([*await shelves.sums(whole), *cut])


def _touched(shelves: Shelves, scope: Scope) -> list[int]:
    return [
        number
        for number, shelf in enumerate(shelves.contents.shelves)
        if shelf.sessions and shelf.first_day <= scope.last_day and scope.first_day <= shelf.last_day
    ]


async def _selected(shelves: Shelves, numbers: Iterable[int], scope: Scope) -> list[Rollup]:
    return [rollup for number in numbers for rollup in scope.select((await shelves.rollups(number)).values())]
