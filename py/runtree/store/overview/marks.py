"""Noting which rollups a write makes stale. Both databases do it in every write, so no writer can forget to.

A rollup is named by its session's token, or by the key of a run that has no session.
"""

from collections.abc import Iterable, Sequence

from runtree.model import Run
from runtree.store import keys
from runtree.store.database import Delete, Put, Table
from runtree.store.keys import Index

STALE = "stale\t"
# A mark begins with about a day's worth of its run's key, so that the newest sessions are rolled up first.
_TIME_DIGITS = 7
_SESSION_ENTRY = f"{Index.SESSION}\t"


def with_marks(changes: Sequence[Put | Delete]) -> list[Put | Delete]:
    """The changes, with marks for the rollups that they make stale.

    Whoever removes a range of runs must add `of_runs`, because a range does not tell which they are.
    """
    stale = set()
    for change in changes:
        if change.table is Table.RUNS and (key := change[1]).endswith("."):
            stale.add(_mark(key, home_of(key)))
            entries = change.entries if isinstance(change, Put) else ()
            stale.update(_mark(key, entry.split("\t")[1]) for entry in entries if entry.startswith(_SESSION_ENTRY))
    return [*changes, *_notes(stale)]


def of_runs(runs: Iterable[Run]) -> list[Put]:
    return _notes({_mark(run.key, name_of(run)) for run in runs})


def of_keys(run_keys: Iterable[str]) -> list[Put]:
    return _notes({_mark(key, home_of(key)) for key in run_keys})


def name_of(run: Run) -> str:
    return home_of(run.key) if run.session is None else keys.token(run.session)


def home_of(key: str) -> str:
    """The name of the rollup that a run is in, unless linking has moved it to another session."""
    session_token = keys.named_session_token(key)
    return key if session_token == keys.NO_SESSION else session_token


def name_in(mark: str) -> str:
    return mark.rpartition("\t")[2]


def _mark(key: str, name: str) -> str:
    return f"{STALE}{key[:_TIME_DIGITS]}\t{name}"


def _notes(marks: set[str]) -> list[Put]:
    return [Put(Table.NOTES, mark, b"") for mark in sorted(marks)]
