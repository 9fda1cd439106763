"""Reading back our own export, which carries the model's fields under `extra.runtree`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from runtree.formats import carried
from runtree.formats.atif.content import HEADER, Data, exchange_content, exchanges, step_content
from runtree.formats.atif.content import content as ordinary_content
from runtree.formats.atif.events import usage_of
from runtree.formats.outline import searchable
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_text
from runtree.model import Block, Event, Flag, Kind, Recording, Run


def ours(fields: Data) -> Data:
    return as_dict(as_dict(fields.get("extra")).get(carried.KEY))


def restored(plain: Run, records: list[Data], spawns: Mapping[str | None, str]) -> Recording:
    """The run and its outline as they left, without records or marks. Raises ValueError if the file was changed.

    `plain` is what ATIF's own fields say, `records` are the header and the steps, and `spawns` are its parent's.
    """
    extra = ours(records[0])
    run = carried.run_of(extra, plain.source, plain.identity)
    is_first_release = "version" not in extra
    unlisted = [(as_dict(fields), ()) for fields in as_list(extra.get(carried.UNLISTED))]
    events = carried.outline_of([*_listed(records, is_first_release), *unlisted])
    if is_first_release:
        run.session, run.model, run.thread = plain.session, plain.model, plain.thread
        run.spawn_event = spawns.get(plain.id)
        _complete(events, records)
    carried.keep_totals(run, events)
    events = events or [Event(HEADER, Kind.MARK, HEADER, records=(0,))]
    texts = [searchable(content(event, [records[at] for at in event.records])) for event in events]
    return Recording(run, events, [], texts)


def spawns_in(steps: Sequence[Data]) -> dict[str | None, str]:
    """The ids of the exported events, by the id of the trajectory that each launched."""
    return {
        as_id(reference.get("trajectory_id")): as_text(ours(exchange.call or step).get("id"))
        for step in steps
        for exchange in exchanges(step)
        for reference in exchange.references
    }


def content(event: Event, records: Sequence[Any]) -> list[Block]:
    """An exported event has the id that it left with, and any other an id that tells its place."""
    if not records:
        return []
    step = records[0]
    if extra := ours(step):
        if "step_id" in step and extra.get("id") == event.id:
            return step_content(event.kind, step)
        for exchange in exchanges(step):
            if (extra := ours(exchange.call or {})).get("id") == event.id:
                return carried.with_blocks(exchange_content(exchange), extra.get(carried.BLOCKS))
    return ordinary_content(event, records)


def _listed(records: list[Data], is_first_release: bool) -> Iterator[tuple[Data, Sequence[int]]]:
    for position, step in enumerate(records[1:], 1):
        for holder in (step, *as_list(step.get("tool_calls"))):
            if not (extra := ours(as_dict(holder))):
                raise ValueError(f"step {position} is new, or has a new call")
            if is_first_release and (flags := as_count(extra.get("flags")) or 0) & Flag.COPIED:
                extra = extra | {"flags": flags | Flag.INHERITED}
            # A step with no id only holds the calls that no model call asked for.
            if extra.get("id"):
                yield extra, (position,)


def _complete(events: list[Event], records: list[Data]) -> None:
    """Fill in what the first release did not export: history parents, and usage from ATIF's metrics."""
    for earlier, event in pairwise(events):
        event.history_parent = earlier.id
    ids = {event.id for event in events}
    for event in events:
        event.flags |= Flag.HISTORY_PARENT_INFERRED
        event.span_parent = event.span_parent if event.span_parent in ids else None
        if event.kind is Kind.MODEL and event.records:
            event.usage = event.usage or usage_of(as_dict(records[event.records[0]].get("metrics")), agent={})
