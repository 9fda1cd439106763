"""Task folders of Cline, Roo Code and Kilo Code, and Cline's newer session files. See docs/formats/cline.md."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from runtree.formats.builder import Entry, Reader
from runtree.formats.cline import display, folders, history, sessions, steps
from runtree.formats.cline.tools import TOOLS, Record
from runtree.formats.format import resumed_by
from runtree.formats.location import CONFIG, Home, Location
from runtree.formats.source import Source
from runtree.formats.values import as_text
from runtree.model import Recording, Run, Setup

_SESSION_FILE = "*.messages.json"
_EXTENSIONS = {
    "saoudrizwan.claude-dev": "",
    "rooveterinaryinc.roo-cline": "Roo Code",
    "kilocode.kilo-code": "Kilo Code",
}
_LOCATION = Location(
    homes=(
        *(Home(f"~/.cline/data/{name}", {"CLINE_DATA_DIR": "~/.cline/data"}) for name in ("sessions", "tasks")),
        *(Home(f"{CONFIG}/*/User/globalStorage/{name}/tasks", agent=agent) for name, agent in _EXTENSIONS.items()),
    ),
    traces=(_SESSION_FILE, "ui_messages.json"),
    side_files=(folders.HISTORY, folders.ITEM),
)


def recognises(source: Source) -> bool:
    first = source.opening[0] if source.opening else {}
    return sessions.is_session(first) or display.is_item(first)


def read(source: Source) -> Iterator[Recording]:
    thread, records = sessions.split(source) if sessions.is_session(source.opening[0]) else folders.joined(source)
    return READER.read_records(source, thread, records)


def decode(record: Record) -> Entry:
    if history.WRAPPER in record:
        return history.decode(record)
    return sessions.decode(record) if "role" in record or "sessionId" in record else display.decode(record)


def revise(entry: Entry, record: Record, state: dict[str, Any]) -> None:
    if "role" not in record and "sessionId" not in record:
        steps.revise(entry, record, state)


def resume(run: Run) -> list[str] | None:
    """The command that resumes a session file. A task folder has none: it is resumed from its extension's own list."""
    return resumed_by("cline", "--id")(run) if PurePosixPath(run.path).match(_SESSION_FILE) else None


READER = Reader("cline", decode, TOOLS, writes_ends=True, revise=revise)
FORMAT = READER.format(
    "Cline",
    recognises,
    read,
    resume=resume,
    location=_LOCATION,
    setup=lambda record: Setup([as_text(record.get("system_prompt"))]),
)
