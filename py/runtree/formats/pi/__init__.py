"""Sessions of Pi, and of OpenClaw, which writes the same entries. See docs/formats/pi.md."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from runtree.formats import databases, row_log
from runtree.formats.builder import Reader, Thread
from runtree.formats.databases import TableRow
from runtree.formats.format import resumed_by
from runtree.formats.location import Home, Location
from runtree.formats.pi import database, openclaw
from runtree.formats.pi.entries import TOOLS, Record, decode, mark_retry, setup_in
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_id, as_text, as_time, parsed
from runtree.model import Recording

READER = Reader("pi", decode, TOOLS, revise=mark_retry)
_OPENCLAW_READER = replace(READER, name="openclaw")

_ROWS = row_log.heading(_OPENCLAW_READER.name)
_LOCATION = Location(homes=(Home("~/.pi/agent/sessions", {"PI_CODING_AGENT_DIR": "~/.pi/agent"}),), traces=("*.jsonl",))
_OPENCLAW_LOCATION = Location(
    homes=(
        Home("~/.openclaw/agents/*/sessions", {"OPENCLAW_STATE_DIR": "~/.openclaw"}),
        Home("~/.openclaw/agents/*/agent", {"OPENCLAW_STATE_DIR": "~/.openclaw"}),
    ),
    traces=("*.jsonl", "*.jsonl.reset.*", *database.TABLES.files),
    side_files=(f"sessions/{openclaw.INDEX}",),
)


def recognises(source: Source) -> bool:
    return _holds_entries(source) and not openclaw.wrote(source.path)


def read(source: Source) -> Iterator[Recording]:
    return READER.read_lines(source, _thread_of_file(source))


def _recognises_openclaw(source: Source) -> bool:
    if source.head.startswith(_ROWS) or database.TABLES.recognise(source):
        return True
    return _holds_entries(source) and openclaw.wrote(source.path)


def _read_openclaw(source: Source) -> Iterator[Recording]:
    if databases.is_database(source):
        for first, lines in database.sessions(source):
            yield from _OPENCLAW_READER.read_lines(source, _thread_of_row(first), lines=lines)
            source.checkpoint = None  # it would be a place among rows, not in the file
    elif source.head.startswith(_ROWS):
        thread = _thread_of_row(database.first_logged(source))
        yield from _OPENCLAW_READER.read_lines(source, thread, lines=database.logged_lines(source))
    else:
        yield from _OPENCLAW_READER.read_lines(source, openclaw.placed(_thread_of_file(source), source))


def _holds_entries(source: Source) -> bool:
    first = source.opening[0] if source.opening else {}
    if first.get("type") == "session":
        return first.keys() >= {"id", "timestamp", "cwd"} and "createdAt" not in first
    # Its first line may be broken.
    return any("parentId" in record and "stopReason" in as_dict(record.get("message")) for record in source.opening)


def _thread_of_file(source: Source) -> Thread:
    stem = PurePosixPath(source.path).name.partition(".")[0]
    return _thread(stem.rpartition("_")[2], source.opening[:1])


def _thread(name: str, opening: list[Record]) -> Thread:
    """The thread that a file's header describes. `name` serves as its id if the header is broken."""
    header = next((record for record in opening if record.get("type") == "session"), {})
    is_fork = bool(header.get("parentSession") or header.get("branchedFrom"))
    return Thread(
        as_id(header.get("id")) or name,
        project=as_text(header.get("cwd")),
        copies_until=as_time(header.get("timestamp")) if is_fork else None,
    )


def _thread_of_row(first: TableRow) -> Thread:
    thread = _thread(str(first.fields.get("session_id")), [as_dict(parsed(first.fields.get("event_json")))])
    key = as_text(first.fields.get("session_key"))
    return openclaw.as_subagent(thread, key, first.fields) if key else thread


FORMAT = READER.format("Pi", recognises, read, resume=resumed_by("pi", "--session"), location=_LOCATION, setup=setup_in)
OPENCLAW = _OPENCLAW_READER.format(
    "OpenClaw",
    _recognises_openclaw,
    _read_openclaw,
    location=_OPENCLAW_LOCATION,
    setup=setup_in,
    tables=database.TABLES,
)
