"""Settling the links of runs that were written, and remembering across a crash which still need it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from runtree.analysis.linking import link_keys
from runtree.model import Run
from runtree.store import codec, keys
from runtree.store.adapting import adapted
from runtree.store.database import Database, Delete, Put, Range, Table
from runtree.store.neighbours import MOST_NEIGHBOURS, is_plain, settle_neighbours
from runtree.store.relatives import Relatives
from runtree.store.runs import PAGE

__all__ = ["OWED", "Relatives", "is_linking_owed", "link", "owe_linking", "owe_linking_near", "owe_linking_of"]

OWED = "unlinked\t"
MOST_WAITING = 200


class _Owed(NamedTuple):
    session: str | None
    run: str | None = None  # the key of a run that has no session
    # Where only a few runs of the session were written: their keys, and the link keys that they no longer have.
    written: Sequence[str] = ()
    lost_keys: Sequence[str] = ()

    @property
    def note(self) -> Put:
        name = OWED + keys.token(json.dumps(self[:2]))
        return Put(Table.NOTES, name + (keys.token(json.dumps(self[2:])) if self.written else ""), codec.encode(self))


def owe_linking(runs: Iterable[Run]) -> list[Put]:
    """Notes to write along with these runs, which say that their sessions must be linked. `link` removes them."""
    owed = {_Owed(run.session, run.key if run.session is None else None) for run in runs if run.links}
    return [each.note for each in owed]


def owe_linking_of(sessions: Iterable[str]) -> list[Put]:
    return [_Owed(session).note for session in sessions]


def owe_linking_near(written: Iterable[tuple[Run | None, Run]]) -> list[Put]:
    """As `owe_linking`, for new runs with the stored copies that they replace. Linking a few may then be quick."""
    sessions: dict[str | None, list[tuple[Run | None, Run]]] = defaultdict(list)
    for old, new in written:
        if new.links or (old and old.links):
            sessions[new.session].append((old, new))
    notes = []
    for session, pairs in sessions.items():
        runs = [run for pair in pairs for run in pair if run]
        if session is None or len(pairs) > MOST_NEIGHBOURS or not all(map(is_plain, runs)):
            notes += owe_linking(runs)
        else:
            lost = {key for old, new in pairs if old for key in link_keys(old) - link_keys(new)}
            notes.append(_Owed(session, None, [new.key for _, new in pairs], sorted(lost)).note)
    return notes


async def is_linking_owed(database: Database) -> bool:
    return bool(await database.keys(Table.NOTES, Range.under(OWED, 1)))


async def link(database: Database) -> None:
    """Link all the runs and sessions that `owe_linking` has noted, and remove the notes."""
    database = adapted(database)
    while note_keys := await database.keys(Table.NOTES, Range.under(OWED, PAGE)):
        linked: set[str] = set()
        notes = [_Owed(*json.loads(note or b"")) for note in await database.get(Table.NOTES, note_keys)]
        waiting: list[Put | Delete] = []
        is_needed = False
        # Whole sessions go first, because settling a few runs relies on the others being settled.
        for owed in sorted(_widened(notes), key=lambda each: bool(each.written)):
            # Nothing that is still to be settled reads a session that was settled whole, so its rows can wait.
            if waiting and (is_needed or len(waiting) > MOST_WAITING):
                await database.write(waiting)
                waiting = []
            waiting += [] if owed.session in linked else await _settled(database, owed, linked)
            is_needed = owed.session not in linked
        # As one range, because each range costs Chrome dearly. If it is cut off before, settling again does no harm.
        await database.write([*waiting, Delete(Table.NOTES, note_keys[0], note_keys[-1])])


def _widened(notes: list[_Owed]) -> list[_Owed]:
    """Widen the notes of a session that many files have added to.

    Settling it whole is quicker than settling each file's runs.
    """
    written = Counter(owed.session for owed in notes for _ in owed.written)
    return [_Owed(owed.session) if written[owed.session] > MOST_NEIGHBOURS else owed for owed in notes]


async def _settled(database: Database, owed: _Owed, linked: set[str]) -> Sequence[Put | Delete]:
    """Link what one note names, and return what to write. Sessions that are settled whole are added to `linked`."""
    if owed.session is not None and owed.written:
        changes = await settle_neighbours(database, owed.session, owed.written, owed.lost_keys)
        if changes is not None:
            return changes
    relatives = Relatives(database)
    await relatives.gather(set() if owed.session is None else {owed.session}, {owed.run} if owed.run else set())
    linked |= relatives.sessions
    return [*await relatives.settle(), *relatives.linked_notes()]
