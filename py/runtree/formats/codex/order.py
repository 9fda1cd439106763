"""The order in which a turn's records are read."""

from collections.abc import Iterator, Sequence

from runtree.formats.codex import kinds
from runtree.formats.codex.tools import call_id_of
from runtree.formats.rollout import Entry

_RESULTS = kinds.OUTPUTS.union(kinds.COMMAND_ENDS)


def reading_order(entries: Sequence[Entry]) -> Iterator[int]:
    """Positions as written, except that a result which precedes its call comes just after it."""
    calls = {at: call_id_of(entry) for at, entry in enumerate(entries) if entry.kind in kinds.CALLS}
    held: dict[str | None, list[int]] = {call_id: [] for call_id in calls.values() if call_id}
    for at, entry in enumerate(entries):
        if entry.kind in _RESULTS and (call_id := call_id_of(entry)) in held:
            held[call_id].append(at)
        else:
            yield at
            if at in calls:
                yield from held.pop(calls[at], ())
