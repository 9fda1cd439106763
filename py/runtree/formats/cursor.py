"""Cursor's agent transcripts, which have no results, tokens or models. See docs/formats/cursor.md."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import PurePosixPath
from typing import Any

from runtree.formats import builder
from runtree.formats.builder import Call, End, Entry, Item, Prompt, Reader, Response, Thread, side_line
from runtree.formats.format import resumed_by
from runtree.formats.likeness import Incidentals
from runtree.formats.location import Home, Location
from runtree.formats.meanings import COMMON_TOOLS, DELETES, SEARCHES, WAITS, Tools
from runtree.formats.outline import digest
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_id, as_list, as_text, as_time, parsed
from runtree.model import Block, Part, Recording, Status
from runtree.model.recording import SIDE_MARK

Record = dict[str, Any]

TOOLS: Tools = {**COMMON_TOOLS, "Delete": DELETES, "SemanticSearch": SEARCHES, "Await": WAITS, "AskQuestion": WAITS}

_PLACE = ".place"  # what its path said, which is kept as if it were a side file
_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_PROJECT = re.compile(r"([^/]+)/agent-transcripts/")
_PARENT = re.compile(r"([^/]+)/subagents/[^/]+$")
_CLOCK = re.compile(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
_CLOCK_SHAPES = ("%b %d, %Y, %I:%M %p", "%B %d, %Y, %I:%M %p", "%b %d, %Y, %H:%M")
_ENDINGS = {"success": Status.DONE, "aborted": Status.INTERRUPTED, "cancelled": Status.INTERRUPTED}
_WITHHELD = "[REDACTED]"


def decode(record: Record) -> Entry:
    return Entry(list(_items(record)))


def _items(record: Record) -> Iterator[Item]:
    content = as_dict(record.get("message")).get("content")
    blocks = list(map(as_dict, as_list(content)))
    text = as_text(content) or "\n".join(as_text(each.get("text")) for each in blocks if each.get("type") == "text")
    if record.get("role") == "user":
        yield _prompt(text)
    elif record.get("role") == "assistant":
        said = text.removesuffix(_WITHHELD).rstrip()
        yield Response(said, thinking=_WITHHELD if text.endswith(_WITHHELD) else "")
        for block in blocks:
            if block.get("type") == "tool_use":
                yield Call(name=as_text(block.get("name")), arguments=block.get("input"), status=Status.UNKNOWN)
    elif record.get("type") == "turn_ended":
        word = as_text(record.get("status"))
        status = _ENDINGS.get(word, Status.FAILED if word else Status.UNKNOWN)
        if status is Status.FAILED and (cause := as_text(record.get("error"))):
            yield builder.Failure(cause)
        yield End(name=word or "turn_ended", status=status)
    elif "sideFile" in record:
        yield builder.mark("folder")
    else:
        yield builder.unknown(as_text(record.get("type") or record.get("role")) or "line")


def _prompt(text: str) -> Prompt:
    before, opening, rest = text.partition("<user_query>")
    typed, closing, after = rest.rpartition("</user_query>")
    if not (opening and closing):
        return Prompt(text, started=_time_in(text))
    added = _CLOCK.sub("", before + after).strip()
    blocks = [Block(Part.NOTE, added, "added by Cursor")] if added else []
    return Prompt(typed.strip(), title=typed, blocks=blocks, started=_time_in(before))


def _time_in(text: str) -> float | None:
    if not (found := _CLOCK.search(text)):
        return None
    offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0))
    for shape in _CLOCK_SHAPES:
        with suppress(ValueError):
            zone = timezone(-offset if found[2] == "-" else offset)
            return as_time(datetime.strptime(found[1], shape).replace(tzinfo=zone).isoformat())
    return None


def _number_turns(entry: Entry, record: Record, state: dict[str, Any]) -> None:
    """Runs of one minute are ordered by their ids, so the numbers are padded."""
    if record.get("role") == "user":
        state["turns"] = state.get("turns", 0) + 1
        entry.id = f"{state['turns']:04}"


def recognises(source: Source) -> bool:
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
        # Files that were renamed may share a name.
        name if _ID.fullmatch(name) or place else f"{name}-{digest(source.opening[:1]):x}",
        project=as_text(place.get("project")),
        side_lines=[side_line(name + _PLACE, place)] if place else [],
        agent="subagent" if parent else "",
        parent=parent,
    )
    return READER.read_lines(source, thread)


def _finish(recording: Recording) -> None:
    run = recording.run
    run.ended_at = None  # only prompts have a time
    # So that a run is brought up to date when a later import tells more of where its file lay.
    told = [SIDE_MARK + digest(each) % 2**32 for each in (run.project, run.agent) if each]
    recording.marks = [*(recording.marks or ()), *told]


def _place_in(path: str) -> Record:
    found = {"project": _PROJECT.search(path), "parent": _PARENT.search(path)}
    return {name: match[1] for name, match in found.items() if match}


READER = Reader("cursor", decode, TOOLS, revise=_number_turns, finish=_finish)
FORMAT = READER.format(
    "Cursor",
    recognises,
    read,
    resume=resumed_by("cursor", "agent", "--resume"),
    location=Location(
        homes=(Home("~/.cursor/projects/*/agent-transcripts", {"CURSOR_CONFIG_DIR": "~/.cursor"}),),
        traces=("*.jsonl",),
    ),
    incidentals=Incidentals(dict.fromkeys(("Shell", "Subagent", "Task"), ("description",))),
)
