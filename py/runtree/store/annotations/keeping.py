"""Keeping each annotation with what it is about, when records move to another run or a run to another session.

They do when a reader divides records anew, a trace gets its top span, or a subagent finds its parent. An annotation
whose subject is nowhere to be found stays stored, and shows again when that is imported.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from runtree.model import Run
from runtree.model.annotation import About, Anchor, StoredAnnotation
from runtree.store import keys
from runtree.store.annotations import rows
from runtree.store.annotations.reading import copies_of
from runtree.store.annotations.writing import merging
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Delete, Put, Table
from runtree.store.keys import Index
from runtree.store.runs import Runs

OWED = "annotations owed"


@asynccontextmanager
async def kept(database: Database) -> AsyncIterator[None]:
    """Wrap work that changes runs, and move annotations to match afterwards.

    If the work is cut off, the next start moves them.
    """
    if await rows.exist(database):
        await database.write([Put(Table.NOTES, OWED, b"true")])
    yield
    await settle(database)


async def is_owed(database: Database) -> bool:
    return await database.get(Table.NOTES, [OWED]) != [None]


async def settle(database: Database) -> None:
    """Move each annotation to where its subject now is. The caller holds the lock of the runs, and has linked them."""
    async with rows.lock(database):
        entries = await rows.every(database)
        if not (entries or await is_owed(database)):
            return
        homes = _Homes(database)
        moves = [(old, new) for old in await homes.in_doubt(entries) if (new := await homes.of(old)) != old]
        left = [rows.removal(old) for old, new in moves if old.anchor.subject != new.anchor.subject]
        arrived = await merging(database, [new for _, new in moves]) if moves else []
        await database.write([*left, *arrived, Delete(Table.NOTES, OWED)])


class _Homes:
    """Finds where annotations belong now."""

    def __init__(self, database: Database) -> None:
        self._runs, self._bodies = Runs(database), Bodies(database)
        self._event_ids: dict[str, set[str]] = {}

    async def in_doubt(self, entries: Sequence[StoredAnnotation]) -> list[StoredAnnotation]:
        """The annotations that may have to move.

        A few batches of lookups, and no outline, show that the others are in place.
        """
        of_sessions = [each for each in entries if each.anchor.about is About.SESSION]
        cursors = [(keys.token(each.anchor.session or ""), "") for each in of_sessions]
        members = await self._runs.session_keys(cursors, 1) if cursors else []
        doubted = [each for each, run_keys in zip(of_sessions, members, strict=True) if not run_keys]

        others = [each for each in entries if each.anchor.about is not About.SESSION]
        copies = list(zip(others, await copies_of(self._runs, [each.anchor for each in others]), strict=True))
        holders = {key for each, run_keys in copies if each.anchor.about is About.EVENT for key in run_keys}
        states = {_state(run) for run in await self._runs.get(holders)}
        for each, run_keys in copies:
            if not run_keys or (each.anchor.about is About.EVENT and each.seen_in not in states):
                doubted.append(each)
        return doubted

    async def of(self, entry: StoredAnnotation) -> StoredAnnotation:
        anchor = entry.anchor
        run = await self._successor(anchor)
        if run is None:
            return entry
        about = About.RUN if anchor.about is About.SESSION and run.session is None else anchor.about
        moved = Anchor(about, run.source, run.identity, anchor.event, run.session, run.thread, run.pool)
        return StoredAnnotation(moved, entry.annotation, _state(run) if about is About.EVENT else "")

    async def _successor(self, anchor: Anchor) -> Run | None:
        [same], [heirs] = await copies_of(self._runs, [anchor]), await copies_of(self._runs, [anchor], Index.FORMER)
        named = await self._runs.get(same + heirs)
        if named and anchor.about is not About.EVENT:
            return named[0]
        member = await self._member(anchor.session)
        if member and anchor.about is About.SESSION:
            return member
        holder = await self._holder(anchor.event, named)
        holder = holder or await self._holder(anchor.event, await self._around(anchor, next(iter(named), member)))
        return holder or next(iter(named), None)

    async def _member(self, session: str | None) -> Run | None:
        key = session and await self._runs.first_of(session)
        return next(iter(await self._runs.get([key] if key else [])), None)

    async def _around(self, anchor: Anchor, near: Run | None) -> list[Run]:
        """The runs among which the event's id is unique."""
        if anchor.pool is not None:
            return await self._runs.get((await self._runs.lookup_all(Index.POOL, [anchor.pool]))[0])
        if anchor.thread is None or near is None or near.session is None:
            return []
        session = await self._runs.of_session(near.session)
        return [run for run in session if (run.source, run.thread) == (anchor.source, anchor.thread)]

    async def _holder(self, event_id: str, runs: Sequence[Run]) -> Run | None:
        for run in runs:
            if run.key not in self._event_ids:
                outline = (await self._bodies.sound_outlines([run]))[run.key]
                self._event_ids[run.key] = {event.id for event in outline} if isinstance(outline, list) else set()
            if event_id in self._event_ids[run.key]:
                return run
        return None


def _state(run: Run) -> str:
    return keys.token(f"{run.key} {run.event_count} {run.records_digest} {run.versions}")
