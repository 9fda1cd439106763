"""Writing the whole store as a backup, a few runs at a time. The importer restores one."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass, field

from runtree.formats.backup import Archive
from runtree.formats.limits import InputError
from runtree.model import Recording, Run
from runtree.store.annotations import rows
from runtree.store.bodies import MOST_CHUNKS, Bodies, in_groups
from runtree.store.database import Database, Range, StoreError, Table
from runtree.store.keys import Index
from runtree.store.layout import TEXT_SEPARATOR
from runtree.store.runs import Runs


@dataclass
class Tally:
    total: int = 0
    written: int = 0
    left_out: list[str] = field(default_factory=list)  # why, for each run that could not be read


async def back_up(database: Database, tally: Tally) -> AsyncGenerator[bytes, None]:
    """The bytes of the file. Writers are kept out until the last, so close the iterator if you stop early."""
    archive, runs = Archive(), Runs(database)
    async with database.exclusive():
        tally.total = await runs.count()
        yield archive.begin(tally.total)
        # First, so that a backup that is cut short still has what no file can bring back.
        yield archive.annotate(await rows.every(database))
        async for page in _pools_together(runs):
            for group in in_groups(page):
                found = await asyncio.gather(*(_recording(database, run, tally) for run in group))
                try:
                    packed = b"".join(archive.add(each) for each in found if each)
                except InputError as error:
                    raise StoreError(f"No backup was saved: it would be {error}. Delete some sessions.") from error
                tally.written = archive.runs
                yield packed
        yield archive.end()


async def _pools_together(runs: Runs) -> AsyncIterator[list[Run]]:
    """Every run once, with the runs of each pool together.

    A pool that came in parts would be built anew on restoring, rather than put back as it was.
    """
    met: set[str] = set()
    async for page in runs.pages():
        yield [run for run in page if run.pool is None]
        pools = sorted({run.pool for run in page if run.pool is not None} - met)
        met.update(pools)
        for members in await runs.lookup_all(Index.POOL, pools):
            yield [run for run in await runs.get(members) if not run.damage]


async def _recording(database: Database, run: Run, tally: Tally) -> Recording | None:
    """Read a run for the backup.

    A damaged one is noted in the tally and left out, so that the others are still saved.
    """
    if run.damage:
        tally.left_out.append(f"The record stored as {run.key} is damaged ({run.damage}).")
        return None
    bodies = Bodies(database)
    try:
        events, records = await bodies.outline(run), await bodies.all_records(run)
        [marks], texts = await bodies.mark_lists([run.key]), await _texts(database, run)
    except StoreError as error:
        tally.left_out.append(str(error))
        return None
    if any(at >= len(records) for event in events for at in event.records):
        tally.left_out.append(f"Some records of run {run.id or run.key} are missing from the store.")
        return None
    if len(texts) != len(events):
        # Either no event has any text, or some is damaged. That spoils only search, so the run is still worth saving.
        texts = [""] * len(events)
    return Recording(run, events, records, texts, marks or None)


async def _texts(database: Database, run: Run) -> list[str]:
    chunk_keys = await database.keys(Table.TEXTS, Range.under(run.key, MOST_CHUNKS))
    chunks = await database.get(Table.TEXTS, chunk_keys)
    return [_decoded(text) for chunk in chunks for text in (chunk or b"").split(TEXT_SEPARATOR)]


def _decoded(text: bytes) -> str:
    try:
        return text.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return text.decode(errors="replace")
