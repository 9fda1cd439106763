"""Changing what the user wrote: by hand, from a backup, and along with a deletion."""

from collections import Counter
from collections.abc import Sequence

from runtree.analysis.annotations import merged, revised
from runtree.model import Run
from runtree.model.annotation import BLANK, About, Anchor, Annotation, StoredAnnotation
from runtree.store import keys
from runtree.store.annotations import rows
from runtree.store.annotations.reading import copies_of
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Delete, Put
from runtree.store.runs import Runs


async def anchor_at(database: Database, about: About, run: Run, event: str = "") -> Anchor:
    """The anchor for an annotation.

    For a session, `run` is any of its runs. A run that has no session stands for it.
    """
    about = About.RUN if about is About.SESSION and run.session is None else about
    event = event or run.task_event or ""
    if not event and run.event_count:
        outline = (await Bodies(database).sound_outlines([run]))[run.key]
        event = outline[0].id if isinstance(outline, list) else ""
    return Anchor(about, run.source, run.identity, event, run.session, run.thread, run.pool)


async def revise(database: Database, anchor: Anchor, before: Annotation, after: Annotation) -> Annotation:
    """Stores a change that the user made while seeing `before`. Returns what is stored now."""
    async with rows.lock(database):
        [stored] = await rows.get(database, [anchor])
        annotation = revised(stored.annotation if stored else BLANK, before, after)
        await database.write([rows.row(StoredAnnotation(anchor, annotation))])
    return annotation


async def restore(database: Database, entries: Sequence[StoredAnnotation]) -> None:
    async with rows.lock(database):
        await database.write(await merging(database, [entry._replace(seen_in="") for entry in entries]))


async def merging(database: Database, entries: Sequence[StoredAnnotation]) -> list[Put | Delete]:
    """The rows that add these to what is stored. The caller holds the lock."""
    held = {each.anchor.subject: each for each in await rows.get(database, [each.anchor for each in entries]) if each}
    for entry in entries:
        old = held.get(entry.anchor.subject)
        annotation = merged(old.annotation, entry.annotation) if old else entry.annotation
        held[entry.anchor.subject] = entry._replace(annotation=annotation)
    return list(map(rows.row, held.values()))


async def going_with(database: Database, doomed: Sequence[Run]) -> list[StoredAnnotation]:
    """The annotations that would be about nothing if these runs were deleted."""
    stored, gone = Runs(database), {run.key for run in doomed}
    identities, sizes = set(map(keys.identity_of, doomed)), Counter(run.session for run in doomed)
    entries = await rows.every(database)
    of_runs = [
        each
        for each in entries
        if each.anchor.about is not About.SESSION and keys.identity_of(each.anchor) in identities
    ]
    copies = await copies_of(stored, [each.anchor for each in of_runs])
    going = [each for each, run_keys in zip(of_runs, copies, strict=True) if gone.issuperset(run_keys)]
    for each in entries:
        session = each.anchor.session
        is_touched = each.anchor.about is About.SESSION and session in sizes
        if is_touched and await stored.count_session(keys.token(session or "")) <= sizes[session]:
            going.append(each)
    return going
