"""Taking recordings into the store, wherever they come from. Each run is stored whole or not at all."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from runtree.model import Recording, Report
from runtree.model.annotation import StoredAnnotation
from runtree.store import bookmarks, keys, layout, tombstones, upkeep
from runtree.store.annotations.writing import restore
from runtree.store.database import Database, Delete, Put, Range, Table
from runtree.store.deletion import aftermath
from runtree.store.keys import Index
from runtree.store.linker import link
from runtree.store.plans import Outcome
from runtree.store.pools import HeldParts
from runtree.store.runs import Runs
from runtree.store.staging import StagedDatabase
from runtree.store.writer import Writer

BATCH_BYTES = 2 * 2**20
BATCH_RUNS = 500


class CancelledError(Exception):
    """The user has stopped the import. What was taken in before stays."""


@dataclass
class Receipt:
    """What became of the recordings of one source."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    scopes: set[str] = field(default_factory=set)  # of them all, as tombstones name them
    withheld: set[str] = field(default_factory=set)  # the scopes in which runs were left out, as deleted


class Intake:
    """The writing side of one import. Its caller holds the store's lock."""

    def __init__(
        self, database: Database, report: Report, on_progress: Callable[[Report], None], *, is_following: bool
    ) -> None:
        """Prepare to write.

        While following, what the user deleted stays deleted. Any other import is on purpose, and brings it back.
        """
        self.database, self.report, self.is_following = StagedDatabase(database), report, is_following
        self._unstaged, self._on_progress = database, on_progress
        self._held = HeldParts()
        self._outdated = upkeep.OutdatedRuns(self.database)

    async def take(self, recordings: Iterable[Recording], writer: Writer, receipt: Receipt) -> None:
        """Store recordings, a batch at a time.

        The receipt is filled in on the way, so it holds even if the recordings end in an error.
        """
        for whole_batch in _batches(recordings):
            batch, changes = await self._honour_deletions(whole_batch, receipt)
            changes += await self._outdated.prepare_for(batch)
            plan = await writer.plan(self._held.sift(batch, writer.path))
            await self._write([*changes, *plan.changes], plan.outcomes)
            receipt.outcomes += plan.outcomes
            self.report.size_done += sum(len(record) for each in whole_batch for record in each.records)
            if self._held.is_full:
                await self._write_held()
            self.check_in()

    async def adopt(self, rows: Sequence[Put]) -> bool:
        """Stores rows that were made for an empty store, unless their runs may meet anything in this one."""
        records = [row for row in rows if row.table is Table.RUNS]
        if any(entry.startswith(Index.POOL) for row in records for entry in row.entries):
            return False
        identities = [Range.under(keys.prefix(Index.IDENTITY, keys.identity_token(row.key)), 1) for row in records]
        scopes = {tombstones.scope_of_key(row.key) for row in records}
        if await self._outdated.may_exist() or await tombstones.load(self.database, scopes):
            return False
        if identities and any(await self.database.find(identities)):
            return False
        await self._write([*rows], Counter({Outcome.ADDED: len(records)}))
        return True

    async def restore(self, entries: Sequence[StoredAnnotation]) -> None:
        """Store a backup's annotations at once.

        They are not staged, since the tab writes annotations during an import, and only their own lock keeps it out.
        """
        await restore(self._unstaged, entries)
        self.report.annotations += len(entries)

    async def retract(self, path: str, scopes: set[str]) -> None:
        """Removes the runs that a file gave these sessions, and no longer does, unless another file has them too."""
        for scope in scopes:
            await self._write_held()
            if set(await bookmarks.holding(self.database, {scope})) <= {bookmarks.key_of(path)}:
                runs = await Runs(self.database).of_session_token(scope)
                runs = [run for run in runs if run.path == path and run.pool is None]
                removals = [change for run in runs for change in layout.removal(run.key)]
                await self._write([*await aftermath(self.database, runs), *removals], Counter())

    def write_later(self, note: Put) -> None:
        """Queue a note for a later write, once all that was taken before it is stored."""
        self._held.bookmarks.append(note)

    def check_in(self) -> None:
        self._on_progress(self.report)
        if self.report.cancelled:
            raise CancelledError

    async def link(self) -> None:
        """Settles all that has been taken in so far, and stores it."""
        await link(self.database)
        await self.database.flush()

    async def finish(self) -> None:
        await self._write_held()
        self._count(await self._outdated.rebuild_restored())

    async def _honour_deletions(
        self, batch: list[Recording], receipt: Receipt
    ) -> tuple[list[Recording], list[Put | Delete]]:
        """The recordings to store, and the tombstones to lift along with them."""
        scopes = {scope for each in batch for scope in tombstones.scopes_of(each.run)}
        receipt.scopes |= scopes
        found = await tombstones.load(self.database, scopes)
        if not (found and self.is_following):
            return batch, [*tombstones.lifting(found)]
        covering = [tombstones.covering(each.run, found) for each in batch]
        receipt.withheld.update(*covering)
        return [each for each, deleted_in in zip(batch, covering, strict=True) if not deleted_in], []

    async def _write_held(self) -> None:
        held = self._held
        for pool, recordings in held.parts.items():
            await self._write(*await Writer(self.database, held.first_paths[pool]).plan(recordings))
        held.parts.clear()
        held.size = 0
        await self._write([], Counter())

    async def _write(self, changes: list[Put | Delete], outcomes: Counter[Outcome]) -> None:
        await self.database.write([*changes, *self._held.take_bookmarks()], partial(self._count, outcomes))

    def _count(self, outcomes: Counter[Outcome]) -> None:
        self.report.added += outcomes[Outcome.ADDED]
        self.report.updated += outcomes[Outcome.UPDATED]
        self.report.unchanged += outcomes[Outcome.UNCHANGED]


def _batches(recordings: Iterable[Recording]) -> Iterator[list[Recording]]:
    """Groups recordings for writing. What was read before a fault in the source is kept."""
    batch: list[Recording] = []
    pools: set[str | None] = set()
    size = 0
    try:
        for recording in recordings:
            pool = recording.run.pool
            is_full = size > BATCH_BYTES or len(batch) >= BATCH_RUNS
            # A pool is not split. One that comes up again begins a batch, so that it is merged with its stored part.
            goes_on = pool is not None and bool(batch) and pool == batch[-1].run.pool
            comes_again = pool is not None and pool in pools
            if (is_full or comes_again) and not goes_on:
                yield batch
                batch, pools, size = [], set(), 0
            pools.add(pool)
            batch.append(recording)
            size += sum(map(len, recording.records))
    except Exception:
        yield batch
        raise
    yield batch
