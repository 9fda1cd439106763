"""Runs and outlines as stored bytes. This is part of the stored format.

Fields are stored by name, and one that is absent takes its default, so a new field needs no migration.
"""

from collections.abc import Sequence
from dataclasses import MISSING, fields
from enum import Enum
from itertools import compress, repeat
from operator import attrgetter, ne
from typing import Any, get_type_hints

from runtree.model import Event, Run
from runtree.model.codec import Reader, is_plain, reader, without_none
from runtree.model.quick_json import dumps, loads
from runtree.store import keys

# What Python raises on bytes that are not JSON, or on JSON of another shape.
DAMAGE = (ValueError, TypeError, KeyError, AttributeError)


def _cell_reader(hint: Any) -> Reader:
    """As `reader`, with no checks where a quick way exists: an outline may have tens of thousands of rows."""
    required = without_none(hint)
    if isinstance(required, type) and issubclass(required, Enum):
        return {None: None, **{member.value: member for member in required}}.__getitem__
    if hasattr(required, "_fields") and all(map(is_plain, get_type_hints(required).values())):
        return lambda cell: cell and required(*cell)
    return reader(hint)


_RUN_DEFAULTS = {field.name: field.default for field in fields(Run) if field.name != "annotations"}
_EVENT_DEFAULTS = {field.name: field.default for field in fields(Event)}
_CELL_READERS = {name: _cell_reader(hint) for name, hint in get_type_hints(Event).items() if not is_plain(hint)}
_read_run = reader(Run)
_run_fields = attrgetter(*_RUN_DEFAULTS)
_event_fields = attrgetter(*_EVENT_DEFAULTS)


def encode(value: object) -> bytes:
    return dumps(value)


def decode(hint: Any, stored: bytes | None) -> Any:
    """Decode a cached value, or return None if it is absent or damaged. Use it only for what can be made again."""
    try:
        return stored and reader(hint)(loads(stored))
    except DAMAGE:
        return None


def encode_run(run: Run) -> bytes:
    values = fields_of(run)
    return encode(dict(compress(zip(_RUN_DEFAULTS, values, strict=True), map(ne, values, _RUN_DEFAULTS.values()))))


def fields_of(run: Run) -> tuple[object, ...]:
    """A run's fields as they are now, by which to tell later whether any has changed."""
    return _run_fields(run)


def decode_run(key: str, stored: bytes) -> Run:
    """Decode a run record. A record that cannot be read still gets its row, which says why."""
    try:
        run: Run = _read_run(loads(stored.decode()))
    except DAMAGE as error:
        return Run("", key, key=key, started_at=keys.start_time(key) or None, damage=str(error) or repr(error))
    return run


def encode_outline(events: Sequence[Event]) -> bytes:
    """Encode an outline by column. That is the quickest for JSON to read, and a column of defaults can be left out."""
    columns = zip(*map(_event_fields, events), strict=True) if events else [()] * len(_EVENT_DEFAULTS)
    described = zip(_EVENT_DEFAULTS.items(), columns, strict=True)
    return encode(
        {name: cells for (name, usual), cells in described if usual is MISSING or cells.count(usual) < len(cells)}
    )


def decode_outline(stored: bytes) -> list[Event]:
    columns: dict[str, Any] = loads(stored.decode())
    for name in _CELL_READERS.keys() & columns.keys():
        columns[name] = map(_CELL_READERS[name], columns[name])
    cells = [
        columns[name] if usual is MISSING else columns.get(name, repeat(usual))
        for name, usual in _EVENT_DEFAULTS.items()
    ]
    return list(map(Event, *cells))


def decode_fields(names: Sequence[str], stored: bytes) -> list[tuple[Any, ...]]:
    """Only these fields of an outline's events, as they are stored: an enum is its text. Far quicker than the whole."""
    columns: dict[str, Any] = loads(stored.decode())
    count = len(columns["id"])
    return list(zip(*(columns.get(name) or [_EVENT_DEFAULTS[name]] * count for name in names), strict=True))
