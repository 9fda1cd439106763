"""Ids, times and attributes out of OTLP/JSON, in each spelling that files have."""

import binascii
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from runtree.formats.values import LATEST_MS, as_dict, as_id, as_list, as_number

Json = dict[str, Any]

_BASE64_LENGTHS = (12, 24)  # hex is valid base64 too, but has 16 or 32 digits
_SNAKE = re.compile(r"_([a-z])")
_SCALARS = ("stringValue", "boolValue", "bytesValue")
_WRAPPERS: dict[type, str] = {str: "stringValue", bool: "boolValue", float: "doubleValue"}


def id_of(value: object) -> str:
    """An id in lower-case hex, or empty where there is none. An id that is neither hex nor base64 is kept as it is."""
    text = value if type(value) is str else as_id(value) or ""
    if text.endswith("=") and len(text) in _BASE64_LENGTHS and text.isascii():
        try:
            text = binascii.a2b_base64(text, strict_mode=True).hex()
        except binascii.Error:
            return text
    return text.lower() if text.strip("0") else ""


def time_of(value: Any) -> float | None:
    try:
        time = int(value) / 1_000_000
    except (TypeError, ValueError, OverflowError):
        time = (as_number(value) or 0) / 1_000_000
    return time if 0 < time < LATEST_MS else None


def in_camel_case(item: Json) -> Json:
    """A span or a log record, with the field names that the standard gives. Attribute names are values, and stay."""
    if "span_id" not in item and "trace_id" not in item:
        return item
    return as_dict(json.loads(json.dumps(item), object_hook=_renamed))


def resource_attributes(record: Json) -> Json:
    return attributes_of(json.loads(json.dumps(as_dict(record.get("resource"))), object_hook=_renamed))


def attributes_of(holder: Json) -> Json:
    found = {}
    for pair in as_list(holder.get("attributes")):
        try:
            key, value = pair["key"], pair["value"]
            if type(key) is str:
                found[key] = value["stringValue"] if "stringValue" in value else value_of(value)
        except (KeyError, TypeError):
            continue  # a key may have no value; anything else is still there in the raw record
    return found


def value_of(value: object) -> Any:
    """The plain value that an AnyValue wraps."""
    if type(value) is dict and "intValue" in value:
        return _integer(value["intValue"])
    top: list[Any] = [None]
    waiting: list[tuple[Any, Any, object]] = [(top, 0, value)]
    while waiting:
        holder, place, item = waiting.pop()
        wrapped = as_dict(item)
        if "arrayValue" in wrapped:
            items = as_list(as_dict(wrapped["arrayValue"]).get("values"))
            holder[place] = [None] * len(items)
            waiting += [(holder[place], index, each) for index, each in enumerate(items)]
        elif "kvlistValue" in wrapped:
            pairs = map(as_dict, as_list(as_dict(wrapped["kvlistValue"]).get("values")))
            holder[place] = {str(pair.get("key")): pair.get("value") for pair in pairs}
            waiting += [(holder[place], key, each) for key, each in holder[place].items()]
        else:
            holder[place] = _scalar(wrapped)
    return top[0]


def key_values(attributes: object) -> list[Json]:
    return [{"key": key, "value": any_value(value)} for key, value in as_dict(attributes).items()]


def any_value(value: object) -> Json:
    """The AnyValue for a plain value. Any structure but a flat list becomes JSON text, as in most attributes."""
    if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    if isinstance(value, list | dict):
        return {"stringValue": json.dumps(value, ensure_ascii=False)}
    if type(value) is int:
        return {"intValue": str(value)}
    return {} if value is None else {_WRAPPERS[type(value)]: value}


def first(attributes: Json, names: Iterable[str]) -> Any:
    for name in names:
        if name in attributes and attributes[name] not in (None, ""):
            return attributes[name]
    return None


def has_any(attributes: Json, wanted: Mapping[str, str | None]) -> bool:
    for name, value in wanted.items():
        if name in attributes and attributes[name] and value in (None, attributes[name]):
            return True
    return False


def _scalar(wrapped: Json) -> Any:
    if "intValue" in wrapped:
        return _integer(wrapped["intValue"])
    if "doubleValue" in wrapped:
        number = as_number(wrapped["doubleValue"])
        return str(wrapped["doubleValue"]) if number is None else number
    return next((wrapped[name] for name in _SCALARS if name in wrapped), None)


def _integer(value: Any) -> Any:
    try:
        return int(value) if type(value) is str else value
    except ValueError:
        return value


def _renamed(fields: Json) -> Json:
    return {_SNAKE.sub(lambda match: match[1].upper(), key) if "_" in key else key: fields[key] for key in fields}
