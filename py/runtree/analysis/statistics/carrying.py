"""What it cost to carry each thing in the context: its tokens, times the later calls that read it.

A call's price for input is spread evenly over its context, so the costs of all items add up to that of all input.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtree.analysis.cost import estimate
from runtree.analysis.statistics.filling import Filling, Item
from runtree.analysis.succession import ChainedCall


class Carried(NamedTuple):
    item: Item
    calls: int
    tokens_read: float  # over all those calls
    dollars: float | None
    is_cost_short: bool  # some of the calls have no known price


@dataclass(slots=True)
class _Readers:
    """Calls that read something, and what that comes to for each of its tokens."""

    calls: int = 0
    unpriced: int = 0
    reads: float = 0
    dollars: float = 0

    def add(self, others: "_Readers", share: float = 1) -> None:
        self.calls += others.calls
        self.unpriced += others.unpriced
        self.reads += others.reads * share
        self.dollars += others.dollars * share

    def of(self, item: Item) -> Carried:
        dollars = self.dollars * item.tokens if self.unpriced < self.calls else None
        return Carried(item, self.calls, self.reads * item.tokens, dollars, self.unpriced > 0)


def carried(fillings: Sequence[Filling]) -> list[Carried]:
    """What each item in the context cost to carry.

    Only the family's own calls count as readers, on every branch. What they read may be from an earlier turn.
    """
    found: list[Carried] = []
    later: dict[int, _Readers] = defaultdict(_Readers)  # by a call's position
    starts: dict[int, tuple[Item, _Readers]] = {}
    for filling in fillings:
        starts.setdefault(id(filling.start.event), (filling.start, _Readers()))

    for position, filling in reversed(list(enumerate(fillings))):
        readers = later.pop(position, None) or _Readers()
        if filling.call.is_counted:
            itself = _reader(filling.call)
            readers.add(itself)
            if filling.start.tokens:
                start, of_start = starts[id(filling.start.event)]
                of_start.add(itself, filling.start.tokens / start.tokens)
        if readers.calls:
            found += [readers.of(item) for item in filling.added if item.tokens]
        if filling.call.before and filling.kept:
            later[filling.call.before.position].add(readers, filling.kept)
    return [readers.of(start) for start, readers in starts.values() if readers.calls] + found[::-1]


def _reader(call: ChainedCall) -> _Readers:
    at = call.event.started_at or call.run.started_at
    dollars = estimate(call.event.name or call.run.model, call.usage._replace(output=0), at)
    return _Readers(1, int(dollars is None), 1, (dollars or 0) / (call.usage.context or 1))
