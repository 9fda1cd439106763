"""OpenClaw's database, whose rows hold the lines that it used to write to files."""

from collections.abc import Iterable, Iterator
from itertools import starmap

from runtree.formats import databases, row_log
from runtree.formats.databases import Database, Row, Tables
from runtree.formats.limits import InputError, load_json
from runtree.formats.source import Line, Source, StaleCheckpointError
from runtree.formats.values import as_count, as_dict, as_record, as_text

_EVENTS = "transcript_events"


def sessions(source: Source) -> Iterator[tuple[str, list[Line]]]:
    """Each session's id and lines."""
    with databases.opened(source, TABLES.names) as database:
        if not TABLES.are_in(database):
            raise InputError(f"the database has no table of transcripts; it may still be in its {databases.WAL} file")
        for session in _sessions(database):
            rows = starmap(_unplaced, enumerate(_rows(database, session), 1))
            yield session, list(_lines(rows, source.problems))


def logged_session(source: Source) -> tuple[str, list[Line]]:
    """Of the rows that the companion hands out: the session's id, and its first line if that can be read."""
    rows = [Row(_EVENTS, as_dict(record.get("row"))) for record in source.opening[1:2]]
    session = str(rows[0].fields.get("session_id")) if rows else ""
    return session, list(_lines((_unplaced(1, row) for row in rows), problems=[]))


def logged_lines(source: Source) -> Iterator[Line]:
    logged = sorted(row_log.latest(source.lines()), key=lambda each: as_count(each.row.fields.get("id")) or 0)
    if source.checkpoint and logged and logged[0].number != source.checkpoint.number:
        raise StaleCheckpointError  # an earlier row was written again
    yield from _lines(logged, source.problems)


def _unplaced(number: int, row: Row) -> row_log.Logged:
    return row_log.Logged(row, number, offset=0)


def _lines(rows: Iterable[row_log.Logged], problems: list[str]) -> Iterator[Line]:
    """Spelt as in the row, so that an archived file of the same session is seen to repeat it."""
    for row, number, offset in rows:
        raw = as_text(row.fields.get("event_json")).strip().encode(errors="replace")
        try:
            if not isinstance(record := load_json(raw), dict):
                raise ValueError("not a JSON object")
        except ValueError as error:
            problems.append(f"row {row.fields.get('id')} of session {row.fields.get('session_id')}: {error}")
        else:
            yield Line(number, offset, as_record(record) if b"\n" in raw else raw, record)


def _sessions(database: Database) -> dict[str, object]:
    found = database.select(_EVENTS, "group by session_id", columns="session_id, max(seq) as last, count(*) as size")
    return {str(fields["session_id"]): (fields["last"], fields["size"]) for fields in found}


def _rows(database: Database, session: str) -> Iterator[Row]:
    columns = "seq as id, session_id, event_json"
    for fields in database.select(_EVENTS, "where session_id = ? order by seq", session, columns=columns):
        yield Row(_EVENTS, fields)


TABLES = Tables(
    files=("openclaw-agent.sqlite",),
    names=(_EVENTS,),
    are_in=lambda database: _EVENTS in database.tables,
    threads=_sessions,
    active=lambda database, mark: (set(), None),  # a new row already shows in `threads`
    rows=_rows,
)
