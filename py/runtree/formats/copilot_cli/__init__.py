"""Event logs of GitHub Copilot CLI. See docs/formats/copilot-cli.md."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from runtree.formats.builder import Reader, Thread, side_line
from runtree.formats.copilot_cli.events import INCIDENTALS, TOOLS, decode, setup_in
from runtree.formats.copilot_cli.tally import revise
from runtree.formats.format import resumed_by
from runtree.formats.location import Home, Location
from runtree.formats.source import Line, Source
from runtree.formats.values import as_dict, as_id, as_text, parsed
from runtree.model import Recording

READER = Reader("copilot-cli", decode, TOOLS, revise=revise)

_WORKSPACE = "workspace.yaml"
_TITLE = re.compile(r"^(name|summary): *(?:[|>][-+]?\s+)?(.+)", re.MULTILINE)
_LOCATION = Location(
    homes=(Home("~/.copilot/session-state", {"COPILOT_HOME": "~/.copilot"}),),
    traces=("events.jsonl", "session-state/*.jsonl"),
    side_files=(f"session-state/*/{_WORKSPACE}",),
)


def recognises(source: Source) -> bool:
    return any(
        (record.get("type") == "session.start" and "sessionId" in as_dict(record.get("data")))
        # Its first line may be broken.
        or (record.get("type") == "assistant.turn_start" and record.keys() >= {"data", "parentId"})
        for record in source.opening
    )


def read(source: Source) -> Iterator[Recording]:
    start = next((as_dict(each.get("data")) for each in source.opening if each.get("type") == "session.start"), {})
    path = PurePosixPath(source.path)
    stem = path.name.partition(".")[0]
    thread = Thread(
        as_id(start.get("sessionId")) or (stem == "events" and path.parent.name) or stem,
        project=as_text(as_dict(start.get("context")).get("cwd")),
        side_lines=_title(source),
    )
    return READER.read_lines(source, thread)


def _title(source: Source) -> list[Line]:
    """The side file that holds the session's title.

    It is YAML as Copilot writes it, and JSON as the store gives it back.
    """
    text = (source.sibling(_WORKSPACE) or b"").decode(errors="replace")
    fields = as_dict(parsed(text)) or {name: value.strip().strip("'\"") for name, value in _TITLE.findall(text)}
    return [side_line(_WORKSPACE, fields)] if fields else []


FORMAT = READER.format(
    "Copilot CLI",
    recognises,
    read,
    resume=resumed_by("copilot", "--resume"),
    location=_LOCATION,
    incidentals=INCIDENTALS,
    setup=setup_in,
)
