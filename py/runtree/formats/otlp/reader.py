"""From records to runs, a trace at a time. The result does not depend on the order in which the records came."""

import json
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from copy import copy
from hashlib import sha256

from runtree.formats.otlp.entries import OtlpEntry, entries_of
from runtree.formats.otlp.fields import id_of, time_of
from runtree.formats.otlp.restore import restore, split
from runtree.formats.otlp.span import Span
from runtree.formats.otlp.trace import SOURCE, runs_of
from runtree.formats.otlp.tree import Node
from runtree.formats.source import InputError, Source
from runtree.model import Recording

# So much is read before its traces are handed on. One that goes on after that is merged like a trace in two files.
PORTION_BYTES = 16 * 2**20
_NO_TRACE = "0" * 32


class _Traces:
    """Entries by trace, each once, and a count of what had to be left out or repaired."""

    def __init__(self, *, is_reported: bool = True) -> None:
        self._is_reported = is_reported
        self.entries: dict[str, dict[bytes, OtlpEntry]] = defaultdict(dict)
        self.notes: Counter[str] = Counter()
        self.last_taken = ""

    def add(self, entry: OtlpEntry) -> None:
        if not entry.trace and "log" in entry.record:
            self.notes["log records that belong to no trace, and were left out"] += 1
            return
        known = self.entries[entry.trace or _NO_TRACE]
        if entry.raw in known and "span" in entry.record:
            self.notes["exact repeats of a span, which is kept once"] += 1
        known[entry.raw] = entry

    def take(self, but: Container[str] = ()) -> Iterator[Recording]:
        """Yield the runs of the traces held, and forget them.

        Two parts of one trace never follow each other, so the store can tell that they are to be merged.
        """
        for trace in sorted((trace for trace in self.entries if trace not in but), key=self.last_taken.__eq__):
            self.last_taken = trace
            restored, others = restore(SOURCE, trace, self.entries.pop(trace).values())
            yield from restored
            if others:
                yield from runs_of(trace, self._noted(_nodes(others)) if self._is_reported else _nodes(others))

    def _noted(self, nodes: Iterable[Node]) -> Iterator[Node]:
        for node in nodes:
            if "span" in node.span.records[0] and not id_of(node.span.fields.get("spanId")):
                self.notes["spans with no id, which were given one"] += 1
            for name in node.span.unreadable:
                self.notes[f"spans whose {name} could not be read"] += 1
            yield node


def read(source: Source) -> Iterator[Recording]:
    traces, size = _Traces(), 0
    # The checkpoint must not pass spans that are still held here, so it moves on a copy until all are handed on.
    ahead = copy(source)
    try:
        for entry in entries_of(ahead):
            for part in split(entry):
                traces.add(part)
            size += len(entry.raw)
            if size > PORTION_BYTES and entry.trace:
                # The trace in hand is held back, so that one long trace is not built again and again.
                yield from traces.take(but=(entry.trace, traces.last_taken))
                size = 0
    except InputError:
        yield from traces.take()
        raise
    if not traces.entries and not source.checkpoint:
        raise InputError("; ".join(["it holds no spans", *source.problems[:1]]))
    yield from traces.take()
    source.problems += [f"{note}: {count:,}" for note, count in traces.notes.items()]
    if reached := ahead.checkpoint:
        source.checkpoint = reached._replace(state=reached.state | {"format": SOURCE})


def merge(records: list[bytes]) -> list[Recording]:
    traces = _Traces(is_reported=False)
    for raw in records:
        traces.add(OtlpEntry.of(raw, json.loads(raw)))
    return list(traces.take())


def nodes_of(records: Iterable[bytes]) -> Iterator[Node]:
    """The spans of one trace, not yet joined."""
    return _nodes(OtlpEntry.of(raw, json.loads(raw)) for raw in records)


def span_id_of(entry: OtlpEntry) -> str:
    """An entry's span id. A span with none is given one, and log records with none are gathered under one."""
    if span_id := id_of(entry.item.get("spanId")):
        return span_id
    return sha256(entry.raw).hexdigest()[:16] if "span" in entry.record else "logs"


def _nodes(entries: Iterable[OtlpEntry]) -> Iterator[Node]:
    spans = defaultdict(list)
    for entry in entries:
        spans[span_id_of(entry)].append(entry)
    for span_id, found in spans.items():
        if len(found) > 1:
            found.sort(key=_precedence)
        yield Node(Span(span_id, [entry.record for entry in found]), [entry.raw for entry in found])


def _precedence(entry: OtlpEntry) -> tuple[bool, float, int, bytes]:
    """The sort key of a span's entries.

    First come its copies, the latest and fullest ahead; then its log records, in order of time.
    """
    if "span" in entry.record:
        return False, -(time_of(entry.item.get("endTimeUnixNano")) or 0), -len(entry.raw), entry.raw
    return True, time_of(entry.item.get("timeUnixNano") or entry.item.get("observedTimeUnixNano")) or 0, 0, entry.raw
