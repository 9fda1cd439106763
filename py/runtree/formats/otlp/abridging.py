"""Which spans of a long trace later spans can depend on: the latest, and a few of the old that stand for the others.

No rule of the reader is repeated here. The store runs the reader on the choice, and drops it unless the result agrees.
"""

import json
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import TypeVar

from runtree.formats.abridgement import Abridgement, Abridger, Ties
from runtree.formats.otlp import dialects
from runtree.formats.otlp.blocks import ANSWER, SEPARATOR
from runtree.formats.otlp.dialects import Role
from runtree.formats.otlp.entries import OtlpEntry
from runtree.formats.otlp.fields import id_of, time_of
from runtree.formats.otlp.reader import nodes_of, span_id_of
from runtree.formats.otlp.restore import may_be_exported
from runtree.formats.otlp.trace import moment_of
from runtree.formats.otlp.tree import Node, build_tree
from runtree.model import Event, Flag, Kind, Recording

T = TypeVar("T")

# What is left open is read again with every batch, so large spans count as several.
RECORD_BYTES = 16 * 1024
# The share of a window that must lie behind it before hiding is worth a second reading.
SLACK = 0.25


def abridge(recordings: Sequence[Recording], window: int) -> Abridgement | None:
    records = [record for each in recordings for record in each.records]
    if sum(map(_weight, records)) <= window or any(map(may_be_exported, records)):
        return None
    # With several sessions, no kept span need show which of them a new span would join.
    if len({each.run.session for each in recordings}) > 1:
        return None
    order = build_tree(nodes_of(records))
    horizon = _horizon(order, window)
    old = [node for node in order if moment_of(node) < horizon]
    choice = _Choice(recordings, order, old)
    choice.keep(node for node in order if node not in choice.spare or (node.span.end or 0) >= horizon)
    hidden = choice.spare - choice.kept
    hidden_records = {record for node in hidden for record in node.records}
    if sum(map(_weight, hidden_records)) <= window * SLACK:
        return None

    relied_on = {choice.run_of[each].run.identity for node in hidden for each in (node, node.parent) if each}
    for node in reversed(order):
        if node.parent and choice.run_of[node].run.identity in relied_on:
            relied_on.add(choice.run_of[node.parent].run.identity)
    old_records = {record for node in old for record in node.records}
    settled = {each.run.identity: _settled(each, old_records) for each in recordings if each.run.identity in relied_on}
    absent = {node.span.parent_id for node in old if node.parent is None} - {""}
    names = {node.span.id if node in hidden else _closed(node.span.id) for node in old}.union(map(_closed, absent))
    return Abridgement(hidden_records, settled, names, horizon)


def ties(raw: bytes) -> Ties:
    """The spans that a record can affect: its parent, its copies and its children.

    A log record takes the time of its span.
    """
    if may_be_exported(raw):
        return Ties((), -math.inf)
    entry = OtlpEntry.of(raw, json.loads(raw))
    span_id = span_id_of(entry)
    start = time_of(entry.item.get("startTimeUnixNano")) if "span" in entry.record else math.inf
    return Ties((span_id, _closed(span_id), id_of(entry.item.get("parentSpanId"))), start or 0)


def traits(recording: Recording) -> tuple[bool, bool, str]:
    """Whether a run has tool calls, whether it has model calls of its own, and its model."""
    events = recording.events
    has_models = any(event.kind is Kind.MODEL and not event.flags & Flag.SIDE_CALL for event in events)
    return any(event.is_tool_call for event in events), has_models, recording.run.model


ABRIDGER = Abridger(abridge, ties, traits)


