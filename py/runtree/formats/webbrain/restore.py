"""Reading back a run that was converted from another format, which carries the model's fields under `runtree`."""

from collections.abc import Sequence
from typing import Any

from runtree.formats import carried
from runtree.formats.outline import searchable
from runtree.formats.values import as_dict, as_list
from runtree.formats.webbrain.content import content as ordinary_content
from runtree.formats.webbrain.content import decoded
from runtree.formats.webbrain.fields import FIRST_EVENT_RECORD, RUN, RUN_RECORD, Data
from runtree.model import Block, Event, Kind, Part, Recording, Run


def restored(plain: Run, records: list[Data]) -> Recording:
    """The run and its outline as they left, without records or marks. Raises ValueError if the file was changed."""
    run = carried.run_of(records[RUN_RECORD][carried.KEY], plain.source, plain.identity)
    listed: list[tuple[Data, list[int]]] = []
    for position, record in enumerate(records[FIRST_EVENT_RECORD:], FIRST_EVENT_RECORD):
        if fields := _ours(record):
            listed.append((fields, [position]))
        elif listed and carried.KEY in record:  # a further record of the same event
            listed[-1][1].append(position)
        else:
            raise ValueError(f"event {position - FIRST_EVENT_RECORD + 1} is new")
    unlisted = [(fields, [RUN_RECORD] if carried.BLOCKS in fields else []) for fields in _unlisted(records[RUN_RECORD])]
    events = carried.outline_of([*listed, *unlisted])
    carried.keep_totals(run, events)
    events = events or [Event(RUN, Kind.MARK, RUN, records=(RUN_RECORD,))]
    texts = [searchable(content(event, [records[at] for at in event.records])) for event in events]
    return Recording(run, events, [], texts)


def content(event: Event, records: Sequence[Any]) -> list[Block]:
    """An event's content.

    The notes of a converted one are for WebBrain's own viewer, so its carried blocks are used instead.
    """
    if not records:
        return []
    is_run_record = carried.UNLISTED in _ours(records[0])
    candidates = _unlisted(records[0]) if is_run_record else [_ours(records[0])]
    fields = next((each for each in candidates if each.get("id") == event.id), None)
    if fields is None:
        return ordinary_content(event, records)
    blocks = [] if is_run_record else decoded(record for record in records if record.get("kind") != "note")
    blocks = carried.with_blocks(blocks, fields.get(carried.BLOCKS))
    return sorted(blocks, key=lambda block: block.part not in (Part.THINKING, Part.PROMPT))


def _ours(record: Data) -> Data:
    return as_dict(record.get(carried.KEY))


def _unlisted(run_record: Data) -> list[Data]:
    return [as_dict(fields) for fields in as_list(_ours(run_record).get(carried.UNLISTED))]
