"""A reader's side of `shares.py`: what importing some files into an empty store would write."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NoReturn, cast

from runtree.model import Report
from runtree.store.database import Database, Delete, Put, Range, StoreError, Table
from runtree.store.file_reading import FileReading
from runtree.store.intake import Intake
from runtree.store.selection import Selection
from runtree.store.shares import Share
from runtree.store.upkeep import prepare_for_writing


async def rehearse(
    selection: Selection, positions: Sequence[int], load_libraries: Callable[[], Awaitable[None]] | None = None
) -> Share | None:
    """The rows that importing these files into an empty store would write.

    None if they need more of a store than to be added to it, as two copies of one run do.
    """
    blank, report = _Blank(), Report()
    intake = Intake(cast("Database", blank), report, lambda _: None, is_following=False)
    reading = FileReading(intake, selection, load_libraries)
    try:
        await prepare_for_writing(cast("Database", blank))
        await intake.database.begin()
        blank.begin()
        await reading.read_afresh(positions)
        await intake.finish()
        await intake.database.flush()
    except StoreError:
        return None
    return Share(blank.written, report, sorted(reading.side_files))


class _Blank:
    """A database that only lists what is put in it. Once it has begun, the import's mirror must answer every read."""

    def __init__(self) -> None:
        self.written: list[Put] = []
        self._has_begun = False

    def begin(self) -> None:
        self.written, self._has_begun = [], True

    async def keys(self, table: Table, within: Range) -> list[str]:
        return [key for key, _ in await self.rows(table, within)]

    async def rows(self, table: Table, _: Range) -> list[tuple[str, bytes]]:
        if self._has_begun:
            self._refuse()
        return [(row.key, row.value) for row in self.written if row.table is table]

    async def write(self, changes: Sequence[Put | Delete]) -> None:
        self.written += [change if isinstance(change, Put) else self._refuse() for change in changes]

    def _refuse(self, *_: object) -> NoReturn:
        raise StoreError("This needs the real store.")

    get = find = count = branches = exclusive = _refuse
