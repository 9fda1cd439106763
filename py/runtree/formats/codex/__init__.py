"""Codex rollout files: one thread to a file, one run to a turn. See docs/formats/codex.md."""

from runtree.formats.codex.content import content
from runtree.formats.codex.incidentals import INCIDENTALS
from runtree.formats.codex.originals import reassemble
from runtree.formats.codex.reader import read
from runtree.formats.codex.setup import setup_in
from runtree.formats.format import Format, resumed_by
from runtree.formats.location import Home, Location
from runtree.formats.rollout import unwrap
from runtree.formats.source import Source

_OLDEST_HEADER = {"id", "timestamp", "instructions"}


def recognises(source: Source) -> bool:
    if not source.opening:
        return False
    first = source.opening[0]
    kind, payload = unwrap(first)
    if kind != "session_meta":  # its first line may be broken
        return any(record.get("type") == "event_msg" and "payload" in record for record in source.opening)
    if payload is first:
        return first.keys() >= _OLDEST_HEADER or any(record.get("record_type") == "state" for record in source.opening)
    return payload.get("source") != "api_agent_stream"


_LOCATION = Location(
    homes=(
        Home("~/.codex/sessions", {"CODEX_HOME": "~/.codex"}),
        Home("~/.codex/archived_sessions", {"CODEX_HOME": "~/.codex"}),
    ),
    traces=("rollout-*.jsonl", "rollout-*.jsonl.zst"),
)

FORMAT = Format(
    "codex",
    "Codex",
    recognises,
    read,
    content,
    resume=resumed_by("codex", "resume"),
    incidentals=INCIDENTALS,
    location=_LOCATION,
    setup=setup_in,
    version=2,
    reassemble=reassemble,
)
