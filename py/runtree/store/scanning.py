"""Reading through the whole store for the rows that have some bytes, without decoding any."""

from collections.abc import AsyncIterator, Sequence

from runtree.store import layout
from runtree.store.database import Database, Range, Table

BYTES_AT_ONCE = 4 * 2**20
FEWEST_ROWS, MOST_ROWS = 32, 2048

# By run key, and then by the event's position.
Texts = dict[str, dict[int, bytes]]


async def rows_having(
    database: Database, table: Table, needles: Sequence[bytes], within: str = ""
) -> AsyncIterator[list[tuple[str, bytes]]]:
    """The rows that have any of the needles, in key order, a stretch at a time."""
    after, at_once = "", FEWEST_ROWS
    while True:
        rows = await database.rows(table, Range.under(within, at_once, after))
        yield [row for row in rows if any(needle in row[1] for needle in needles)]
        if len(rows) < at_once:
            return
        after, size = rows[-1][0].removeprefix(within), sum(len(value) for _, value in rows)
        at_once = max(min(at_once * BYTES_AT_ONCE // (size + 1), 4 * at_once, MOST_ROWS), FEWEST_ROWS)


async def texts_having(database: Database, needles: Sequence[bytes], within: str = "") -> AsyncIterator[Texts]:
    """The texts for search that have any of the needles. Runs come newest first, and each comes once."""
    held: Texts = {}
    async for rows in rows_having(database, Table.TEXTS, needles, within):
        for chunk_key, chunk in rows:
            run_key, first = layout.split_chunk_key(chunk_key)
            texts = enumerate(chunk.split(layout.TEXT_SEPARATOR), first)
            found = {position: text for position, text in texts if any(needle in text for needle in needles)}
            held.setdefault(run_key, {}).update(found)
        # The last run's text may go on in the next stretch.
        last = dict([held.popitem()]) if rows else {}
        yield held
        held = last
    yield held
