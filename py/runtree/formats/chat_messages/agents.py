"""What a message means in the light of those before it, and of the agent that wrote the list."""

import re
from typing import Any

from runtree.formats import builder
from runtree.formats.builder import Call, Entry, Item, Note, Prompt, Response, Result
from runtree.formats.changes import edited, written
from runtree.formats.chat_messages.documents import (
    MINI,
    RETURN_CODE,
    SWE_AGENT,
    TAU,
    Record,
    action_of,
    header_in,
    is_reply,
)
from runtree.formats.chat_messages.entries import SPELT, is_step
from runtree.formats.meanings import COMMON_TOOLS, READS, Meaning, Tools
from runtree.formats.values import as_dict
from runtree.model import Action, Change, Status

State = dict[str, Any]

# The agents' prompts put these before the task.
_PREAMBLE = re.compile(r"Consider the following PR description:|Please solve this issue:|\bISSUE:\s")
_CONTAINER = re.compile(r"\A<args>\n.*\n</args>\n")
_MARKUP = re.compile(r"\s*(<[^>]*>|<returncode>.*)?")
_HANG_UP = "###STOP###"


def _edited(arguments: object) -> list[Change]:
    """The change asked of SWE-agent's `edit`, which works on the open file and names none."""
    fields = as_dict(arguments)
    return edited({"old_text": fields.get("search"), "new_text": fields.get("replace")} | fields)


TOOLS: Tools = {
    **COMMON_TOOLS,
    **dict.fromkeys(("open", "goto", "scroll_up", "scroll_down"), READS),
    **dict.fromkeys(("edit", "insert"), Meaning(Action.CHANGE, _edited)),
    "create": Meaning(Action.CHANGE, written),
}


def bare_result(_: str, result: str) -> str:
    """A result without the container's name, with which early mini-swe-agent begins it."""
    return _CONTAINER.sub("", result)


def revise(entry: Entry, record: Record, state: State) -> None:
    writer = state.setdefault("writer", header_in(record).get("writer"))
    if writer == SWE_AGENT:
        _revise_step(entry, record, state)
    if writer in (MINI, SWE_AGENT):
        _revise_for_one_task(entry, record, state)
    else:
        _revise_for_chat(entry, record, state)
    if writer == TAU:
        _revise_for_tau(entry.items[0])


def _revise_for_chat(entry: Entry, record: Record, state: State) -> None:
    first, last = entry.items[0], state.get("last")
    if isinstance(first, Response):
        entry.items = [item for item in entry.items if not (isinstance(item, Call) and item.text == SPELT)]
        # The Responses API lists the pieces of one reply as items of their own.
        state["last"] = "reply" if "role" in record else "piece"
        first.continues = last in ("reply", "piece") and "piece" in (last, state["last"])
    elif isinstance(first, Prompt):
        first.begins_run, state["last"] = last != "prompt", "prompt"
    elif isinstance(first, Result):
        state["last"] = "result"


def _revise_for_one_task(entry: Entry, record: Record, state: State) -> None:
    """Revise an entry of an agent that has one task. Once work has begun, the user's messages are the environment's."""
    first = entry.items[0]
    if isinstance(first, Prompt) and state.get("is_waiting"):
        code = RETURN_CODE.search(first.text)
        entry.items[0] = Result(first.text, blocks=first.blocks, exit_code=int(code[1]) if code else None)
    elif isinstance(first, Prompt):
        first.begins_run, state["has_task"] = not state.get("has_task"), True
        first.title = _PREAMBLE.split(first.text, 1)[-1]
    if isinstance(result := entry.items[0], Result) and result.exit_code and not result.error:
        # A command mostly says why it failed in its last line, which here is a closing tag.
        said = (line for line in reversed(result.text.splitlines()) if not _MARKUP.fullmatch(line))
        result.error = next(said, f"Exit code {result.exit_code}")
    state["is_waiting"] = is_reply(record) and isinstance(entry.items[-1], Call)


def _revise_step(entry: Entry, record: Record, state: State) -> None:
    first = entry.items[0]
    if is_step(record) and state.pop("action", None) == action_of(record):
        entry.items = [builder.mark("step")]
    elif isinstance(first, Response):
        state["action"] = None if is_step(record) else action_of(record)
        if first.text.startswith("Exit due to"):  # SWE-agent's own words
            entry.items = [Note(first.text, name="exit")]


def _revise_for_tau(first: Item) -> None:
    if isinstance(first, Prompt) and _HANG_UP in first.text:
        first.begins_run = False
    elif isinstance(first, Result) and first.text.startswith("Error: "):
        first.status = Status.FAILED
