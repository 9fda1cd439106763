"""Runs and outlines as stored bytes. This is part of the stored format.

Fields are stored by name, and one that is absent takes its default, so a new field needs no upgrade.
"""

import json
from collections.abc import Sequence
from dataclasses import MISSING, fields
from itertools import repeat
from operator import attrgetter
from typing import Any

from runtree.model import Event, Kind, Links, Offer, Run, Status, Totals, Usage
from runtree.store import keys

# What Python raises on bytes that are not JSON, or on JSON of another shape.
DAMAGE = (ValueError, TypeError, KeyError, AttributeError)

_RUN_DEFAULTS = {field.name: field.default for field in fields(Run)}
_EVENT_DEFAULTS = {field.name: field.default for field in fields(Event)}
_JSON_TYPES: dict[object, tuple[type, ...]] = {
    **dict.fromkeys((str, str | None, Status), (str,)),
    **dict.fromkeys((int, float | None), (int, float)),
    bool: (bool,),
}
_RUN_TYPES = {field.name: _JSON_TYPES.get(field.type, (list,)) for field in fields(Run)}
_FIGURE_TYPES = {int, float, type(None)}
_KINDS = {kind.value: kind for kind in Kind}
_STATUSES = {status.value: status for status in Status}
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(value: object) -> bytes:
    return _encode(value).encode()


def encode_run(run: Run) -> bytes:
    return encode({name: value for name, usual in _RUN_DEFAULTS.items() if (value := getattr(run, name)) != usual})


def decode_run(key: str, stored: bytes) -> Run:
    """A record that cannot be read still gets its row, which says why."""
    try:
        values = json.loads(stored.decode())
        _check_types(values)
        run = Run(**values)
        run.status = _STATUSES[run.status]
        run.totals = Totals(*run.totals)
        run.inherited = run.inherited and Totals(*run.inherited)
        if run.links:
            links = Links(*run.links)
            run.links = links._replace(offers=[Offer(*offer) for offer in links.offers])
    except DAMAGE as error:
        return Run("", key, key=key, started_at=keys.start_time(key) or None, damage=str(error) or repr(error))
    return run


def encode_outline(events: Sequence[Event]) -> bytes:
    """By column: that is the quickest for JSON to read, and a column of defaults can be left out."""
    columns = {name: list(map(attrgetter(name), events)) for name in _EVENT_DEFAULTS}
    return encode({name: cells for name, cells in columns.items() if _is_needed(name, cells)})


def decode_outline(stored: bytes) -> list[Event]:
    columns: dict[str, Any] = json.loads(stored.decode())
    columns["kind"] = map(_KINDS.__getitem__, columns["kind"])
    if "status" in columns:
        columns["status"] = map(_STATUSES.__getitem__, columns["status"])
    if "usage" in columns:
        columns["usage"] = [cell and Usage(*cell) for cell in columns["usage"]]
    cells = [
        columns[name] if usual is MISSING else columns.get(name, repeat(usual))
        for name, usual in _EVENT_DEFAULTS.items()
    ]
    return list(map(Event, *cells))


def _check_types(values: dict[str, Any]) -> None:
    """A value of another type would otherwise fail later, while sorting or summing its neighbours."""
    for name, value in values.items():
        if type(value) not in _RUN_TYPES[name]:
            raise TypeError(f"its {name} is of the wrong type")
    if not _FIGURE_TYPES.issuperset(map(type, (*values.get("totals", ()), *values.get("inherited", ())))):
        raise TypeError("its totals are not numbers")


def _is_needed(name: str, cells: list[Any]) -> bool:
    usual = _EVENT_DEFAULTS[name]
    return usual is MISSING or cells.count(usual) != len(cells)
