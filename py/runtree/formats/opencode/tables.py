"""Sessions in `opencode.db`: which rows are theirs, and those rows as the records that an export would have."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from runtree.formats import databases
from runtree.formats.databases import Database, TableRow, Tables
from runtree.formats.limits import InputError, load_object
from runtree.formats.opencode.messages import Record
from runtree.formats.opencode.sessions import Session, in_order
from runtree.formats.outline import digest
from runtree.formats.source import Source
from runtree.formats.values import as_count, as_text, parsed

SESSIONS = ("session", "session_v2")  # after an upgrade both have a session, and only the later goes on
_CONTENTS = ("message", "part", "session_message")
_RECENT_ROWS = 200  # a row is changed in place soon after it is added, and the tables have no index of that time
_OF_SESSION = "where session_id = ?"

_Recent = dict[str, dict[int, int]]  # by table, a checksum of each of its last rows


def sessions(source: Source) -> Iterator[Session]:
    with databases.opened(source, TABLES.names) as database:
        if not _are_in(database):
            raise InputError(f"the database has no sessions' tables; they may still be in its {databases.WAL} file")
        for thread in _threads(database):
            yield session_of(_rows(database, thread), source.problems)


def session_of(rows: Iterable[TableRow], problems: list[str]) -> Session:
    by_table: dict[str, list[Record]] = defaultdict(list)
    for row in rows:
        by_table[row.table].append(row.fields)
    parts: dict[str, list[Record]] = defaultdict(list)
    for fields in sorted(by_table["part"], key=lambda fields: str(fields.get("id"))):
        parts[str(fields.get("message_id"))].append(_record(fields, problems))
    infos = {str(fields.get("id")): _record(fields, problems) for fields in by_table["message"]}
    messages = [{"info": infos.get(name, {"id": name}), "parts": parts[name]} for name in infos | parts]
    flat = sorted(by_table["session_message"], key=_sequence)
    own = [fields for table in SESSIONS for fields in by_table[table]]
    return Session(_info(own[-1] if own else {}), in_order(messages) + [_record(each, problems) for each in flat])


def _record(fields: Record, problems: list[str]) -> Record:
    """A row as the record that an export would have. One whose data cannot be read is reported, and kept as it is."""
    try:
        data = load_object(as_text(fields.get("data")).encode(errors="replace"))
    except ValueError as error:
        problems.append(f"row {fields.get('id')}: {error}")
        return {**fields, "time": {"created": fields.get("time_created")}}
    names = {"id": "id", "type": "type", "session_id": "sessionID", "message_id": "messageID"}
    return data | {name: fields[column] for column, name in names.items() if column in fields}


def _sequence(fields: Record) -> int:
    return as_count(fields.get("seq")) or 0


def _info(fields: Record) -> Record:
    info = {name: value for name, value in fields.items() if value is not None}
    info["time"] = {name: info.pop(f"time_{name}", None) for name in ("created", "updated")}
    if "parent_id" in info:
        info["parentID"] = info.pop("parent_id")
    if "revert" in info:
        info["revert"] = parsed(info["revert"])
    return info


def _are_in(database: Database) -> bool:
    return database.tables >= {"session", "message", "part"} or database.tables >= {"session_v2", "session_message"}


def _threads(database: Database) -> dict[str, object]:
    return {str(fields.get("id")): digest(fields) for table in SESSIONS for fields in database.select(table)}


def _active(database: Database, seen: _Recent | None) -> tuple[set[str], _Recent]:
    threads, recent = set[str](), _Recent()
    for table in database.tables.intersection(_CONTENTS):
        [last] = database.select(table, columns="max(rowid) as number")
        newest, before = last["number"] or 0, (seen or {}).get(table, {})
        since = min(newest, max(before, default=0)) if seen else newest
        recent[table] = {}
        for fields in database.select(table, "where rowid > ?", since - _RECENT_ROWS, columns="rowid as number, *"):
            number, checksum = fields["number"], hash(tuple(fields.values()))
            if before.get(number) != checksum:
                threads.add(str(fields.get("session_id")))
            if number > newest - _RECENT_ROWS:
                recent[table][number] = checksum
    return threads, recent


def _rows(database: Database, thread: str) -> list[TableRow]:
    own = [TableRow(table, fields) for table in SESSIONS for fields in database.select(table, "where id = ?", thread)][
        -1:
    ]
    is_second = any(row.table == "session_v2" for row in own)
    first, second = _first_rows(database, thread), _second_rows(database, thread)
    # An upgrade copies the messages, so only one of the two is read.
    rows = (list(second) or list(first)) if is_second else (list(first) or list(second))
    return rows + own


def _first_rows(database: Database, thread: str) -> Iterator[TableRow]:
    parts: dict[object, list[TableRow]] = defaultdict(list)
    for fields in database.select("part", f"{_OF_SESSION} order by id", thread):
        parts[fields.get("message_id")].append(TableRow("part", fields))
    for fields in database.select("message", f"{_OF_SESSION} order by time_created, id", thread):
        yield TableRow("message", fields)
        yield from parts.pop(fields.get("id"), ())
    yield from (row for strays in parts.values() for row in strays)


def _second_rows(database: Database, thread: str) -> Iterator[TableRow]:
    rows = database.select("session_message", _OF_SESSION, thread)
    for fields in sorted(rows, key=_sequence):
        yield TableRow("session_message", fields)


TABLES = Tables(
    files=("opencode.db", "opencode-*.db", "kilo.db", "kilo-*.db"),
    names=(*SESSIONS, *_CONTENTS),
    are_in=_are_in,
    threads=_threads,
    active=_active,
    rows=_rows,
)
