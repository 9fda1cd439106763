"""Sessions of Pi, and of OpenClaw, which writes the same entries. See docs/formats/pi.md."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from runtree.formats.builder import Reader, Thread
from runtree.formats.format import resumed_by
from runtree.formats.location import Home, Location
from runtree.formats.pi import openclaw
from runtree.formats.pi.entries import TOOLS, decode, mark_retry, setup_in
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_id, as_text, as_time
from runtree.model import Recording, Run

READER = Reader("pi", decode, TOOLS, revise=mark_retry)

_LOCATION = Location(
    homes=(
        Home("~/.pi/agent/sessions", {"PI_CODING_AGENT_DIR": "~/.pi/agent"}),
        Home("~/.openclaw/agents/*/sessions", {"OPENCLAW_STATE_DIR": "~/.openclaw"}, agent="OpenClaw"),
    ),
    traces=("*.jsonl", "*.jsonl.reset.*"),
    side_files=(f"sessions/{openclaw.INDEX}",),
)


def recognises(source: Source) -> bool:
    first = source.opening[0] if source.opening else {}
    if first.get("type") == "session":
        return first.keys() >= {"id", "timestamp", "cwd"} and "createdAt" not in first
    # Its first line may be broken.
    return any("parentId" in record and "stopReason" in as_dict(record.get("message")) for record in source.opening)


def read(source: Source) -> Iterator[Recording]:
    header = next((record for record in source.opening[:1] if record.get("type") == "session"), {})
    stem = PurePosixPath(source.path).name.partition(".")[0]
    is_fork = bool(header.get("parentSession") or header.get("branchedFrom"))
    thread = Thread(
        as_id(header.get("id")) or stem.rpartition("_")[2],
        project=as_text(header.get("cwd")),
        copies_until=as_time(header.get("timestamp")) if is_fork else None,
    )
    return READER.read_lines(source, openclaw.placed(thread, source) if openclaw.wrote(source.path) else thread)


def resume(run: Run) -> list[str] | None:
    return None if openclaw.wrote(run.path) else resumed_by("pi", "--session")(run)


FORMAT = READER.format("Pi", recognises, read, resume=resume, location=_LOCATION, setup=setup_in)
