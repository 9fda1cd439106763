"""Rollout files of the tutorial harness `inspectable-agent-harness`. See docs/formats/harness.md."""

from runtree.formats.format import Format
from runtree.formats.harness.originals import reassemble
from runtree.formats.harness.reader import READER, read
from runtree.formats.harness.setup import setup_in
from runtree.formats.location import Location
from runtree.formats.rollout import unwrap
from runtree.formats.source import Source


def recognises(source: Source) -> bool:
    if not source.opening:
        return False
    kind, payload = unwrap(source.opening[0])
    if kind == "session_meta":
        return payload.get("source") == "api_agent_stream"
    # Its first line may be broken.
    return any(record.get("type") == "agent_event" and "payload" in record for record in source.opening)


_LOCATION = Location(hint="The rollouts in data/agent-sessions")

FORMAT = Format(
    "harness",
    "Harness",
    recognises,
    read,
    READER.content,
    location=_LOCATION,
    setup=setup_in,
    version=2,
    reassemble=reassemble,
)
