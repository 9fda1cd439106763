"""Finds the lists in a file, and makes records of each: a header, the messages, and how it ended if that is told."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from typing import Any

from runtree.formats.limits import load_json
from runtree.formats.outline import digest
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_id, as_list, as_text

Record = dict[str, Any]
Conversation = tuple[Record, Iterable[Record]]

HEADER, ENDING = "messageList", "listEnding"
MINI, SWE_AGENT, TAU = "mini-swe-agent", "SWE-agent", "tau-bench"
RETURN_CODE = re.compile(r"<returncode>\s*(-?\d{1,10})\s*</returncode>")

_LISTS = ("messages", "traj", "history", "input")
_ROLES = ("system", "developer", "user", "assistant", "tool", "function", "exit")
_CONTENTS = ("content", "tool_calls", "function_call")
# Cline and Inspect keep such a list among much else, and have readers of their own.
_CLINE_FILE = re.compile(r"api_conversation_history[^/]*$")
_FOREIGN_FIELDS = ({"sessionId", "version", "updated_at"}, {"epoch", "target"})
_SUFFIXES = re.compile(r"(\.traj)?(\.(json|jsonl|ndjson))?(\.(gz|zstd?))?$", re.IGNORECASE)


def recognises(source: Source) -> bool:
    if source.is_reassembled:
        return source.sibling(HEADER) is not None
    if _CLINE_FILE.search(source.path):
        return False
    return _is_conversation(source.opening) or any(map(_list_name, source.opening))


def conversations(source: Source) -> Iterator[Conversation]:
    name = _SUFFIXES.sub("", source.path.rpartition("/")[2], 1)
    if source.is_reassembled:
        yield load_json(source.sibling(HEADER) or b""), source.objects()
    elif _is_conversation(source.opening):
        yield _conversation({}, list(source.objects()), name)
    else:
        for number, document in enumerate(source.objects(), 1):
            if not (key := _list_name(document)):
                source.problems.append(f"record {number}: it holds no list of messages with a model's reply")
                continue
            messages = [each for each in document[key] if isinstance(each, dict)]
            if len(messages) < len(document[key]):
                source.problems.append(f"record {number}: what is not an object in its {key} was left out")
            beside = {field: value for field, value in document.items() if field != key}
            yield _conversation(beside, messages, name if number == 1 else f"{name}-{number}")


def header_in(record: Record) -> Record:
    return as_dict(record.get("value")) if record.get("sideFile") == HEADER else {}


def is_reply(message: Record) -> bool:
    """Whether a model wrote this message."""
    if "role" in message:
        return as_text(message["role"]) == "assistant"
    return message.get("object") == "response" or as_text(message.get("type")).endswith(("reasoning", "_call"))


def _list_name(document: Record) -> str:
    if any(document.keys() >= fields for fields in _FOREIGN_FIELDS):
        return ""
    return next((name for name in _LISTS if _is_conversation(list(map(as_dict, as_list(document.get(name)))))), "")


def _is_conversation(items: list[Record]) -> bool:
    """Whether a list opens with a message, is mostly messages, and has a model's reply.

    Other agents' files open with a header.
    """
    if not items or not _is_message(items[0]):
        return False
    known = [item for item in items if _is_message(item)]
    return 2 * len(known) > len(items) and any(map(is_reply, known)) and any("role" in item for item in known)


def _is_message(item: Record) -> bool:
    if "role" in item:
        return item["role"] in _ROLES and not item.keys().isdisjoint(_CONTENTS)
    return is_reply(item) or as_text(item.get("type")).endswith("_call_output")


def _conversation(beside: Record, messages: list[Record], name: str) -> Conversation:
    writer, info = _writer(beside, messages), as_dict(beside.get("info"))
    name = as_id(beside.get("instance_id")) or name
    # Names such as `traj.json` recur, so the id also has what tells attempts apart and stays as the list grows.
    opening = messages[: len(list(takewhile(lambda message: not is_reply(message), messages))) + 1]
    attempt = digest([opening, *map(beside.get, ("model", "task_id", "trial"))])
    about = {"id": f"{name}-{attempt:08x}", "name": name, "writer": writer, "writesEnd": bool(writer and beside)}
    if writer == SWE_AGENT:
        messages = _with_steps(messages, list(map(as_dict, as_list(beside.pop("trajectory")))))
    if writer == TAU:
        messages.append({ENDING: {"error": info.get("error")}})
    elif writer and info.get("exit_status"):
        messages.append({ENDING: {"exit_status": info["exit_status"]}})
    return about | {"beside": beside}, messages


def _writer(beside: Record, messages: list[Record]) -> str:
    if "trajectory" in beside and "info" in beside:
        return SWE_AGENT
    if "task_id" in beside and "reward" in beside:
        return TAU
    answers = (after for before, after in pairwise(messages) if is_reply(before) and after.get("role") == "user")
    is_mini = as_text(beside.get("trajectory_format")).startswith(MINI)
    return MINI if is_mini or any(RETURN_CODE.search(str(each.get("content"))) for each in answers) else ""


def _with_steps(history: list[Record], steps: list[Record]) -> list[Record]:
    """Merge SWE-agent's steps into its history, each after the messages that tell the same.

    The history lacks some, often the last.
    """
    groups: list[list[Record]] = [[]]
    for message in history:
        if is_reply(message) and not message.get("is_demo"):
            groups.append([])
        groups[-1].append(message)
    records, waiting = groups[0], groups[:0:-1]
    for step in steps:
        if any(action_of(group[0]) == action_of(step) for group in waiting[-2:]):
            while action_of((group := waiting.pop())[0]) != action_of(step):
                records += group
            records += group
        records.append(step)
    return records + [message for group in reversed(waiting) for message in group]


def action_of(record: Record) -> str:
    return as_text(record.get("action")).strip()
