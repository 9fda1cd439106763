"""What an event says, decoded from its records."""

from collections.abc import Iterator, Sequence
from typing import Any

from runtree.formats.changes import change_blocks
from runtree.formats.claude_code.meanings import changes_of
from runtree.formats.claude_code.origin import SIDECAR
from runtree.formats.claude_code.records import (
    Record,
    Voice,
    as_typed,
    attachment_text,
    blocks_in,
    blocks_of,
    system_text,
    text_in,
    text_of,
    without_tags,
)
from runtree.formats.outline import value_block
from runtree.formats.values import as_dict, as_text
from runtree.model import Block, Event, Flag, Kind, Part


def content(event: Event, records: Sequence[Any]) -> list[Block]:
    said = [record for record in map(as_dict, records) if record.get("type") != "progress"]
    if not said or event.flags & Flag.SIDE_CALL:
        return []
    if event.is_tool_call:
        return list(_tool(event, said))
    if event.kind is Kind.MODEL:
        return list(_response(said))
    if event.kind is Kind.COMPACTION:
        return [Block(Part.SUMMARY, text_of(record)) for record in said if record.get("isCompactSummary")][:1]
    return _note(event, said[0])


def _distinct_blocks(records: list[Record]) -> list[Record]:
    """The content blocks of these records, each once.

    A line may be written twice, or repeat the blocks of the line before.
    """
    found: list[Record] = []
    for record in records:
        found += [block for block in blocks_of(record) if block not in found]
    return found


def _response(records: list[Record]) -> Iterator[Block]:
    for block in _distinct_blocks(records):
        kind = as_text(block.get("type"))
        if kind in ("text", "thinking"):
            if text := as_text(block.get(kind)):
                yield Block(Part.ANSWER if kind == "text" else Part.THINKING, text)
        elif kind not in ("tool_use", "redacted_thinking"):
            yield value_block(Part.NOTE, block, kind)


def _tool(event: Event, records: list[Record]) -> Iterator[Block]:
    tool_id = event.id.partition("#")[0]
    saved = next((as_text(record.get("text")) for record in records if record.get("type") == SIDECAR), None)
    for block in _distinct_blocks(records):
        if block.get("type") == "tool_use" and as_text(block.get("id")).partition("#")[0] == tool_id:
            yield value_block(Part.ARGUMENTS, block.get("input"))
            yield from change_blocks(changes_of(event.name, block.get("input"), *_outcome(tool_id, records)))
        elif _answers(block, tool_id):
            result = _message(Part.ERROR if block.get("is_error") else Part.RESULT, block.get("content"))
            if saved is None:
                yield from result or [Block(Part.RESULT, "")]
            else:
                yield Block(Part.ERROR if block.get("is_error") else Part.RESULT, saved, "full output")
                yield Block(Part.NOTE, text_in(block.get("content")), "the preview that the model saw")


def _answers(block: Record, tool_id: str) -> bool:
    return block.get("type") == "tool_result" and as_text(block.get("tool_use_id")).partition("#")[0] == tool_id


def _outcome(tool_id: str, records: list[Record]) -> tuple[Record, Record]:
    """A call's result, and the details beside it. Details that several results share are no one's."""
    for record in reversed(records):
        results = [block for block in blocks_of(record) if block.get("type") == "tool_result"]
        if own := next((block for block in results if _answers(block, tool_id)), None):
            return own, as_dict(record.get("toolUseResult")) if len(results) == 1 else {}
    return {}, {}


def _message(part: Part, said: object) -> list[Block]:
    blocks = []
    if text := text_in(said):
        blocks.append(Block(part, without_tags(text) if part is Part.PROMPT else text))
    for block in blocks_in(said):
        kind, source = as_text(block.get("type")), as_dict(block.get("source"))
        if kind == "image" and (data := as_text(source.get("data"))):
            blocks.append(Block(Part.IMAGE, f"data:{as_text(source.get('media_type'))};base64,{data}"))
        elif kind not in ("text", "tool_result"):
            blocks.append(value_block(Part.NOTE, block, kind))
    return blocks


def _note(event: Event, record: Record) -> list[Block]:
    kind, attachment = record.get("type"), as_dict(record.get("attachment"))
    if event.kind is Kind.PROMPT or event.name == Voice.NOTIFICATION:
        part = Part.PROMPT
    elif event.error:
        part = Part.ERROR
    else:
        part = Part.SUMMARY if event.name == Voice.SUMMARY else Part.NOTE
    if event.name == Voice.COMMAND:
        text = as_typed(text_of(record))
    elif kind in ("user", "assistant"):
        return _message(part, as_dict(record.get("message")).get("content"))
    elif attachment.get("type") == "queued_command":
        return _message(part, attachment.get("prompt"))
    elif kind == "attachment":
        text = attachment_text(attachment)
    else:
        text = system_text(record) if kind == "system" else ""
    return [Block(part, text) if text else value_block(Part.NOTE, record)]
