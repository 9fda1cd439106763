"""Typed values as JSON and back, derived from their type hints. The store, backups and the worker's jobs all use it.

A record, which is a dataclass or a NamedTuple, is an object by field name. A NamedTuple may also be a list, as `json`
writes it. Either way a field that is absent takes its default, so a new field needs only a hint and a default.
"""

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache
from inspect import signature
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

Reader = Callable[[Any], Any]

_IS_FIT: dict[type, Callable[[Any], bool]] = {
    NoneType: lambda value: value is None,
    str: lambda value: type(value) is str,
    bool: lambda value: type(value) is bool,
    int: lambda value: type(value) is int and abs(value) < 2**64,
    float: lambda value: math.isfinite(value) if type(value) is float else _IS_FIT[int](value),
}


def to_json(value: Any) -> Any:
    """Convert a typed value to plain JSON data. A field that has its default is left out."""
    if value is None or isinstance(value, str | int | float):
        return value
    if type(value) in (list, tuple):
        return [to_json(item) for item in value]
    if type(value) is dict:
        return {name: to_json(item) for name, item in value.items()}
    return {
        name: to_json(field)
        for name, default in _defaults(value.__class__)
        if (field := getattr(value, name)) != default and (field != [] or default != ())
    }


@cache
def reader(hint: Any) -> Reader:
    """A function from JSON to this type, which raises ValueError with the path to what does not fit."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return lambda value: value
    if (required := without_none(hint)) is not hint:
        present = reader(required)
        return lambda value: None if value is None else present(value)
    if origin in (list, Sequence):
        item = reader(arguments[0])
        return lambda value: [item(each) for each in _shaped(list, value)]
    if origin in (dict, Mapping):
        item = reader(arguments[1])
        return lambda value: {name: item(each) for name, each in _shaped(dict, value).items()}
    if origin is tuple:
        return _tuple_reader(arguments)
    if hint in _IS_FIT:
        is_fit = _IS_FIT[hint]
        return lambda value: value if is_fit(value) else _refuse(hint, value)
    return hint if issubclass(hint, Enum) else _record_reader(hint)


def without_none(hint: Any) -> Any:
    """The hint without its `| None`. Any other hint is returned as it is."""
    if get_origin(hint) not in (UnionType, Union):
        return hint
    [required] = set(get_args(hint)) - {NoneType}
    return required


def is_plain(hint: Any) -> bool:
    """Whether `json` already gives values of this type, so that one who trusts them need not convert them."""
    hint = without_none(hint)
    return is_plain(get_args(hint)[0]) if get_origin(hint) in (list, Sequence) else hint in _IS_FIT


@cache
def _defaults(record_type: Any) -> list[tuple[str, object]]:
    return [(name, parameter.default) for name, parameter in signature(record_type).parameters.items()]


def _tuple_reader(hints: tuple[Any, ...]) -> Reader:
    if hints[-1] is Ellipsis:
        item = reader(hints[0])
        return lambda value: tuple(map(item, _shaped(list, value)))
    items = [reader(each) for each in hints]
    return lambda value: tuple(read(each) for read, each in zip(items, _shaped(list, value), strict=True))


def _record_reader(record_type: Any) -> Reader:
    every_hint = get_type_hints(record_type)
    hints = {name: every_hint[name] for name, _ in _defaults(record_type)}
    readers = {name: reader(hint) for name, hint in hints.items()}
    # Most fields hold text, a number or nothing. Runs are read while the user waits, so those skip their reader.
    fit = {(name, kind) for name, hint in hints.items() for kind in (str, bool, NoneType) if _allows(hint, kind)}
    numeric = {(name, kind) for name, hint in hints.items() for kind in (int, float) if _allows(hint, kind)}
    positions = getattr(record_type, "_fields", ())
    # Python finds a parameter at once by its own string, and by an equal one only after comparing all before it.
    own_name = {name: name for name in hints}.get

    def read(value: Any) -> Any:
        is_listed = type(value) is list and len(value) <= len(positions)
        given = value if is_listed else _shaped(dict, value).values()
        fields = dict(zip(positions if is_listed else map(own_name, value, value), given, strict=False))
        for name, field in fields.items():
            if (kind := (name, type(field))) in fit or (kind in numeric and -1e19 < field < 1e19):
                continue
            if name not in readers:
                raise ValueError(f"{reprlib.repr(name)} is not a known field")
            try:
                fields[name] = readers[name](field)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
        try:
            return record_type(**fields)
        except TypeError as error:
            raise ValueError(str(error)) from error

    return read


def _allows(hint: Any, kind: type) -> bool:
    required = without_none(hint)
    return required is kind or (kind is NoneType and required is not hint)


def _shaped(container: type, value: Any) -> Any:
    return value if type(value) is container else _refuse(container, value)


def _refuse(hint: type, value: object) -> None:
    raise ValueError(f"{reprlib.repr(value)} is no valid {hint.__name__}")
