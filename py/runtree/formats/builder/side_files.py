"""Side files as records, so that a run can be rebuilt when they are gone."""

import json
from collections.abc import Iterable
from typing import Any

from runtree.formats.source import Line
from runtree.formats.values import as_record

_NAME = "sideFile"
_START = as_record({_NAME: ""}).removesuffix(b'"}')


def side_line(name: str, value: object) -> Line:
    """A record that holds the JSON of a side file, or the part of it that matters.

    The record has `sideFile` and `value`.
    """
    record = {_NAME: name.rpartition("/")[2], "value": value}
    return Line(0, 0, as_record(record), record)


def is_side_record(record: bytes) -> bool:
    return record.startswith(_START)


def side_files(records: Iterable[bytes]) -> dict[str, bytes]:
    found: Iterable[dict[str, Any]] = map(json.loads, filter(is_side_record, records))
    return {str(record[_NAME]): as_record(record.get("value")) for record in found}
