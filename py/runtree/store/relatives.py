"""Bringing together whole sessions that are linked to each other, and settling them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from runtree.analysis.inheritance import Ledger, apply_inheritance, find_inheritances
from runtree.analysis.linking import link_keys, settle
from runtree.analysis.sharing import shared_until
from runtree.model import Run
from runtree.store import codec, keys, layout
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Delete, Put, Table
from runtree.store.keys import Index
from runtree.store.runs import Runs

LINKED = "linked\t"


class LinkedSessions(NamedTuple):
    """What was found when a session was last settled whole."""

    sessions: Sequence[str]  # itself, and all that it is linked to
    shared_until: float | None = None  # a run that starts later holds no call that another holds too


async def linked_sessions(database: Database, session: str) -> LinkedSessions | None:
    [stored] = await database.get(Table.NOTES, [LINKED + keys.token(session)])
    group: LinkedSessions | None = codec.decode(LinkedSessions, stored)
    return group


def sessions_of(runs: Iterable[Run]) -> set[str]:
    """The sessions that these runs are in, and those that their files name."""
    return {session for run in runs for session in (run.session, run.named_session) if session is not None}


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
            for session in (sessions | sessions_of(found)) - self.sessions:
                self.sessions.add(session)
                found += await self._runs.of_session(session)
            new = {run.key: run for run in found if run.key not in self.runs}
            self.runs |= new
            for key, (anchors, ledger) in (await self._bodies.ledgers(list(new.values()))).items():
                self._anchors[key], self._ledgers[key] = anchors, ledger

            shared = {key for run in new.values() for key in link_keys(run).union(self._anchors.get(run.key, ()))}
            holders = await self._runs.lookup_all(Index.LINK, list(shared - asked))
            asked |= shared
            sessions = sessions_of(new.values()) - self.sessions
            run_keys = {key for each in holders for key in each} - self.runs.keys()

    async def settle(self) -> list[Put]:
        """Updates the runs in place, and returns the rows that have changed."""
        runs = [run for run in self.runs.values() if run.links]
        before = list(map(codec.fields_of, runs))
        inheritances = find_inheritances(runs, self._ledgers)
        changes = []
        for run in runs:
            if inheritances[run.key].digest == run.inheritance_digest:
                continue
            # A damaged outline says so when its run is opened, and must not keep the others unlinked.
            if isinstance(events := (await self._bodies.sound_outlines([run]))[run.key], list):
                apply_inheritance(run, events, inheritances[run.key])
                changes += layout.outline_rows(run, events)
        settle(runs, inheritances)
        changed = (run for run, stored in zip(runs, before, strict=True) if codec.fields_of(run) != stored)
        return changes + [layout.record_row(run, self._anchors.get(run.key, ())) for run in changed]

    def linked_notes(self) -> list[Put | Delete]:
        """The notes that record each session's linked group, to write once they are settled."""
        runs = [run for run in self.runs.values() if run.links]
        present = sessions_of(runs)
        group = codec.encode(LinkedSessions(sorted(present), shared_until(runs, self._ledgers)))
        notes = {session: LINKED + keys.token(session) for session in self.sessions}
        return [
            Put(Table.NOTES, key, group) if session in present else Delete(Table.NOTES, key)
            for session, key in notes.items()
        ]
