"""Reading back Runtree's own export, whose spans say exactly which runs and events they were."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runtree.formats import carried
from runtree.formats.otlp import dialects, packing
from runtree.formats.otlp.chat import content_of, messages_in
from runtree.formats.otlp.entries import OtlpEntry
from runtree.formats.otlp.fields import Json, attributes_of, time_of
from runtree.formats.otlp.parts import structure
from runtree.formats.outline import searchable
from runtree.formats.values import as_count, as_dict, as_list, as_record, as_text
from runtree.model import Block, Event, Kind, Part, Recording, Run

_MARKER = packing.ORIGIN.encode()


class _Piece(NamedTuple):
    """A run's span, a call's span, or a span event."""

    entry: OtlpEntry
    fields: Json
    attributes: Json


def may_be_exported(record: bytes) -> bool:
    return _MARKER in record


def split(entry: OtlpEntry) -> Iterator[OtlpEntry]:
    """Give each event of an exported run a record of its own, so that showing one does not parse them all."""
    if _MARKER in entry.raw and "span" in entry.record:
        span = entry.item
        attributes = attributes_of(span)
        origin = as_text(attributes.get(packing.ORIGIN))
        if origin and span.get("events") and packing.unpack_run(attributes.get(packing.RUN), "", ""):
            place = {"traceId": span.get("traceId"), packing.ORIGIN: origin}
            records = [entry.record | {"span": {name: span[name] for name in span if name != "events"}}]
            records += [{"event": {**as_dict(event), **place}} for event in as_list(span["events"])]
            yield from (OtlpEntry.of(as_record(record), record) for record in records)
            return
    yield entry


def restore(source: str, trace: str, entries: Iterable[OtlpEntry]) -> tuple[list[Recording], list[OtlpEntry]]:
    """The exported runs among a trace's entries, and the entries that are no part of one."""
    others, origins = [], defaultdict(list)
    for entry in entries:
        if _MARKER in entry.raw and "log" not in entry.record:
            fields = entry.item
            piece = _Piece(entry, fields, attributes_of(fields))
            holder = fields if "event" in entry.record else piece.attributes
            if origin := as_text(holder.get(packing.ORIGIN)):
                origins[origin].append(piece)
                continue
        others.append(entry)

    recordings = []
    for origin, pieces in sorted(origins.items()):
        pieces.sort(key=_fullest)
        heads = (piece.attributes.get(packing.RUN) for piece in pieces if "span" in piece.entry.record)
        runs = (packing.unpack_run(packed, source, f"{trace}:{origin}") for packed in heads)
        if run := next(filter(None, runs), None):
            run.pool = trace
            recordings.append(_recording(run, pieces))
        else:
            others += [piece.entry for piece in pieces]
    return recordings, others


def content(fields: Json) -> list[Block]:
    attributes = attributes_of(fields)
    blocks = []
    for message in messages_in(content_of(attributes, dialects.INPUT[:1]), "user"):
        is_context = attributes.get("gen_ai.operation.name") == "chat" or message.role != "user"
        part, label = (Part.CONTEXT, message.role) if is_context else (Part.PROMPT, "")
        blocks += [Block(part, block.text, label) for block in message.blocks]
    for message in messages_in(content_of(attributes, dialects.OUTPUT[:1]), "assistant"):
        blocks += message.blocks
    for part, names in ((Part.ARGUMENTS, dialects.ARGUMENTS), (Part.RESULT, dialects.RESULT)):
        if text := as_text(attributes.get(names[0])):
            held = structure(text)
            blocks.append(Block(part, text, value=None if held is text else held))
    return blocks + packing.unpack_blocks(attributes.get(packing.BLOCKS))


def _fullest(piece: _Piece) -> tuple[float, int, bytes]:
    """The sort key for copies of an exported run: the later state wins, and then the copy with content."""
    packed = sum(len(as_text(value)) for value in piece.attributes.values())
    return -(time_of(piece.fields.get("endTimeUnixNano")) or 0), -packed, piece.entry.raw


def _recording(run: Run, pieces: list[_Piece]) -> Recording:
    recording = Recording(run, [], [piece.entry.raw for piece in pieces], [])
    heads, copies = [], defaultdict(list)
    for position, piece in enumerate(pieces):
        if packing.RUN in piece.attributes and "span" in piece.entry.record:
            heads.append(position)
        else:
            event = packing.unpack_event(piece.attributes.get(packing.EVENT))
            event = event or Event(f"unknown-{position}", Kind.UNKNOWN, as_text(piece.fields.get("name")))
            copies[event.id].append((position, event))

    for found in sorted(copies.values(), key=lambda found: _sequence(pieces[found[0][0]])):
        position, event = found[0]
        event.records = [position for position, _ in found]
        recording.events.append(event)
        recording.texts.append(searchable(content(pieces[position].fields)))
    if recording.events:
        recording.events[0].records = [*recording.events[0].records, *heads]
    else:
        recording.events.append(Event("run", Kind.MARK, "run", records=heads))
        recording.texts.append("")
    carried.keep_totals(run, recording.events)
    return recording


def _sequence(piece: _Piece) -> int:
    return as_count(piece.attributes.get(packing.SEQUENCE)) or 0
