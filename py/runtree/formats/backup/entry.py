"""One run of a backup. Anyone can write such a file, so a run must keep the promises that a reader would have kept."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from runtree.formats.format import Format
from runtree.formats.limits import load_json
from runtree.formats.values import LATEST_MS, as_record
from runtree.model import Event, Recording, Run
from runtree.model.annotation import NO_ANNOTATIONS, StoredAnnotation
from runtree.model.codec import reader, to_json


class _Description(NamedTuple):
    run: Run
    events: list[Event]
    marks: list[int] | None = None


def to_lines(recording: Recording) -> list[bytes]:
    """A run as lines: its description, each event's text for search, and then the source's own records."""
    description = _Description(
        replace(recording.run, key="", annotations=NO_ANNOTATIONS), recording.events, recording.marks
    )
    return [as_record(to_json(description)), *map(as_record, recording.texts), *recording.records]


def from_lines(lines: list[bytes], formats: Mapping[str, Format]) -> Recording:
    """Read and check one run. Raises ValueError with the cause."""
    run, events, marks = reader(_Description)(load_json(lines[0]))
    first_record = 1 + len(events)
    texts, records = [reader(str)(load_json(line)) for line in lines[1:first_record]], lines[first_record:]
    if len(texts) < len(events):
        raise ValueError("some of its lines are missing")
    if run.source not in formats:
        raise ValueError(f"its format, {run.source[:40]!r}, is not known to this version")
    known = formats[run.source]
    _check(run, events, len(records), known)
    parsed = [_object(record) for record in records]
    try:
        # What a view, an export or another file's import will do with it later must not fail then.
        for event in events:
            known.content(event, [parsed[at] for at in event.records])
        if run.pool is not None and known.merge:
            known.merge(records)
    except Exception as error:  # a format trusts that an outline is the one it made of these records
        raise ValueError(f"its records do not fit its outline ({type(error).__name__}: {error})") from error
    return Recording(run, events, records, texts, marks, is_restored=True)


def annotation_to_line(entry: StoredAnnotation) -> bytes:
    return as_record(to_json(entry._replace(seen_in="")))


def annotation_from_line(line: bytes) -> StoredAnnotation:
    """Read one annotation. Raises ValueError with the cause."""
    entry: StoredAnnotation = reader(StoredAnnotation)(load_json(line))
    return entry


def _check(run: Run, events: list[Event], record_count: int, known: Format) -> None:
    timed: list[Run | Event] = [run, *events]
    times = (time for each in timed for time in (each.started_at, each.ended_at) if time is not None)
    if not all(0 <= time < LATEST_MS for time in times):
        raise ValueError("a time is out of range")
    if len({event.id for event in events}) < len(events):
        raise ValueError("two events have one id")
    if not all(0 <= at < record_count for event in events for at in event.records):
        raise ValueError("an event points to a record that is not there")
    # A pool that cannot be merged would take the place of the stored runs that have its name.
    if run.pool is not None and not known.merge:
        raise ValueError(f"runs of {known.label} have no pool")


def _object(record: bytes) -> Any:
    parsed = load_json(record)
    if not isinstance(parsed, dict):
        raise ValueError("a record is not a JSON object")
    return parsed
