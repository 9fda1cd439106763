"""What an event says. One fact is written in up to seven records, and is given once."""

from collections.abc import Sequence
from typing import Any

from runtree.formats.harness.meanings import TOOLS
from runtree.formats.meanings import asked_changes
from runtree.formats.outline import value_block
from runtree.formats.rollout import Entry, first_text, unwrap
from runtree.formats.values import as_dict, as_list, as_text, parsed
from runtree.model import Block, Event, Kind, Part

_PARTS = {Kind.PROMPT: Part.PROMPT, Kind.NOTE: Part.NOTE, Kind.COMPACTION: Part.SUMMARY, Kind.ERROR: Part.ERROR}


def content(event: Event, records: Sequence[Any]) -> list[Block]:
    return blocks_of(event, [unwrap(record) for record in records])


def blocks_of(event: Event, entries: list[Entry]) -> list[Block]:
    if event.kind is Kind.MODEL:
        return _model(entries)
    if event.is_tool_call:
        return _tool(event, entries)
    text = first_text(entries[0].payload, "content", "summary", "error", "reason")
    return [Block(_PARTS[event.kind], text)] if text and event.kind in _PARTS else []


def arguments_of(entries: list[Entry]) -> Any:
    for _, payload in entries:
        if (text := as_dict(payload.get("input", payload)).get("argumentsJson")) is not None:
            return parsed(text)
    return None


def _model(entries: list[Entry]) -> list[Block]:
    blocks, completed, written, streamed = [], [], [], []
    for kind, payload in entries:
        if kind == "event/assistant_delta":
            streamed.append(as_text(payload.get("delta")))
        elif kind == "event/model_requested":
            blocks += [
                _context(as_dict(message)) for message in as_list(as_dict(payload.get("request")).get("messages"))
            ]
        elif kind == "event/model_completed":
            completed += [
                as_text(as_dict(message).get("text")) for message in as_list(payload.get("assistantMessages"))
            ]
        elif kind == "message/assistant":
            written.append(as_text(payload.get("content")))
    said = next((texts for texts in (completed, written) if any(texts)), ["".join(streamed)])
    blocks += [Block(Part.ANSWER, text) for text in said if text]
    errors = (as_text(payload.get("error")) for kind, payload in entries if kind == "event/run_failed")
    return blocks + [Block(Part.ERROR, error) for error in errors]


def _context(message: dict[str, Any]) -> Block:
    said = message.get("content") or {name: value for name, value in message.items() if name not in ("role", "content")}
    return value_block(Part.CONTEXT, said or "", as_text(message.get("role")))


def _tool(event: Event, entries: list[Entry]) -> list[Block]:
    arguments = arguments_of(entries)
    blocks = [] if arguments is None else [value_block(Part.ARGUMENTS, arguments)]
    blocks += asked_changes(TOOLS, event.name, arguments)
    for kind, payload in entries:
        if kind == "event/approval_resolved":
            blocks.append(Block(Part.NOTE, as_text(as_dict(payload.get("resolution")).get("type")), "approval"))
    outputs = (payload[name] for _, payload in entries for name in ("modelOutput", "output") if name in payload)
    output = next(outputs, None)
    return blocks if output is None else [*blocks, value_block(Part.RESULT, output)]
