"""OpenClaw's database, whose rows hold the lines that it used to write to files."""

from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Any

from runtree.formats import databases, limits, row_log
from runtree.formats.compression import zstd
from runtree.formats.databases import Database, TableRow, Tables
from runtree.formats.limits import InputError, load_object, too_large
from runtree.formats.pi.openclaw import is_subagent
from runtree.formats.source import Line, Source, StaleCheckpointError
from runtree.formats.values import as_count, as_dict, as_record, as_text

_EVENTS = "transcript_events"
_WINDOWS = "session_windows"  # gives each session's key
_NODES = "session_nodes"  # gives each key's label


def sessions(source: Source) -> Iterator[tuple[TableRow, list[Line]]]:
    """Each session's first row, and its lines."""
    with databases.opened(source, TABLES.names) as database:
        if not TABLES.are_in(database):
            raise InputError(f"the database has no table of transcripts; it may still be in its {databases.WAL} file")
        for session in _sessions(database):
            if rows := list(starmap(_unplaced, enumerate(_rows(database, session), 1))):
                yield rows[0].row, list(_lines(rows, source.problems))


def first_logged(source: Source) -> TableRow:
    """The first of the rows that the companion hands out."""
    return TableRow(_EVENTS, next((as_dict(record.get("row")) for record in source.opening[1:2]), {}))


def logged_lines(source: Source) -> Iterator[Line]:
    logged = sorted(row_log.latest(source.lines()), key=lambda each: as_count(each.row.fields.get("id")) or 0)
    if source.checkpoint and logged and logged[0].number != source.checkpoint.number:
        raise StaleCheckpointError  # an earlier row was written again
    yield from _lines(logged, source.problems)


def _unplaced(number: int, row: TableRow) -> row_log.Logged:
    return row_log.Logged(row, number, offset=0)


def _lines(rows: Iterable[row_log.Logged], problems: list[str]) -> Iterator[Line]:
    """A session's lines.

    Each is spelt as in its row, so that an archived file of the same session is seen to repeat it.
    """
    for row, number, offset in rows:
        raw = as_text(row.fields.get("event_json")).strip().encode(errors="replace")
        try:
            if fault := row.fields.get("fault"):
                raise ValueError(fault)
            record = load_object(raw)
        except ValueError as error:
            problems.append(f"row {row.fields.get('id')} of session {row.fields.get('session_id')}: {error}")
        else:
            yield Line(number, offset, as_record(record) if b"\n" in raw else raw, record)


def _sessions(database: Database) -> dict[str, object]:
    found = database.select(_EVENTS, "group by session_id", columns="session_id, max(seq) as last, count(*) as size")
    return {str(fields["session_id"]): (fields["last"], fields["size"]) for fields in found}


def _rows(database: Database, session: str) -> Iterator[TableRow]:
    """A session's rows. The first also says which subagent the session is, if it is one."""
    about = _subagent(database, session)
    for fields in database.select(_EVENTS, "where session_id = ? order by seq", session):
        yield TableRow(_EVENTS, {"id": fields.get("seq"), "session_id": session} | about | _unpacked(fields))
        about = {}


def _subagent(database: Database, session: str) -> dict[str, Any]:
    for window in database.select(_WINDOWS, "where session_id = ?", session, columns="session_key"):
        if is_subagent(key := as_text(window["session_key"])):
            return window | next(database.select(_NODES, "where session_key = ?", key, columns="label"), {})
    return {}


def _unpacked(fields: dict[str, Any]) -> dict[str, Any]:
    """A row's event, or why it cannot be had.

    A long one is compressed, and an old one may have been moved out of the table.
    """
    if fields.get("event_json") is not None:
        return {"event_json": fields["event_json"]}
    if not (packed := as_text(fields.get("event_zstd"))):
        return {"fault": "its event is no longer in the table"}
    unpacker = zstd.ZstdDecompressor()
    try:
        data = unpacker.decompress(packed.encode(errors="surrogateescape"), limits.LINE_BYTES)
    except zstd.ZstdError as error:
        return {"fault": f"damaged zstd: {error}"}
    if not unpacker.eof and not unpacker.needs_input:
        return {"fault": str(too_large("one event", limits.LINE_BYTES))}
    return {"event_json": data.decode(errors="replace")}


TABLES = Tables(
    files=("openclaw-agent.sqlite",),
    names=(_EVENTS, _WINDOWS, _NODES),
    are_in=lambda database: _EVENTS in database.tables,
    threads=_sessions,
    active=lambda database, mark: (set(), None),  # a new row already shows in `threads`
    rows=_rows,
)
