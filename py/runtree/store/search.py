"""Finding text in the whole store. It scans the folded text that import wrote, and decodes only what it finds."""

from collections.abc import AsyncIterator

from runtree.analysis.excerpt import Excerpt, excerpt
from runtree.analysis.filters import Filter
from runtree.formats.outline import searchable
from runtree.model import Hit, Run
from runtree.store import layout
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Range, StoreError, Table
from runtree.store.runs import Runs

KEYS_AT_ONCE = 4096
BYTES_AT_ONCE = 4 * 2**20


async def find_events(database: Database, text: str, within: str = "") -> AsyncIterator[dict[str, list[int]]]:
    """By run key, the positions of the events that have the text: newest runs first, a stretch of the store at a time.

    `within` is the key of the one run to search.
    """
    needle, after, at_once = layout.fold(text), "", 16
    while chunk_keys := await database.keys(Table.TEXTS, Range.under(within, KEYS_AT_ONCE, after)):
        after = chunk_keys[-1].removeprefix(within)
        while chunk_keys:
            batch, chunk_keys = chunk_keys[:at_once], chunk_keys[at_once:]
            chunks = [chunk or b"" for chunk in await database.get(Table.TEXTS, batch)]
            at_once = max(min(len(batch) * BYTES_AT_ONCE // (sum(map(len, chunks)) + 1), 2 * at_once, 512), 16)
            found: dict[str, list[int]] = {}
            for chunk_key, chunk in zip(batch, chunks, strict=True):
                if needle in chunk:
                    run_key, first = layout.split_chunk_key(chunk_key)
                    texts = enumerate(chunk.split(layout.TEXT_SEPARATOR), first)
                    found.setdefault(run_key, []).extend(position for position, each in texts if needle in each)
            yield found


async def search(database: Database, text: str, wanted: Filter, limit: int) -> AsyncIterator[list[Hit]]:
    """Up to `limit` hits, newest first."""
    async for found in _whole_runs(find_events(database, text)):
        for run in await Runs(database).get(found):
            if wanted.admits(run) and not run.damage:
                hits = await _hits(Bodies(database), run, found[run.key][::-1][:limit], text)
                yield hits
                if (limit := limit - len(hits)) <= 0:
                    return


async def _whole_runs(stretches: AsyncIterator[dict[str, list[int]]]) -> AsyncIterator[dict[str, list[int]]]:
    """Holds back a stretch's last run while its text may go on in the next."""
    held: dict[str, list[int]] = {}
    async for found in stretches:
        for key, positions in found.items():
            held.setdefault(key, []).extend(positions)
        last = dict([held.popitem()]) if found else {}
        yield held
        held = last
    yield held


async def _hits(bodies: Bodies, run: Run, positions: list[int], text: str) -> list[Hit]:
    try:
        outline = await bodies.outline(run)
        events = [outline[position] for position in positions if position < len(outline)]
        contents = await bodies.contents(run, events)
    except StoreError as error:
        return [Hit(run.key, None, "Unreadable", *Excerpt(str(error), "", ""))]
    return [
        Hit(run.key, event.id, event.name if event.is_tool_call else event.kind, *excerpt(searchable(blocks), text))
        for event, blocks in zip(events, contents, strict=True)
    ]
