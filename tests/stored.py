"""Stores as released versions wrote them. Each is kept in fixtures/ for good, and every later version must open it.

After raising the schema's version, add its fixture with `python -m tests.stored`.
"""

import asyncio
import json
from io import BytesIO
from pathlib import Path

from runtree.formats.files import File
from runtree.model.annotation import BLANK, About, Annotation
from runtree.store.annotations.writing import anchor_at, revise
from runtree.store.database import Put, Table
from runtree.store.indexeddb import UPGRADES
from tests.library import Library
from tests.unit.formats.specimens import specimens

FIXTURES = Path(__file__).parent / "fixtures"
VERSIONS = range(1, len(UPGRADES) + 1)


def fixture(version):
    """`tables` has each row as (key, text, index entries); `tree` and `stats` are what that version made of them."""
    return json.loads((FIXTURES / f"store-{version}.json").read_text())


def opened(tables):
    """A library with these rows."""
    library = Library()
    rows = [Put(Table(name), key, text.encode(), entries) for name in tables for key, text, entries in tables[name]]
    asyncio.run(library.database.write(rows))
    return library


def star_the_first(library):
    async def star(run):
        anchor = await anchor_at(library.database, About.RUN, run)
        await revise(library.database, anchor, BLANK, Annotation(is_starred=True, tags=("kept",), note="For good"))

    asyncio.run(star(library.runs()[0]))


def _dump():
    library = Library()
    for name, records in specimens().items():
        if not name.endswith("-export"):
            text = "".join(json.dumps(record) + "\n" for record in records).encode()
            library.add_files([File(f"{name}.jsonl", len(text), 0, lambda text=text: BytesIO(text))])
    star_the_first(library)
    sql, tables = library.database._sql, {str(table): [] for table in Table}
    for table, key, value in sql.execute("SELECT kind, key, value FROM items ORDER BY kind, key").fetchall():
        entries = (
            sql.execute("SELECT entry FROM entries WHERE key = ? ORDER BY entry", (key,)) if table == "runs" else ()
        )
        tables[table].append((key, value.decode(), [entry for (entry,) in entries]))
    return {"tree": library.tree(), "stats": library.stats(), "tables": tables}


if __name__ == "__main__":
    with (FIXTURES / f"store-{VERSIONS[-1]}.json").open("x") as file:
        json.dump(_dump(), file, indent=1)
