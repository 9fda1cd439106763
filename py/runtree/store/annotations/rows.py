"""One row for each session, run or event that has an annotation. This is part of the stored format."""

import json
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager

from runtree.model.annotation import About, Anchor, Annotation, StoredAnnotation
from runtree.model.codec import reader
from runtree.store import codec, keys
from runtree.store.adapting import adapted
from runtree.store.database import END, Database, Delete, Put, Range, Table

PAGE = 5000


def lock(database: Database) -> AbstractAsyncContextManager[None]:
    """The lock of the annotations.

    It is apart from that of the runs, so that a star need not wait for an import. Whoever needs both takes the runs'
    first.
    """
    return database.exclusive(Table.ANNOTATIONS)


def key_of(anchor: Anchor) -> str:
    return keys.token(json.dumps(anchor.subject))


def row(entry: StoredAnnotation) -> Put | Delete:
    """The write that stores an annotation, or removes it if it is empty."""
    if not entry.annotation:
        return removal(entry)
    return Put(Table.ANNOTATIONS, key_of(entry.anchor), codec.encode(entry))


def removal(entry: StoredAnnotation) -> Delete:
    return Delete(Table.ANNOTATIONS, key_of(entry.anchor))


async def get(database: Database, anchors: Sequence[Anchor]) -> list[StoredAnnotation | None]:
    return list(map(_decoded, await database.get(Table.ANNOTATIONS, list(map(key_of, anchors)))))


async def every(database: Database) -> list[StoredAnnotation]:
    found: list[StoredAnnotation] = []
    database, after = adapted(database), ""
    while page := await database.keys(Table.ANNOTATIONS, Range(after, END, PAGE)):
        found += filter(None, map(_decoded, await database.get(Table.ANNOTATIONS, page)))
        if len(page) < PAGE:
            break
        after = page[-1]
    return found


async def exist(database: Database) -> bool:
    return bool(await database.keys(Table.ANNOTATIONS, Range("", END, 1)))


def _decoded(stored: bytes | None) -> StoredAnnotation | None:
    """Decode a stored annotation.

    A damaged row becomes one about no run, whose note is the row's text, so a backup still saves it.
    """
    if stored is None:
        return None
    try:
        entry: StoredAnnotation = reader(StoredAnnotation)(json.loads(stored))
    except codec.DAMAGE:
        text = stored.decode(errors="replace")
        return StoredAnnotation(Anchor(About.RUN, "damaged", keys.token(text)), Annotation(note=text))
    return entry
