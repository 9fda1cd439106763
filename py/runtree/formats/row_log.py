"""The file in which the companion hands out one thread of a database: a heading, then a row a line.

It only grows. A row that changes is written again, and the last wins. Every addition ends with the thread's own row.
"""

from collections.abc import Iterator
from typing import NamedTuple

from runtree.formats.databases import TableRow
from runtree.formats.source import Line, Source
from runtree.formats.values import as_dict, as_record, as_text

_HEADING = "runtree-rows"


class Logged(NamedTuple):
    row: TableRow
    number: int
    offset: int


def heading(format_name: str) -> bytes:
    return as_record({_HEADING: format_name}) + b"\n"


def line_of(row: TableRow) -> bytes:
    return as_record({"table": row.table, "id": row.fields.get("id"), "row": row.fields}) + b"\n"


def key_in(line: bytes) -> bytes:
    """The start of a line, which is equal for every version of its row."""
    return line[: line.find(b',"row":')]


def is_log_of(format_name: str, source: Source) -> bool:
    if source.checkpoint:
        return source.checkpoint.state.get("format") == format_name
    return source.head.startswith(heading(format_name))


def latest(lines: Iterator[Line]) -> list[Logged]:
    """The last version of each row."""
    found = {}
    for line in lines:
        if _HEADING not in line.record:
            row = TableRow(as_text(line.record.get("table")), as_dict(line.record.get("row")))
            found[key_in(line.raw)] = Logged(row, line.number, line.offset)
    return list(found.values())
