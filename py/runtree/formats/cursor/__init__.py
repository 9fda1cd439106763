"""Cursor's agent transcripts. See docs/formats/cursor.md."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from runtree.formats.builder import Reader, Thread, side_line
from runtree.formats.cursor import plain_text
from runtree.formats.cursor.lines import Record, decode
from runtree.formats.format import resumed_by
from runtree.formats.likeness import Incidentals
from runtree.formats.location import Home, Location
from runtree.formats.meanings import COMMON_TOOLS, DELETES, SEARCHES, WAITS, Tools
from runtree.formats.outline import digest
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_id, as_text, parsed
from runtree.model import Recording
from runtree.model.recording import SIDE_MARK

TOOLS: Tools = {**COMMON_TOOLS, "Delete": DELETES, "SemanticSearch": SEARCHES, "Await": WAITS, "AskQuestion": WAITS}

_PLACE = ".place"  # what its path said, which is kept as if it were a side file
_TELLING_BYTES = 100
_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_PROJECT = re.compile(r"([^/]+)/agent-transcripts/")
_HOME = re.compile(r"^(?:\w-)?(?:Users|home)-[^-]+-")  # Cursor spells a project's path with dashes
_PARENT = re.compile(r"([^/]+)/subagents/[^/]+$")


def recognises(source: Source) -> bool:
    if plain_text.recognises(source):
        return True
    spoken = [record for record in source.opening if "role" in record]
    if not spoken or any(record.keys() & {"uuid", "type", "timestamp"} or "message" not in record for record in spoken):
        return False
    return "agent-transcripts/" in source.path or any("<user_query>" in str(record["message"]) for record in spoken)


def read(source: Source) -> Iterator[Recording]:
    name = PurePosixPath(source.path).name.partition(".")[0]
    kept = as_dict(parsed((source.sibling(name + _PLACE) or b"").decode(errors="replace")))
    place = dict(sorted((kept | _place_in(source.path)).items()))
    parent = as_id(place.get("parent"))
    thread = Thread(
        name if _ID.fullmatch(name) or place else _name_by_content(name, source),
        project=_HOME.sub("", as_text(place.get("project"))),
        side_lines=[side_line(name + _PLACE, place)] if place else [],
        agent="subagent" if parent else "",
        parent=parent,
    )
    if not plain_text.recognises(source):
        return READER.read_lines(source, thread)
    # The same session may be there in both shapes.
    is_repeated = any(f"{name}.jsonl" in source.names_in(folder) for folder in (".", name))
    return READER.read_records(source, thread, () if is_repeated else plain_text.records(source))


def _name_by_content(name: str, source: Source) -> str:
    """The name with a digest of the file's opening, since files that were renamed may share a name."""
    return f"{name}-{digest(source.opening[:1] or source.head[:_TELLING_BYTES].hex()):x}"


def _finish(recording: Recording) -> None:
    run = recording.run
    run.ended_at = None  # only prompts have a time
    # So that a run is brought up to date when a later import tells more of where its file lay.
    told = [SIDE_MARK + digest(each) % 2**32 for each in (run.project, run.agent) if each]
    recording.marks = [*(recording.marks or ()), *told]


def _place_in(path: str) -> Record:
    found = {"project": _PROJECT.search(path), "parent": _PARENT.search(path)}
    return {name: match[1] for name, match in found.items() if match}


READER = Reader("cursor", decode, TOOLS, finish=_finish)
FORMAT = READER.format(
    "Cursor",
    recognises,
    read,
    resume=resumed_by("cursor", "agent", "--resume"),
    location=Location(
        homes=(Home("~/.cursor/projects/*/agent-transcripts", {"CURSOR_CONFIG_DIR": "~/.cursor"}),),
        traces=("*.jsonl", "agent-transcripts/*.txt"),
    ),
    incidentals=Incidentals(dict.fromkeys(("Shell", "Subagent", "Task"), ("description",))),
)
