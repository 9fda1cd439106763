"""OpenCode's tool calls. One part holds a call and its result."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from runtree.formats.builder import Call, Item, Result
from runtree.formats.changes import hunks_of
from runtree.formats.meanings import COMMON_TOOLS, PATCHES, RUNS, SEARCHES, WAITS, Tools, as_exit_code
from runtree.formats.values import as_dict, as_id, as_list, as_text, as_time
from runtree.model import Block, Change, Effect, Flag, Part, Status

Record = dict[str, Any]

# Plugins and MCP servers add tools of their own.
TOOLS: Tools = {
    **COMMON_TOOLS,
    "bash": RUNS,
    "shell": RUNS,
    "patch": PATCHES,
    "list": SEARCHES,
    "codesearch": SEARCHES,
    "question": WAITS,
}

_DELEGATING = ("task", "subagent")
_ABORTED = ("Tool execution aborted", "User aborted the command")
_ENDING_LENGTH = 200


def call_and_result(part: Record, call_id: str | None, is_aborted: bool) -> Iterator[Item]:
    state, name = as_dict(part.get("state")), as_text(part.get("tool"))
    facts, (started, ended) = as_dict(state.get("metadata")), times_of(part)
    child = as_id(facts.get("sessionId") or facts.get("sessionID")) if name in _DELEGATING else None
    yield Call(id=call_id, name=name, arguments=state.get("input"), started=started, child=child)
    if state.get("status") not in ("completed", "error"):
        return
    result = Result(as_text(state.get("output")), id=call_id, name=name, ended=ended, amend=partial(_amended, facts))
    result.blocks = attached(list(map(as_dict, as_list(state.get("attachments")))))
    result.exit_code = as_exit_code(facts.get("exit"))
    result.flags = Flag.TRUNCATED if facts.get("truncated") is True else 0
    if state.get("status") == "error":
        result.error = as_text(state.get("error"))
        result.text = result.text or result.error
    if state.get("status") == "error" or name == "invalid":
        result.status = Status.FAILED
    says_aborted = any(words in result.text[-_ENDING_LENGTH:] for words in _ABORTED)
    if (is_aborted and result.error) or (says_aborted and (result.error or facts.get("exit", 0) is None)):
        result.status = Status.INTERRUPTED
    yield result


def times_of(part: Record) -> tuple[float | None, float | None]:
    time = as_dict(as_dict(part.get("state")).get("time"))
    return as_time(time.get("start")), as_time(time.get("end"))


def attached(files: list[Record]) -> list[Block]:
    blocks = []
    for file in files:
        url, name = as_text(file.get("url")), as_text(file.get("filename"))
        if url.startswith("data:image/"):
            blocks.append(Block(Part.IMAGE, url, name))
        else:
            blocks.append(Block(Part.NOTE, name or url.partition(",")[0], "attached file"))
    return blocks


def _amended(facts: Record, change: Change) -> Change:
    if change.effect is Effect.WRITE and isinstance(existed := facts.get("exists"), bool):
        return change._replace(effect=Effect.EDIT if existed else Effect.CREATE)
    if not change.replacements:
        return change
    recorded = as_dict(facts.get("filediff"))
    if isinstance(recorded.get("before"), str) and isinstance(recorded.get("after"), str):
        change = change._replace(before=recorded["before"], after=recorded["after"])
    return change._replace(patch=hunks_of(as_text(recorded.get("patch") or facts.get("diff"))))
