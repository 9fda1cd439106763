"""Reading a run's setup from the records that lead up to its first answer."""

from collections.abc import Iterable, Sequence

from runtree import formats
from runtree.formats.setups import instructions_in
from runtree.model import Event, Flag, Kind, Run, Setup
from runtree.store.bodies import Bodies, parsed_record

MOST_OPENING_EVENTS = 200


async def setup_of(bodies: Bodies, run: Run, outline: Sequence[Event], session: Iterable[Run]) -> Setup:
    """A run's setup.

    A conversation's instructions and tools are often written once, so a later turn takes them from the first.
    """
    own, is_whole = await _opening_setup(bodies, run, outline)
    earlier = [each for each in session if each.thread == run.thread and each.position < run.position]
    if is_whole or run.thread is None or not earlier:
        return own
    first = min(earlier, key=lambda each: each.position)
    inherited, _ = await _opening_setup(bodies, first, await bodies.outline(first))
    return Setup.joined([inherited._replace(settings={}), own])


async def _opening_setup(bodies: Bodies, run: Run, outline: Sequence[Event]) -> tuple[Setup, bool]:
    """The setup that a run's opening events record, and whether it is whole.

    It is if a recorded request holds the instructions.
    """
    events = _opening(outline)
    # The first record is a header in some formats, and no event points to it.
    stored = await bodies.records(run, [0, *(at for event in events for at in event.records)] if events else [])
    records = {at: parsed_record(run, stored[at]) for at in sorted(stored)}
    told = [instructions_in(formats.content(run, event, [records[at] for at in event.records])) for event in events]
    is_whole = any(texts and event.kind is Kind.MODEL for event, texts in zip(events, told, strict=True))
    return Setup.joined([*map(Setup, told), *map(formats.FORMATS[run.source].setup, records.values())]), is_whole


def _opening(outline: Sequence[Event]) -> list[Event]:
    events = []
    for event in outline[:MOST_OPENING_EVENTS]:
        if event.records and not event.flags & Flag.SIDE_CALL:
            events.append(event)
            if event.kind is Kind.MODEL and not event.flags & Flag.UNCOUNTED:
                break
    return events