class _Choice:
    """The spans that are kept. Each brings those without which it would be read differently."""

    def __init__(self, recordings: Sequence[Recording], order: list[Node], old: list[Node]) -> None:
        self._order = order
        self._node_of = {record: node for node in order for record in node.records}
        self.run_of = {self._node_of[record]: each for each in recordings for record in each.records}
        self.kept: set[Node] = set()
        self._met: set[str] = set()  # the runs that have a kept span
        # Those that may be hidden. A later span can move none of them, because all above them are old too.
        self.spare: set[Node] = set()
        for node in old:
            if node.parent is None or node.parent in self.spare:
                self.spare.add(node)
        self._below: dict[Node, set[Hashable]] = defaultdict(set)  # the sorts of each span's descendants
        for node in reversed(order):
            if node.parent:
                self._below[node.parent] |= {_sort_of(node), *self._below.get(node, ())}
        self.keep(self._of_trace())

    def keep(self, nodes: Iterable[Node]) -> None:
        waiting = list(nodes)
        while waiting:
            if (node := waiting.pop()) not in self.kept:
                self.kept.add(node)
                waiting += self._around(node)
                if (recording := self.run_of[node]).run.identity not in self._met:
                    self._met.add(recording.run.identity)
                    waiting += self._of_run(recording)

    def _of_trace(self) -> Iterator[Node]:
        """Enough top spans to tell one from several, and the span nearest to the top that names a session."""
        level = [node for node in self._order if node.parent is None and node in self.spare]
        for tops in _grouped((node, (node.flags & Flag.PARENT_ABSENT, node.span.role is Role.AGENT)) for node in level):
            yield from tops[:2]
        for node in level:
            if node.span.text(dialects.SESSION):
                yield node
                return
            level += [child for child in node.children if child in self.spare]

    def _around(self, node: Node) -> Iterator[Node]:
        """The spans that a kept one needs: its parent, a child of each sort, and its possible twins."""
        if node.parent:
            yield node.parent
        spare = (child for child in node.children if child in self.spare)
        for children in _grouped((child, (_sort_of(child), frozenset(self._below.get(child, ())))) for child in spare):
            yield children[0]
        if node.flags & Flag.UNCOUNTED and node.flags & Flag.USAGE_REPEATED and (start := node.span.start):
            calls = (other for other in self.spare if other.span.tokens == node.span.tokens)
            yield from (call for call in calls if (call.span.start or 0) <= start < (call.span.end or 0))

    def _of_run(self, recording: Recording) -> Iterator[Node]:
        """The spans that a run needs: its first, the first and last spare one of each sort, and where the conversation
        stood.
        """
        holders = {event.id: self._node_of[recording.records[event.records[0]]] for event in recording.events}
        yield holders[recording.events[0].id]
        events = [event for event in recording.events if holders[event.id] in self.spare and not _is_answer(event)]
        for alike in _grouped((event, _sort_of_event(event, recording.run.model)) for event in events):
            yield from (holders[alike[0].id], holders[alike[-1].id])
        if events:
            yield holders[max(events, key=lambda event: event.ended_at or 0).id]
            yield holders[events[-1].history_parent or events[-1].id]


def _sort_of(node: Node) -> Hashable:
    return node.span.role, node.span.usage is None, node.flags


def _sort_of_event(event: Event, model: str) -> Hashable:
    return event.kind, event.flags, event.step is None, event.started_at is None, event.name == model


def _grouped(pairs: Iterable[tuple[T, Hashable]]) -> Iterable[list[T]]:
    groups = defaultdict(list)
    for item, sort in pairs:
        groups[sort].append(item)
    return groups.values()


def _weight(record: bytes) -> int:
    return 1 + len(record) // RECORD_BYTES


def _horizon(order: list[Node], window: int) -> float:
    """When the earliest of the spans that fill the window began."""
    latest = sorted(order, key=moment_of, reverse=True)
    weights = accumulate(sum(map(_weight, node.records)) for node in latest)
    return next((moment_of(node) for node, weight in zip(latest, weights, strict=True) if weight >= window), 0)


def _settled(recording: Recording, old_records: set[bytes]) -> tuple[int, int]:
    """How many events and records a run has up to the end of its last old span."""
    records = max((at + 1 for at, record in enumerate(recording.records) if record in old_records), default=0)
    events = takewhile(lambda event: event.records[0] < records and not _is_answer(event), recording.events)
    return len(list(events)), records


def _is_answer(event: Event) -> bool:
    """Whether an event is the run's answer, which is drawn from its first span but comes after all the others."""
    return event.id.endswith(SEPARATOR + ANSWER)


def _closed(span_id: str) -> str:
    """The name of a span that may get children, but must not itself arrive, or arrive again."""
    return f"closed {span_id}"
