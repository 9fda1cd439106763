"""Each model call of a family with the one before it in its conversation, across turns and along branches."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from runtree.analysis.cache import CacheBreak, ModelCall, cache_break, lost_tokens
from runtree.analysis.family import Family, Place
from runtree.model import Event, Flag, Kind, Run, Usage

_OUTSIDE = Flag.SIDE_CALL | Flag.UNCOUNTED


class Earlier(NamedTuple):
    """The call before another.

    It holds no reference to its own predecessor, because freeing a long chain of objects overflows WebAssembly's stack.
    """

    position: int  # among the calls
    run: Run
    event: Event
    usage: Usage


class ChainedCall(NamedTuple):
    run: Run
    event: Event
    usage: Usage
    before: Earlier | None
    between: Sequence[tuple[Run, Event]]  # all since the call before, or since the conversation began
    is_counted: bool  # it is the family's own work: not inherited, and not of an earlier turn


class Broken(NamedTuple):
    run: Run
    event: Event
    how: CacheBreak

    @property
    def place(self) -> Place:
        return Place(self.run.key, self.event.id)


def is_conversation_call(event: Event) -> bool:
    """Whether an event is a model call whose prompt is the conversation, and has a known size."""
    return event.kind is Kind.MODEL and not event.flags & _OUTSIDE and bool(event.usage and event.usage.context)


def chained_calls(family: Family) -> Iterator[ChainedCall]:
    """Each model call with the one before it, which is always yielded first.

    A turn whose outline was not read cuts its conversation in two.
    """
    read = [*family.behind, *((run, family.outlines[run.key]) for run in family.runs if run.key in family.outlines)]
    ends: dict[tuple[str | None, ...], tuple[Earlier | None, list[tuple[Run, Event]]]] = {}
    positions = count()
    for run, outline in sorted(read, key=lambda each: each[0].position):
        last, left = ends.get((run.session, run.thread, run.follows), (None, []))
        between, is_member = list(left), run.key in family.by_key
        for event in outline:
            if event.usage and is_conversation_call(event):
                yield ChainedCall(
                    run, event, event.usage, last, between, is_member and not event.flags & Flag.INHERITED
                )
                last, between = Earlier(next(positions), run, event, event.usage), []
            else:
                between.append((run, event))
        if run.recorded_id is not None:
            ends[run.session, run.thread, run.recorded_id] = last, between


def break_at(call: ChainedCall) -> Broken | None:
    before = call.before
    if before is None or not call.is_counted or not lost_tokens(before.usage, call.usage):
        return None
    compacted = any(event.kind is Kind.COMPACTION for _, event in call.between)
    how = cache_break(ModelCall.of(before.event, before.run), ModelCall.of(call.event, call.run), compacted=compacted)
    return Broken(call.run, call.event, how) if how else None


def cache_breaks(family: Family) -> list[Broken]:
    return [broken for call in chained_calls(family) if (broken := break_at(call))]
