"""One module or folder for each format. This is the one place that tells them apart.

To add a format, write a module with a `FORMAT`, import it here, and list that in `_KNOWN`, above `chat_messages`.
"""

from collections.abc import Sequence
from typing import Any

from runtree.formats import (
    atif,
    backup,
    chat_messages,
    claude_code,
    cline,
    codex,
    copilot_cli,
    cursor,
    gemini_cli,
    harness,
    inspect_ai,
    likeness,
    opencode,
    otlp,
    pi,
    qwen_code,
    webbrain,
)
from runtree.formats.format import Format
from runtree.formats.source import InputError, Source
from runtree.model import Block, Event, Recording, Run

_KNOWN: list[Format] = [
    webbrain.FORMAT,
    claude_code.FORMAT,
    codex.FORMAT,
    harness.FORMAT,
    pi.FORMAT,
    pi.OPENCLAW,
    opencode.FORMAT,
    cursor.FORMAT,
    copilot_cli.FORMAT,
    gemini_cli.FORMAT,
    qwen_code.FORMAT,
    cline.FORMAT,
    atif.FORMAT,
    otlp.FORMAT,
    inspect_ai.FORMAT,
    chat_messages.FORMAT,  # last, because many formats hold such a list
]
FORMATS = {known.name: known for known in _KNOWN}
_ANY_INCIDENTALS = likeness.Incidentals.of_all([known.incidentals for known in _KNOWN if known.incidentals])
_BACKUP = backup.carrying(FORMATS)


def detect(source: Source) -> Format | None:
    """The format of a file, or None if it is no transcript. Raises InputError for one that is empty or broken JSON."""
    # Telling a format parses the first lines, which may cost more than reading the few that are new.
    if source.checkpoint and (named := FORMATS.get(source.checkpoint.state.get("format", ""))):
        return named
    found = next((known for known in (_BACKUP, *FORMATS.values()) if known.recognises(source)), None)
    if found is None and source.fault:
        raise InputError(source.fault)
    return found


def content(run: Run, event: Event, records: Sequence[Any]) -> list[Block]:
    return FORMATS[run.source].content(event, records)


def add_digests(recording: Recording) -> None:
    known = FORMATS[recording.run.source]
    likeness.add_digests(recording, known.content, known.incidentals or _ANY_INCIDENTALS)
