"""Bringing together the sessions that a write may have affected, and storing what linking makes of them."""

import json
from collections.abc import Iterable

from runtree.analysis.inheritance import Ledger, apply_inheritance, find_inheritances
from runtree.analysis.linking import link_keys, settle
from runtree.model import Run
from runtree.store import codec, keys, layout
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Delete, Put, Range, Table
from runtree.store.keys import Index
from runtree.store.runs import PAGE, Runs

OWED = "unlinked\t"


def owe_linking(runs: Iterable[Run]) -> list[Put]:
    """Notes to write along with these runs. They outlast a crash, and `link` pays them off."""
    owed = {(run.session, run.key if run.session is None else None) for run in runs if run.links}
    return [Put(Table.NOTES, OWED + keys.token(json.dumps(each)), codec.encode(each)) for each in owed]


async def is_linking_owed(database: Database) -> bool:
    return bool(await database.keys(Table.NOTES, Range.under(OWED, 1)))


async def link(database: Database) -> None:
    while note_keys := await database.keys(Table.NOTES, Range.under(OWED, PAGE)):
        linked: set[str | None] = set()
        for note_key, note in zip(note_keys, await database.get(Table.NOTES, note_keys), strict=True):
            session, run_key = json.loads(note or b"")
            changes: list[Put] = []
            if session is None or session not in linked:
                relatives = Relatives(database)
                await relatives.gather({session} - {None}, {run_key} - {None})
                changes = await relatives.settle()
                linked |= relatives.sessions
            await database.write([*changes, Delete(Table.NOTES, note_key)])


class Relatives:
    """Whole sessions, and all the others with which they share a link key."""

    def __init__(self, database: Database) -> None:
        self._runs, self._bodies = Runs(database), Bodies(database)
        self.sessions: set[str] = set()
        self.runs: dict[str, Run] = {}
        self._anchors: dict[str, list[str]] = {}
        self._ledgers: dict[str, Ledger] = {}

    async def gather(self, sessions: set[str], run_keys: set[str]) -> None:
        asked: set[str] = set()
        while sessions or run_keys:
            found = await self._runs.get(run_keys)
            for session in sessions.union(run.session for run in found if run.session is not None) - self.sessions:
                self.sessions.add(session)
                found += await self._runs.of_session(session)
            new = {run.key: run for run in found if run.key not in self.runs}
            self.runs |= new
            for key, (anchors, ledger) in (await self._bodies.ledgers(list(new.values()))).items():
                self._anchors[key], self._ledgers[key] = anchors, ledger

            shared = {key for run in new.values() for key in link_keys(run).union(self._anchors.get(run.key, ()))}
            holders = await self._runs.lookup_all(Index.LINK, list(shared - asked))
            asked |= shared
            sessions, run_keys = set(), {key for each in holders for key in each} - self.runs.keys()

    async def settle(self) -> list[Put]:
        runs = [run for run in self.runs.values() if run.links]
        before = [codec.encode_run(run) for run in runs]
        inheritances = find_inheritances(runs, self._ledgers)
        changes = []
        for run in runs:
            if inheritances[run.key].digest == run.inheritance_digest:
                continue
            # A damaged outline says so when its run is opened, and must not keep the others unlinked.
            if isinstance(events := (await self._bodies.sound_outlines([run]))[run.key], list):
                apply_inheritance(run, events, inheritances[run.key])
                changes.append(layout.outline_row(run, events))
        settle(runs, inheritances)
        changed = (run for run, stored in zip(runs, before, strict=True) if codec.encode_run(run) != stored)
        return changes + [layout.record_row(run, self._anchors.get(run.key, ())) for run in changed]
