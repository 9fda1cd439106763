"""Ways to bring files into a store, and what two stores must agree on."""

import asyncio
import random
from dataclasses import replace
from io import BytesIO
from itertools import count

from runtree.analysis.overview.slices import Zone
from runtree.analysis.overview.sums import Scope
from runtree.formats.files import File
from runtree.model import Event
from runtree.model.codec import reader, to_json
from runtree.store import codec, upkeep
from runtree.store.bodies import Bodies
from runtree.store.database import Range, Table
from runtree.store.overview import queries, shelves
from tests.library import Library

_CLOCK = count(1)


def as_file(path, data):
    """Each is newer than the one before."""
    return File(path, len(data), next(_CLOCK) + 0.5, lambda: BytesIO(data))


def files_in(folder):
    """The content of each, by its path from the folder's name down."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder.parent).as_posix(): path.read_bytes() for path in paths}


def clean(files):
    library = Library()
    library.add_files([as_file(path, data) for path, data in files.items()])
    return library


def keep_up(library):
    async def work():
        return [progress async for progress in upkeep.keep_up(library.database)]

    return asyncio.run(work())


def state(library):
    """Each run's record, outline, source records and text for search, in a fixed order.

    Left out is what tells of the way in: a pool's first file, a copy's number, and former names.
    """

    async def read(run):
        database, bodies = library.database, Bodies(library.database)
        chunks = await database.get(Table.TEXTS, await database.keys(Table.TEXTS, Range.under(run.key, 10**6)))
        record = replace(run, key=run.key.rpartition("-")[0], former_names=(), path="" if run.pool else run.path)
        # Through JSON, where an empty list and an empty tuple are alike.
        record = codec.decode_run(record.key, codec.encode(record))
        outline = reader(list[Event])(to_json(await bodies.outline(run)))
        return record, outline, await bodies.all_records(run), b"\0".join(chunks)

    async def read_all(runs):
        return sorted([await read(run) for run in runs], key=lambda each: (each[0].key, each[0].records_digest))

    return asyncio.run(read_all(library.runs()))


def assert_same(library, expected):
    found, wanted = state(library), state(expected)
    assert [each[0].identity for each in found] == [each[0].identity for each in wanted]
    for parts, its_parts in zip(found, wanted, strict=True):
        for part, its_part in zip(parts, its_parts, strict=True):
            assert part == its_part


def rollups(library):
    return sorted(asyncio.run(queries.rollups(library.database, Scope(), Zone())), key=lambda each: each.first)


def assert_rollups_kept_up(library):
    """Those that were kept through every write equal those that are made anew."""
    kept = rollups(library)
    asyncio.run(library.database.write([shelves.FORGET_ALL]))
    assert kept == rollups(library)


def piecemeal(files, seed, cuts=3):
    """A store that saw each file from its first line on, cut at random, repeated, and shuffled among the others."""
    chance, library = random.Random(seed), Library()
    stages = {path: _stages(data, chance, cuts) for path, data in files.items()}
    order = [path for path, each in stages.items() for _ in each]
    chance.shuffle(order)
    disk, changed = {}, []
    for path in order:
        disk[path] = as_file(path, stages[path].pop(0))
        changed = [*(each for each in changed if each != path), path]
        if chance.random() < 0.7:
            _import(library, disk, changed, chance)
            changed = []
            rollups(library)
    _import(library, disk, changed, chance)
    assert_rollups_kept_up(library)
    return library


def _stages(data, chance, cuts):
    line_ends = [at + 1 for at, byte in enumerate(data) if byte == ord("\n")] or [len(data)]
    sizes = [chance.choice([chance.choice(line_ends), chance.randint(0, len(data))]) for _ in range(cuts)]
    sizes = sorted([line_ends[0], *sizes])
    # The whole file may come again, and so may an older copy before it.
    sizes += [len(data), *chance.choice([[], [], [len(data)], [chance.choice(sizes), len(data)]])]
    return [data[:size] for size in sizes]


def _import(library, disk, changed, chance):
    if chance.random() < 0.5:
        library.add_files([disk[path] for path in changed], [disk[path] for path in disk if path not in changed])
    else:
        library.add_files(chance.sample(list(disk.values()), len(disk)))
