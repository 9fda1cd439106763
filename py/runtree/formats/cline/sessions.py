"""Cline's session files: one document, of messages with Anthropic's blocks."""

import re
from pathlib import PurePosixPath

from runtree.formats import builder
from runtree.formats.builder import Call, End, Entry, Item, Prompt, Response, Result, Thread
from runtree.formats.cline.tools import Record, blocks_in, counts_of, images_in, text_in
from runtree.formats.outline import value_block
from runtree.formats.source import Source
from runtree.formats.usage import UsageRule
from runtree.formats.values import as_dict, as_id, as_list, as_text, parsed
from runtree.model import Block, Part, Status

_TOKENS = UsageRule("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", cost="cost")
_PROJECT = re.compile(r"Working Directory: (.+)")
_EXIT = re.compile(r"exited with code (-?\d{1,10})\b")
_INPUT_TAG = re.compile(r"</?user_input\b[^<>]*>")
_FINISHERS = ("submit_and_exit", "attempt_completion")


def is_session(document: Record) -> bool:
    return document.keys() >= {"version", "updated_at", "sessionId", "messages"}


def split(source: Source) -> tuple[Thread, list[Record]]:
    header, path = dict(source.opening[0]), PurePosixPath(source.path)
    messages, stem = as_list(header.pop("messages")), path.name.partition(".messages")[0]
    named = _PROJECT.search(as_text(header.get("system_prompt")))
    thread = Thread(as_id(header.get("sessionId")) or stem, project=named[1].strip() if named else "")
    if header.get("agent") in ("subagent", "teammate"):
        parent = as_id(as_dict(header.get("origin")).get("parentThreadId")) or path.parent.name or thread.id
        own = f"{parent}.{stem}" if thread.id == parent else thread.id
        thread = thread._replace(id=own, parent=parent, agent=header["agent"])
    return thread, [header, *map(as_dict, messages)]


def decode(record: Record) -> Entry:
    if "role" not in record:
        return Entry([builder.mark("session")])
    items = _assistant(record) if record["role"] == "assistant" else _user(record.get("content"))
    return Entry(items, record.get("ts"), as_id(record.get("id")))


def calls_in(content: object) -> list[Call]:
    return [
        Call(id=as_id(block.get("id")), name=as_text(block.get("name")), arguments=block.get("input"))
        for block in blocks_in(content, "tool_use")
    ]


def _assistant(message: Record) -> list[Item]:
    content = message.get("content")
    response = Response(
        text_in(content),
        name=as_text(as_dict(message.get("modelInfo")).get("id")),
        thinking=text_in(content, "thinking"),
        counts=counts_of(_TOKENS, as_dict(message.get("metrics"))),
    )
    calls = calls_in(content)
    return [response, *calls] if any(call.name not in _FINISHERS for call in calls) else [response, *calls, End()]


def _user(content: object) -> list[Item]:
    results, text = list(map(_result, blocks_in(content, "tool_result"))), text_in(content)
    files = [
        Block(Part.NOTE, as_text(file.get("content")), as_text(file.get("path"))) for file in blocks_in(content, "file")
    ]
    prompt = Prompt(text, title=_INPUT_TAG.sub("", text), blocks=[*files, *images_in(content)], begins_run=not results)
    return [*results, prompt] if text or prompt.blocks or not results else [*results]


def _result(block: Record) -> Result:
    """Decode a tool's result. One call may do several things, each with its own `result`, `error` and `success`."""
    content = block.get("content")
    value = parsed(content)
    outcomes = [each for each in map(as_dict, as_list(value) or [value]) if "success" in each]
    errors = [as_text(each.get("error")) for each in outcomes if each["success"] is False]
    result = Result(id=as_id(block.get("tool_use_id")), name=as_text(block.get("name")), blocks=images_in(content))
    if outcomes and all(isinstance(each.get("result"), str) for each in outcomes):
        result.text = "\n\n".join(each["result"] for each in outcomes)
    elif isinstance(content, str) or blocks_in(content, "text") or result.blocks:
        result.text = text_in(content)
    elif content:
        result.blocks = [value_block(Part.RESULT, content)]
    if errors or block.get("is_error"):
        result.status, result.error = Status.FAILED, "\n".join(errors)
    if result.name == "run_commands" and outcomes:
        ending = _EXIT.search(result.error)
        result.exit_code = int(ending[1]) if ending else None
    return result
