"""Runs as they may leave: without their credentials, or without any content. Neither keeps the source's records."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import fields, replace
from operator import attrgetter
from typing import NamedTuple, TypeVar

from runtree.analysis.masking.secrets import Eraser, Secret, Secrets
from runtree.model import Block, Event, FullRun, Part, Run
from runtree.model.annotation import NO_ANNOTATIONS, Annotation, Annotations

Record = TypeVar("Record", Run, Event)

_EMBEDDED_IMAGE = re.compile(r"data:image/(?:png|jpe?g|gif|webp|avif|bmp);base64,[A-Za-z0-9+/=]*", re.IGNORECASE)
_SUMMARIES = ("title", "session_title", "deed", "preview", "error", "command")
# Taken from the model, so that a new field is masked with no word here. No writer writes the store's key.
_TEXT_FIELDS = {
    kind: [each.name for each in fields(kind) if each.type in (str, str | None) and each.name != "key"]
    for kind in (Run, Event)
}
_TEXT_LISTS = {Run: ("rewinds", "detours"), Event: ("kept", "paths")}
_TEXTS_OF = {kind: attrgetter(*names) for kind, names in _TEXT_FIELDS.items()}
_spelled = json.JSONEncoder(ensure_ascii=False).encode


class Sighting(NamedTuple):
    """A secret that was masked, and where. The run and the event are the masked copies."""

    secret: Secret
    run: Run
    event: Event | None
    part: str  # a field's name, or a part of the event's content


def without_content(full: FullRun) -> FullRun:
    """A copy of a run with only its ids, times, numbers, and the names of agents, models, tools and spans."""
    events = [replace(event, preview="", error="", command="", paths=()) for event in full.events]
    parent = full.parent and _bare(full.parent)
    return replace(full, run=_bare(full.run), parent=parent, events=events, contents=[[] for _ in events], records=[])


def texts_of(full: FullRun) -> Iterator[str]:
    """Every text of a run that a writer could write."""
    records: list[Run | Event] = [full.run, *([full.parent] if full.parent else []), *full.events]
    for record in records:
        yield from filter(None, _TEXTS_OF[type(record)](record))
        for name in _TEXT_LISTS[type(record)]:
            yield from getattr(record, name)
        if isinstance(record, Run):
            yield from _written(record.annotations)
    for blocks in full.contents:
        for block in blocks:
            yield from (_text_of(block), block.label, block.before)


def masked(full: FullRun, secrets: Secrets) -> tuple[FullRun, list[Sighting]]:
    """A copy of a run with its secrets masked, and where each was.

    `secrets` must have learnt the texts of every run that leaves with this one.
    """
    full = replace(full, contents=[list(map(_without_change, blocks)) for blocks in full.contents])
    # No writer shows attributes, so they are left behind and not searched.
    full.run, full.parent = replace(full.run, attributes=()), full.parent and replace(full.parent, attributes=())
    eraser = secrets.eraser(texts_of(full))
    if eraser is None:
        return replace(full, records=[]), []
    run, erased = _masked_record(full.run, eraser)
    sightings = [Sighting(secret, run, None, part) for secret, part in erased]
    events, contents = [], []
    for original, blocks in zip(full.events, full.contents, strict=True):
        event, erased = _masked_record(original, eraser)
        results = [_masked_block(block, eraser) for block in blocks]
        erased += [(secret, block.part.value) for block, found in results for secret in found]
        sightings += [Sighting(secret, run, event, part) for secret, part in erased]
        contents.append([block for block, _ in results])
        events.append(_with_new_digest(event, contents[-1]) if erased else event)
    parent = full.parent and _masked_record(full.parent, eraser)[0]
    return replace(full, run=run, parent=parent, events=events, contents=contents, records=[]), sightings


def _bare(run: Run) -> Run:
    unnamed = replace(run, title="", session_title="", deed="", repository="", project="", path="")
    return replace(unnamed, attributes=(), annotations=NO_ANNOTATIONS)


def _without_change(block: Block) -> Block:
    """A block without its `change`, which may hold whole files that are neither exported nor searched for secrets."""
    return block._replace(change=None) if block.change else block


def _text_of(block: Block) -> str:
    """The text of a block to search for secrets.

    Pixels are left out. A structure is encoded anew, because the source's own escapes could hide a secret.
    """
    if block.part is Part.IMAGE and _EMBEDDED_IMAGE.fullmatch(block.text):
        return ""
    return block.text if block.value is None else _spelled(block.value)


def _masked_record(record: Record, eraser: Eraser) -> tuple[Record, list[tuple[Secret, str]]]:
    changes: dict[str, object] = {}
    erased = []
    for name in _TEXT_FIELDS[type(record)]:
        text, found = eraser.erase(getattr(record, name) or "", is_summary=name in _SUMMARIES)
        if found:
            changes[name] = text
            erased += [(secret, name) for secret in found]
    for name in _TEXT_LISTS[type(record)]:
        if texts := getattr(record, name):
            changes[name] = [eraser.erase(each)[0] for each in texts]
    if isinstance(record, Run) and record.annotations != NO_ANNOTATIONS:
        changes["annotations"], found = _masked_annotations(record.annotations, eraser)
        erased += [(secret, "your notes") for secret in found]
    return replace(record, **changes) if changes else record, erased  # type: ignore[arg-type]


def _written(annotations: Annotations) -> Iterator[str]:
    for each in (annotations.own, annotations.session):
        yield from filter(None, (each.name, *each.tags, each.note))
    yield from annotations.events.values()


def _masked_annotations(annotations: Annotations, eraser: Eraser) -> tuple[Annotations, list[Secret]]:
    erased = {text: eraser.erase(text) for text in ("", *_written(annotations))}

    def mask(each: Annotation) -> Annotation:
        tags = tuple(erased[tag][0] for tag in each.tags)
        return Annotation(each.is_starred, erased[each.name][0], tags, erased[each.note][0])

    events = {event_id: erased[note][0] for event_id, note in annotations.events.items()}
    secrets = [secret for _, found in erased.values() for secret in found]
    return Annotations(mask(annotations.own), mask(annotations.session), events), secrets


def _masked_block(block: Block, eraser: Eraser) -> tuple[Block, list[Secret]]:
    (text, in_text), (label, in_label), (before, in_before) = map(
        eraser.erase, (_text_of(block), block.label, block.before)
    )
    if in_text:
        block = block._replace(text=text, value=None if block.value is None else _structure(text))
    return block._replace(label=label, before=before), in_text + in_label + in_before


def _structure(text: str) -> object:
    """Parse masked JSON. None if a mask has replaced a number, which makes the block plain text."""
    try:
        return json.loads(text)
    except ValueError:
        return None


def _with_new_digest(event: Event, blocks: list[Block]) -> Event:
    """The event with a digest of its masked text. The old digest would let a short password be guessed."""
    said = "".join(block.text for block in blocks if block.part is Part.ARGUMENTS or not event.is_tool_call)
    return replace(event, digest=event.digest and zlib.crc32(said.encode(errors="surrogatepass")), result_digest=0)
