"""Making runs again from their stored records, with today's readers and prices.

Records may divide into runs differently than before. A stored run goes only in the write that stores all of its records
again, so none is lost, even if this is killed. A run that cannot be rebuilt stays as it was, and says so.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

from runtree import formats
from runtree.formats.format import Format
from runtree.formats.reassembly import Kept, Original
from runtree.formats.source import Source
from runtree.model import Run
from runtree.store import keys, layout, versions
from runtree.store.bodies import Bodies, in_groups
from runtree.store.database import Database, StoreError
from runtree.store.faults import cause_of
from runtree.store.keys import Index
from runtree.store.linker import link
from runtree.store.migrations import reindexed
from runtree.store.plans import Outcome
from runtree.store.runs import Runs
from runtree.store.succession import Succession, of_pool, successions
from runtree.store.writer import Writer

BATCH_BYTES = 2 * 2**20
BATCH_RUNS = 500
# Beyond this, records wait in a temporary file. WebAssembly memory never shrinks.
SPOOLED_BYTES = 16 * 2**20

INCOMPLETE = "some records that it depends on were deleted, or are damaged"


async def rebuild(database: Database, runs: Iterable[Run]) -> Counter[Outcome]:
    """Rebuilds the outdated among these, with their sessions and pools. The caller holds the store's lock.

    Returns what became of the new runs, less one addition for each run that they replaced.
    """
    if not (outdated := sorted({run.key for run in runs if versions.is_outdated(run)})):
        return Counter()
    # A file's runs are found by their session, which linking settles.
    await link(database)
    batch, met = _Batch(database), set[str]()
    for run in await Runs(database).get(outdated):
        if run.key not in met:
            unit = await _unit_of(Runs(database), run)
            met.update(each.key for each in unit)
            await _rebuild_unit(database, unit, batch)
    await batch.write()
    await link(database)
    return batch.outcomes


class _Batch:
    """Successions that are written together."""

    def __init__(self, database: Database) -> None:
        self.outcomes = Counter[Outcome]()
        self._database = database
        self._waiting: list[Succession] = []
        self._files: dict[str, object] = {}  # from which each waiting identity came
        self._size = 0

    async def add(self, succession: Succession, file: object) -> None:
        # Copies from two files are compared, one write after the other. Copies from one file both stay.
        files = {self._files[each.run.identity] for each in succession.new if each.run.identity in self._files}
        is_full = self._size > BATCH_BYTES or len(self._files) >= BATCH_RUNS
        if files - {file} or (is_full and not files):
            await self.write()
        self._waiting.append(succession)
        self._files |= {each.run.identity: file for each in succession.new}
        self._size += sum(len(record) for each in succession.new for record in each.records)

    async def write(self) -> None:
        old = [run for each in self._waiting for run in each.old]
        new = [recording for each in self._waiting for recording in each.new]
        self._waiting, self._files, self._size = [], {}, 0
        if old:
            plan = await Writer(self._database, "", may_defer=False).plan(new, replacing=old)
            await self._database.write(plan.changes)
            self.outcomes.update(plan.outcomes)
            self.outcomes[Outcome.ADDED] -= len(old)


async def _unit_of(stored: Runs, run: Run) -> list[Run]:
    """The runs that may have come in one file with this one."""
    if run.pool is None and run.session is not None:
        near = await stored.of_session(run.session)
    else:
        index, name = (Index.IDENTITY, keys.identity_of(run)) if run.pool is None else (Index.POOL, run.pool)
        near = await stored.get((await stored.lookup_all(index, [name]))[0])
    return [run, *(each for each in near if (each.source, each.pool) == (run.source, run.pool) and each.key != run.key)]


async def _rebuild_unit(database: Database, unit: list[Run], batch: _Batch) -> None:
    known, cause = formats.FORMATS[unit[0].source], INCOMPLETE
    due = {run.key: run for run in unit if versions.is_outdated(run)}
    with SpooledTemporaryFile(SPOOLED_BYTES) as spool:
        kept, side_files = await _spool(Bodies(database), unit, known, spool)
        try:
            for file, succession in _read_again(known, unit, kept, side_files):
                # Runs that are up to date are read only as the context of the others.
                if succession.is_sound and (old := [due.pop(run.key) for run in succession.old if run.key in due]):
                    await batch.add(succession._replace(old=old), (unit[0].key, file))
        except StoreError:
            raise
        except Exception as error:  # noqa: BLE001 (`cause_of` tells a bug of ours from bad input)
            cause = cause_of(error)
    for run in due.values():
        run.versions, run.not_rebuilt = versions.current(run.source), cause
    if due:
        await database.write(await reindexed(database, list(due.values())))


async def _spool(
    bodies: Bodies, runs: Sequence[Run], known: Format, spool: IO[bytes]
) -> tuple[list[Kept], dict[str, bytes]]:
    """Put the runs' records in a temporary file.

    Returns the runs whose records are sound, and the side files among those records.
    """
    kept, side_files = [], dict[str, bytes]()
    for group in in_groups(runs):
        marks = await bodies.mark_lists([run.key for run in group])
        for run, its_marks, records in zip(group, marks, await bodies.sound_records(group), strict=True):
            if records:
                data = layout.RECORD_SEPARATOR.join(records)
                read_back = partial(_read_back, spool, spool.tell(), spool.write(data))
                kept.append(Kept(run, its_marks, read_back, versions.is_outdated(run)))
                side_files |= known.side_files(records)
    return kept, side_files


def _read_back(spool: IO[bytes], offset: int, size: int) -> list[bytes]:
    spool.seek(offset)
    return spool.read(size).split(layout.RECORD_SEPARATOR)


def _read_again(
    known: Format, unit: list[Run], kept: list[Kept], side_files: dict[str, bytes]
) -> Iterator[tuple[int, Succession]]:
    """Each succession, with the number of the file that gave it."""
    if unit[0].pool is None:
        for number, original in enumerate(known.reassemble(kept)):
            if any(each.is_outdated for each in original.runs):
                yield from ((number, each) for each in _read_original(known, original, side_files))
    elif known.merge and len(kept) == len(unit):
        merged = known.merge([record for each in kept for record in each.records()])
        yield from ((0, each) for each in of_pool(kept, merged))


def _read_original(known: Format, original: Original, side_files: dict[str, bytes]) -> Iterator[Succession]:
    with SpooledTemporaryFile(SPOOLED_BYTES) as stream:
        for line in original.lines:
            stream.write(line + b"\n")
        source = Source(
            original.path, stream, lambda name: side_files.get(name.rpartition("/")[2]), is_reassembled=True
        )
        # An older reader may have claimed a file of a format that it did not know.
        reader = known if known.recognises(source) else formats.detect(source) or known
        yield from successions(original.runs, reader.read(source))
