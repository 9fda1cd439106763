"""What the conventions have no name for, packed into one attribute, so that an export reads back as it left.

A packed value is JSON with the model's field names. It comes back from a file, so every field is checked.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Final, TypeVar

from runtree.formats.values import as_count, as_dict, as_list, as_number, as_record, as_text, as_time, parsed
from runtree.model import Action, Block, Event, Flag, Kind, Part, Run, Status, Totals, Usage

RUN: Final = "runtree.packed.run"
EVENT: Final = "runtree.packed.event"
BLOCKS: Final = "runtree.packed.blocks"
ORIGIN: Final = "runtree.run.origin"  # equal on a run's span and on those of its calls
SEQUENCE: Final = "runtree.event.sequence"
VERSION: Final = 1

Fields = Mapping[str, Callable[[Any], Any]]
Sums = TypeVar("Sums", Usage, Totals)


def _name(value: object) -> str | None:
    return as_text(value) or None


def _names(value: object) -> list[str]:
    return [name for name in as_list(value) if isinstance(name, str)]


def _whole(value: object) -> int | None:
    return value if type(value) is int and abs(value) < 2**63 else None


def _member(options: Iterable[str]) -> Callable[[object], str | None]:
    by_value = {str(option): option for option in options}
    return lambda value: by_value.get(as_text(value))


_SUM_FIELDS: Fields = {**dict.fromkeys(("cost", "estimate", "model_ms", "tool_ms"), as_number), "tier": _name}


def _sums(kind: type[Sums]) -> Callable[[object], Sums | None]:
    readers = {name: _SUM_FIELDS.get(name, as_count) for name in kind._fields}
    return lambda value: kind(**_checked(value, readers)) if isinstance(value, dict) else None


_RUN_FIELDS: Fields = {
    "session_cost": as_number,
    "session_cost_is_low": lambda value: value is True,
    **dict.fromkeys(("id", "session", "parent_id", "parent_session", "status_word", "agent", "model"), _name),
    **dict.fromkeys(("task_event", "answer_event", "spawn_event", "thread", "follows", "branch_point"), _name),
    "started_at": as_time,
    "ended_at": as_time,
    "status": _member(Status),
    "position": _whole,
    "rewinds": _names,
    "rewound": lambda value: value is True,
    "totals": _sums(Totals),
    "prices_date": _name,
}
_RUN_CONTENT: Fields = dict.fromkeys(("title", "session_title", "project"), _name)
_EVENT_FIELDS: Fields = {
    **dict.fromkeys(("id", "name", "span_parent", "history_parent"), _name),
    **dict.fromkeys(("step", "digest", "size", "flags", "tokens_before", "tokens_after"), as_count),
    "kind": _member(Kind),
    "started_at": as_time,
    "ended_at": as_time,
    "status": _member(Status),
    "usage": _sums(Usage),
    "kept": _names,
    "action": _member(Action),
    "exit_code": _whole,
}
_EVENT_CONTENT: Fields = {**dict.fromkeys(("preview", "error", "command"), _name), "paths": _names}
_ALL_RUN_FIELDS = {**_RUN_FIELDS, **_RUN_CONTENT}
_ALL_EVENT_FIELDS = {**_EVENT_FIELDS, **_EVENT_CONTENT}
_part = _member(Part)


def pack_run(run: Run, content: bool) -> str:
    return as_record({"version": VERSION, **_stated(run, _ALL_RUN_FIELDS if content else _RUN_FIELDS)}).decode()


def pack_event(event: Event, content: bool) -> str:
    return as_record(_stated(event, _ALL_EVENT_FIELDS if content else _EVENT_FIELDS)).decode()


def pack_blocks(blocks: Iterable[Block]) -> str:
    return as_record([(block.part, block.text, block.label, block.before) for block in blocks]).decode()


def unpack_run(packed: object, source: str, identity: str) -> Run | None:
    """None unless this version wrote it. The span is then read like any other."""
    fields = as_dict(parsed(packed))
    if fields.get("version") != VERSION:
        return None
    return Run(source, identity, totals_stated=True, **_checked(fields, _ALL_RUN_FIELDS))


def unpack_event(packed: object) -> Event | None:
    fields = _checked(parsed(packed), _ALL_EVENT_FIELDS)
    if "id" not in fields:
        return None
    event = Event(**{"kind": Kind.UNKNOWN, **fields})
    # What was inherited has no original here to be matched with, so it is declared a copy.
    event.flags = event.flags & ~(Flag.INHERITED | Flag.COPIED) | (Flag.COPIED if event.flags & Flag.INHERITED else 0)
    return event


def unpack_blocks(packed: object) -> list[Block]:
    rows = (row for row in map(as_list, as_list(parsed(packed))) if len(row) == 4)
    return [Block(Part(_part(row[0]) or Part.NOTE), as_text(row[1]), as_text(row[2]), as_text(row[3])) for row in rows]


def _stated(record: Run | Event, names: Iterable[str]) -> dict[str, object]:
    values = ((name, getattr(record, name)) for name in names)
    return {
        name: _known(value) if isinstance(value, Usage | Totals) else value
        for name, value in values
        if value or value == 0
    }


def _known(sums: Usage | Totals) -> dict[str, object]:
    return {name: value for name, value in zip(sums._fields, sums, strict=True) if value is not None}


def _checked(fields: object, readers: Fields) -> dict[str, Any]:
    values = ((name, readers[name](value)) for name, value in as_dict(fields).items() if name in readers)
    return {name: value for name, value in values if value is not None}
