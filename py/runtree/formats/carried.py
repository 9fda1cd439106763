"""What an export carries beside its format's own fields, so that it reads back as it left.

The fields come from the model's type hints, so a new one is carried with no word here. Links were settled before the
export, and are not made again. What comes back is from a file: a value that does not fit raises ValueError.
"""

from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass, replace
from functools import cache, partial
from typing import Any, Final, get_args, get_type_hints

from runtree.formats.values import LATEST_MS, as_count, as_dict, as_list
from runtree.model import Block, Event, Flag, FullRun, Kind, Part, Run, Totals, Usage
from runtree.model.codec import Reader, reader, to_json, without_none

Json = dict[str, Any]

KEY: Final = "runtree"
VERSION: Final = 1
# Beside the model's fields: an event's place in its run, its content that the format has no field for, and a run's
# events that the format has no record for.
SEQUENCE: Final = "sequence"
BLOCKS: Final = "blocks"
UNLISTED: Final = "unlisted"
EDITS: Final = (Part.EDIT, Part.PATCH)
ALTERED: Final = "it was changed after Runtree exported it, and is read without Runtree's own fields"

_FROM_STORE = ("versions", "not_rebuilt", "former_names", "met_want", "annotations")
_FROM_LINKING = ("links", "inherited", "inheritance_digest", "is_copy", "had_original")
# These describe a file or a store, and the next import sets them anew.
_LOCAL: dict[type, set[str]] = {
    Run: {
        "source",
        "identity",
        "path",
        "pool",
        "key",
        "event_count",
        "records_digest",
        "revision",
        "damage",
        *_FROM_LINKING,
        *_FROM_STORE,
    },
    Event: {"records", "items", "call_key"},
    Block: {"value"},
}
# The texts that are ids or names. Every other counts as content, so a new field cannot leave by oversight.
_NAMES = {
    *("id", "session", "parent_id", "parent_session", "thread", "follows", "branch_point", "rewinds", "spawns"),
    *("task_event", "answer_event", "spawn_event", "span_parent", "history_parent", "kept", "detours"),
    *("name", "agent", "model", "status_word", "prices_date", "usage"),
}


def settled(runs: Sequence[FullRun]) -> list[FullRun]:
    """The runs, each naming those before it by the ids that they leave with. A copy's differs from its file's."""
    ids = {(full.run.thread, full.run.recorded_id): full.run.id for full in runs}

    def renamed(run: Run) -> Run:
        follows = run.follows and ids.get((run.thread, run.follows), run.follows)
        detours = [ids.get((run.thread, each)) or each for each in run.detours]
        return replace(run, follows=follows, detours=detours or ())

    return [replace(full, run=renamed(full.run)) if full.run.follows or full.run.detours else full for full in runs]


def of_run(run: Run, content: bool = True) -> Json:
    return {"version": VERSION, **_written(replace(run, links=None), content)}


def of_event(event: Event, content: bool = True) -> Json:
    return _written(event, content)


def of_blocks(blocks: Iterable[Block]) -> list[Json]:
    return [_written(block._replace(value=None)) for block in blocks]


def of_placed_event(event: Event, sequence: int, blocks: Sequence[Block] = ()) -> Json:
    """An event's carried fields with its position, for a format that cannot keep all events in one order.

    `blocks` are those that it has no field for.
    """
    return {**of_event(event), SEQUENCE: sequence, **({BLOCKS: of_blocks(blocks)} if blocks else {})}


def run_of(fields: object, source: str, identity: str) -> Run:
    return Run(source, identity, **_read(Run, fields))


def event_of(fields: object) -> Event:
    event = Event(**{"id": "", "kind": Kind.UNKNOWN, **_read(Event, fields)})
    if not event.id:
        raise ValueError("an event has no id")
    # What was inherited has no original here to be matched with, so it is declared a copy.
    event.flags = event.flags & ~(Flag.INHERITED | Flag.COPIED) | (Flag.COPIED if event.flags & Flag.INHERITED else 0)
    return event


def blocks_of(listed: object) -> list[Block]:
    found = [_read(Block, fields) for fields in as_list(listed)]
    if not all("part" in fields and "text" in fields for fields in found):
        raise ValueError("a block has no part or no text")
    return [Block(**fields) for fields in found]


def with_blocks(decoded: list[Block], listed: object) -> list[Block]:
    """What a format's own fields say, and the carried blocks. An edit that both show is given once.

    The carried one knows more, unless masking took its change.
    """
    extra = blocks_of(listed)
    if any(block.change for block in extra):
        return [block for block in decoded if block.part not in EDITS] + extra
    has_edits = any(block.part in EDITS for block in decoded)
    return decoded + [block for block in extra if not (has_edits and block.part in EDITS)]


def outline_of(placed: Iterable[tuple[Json, Sequence[int]]]) -> list[Event]:
    """The events in their first order, from what `of_placed_event` wrote and the records that hold each."""
    events: dict[str, Event] = {}
    for fields, records in sorted(placed, key=lambda each: as_count(each[0].get(SEQUENCE)) or 0):
        event = event_of(fields)
        if events.setdefault(event.id, event) is not event:
            raise ValueError("two events have one id")
        event.records = records
    return list(events.values())


def keep_totals(run: Run, events: Iterable[Event]) -> None:
    """Mark a run's exported totals as stated, where its events do not add up to them."""
    own = Totals.of(event for event in events if not event.flags & Flag.COPIED)
    run.totals_stated = run.totals_stated or run.totals not in (own, Totals())


def _written(record: Run | Event | Block, content: bool = True) -> Json:
    record_type: type = type(record)
    left_out = _LOCAL[record_type] if content else _LOCAL[record_type] | _content_fields(record_type)
    return {name: value for name, value in to_json(record).items() if name not in left_out}


@cache
def _content_fields(record_type: type) -> set[str]:
    return {name for name, hint in get_type_hints(record_type).items() if name not in _NAMES and _holds_text(hint)}


def _holds_text(hint: Any) -> bool:
    is_record = is_dataclass(hint) or hasattr(hint, "_fields")
    return hint is str or any(map(_holds_text, get_type_hints(hint).values() if is_record else get_args(hint)))


def _read(record_type: type, fields: object) -> Json:
    """Read a record's carried fields by their types. One that only a later version knows is ignored."""
    readers, values = _readers(record_type), {}
    for name, value in as_dict(fields).items():
        if name in readers:
            try:
                values[name] = readers[name](value)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
    return values


@cache
def _readers(record_type: type) -> dict[str, Reader]:
    hints = get_type_hints(record_type).items()
    return {name: _reader(name, hint) for name, hint in hints if name not in _LOCAL.get(record_type, ())}


def _reader(name: str, hint: Any) -> Reader:
    if (figures := without_none(hint)) in (Usage, Totals):
        return partial(_figures, figures)
    return _time if name.endswith("_at") else reader(hint)


def _figures(record_type: type, fields: object) -> object:
    values = _read(record_type, fields)
    if not isinstance(fields, dict) or any(isinstance(each, int | float) and each < 0 for each in values.values()):
        raise ValueError("these are not figures of 0 or more")
    return record_type(**values)


def _time(value: object) -> float | None:
    time: float | None = reader(float | None)(value)
    if time is not None and not 0 <= time < LATEST_MS:
        raise ValueError(f"{time} is no time")
    return time
