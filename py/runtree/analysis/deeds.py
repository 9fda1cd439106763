"""What a run did, in a line. It tells apart runs that are all called "yes" or "continue"."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from runtree.model import Action, Event, Run, Status

MOST_VAGUE_CHARACTERS = 16
NAMED_FILES = 2

_REPLY = re.compile(r"(?:y|yes|yeah|yep|ok|okay|sure|no|go|do it|continue|proceed|retry|try again)\b", re.IGNORECASE)
_MARKDOWN = re.compile(r"\*\*|`+|(?<!\S)#{1,6} ")


def deed(run: Run, events: Sequence[Event]) -> str:
    """One line on what a run did, or empty where its title says enough.

    A pooled run has none, because it is never seen whole as it grows.
    """
    if not _is_vague(run.title) or run.pool or run.agent:
        return ""
    changes = (event for event in events if event.action is Action.CHANGE and event.status is Status.DONE)
    # A Windows path may have either kind of slash, so this serves all systems.
    if files := list(dict.fromkeys(PureWindowsPath(path).name for event in changes for path in event.paths)):
        more = f" and {len(files) - NAMED_FILES} more" if len(files) > NAMED_FILES else ""
        return f"changed {', '.join(files[:NAMED_FILES])}{more}"
    answer = next((event.preview for event in events if event.id == run.answer_event), "")
    answer = " ".join(_MARKDOWN.sub("", answer).split())
    return answer or next((f"{event.name} {event.preview}".strip() for event in events if event.is_tool_call), "")


def _is_vague(title: str) -> bool:
    """Whether a title is one short word or a short reply. Two words such as "Check out" can already name a task."""
    return 0 < len(title) <= MOST_VAGUE_CHARACTERS and (" " not in title or bool(_REPLY.match(title)))
