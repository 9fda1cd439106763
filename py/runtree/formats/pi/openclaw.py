"""What OpenClaw adds to Pi's sessions: subagents, which only their keys tie to their parents."""

import re
from typing import Any

from runtree.formats.builder import Thread, side_line
from runtree.formats.limits import load_json
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_text

INDEX = "sessions.json"

# Pi puts the time before the session's id.
_FILE_NAME = re.compile(r"(?:^|/)(?:[0-9a-f]{8}-[0-9a-f-]{27}|openclaw-agent)[^/]*$")
_KEPT_FIELDS = ("spawnedBy", "label")


def wrote(path: str) -> bool:
    return _FILE_NAME.search(path) is not None


def placed(thread: Thread, source: Source) -> Thread:
    """A spawn names its child by a key, and the index says which session has that key."""
    try:
        index = as_dict(load_json(source.sibling(INDEX) or b"{}"))
    except ValueError as error:
        source.problems.append(f"{INDEX}: {error}")
        return thread
    for key, about in index.items():
        if is_subagent(key) and as_dict(about).get("sessionId") == thread.id:
            return as_subagent(thread, key, about)
    return thread


def is_subagent(key: str) -> bool:
    return ":subagent:" in key


def as_subagent(thread: Thread, key: str, about: dict[str, Any]) -> Thread:
    """Its entry of the index is kept with it, so that it can be rebuilt."""
    kept = {"sessionId": thread.id} | {name: about[name] for name in _KEPT_FIELDS if about.get(name)}
    agent = as_text(about.get("label")) or "subagent"
    return thread._replace(agent=agent, known_as=key, side_lines=[side_line(INDEX, {key: kept})])
