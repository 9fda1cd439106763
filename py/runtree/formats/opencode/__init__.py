"""OpenCode's sessions: exports, the JSON folder and the database. See docs/formats/opencode.md.

Each container gives a `Session`. `messages` decodes its records, and `sessions` makes runs of them.
"""

import re
from collections.abc import Iterator

from runtree.formats import databases, row_log
from runtree.formats.format import resumed_by
from runtree.formats.likeness import Incidentals
from runtree.formats.location import Home, Location
from runtree.formats.opencode import documents, following, tables
from runtree.formats.opencode.messages import setup_in
from runtree.formats.opencode.sessions import READER, reassemble, runs_of
from runtree.formats.source import Source
from runtree.model import Recording, Run

_DATA = {"XDG_DATA_HOME": "~/.local/share"}
_LOCATION = Location(
    homes=(Home("~/.local/share/opencode", _DATA), Home("~/.local/share/kilo", _DATA, agent="Kilo Code")),
    traces=(*tables.TABLES.files, "storage/session/*/ses_*.json"),
    side_files=("storage/message/*/msg_*.json", "storage/part/*/prt_*.json"),
)
_KILO = re.compile(r"(?:^|/)kilo(?:/storage/|[^/]*\.db)")
_SESSION_ID = re.compile(r"\bses_\w+")
_INCIDENTALS = Incidentals(
    dict.fromkeys(("bash", "task", "subagent"), ("description",)),
    lambda tool, result: _SESSION_ID.sub("", result) if tool in ("task", "subagent") else result,
)


def recognises(source: Source) -> bool:
    return row_log.is_log_of(READER.name, source) or tables.TABLES.recognise(source) or documents.recognise(source)


def read(source: Source) -> Iterator[Recording]:
    if row_log.is_log_of(READER.name, source):
        yield from following.read(source)
    else:
        for session in tables.sessions(source) if databases.is_database(source) else documents.sessions(source):
            yield from runs_of(session, source)[0]


def resume(run: Run) -> list[str] | None:
    return None if _KILO.search(run.path) else resumed_by("opencode", "--session")(run)


FORMAT = READER.format(
    "OpenCode",
    recognises,
    read,
    resume=resume,
    location=_LOCATION,
    incidentals=_INCIDENTALS,
    setup=setup_in,
    reassemble=reassemble,
    tables=tables.TABLES,
)
