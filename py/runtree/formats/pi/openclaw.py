"""What OpenClaw adds to Pi's sessions: subagents, which only their keys tie to their parents, and wrapped tools."""

import re
from typing import Any

from runtree.formats.builder import Thread, side_line
from runtree.formats.limits import load_json
from runtree.formats.setups import settings_in
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_text, parsed

INDEX = "sessions.json"

# Pi puts the time before the session's id.
_FILE_NAME = re.compile(r"(?:^|/)(?:[0-9a-f]{8}-[0-9a-f-]{27}|openclaw-agent)[^/]*$")
_WRAPPER = "tool_call"  # calls any tool that the model was not shown, such as `sessions_spawn`
_TASK = re.compile(r"\[Subagent Context\].*?\n\[Subagent Task\]\s+(.+)", re.DOTALL)
_CLOSING = "\n\nBegin. Execute the assigned task"
_KEPT_FIELDS = ("spawnedBy", "label")


def wrote(path: str) -> bool:
    return _FILE_NAME.search(path) is not None


def task_in(prompt: str) -> str:
    """A subagent's task, without the stock words around it."""
    found = _TASK.match(prompt)
    return found[1].partition(_CLOSING)[0] if found else ""


def unwrapped_call(name: str, arguments: object) -> tuple[str, object]:
    inner = as_text(as_dict(arguments).get("id")).rpartition(":")[2] if name == _WRAPPER else ""
    return (inner, as_dict(arguments).get("args")) if inner else (name, arguments)


def unwrapped_result(message: dict[str, Any], text: str) -> dict[str, Any]:
    wrapping = as_dict(parsed(text) if message.get("toolName") == _WRAPPER else None)
    inner = settings_in(as_dict(wrapping.get("result")), "content", "details")
    return message | inner | {"toolName": as_dict(wrapping.get("tool")).get("name")} if inner else message


def placed(thread: Thread, source: Source) -> Thread:
    """The thread as a subagent, if the index says that it is one.

    A spawn names its child by a key, and the index says which session has that key.
    """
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
    """The thread as the subagent that has this key.

    Its entry of the index is kept with it, so that it can be rebuilt.
    """
    kept = {"sessionId": thread.id} | {name: about[name] for name in _KEPT_FIELDS if about.get(name)}
    agent = as_text(about.get("label")) or "subagent"
    return thread._replace(agent=agent, known_as=key, side_lines=[side_line(INDEX, {key: kept})])
