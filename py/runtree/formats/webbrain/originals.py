"""Exports, put together again from stored runs."""

import json
from collections.abc import Iterator, Sequence

from runtree.formats.reassembly import Kept, Original, grouped
from runtree.formats.values import as_record


def reassemble(session: Sequence[Kept]) -> Iterator[Original]:
    """A file for each run. Copies that came in one file share one again, so that both stay."""
    for copies in grouped(session, lambda run: (run.identity, run.path, run.versions)):
        yield Original(copies, map(_export, copies))


def _export(kept: Kept) -> bytes:
    run, envelope, *events = map(json.loads, kept.records())
    if "standalone" in envelope:
        return as_record(envelope["standalone"] | {"run": run, "events": events})
    return as_record(envelope["bundle"] | {"runs": [envelope["entry"] | {"run": run, "events": events}]})
