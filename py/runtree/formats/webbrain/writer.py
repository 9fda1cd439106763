"""Runs as one `webbrain-trace/1` file. WebBrain's own go out as they came in."""

import json
from collections.abc import Iterator, Sequence

from runtree.formats import carried
from runtree.formats.values import as_dict, as_id, as_list, as_record, as_time
from runtree.formats.webbrain.conversion import converted
from runtree.formats.webbrain.fields import ENVELOPE_RECORD, FIRST_EVENT_RECORD, RUN_RECORD, Data
from runtree.formats.webbrain.reader import NAME, SCHEMA
from runtree.model import FullRun

# A bundle has one envelope. Where it mixes sessions that came in different ones, each entry keeps its own under this.
OWN_ENVELOPE = "exportedIn"


def write(runs: Sequence[FullRun]) -> Iterator[bytes]:
    """Write runs as a bundle, or as a standalone file if there is one run and it came alone or has no session."""
    runs = carried.settled(runs)
    envelopes: list[Data] = [
        json.loads(full.records[ENVELOPE_RECORD]) if full.run.source == NAME else {} for full in runs
    ]
    entries = [as_dict(envelope.get("entry")) for envelope in envelopes]
    files = [
        as_dict(entry.pop(OWN_ENVELOPE, None)) or as_dict(envelope.get("bundle") or envelope.get("standalone"))
        for entry, envelope in zip(entries, envelopes, strict=True)
    ]
    file = _merged(files)
    if len(runs) == 1 and ("standalone" in envelopes[0] or not (envelopes[0] or runs[0].run.session)):
        yield from _entry(runs[0], file)
        yield b"\n"
        return

    session = as_dict(file.get("session"))
    if as_id(session.get("sessionId")) is None:  # WebBrain's converters insist on one
        named = next((full.run.session for full in runs if full.run.session), "no-session")
        file["session"] = {**session, "sessionId": named}
    file.pop("runs", None)
    yield _opened(file) + b'"runs":['
    is_mixed = len({full.run.session for full in runs}) > 1 and any(own != files[0] for own in files)
    for number, (full, entry, own) in enumerate(zip(runs, entries, files, strict=True)):
        yield b",\n" if number else b"\n"
        yield from _entry(full, entry | {OWN_ENVELOPE: own} if is_mixed and own else entry)
    yield b"\n]}\n"


def _merged(files: list[Data]) -> Data:
    """One envelope for runs that came in several: the latest export has the last word, and no omission is lost."""
    merged: Data = {"schema": SCHEMA}
    for file in sorted(files, key=lambda file: as_time(file.get("exportedAt")) or 0):
        earlier = as_list(merged.get("feedbackOmissions"))
        merged |= file
        if earlier:
            merged["feedbackOmissions"] = earlier + [
                omission for omission in as_list(file.get("feedbackOmissions")) if omission not in earlier
            ]
    return merged


def _entry(full: FullRun, around: Data) -> Iterator[bytes]:
    if full.run.source == NAME:
        run, events = full.records[RUN_RECORD], full.records[FIRST_EVENT_RECORD:]
    else:
        run, events = converted(full)
    yield _opened(around) + b'"run":' + run + b',"events":['
    for number, event in enumerate(events):
        yield (b",\n" if number else b"\n") + event
    yield b"]}"


def _opened(fields: Data) -> bytes:
    """An object that is left open for more fields."""
    return as_record(fields)[:-1] + (b"," if fields else b"")
