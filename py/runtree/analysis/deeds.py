"""What a run did, in a line. It tells apart runs that are all called "yes" or "continue"."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from runtree.model import Action, Event, Run, Status

MOST_VAGUE_WORDS = 4
MOST_VAGUE_CHARACTERS = 16
NAMED_FILES = 2

_MARKDOWN = re.compile(r"\*\*|`+|(?<!\S)#{1,6} ")


def deed(run: Run, events: Sequence[Event]) -> str:
    """Empty where the title says enough. A pooled run has none, because it is never seen whole as it grows."""
    is_vague = 0 < len(run.title) <= MOST_VAGUE_CHARACTERS and len(run.title.split()) <= MOST_VAGUE_WORDS
    if not is_vague or run.pool or run.agent:
        return ""
    changes = (event for event in events if event.action is Action.CHANGE and event.status is Status.DONE)
    # A Windows path may have either kind of slash, so this serves all systems.
    if files := list(dict.fromkeys(PureWindowsPath(path).name for event in changes for path in event.paths)):
        more = f" and {len(files) - NAMED_FILES} more" if len(files) > NAMED_FILES else ""
        return f"changed {', '.join(files[:NAMED_FILES])}{more}"
    answer = next((event.preview for event in events if event.id == run.answer_event), "")
    answer = " ".join(_MARKDOWN.sub("", answer).split())
    return answer or next((f"{event.name} {event.preview}".strip() for event in events if event.is_tool_call), "")
