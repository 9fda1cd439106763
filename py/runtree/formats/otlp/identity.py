"""Which trace and span a run becomes. The mapping is set out in docs/reference/telemetry.md.

The hashes are those of WebBrain's own converter, for runs of every format. An id then depends on nothing but the
session and the run, so a link finds a parent that is exported another day, whatever its format.
"""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from runtree.model import FullRun, Lineage

_SAME_SESSION = (Lineage.ATTACHED, Lineage.PARENT_NOT_LOADED)


class Address(NamedTuple):
    trace: bytes
    span: bytes


class Identity(NamedTuple):
    trace: bytes
    span: bytes
    parent: bytes  # empty unless it sits under a run of its own session
    link: Address | None  # a parent in another session
    origin: str  # tells apart two runs that separate exports gave one span id, as can happen to runs with no id


def identify(runs: Sequence[FullRun]) -> list[Identity]:
    """One identity for each run, in the same order."""
    copies: Counter[str] = Counter()
    found = {}
    oldest_first = sorted(enumerate(runs), key=lambda entry: (entry[1].run.started_at or 0, entry[1].run.key))
    for position, (index, full) in enumerate(oldest_first):
        name = full.run.id or str(position)
        trace = _trace_id(full.run.session, name)
        # A position may also be some run's id, and two runs must never share a span.
        copy = f":duplicate:{copies[name]}" if full.lineage is Lineage.DUPLICATE_ID or copies[name] else ""
        copies[name] += 1
        parent = _span_id(full.run.parent_id) if full.run.parent_id and full.lineage in _SAME_SESSION else b""
        origin = _hash(f"{name}{copy}:{full.run.identity}", 8).hex()
        found[index] = Identity(trace, _span_id(name + copy), parent, _link(full), origin)
    return [found[index] for index in range(len(runs))]


def call_span_id(run_span: bytes, event_id: str) -> bytes:
    return _hash(f"runtree:call:{run_span.hex()}:{event_id}", 8)


def _link(full: FullRun) -> Address | None:
    run = full.run
    names_another = full.lineage is Lineage.MISSING_PARENT and run.parent_session not in (None, run.session)
    if run.parent_id is None or not (names_another or full.lineage is Lineage.CROSS_SESSION_PARENT):
        return None
    session = run.parent_session or (full.parent.session if full.parent else None)
    return Address(_trace_id(session, run.parent_id), _span_id(run.parent_id))


def _trace_id(session: str | None, run_name: str) -> bytes:
    return _hash(f"webbrain:session:{session or f'run:{run_name}'}", 16)


def _span_id(run_name: str) -> bytes:
    return _hash(f"webbrain:run:{run_name}", 8)


def _hash(text: str, size: int) -> bytes:
    digest = sha256(text.encode(errors="surrogatepass")).digest()[:size]
    return digest if any(digest) else digest[:-1] + b"\1"  # all zeros is no valid id
