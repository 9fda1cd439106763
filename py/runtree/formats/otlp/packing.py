"""What the conventions have no name for, as JSON in one attribute, so that an export reads back as it left."""

from collections.abc import Iterable
from typing import Final

from runtree.formats import carried
from runtree.formats.values import as_dict, as_list, as_record, parsed
from runtree.model import Block, Event, Part, Run

RUN: Final = "runtree.packed.run"
EVENT: Final = "runtree.packed.event"
BLOCKS: Final = "runtree.packed.blocks"
ORIGIN: Final = "runtree.run.origin"  # equal on a run's span and on those of its calls
SEQUENCE: Final = "runtree.event.sequence"


def pack_run(run: Run, content: bool) -> str:
    return as_record(carried.of_run(run, content)).decode()


def pack_event(event: Event, content: bool) -> str:
    return as_record(carried.of_event(event, content)).decode()


def pack_blocks(blocks: Iterable[Block]) -> str:
    return as_record(carried.of_blocks(blocks)).decode()


def unpack_run(packed: object, source: str, identity: str) -> Run | None:
    """The run that an export packed, or None unless this version can read it. The span is then read like any other."""
    fields = as_dict(parsed(packed))
    try:
        return carried.run_of(fields, source, identity) if fields.get("version") == carried.VERSION else None
    except ValueError:
        return None


def unpack_event(packed: object) -> Event | None:
    try:
        return carried.event_of(parsed(packed))
    except ValueError:
        return None


def unpack_blocks(packed: object) -> list[Block]:
    """The blocks that an export packed. The first release wrote each block as a list."""
    rows = as_list(parsed(packed))
    try:
        return carried.blocks_of(
            [dict(zip(Block._fields, row, strict=False)) if type(row) is list else row for row in rows]
        )
    except ValueError as error:
        return [Block(Part.NOTE, f"The export's own record of this content cannot be read: {error}.")]
