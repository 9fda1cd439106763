"""Chat recordings of Gemini CLI: a log of changes, or the older single document. See docs/formats/gemini-cli.md."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from runtree.formats.builder import Reader, Thread, side_line
from runtree.formats.format import resumed_by
from runtree.formats.gemini_cli.compactions import revise
from runtree.formats.gemini_cli.messages import SESSION_CONTEXT, decode, listed_in
from runtree.formats.gemini_parts import INCIDENTALS, TOOLS, parts_of, text_in
from runtree.formats.location import Home, Location
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_id, as_list, as_text, parsed
from runtree.model import Recording

READER = Reader("gemini-cli", decode, TOOLS, revise=revise)

_PROJECT_FILE = ".project_root"
_PROJECT = re.compile(r"(?:Workspace Directories:\*\*\s+- |working in the directory: )(.+)")
_LOCATION = Location(
    homes=(Home("~/.gemini/tmp", {"GEMINI_CLI_HOME": "~"}),),
    traces=("chats/session-*.json", "chats/session-*.jsonl", "chats/*/*.json", "chats/*/*.jsonl"),
    side_files=(_PROJECT_FILE,),
)


def recognises(source: Source) -> bool:
    first = source.opening[0] if source.opening else {}
    if all(isinstance(first.get(name), str) for name in ("sessionId", "projectHash")):
        return True
    # Its first line may be broken.
    return any("lastUpdated" in as_dict(record.get("$set")) for record in source.opening)


def read(source: Source) -> Iterator[Recording]:
    header, path = source.opening[0], PurePosixPath(source.path)
    thread = Thread(as_id(header.get("sessionId")) or path.name.partition(".")[0])
    if header.get("kind") == "subagent":
        # Only its folder names its parent.
        parent = path.parent.name if path.parent.name != "chats" else ""
        thread = thread._replace(agent="subagent", parent=parent or None, known_as=thread.id)
    thread = _in_project(thread, source)
    if "messages" not in header:
        # To resume a document is to copy it into a log, whose runs then replace the document's.
        return READER.read_lines(source, thread, is_rewritten=True)
    fields = {name: value for name, value in header.items() if name != "messages"}
    return READER.read_records(source, thread, [fields, *map(as_dict, as_list(header["messages"]))])


def _in_project(thread: Thread, source: Source) -> Thread:
    for message in (each for record in source.opening[:2] for each in [record, *listed_in(record)[:1]]):
        text = text_in(parts_of(message.get("content")))
        if text.startswith(SESSION_CONTEXT) and (named := _PROJECT.search(text)):
            return thread._replace(project=named[1].strip())
    text = (source.sibling(f"{'../../' if thread.parent else '../'}{_PROJECT_FILE}") or b"").decode(errors="replace")
    project = as_text(parsed(text)).strip()  # the store gives it back as JSON
    return thread._replace(project=project, side_lines=[side_line(_PROJECT_FILE, project)]) if project else thread


FORMAT = READER.format(
    "Gemini CLI", recognises, read, resume=resumed_by("gemini", "--resume"), location=_LOCATION, incidentals=INCIDENTALS
)
