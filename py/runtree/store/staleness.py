"""Removing what files no longer say, for a store that is to equal one clean import of them."""

from collections.abc import Iterable, Sequence

from runtree.formats.files import File, expand, folders_of
from runtree.formats.limits import InputError
from runtree.model import Run
from runtree.store import bookmarks, tombstones
from runtree.store.bookmarks import Bookmark
from runtree.store.database import Database, Delete, Table
from runtree.store.deletion import delete_runs
from runtree.store.runs import Runs


async def drop_stale(database: Database, given: Iterable[File]) -> None:
    """Deletes the sessions of files that are gone or rewritten. The next import reads what other files have of them."""
    files = expand(given, lambda *_: None)  # that import reports a bad zip
    stamps = {file.path: bookmarks.stamp(file) for file in (*folders_of(file.path for file in files), *files)}
    remembered = zip(files, await bookmarks.load(database, files), strict=True)
    sound = {file.path for file, bookmark in remembered if bookmark and _still_holds(bookmark, file, stamps)}
    sound_keys = set(map(bookmarks.key_of, sound))
    stale = {key: bookmark async for key, bookmark in bookmarks.every(database) if key not in sound_keys}

    runs = await _all_runs(database)
    scopes = {scope for bookmark in stale.values() if bookmark for scope in bookmark.scopes}
    scopes |= _scopes_of(run for run in runs if run.path not in sound or run.damage)
    while doomed := [run for run in runs if run.damage or not scopes.isdisjoint(tombstones.scopes_of(run))]:
        await delete_runs(database, doomed)
        # A copy takes over from a deleted original, which it would not do had it never met it.
        inherited, runs = {run.key: run.inherited for run in runs}, await _all_runs(database)
        scopes = _scopes_of(run for run in runs if run.had_original and run.inherited != inherited.get(run.key))
    await database.write([Delete(Table.NOTES, key) for key in stale])


def _still_holds(bookmark: Bookmark, file: File, stamps: dict[str, str]) -> bool:
    try:
        is_same_file = bookmark.is_current(file) or bookmark.has_only_grown(file)
    except InputError:
        return False  # the import says why it cannot be read
    return is_same_file and all(stamps.get(path) == stamp for path, stamp in bookmark.side_files.items())


async def _all_runs(database: Database) -> Sequence[Run]:
    return [run async for page in Runs(database).pages() for run in page]


def _scopes_of(runs: Iterable[Run]) -> set[str]:
    return {scope for run in runs for scope in tombstones.scopes_of(run)}
