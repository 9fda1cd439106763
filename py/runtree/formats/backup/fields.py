"""The model's types as JSON objects, by field name, and back. What is read is checked against the type hints."""

import math
import reprlib
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from inspect import signature
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

Reader = Callable[[Any], Any]

_IS_FIT: dict[type, Callable[[Any], bool]] = {
    str: lambda value: type(value) is str,
    bool: lambda value: type(value) is bool,
    int: lambda value: type(value) is int and abs(value) < 2**64,
    float: lambda value: math.isfinite(value) if type(value) is float else _IS_FIT[int](value),
}


def to_json(value: Any) -> Any:
    """A field that has its default is left out."""
    if value is None or isinstance(value, str | int | float):
        return value
    if type(value) in (list, tuple):
        return [to_json(item) for item in value]
    return {
        name: to_json(field)
        for name, default in _defaults(value.__class__)
        if (field := getattr(value, name)) != default and (field != [] or default != ())
    }


@cache
def reader(hint: Any) -> Reader:
    """A function from JSON to this type, which raises ValueError with the path to what does not fit."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        present = reader(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin in (list, Sequence):
        item = reader(arguments[0])
        return lambda value: [item(each) for each in _shaped(list, value)]
    if origin is tuple:
        items = [reader(each) for each in arguments]
        return lambda value: tuple(read(each) for read, each in zip(items, _shaped(list, value), strict=True))
    if hint in _IS_FIT:
        is_fit = _IS_FIT[hint]
        return lambda value: value if is_fit(value) else _refuse(hint, value)
    return hint if issubclass(hint, Enum) else _object_reader(hint)


@cache
def _defaults(record_type: Any) -> list[tuple[str, object]]:
    return [(name, parameter.default) for name, parameter in signature(record_type).parameters.items()]


def _object_reader(record_type: Any) -> Reader:
    readers = {name: reader(hint) for name, hint in get_type_hints(record_type).items()}

    def read(value: Any) -> Any:
        fields = {}
        for name, field in _shaped(dict, value).items():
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


def _shaped(container: type, value: Any) -> Any:
    return value if type(value) is container else _refuse(container, value)


def _refuse(hint: type, value: object) -> None:
    raise ValueError(f"{reprlib.repr(value)} is no valid {hint.__name__}")
