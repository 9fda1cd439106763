"""Sessions of Pi, and of OpenClaw, which writes the same entries. See docs/formats/pi.md."""

from collections.abc import Iterator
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
from runtree.model import Recording, Run

READER = Reader("pi", decode, TOOLS, revise=mark_retry)

_ROWS = row_log.heading(READER.name)
_LOCATION = Location(
    homes=(
        Home("~/.pi/agent/sessions", {"PI_CODING_AGENT_DIR": "~/.pi/agent"}),
        Home("~/.openclaw/agents/*/sessions", {"OPENCLAW_STATE_DIR": "~/.openclaw"}, agent="OpenClaw"),
        Home("~/.openclaw/agents/*/agent", {"OPENCLAW_STATE_DIR": "~/.openclaw"}, agent="OpenClaw"),
    ),
    traces=("*.jsonl", "*.jsonl.reset.*", *database.TABLES.files),
    side_files=(f"sessions/{openclaw.INDEX}",),
)


def recognises(source: Source) -> bool:
    if source.head.startswith(_ROWS) or database.TABLES.recognise(source):
        return True
    first = source.opening[0] if source.opening else {}
    if first.get("type") == "session":
        return first.keys() >= {"id", "timestamp", "cwd"} and "createdAt" not in first
    # Its first line may be broken.
    return any("parentId" in record and "stopReason" in as_dict(record.get("message")) for record in source.opening)


def read(source: Source) -> Iterator[Recording]:
    if databases.is_database(source):
        for first, lines in database.sessions(source):
            yield from READER.read_lines(source, _thread_of_row(first), lines=lines)
            source.checkpoint = None  # it would be a place among rows, not in the file
    elif source.head.startswith(_ROWS):
        thread = _thread_of_row(database.first_logged(source))
        yield from READER.read_lines(source, thread, lines=database.logged_lines(source))
    else:
        stem = PurePosixPath(source.path).name.partition(".")[0]
        thread = _thread(stem.rpartition("_")[2], source.opening[:1])
        yield from READER.read_lines(source, openclaw.placed(thread, source) if openclaw.wrote(source.path) else thread)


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


def resume(run: Run) -> list[str] | None:
    return None if openclaw.wrote(run.path) else resumed_by("pi", "--session")(run)


FORMAT = READER.format(
    "Pi", recognises, read, resume=resume, location=_LOCATION, setup=setup_in, tables=database.TABLES
)
