"""What an event says. Text that is stored twice is given once."""

from collections.abc import Sequence
from typing import Any

from runtree.formats.codex import kinds
from runtree.formats.codex.messages import error_text, model_texts, texts, user_images, user_text
from runtree.formats.codex.replacement import content_of_copy
from runtree.formats.codex.tools import read_call
from runtree.formats.outline import value_block
from runtree.formats.rollout import Entry, first_text, unwrap
from runtree.formats.values import as_dict, as_text
from runtree.model import Block, Event, Kind, Part

CALL_KINDS = (Kind.TOOL, Kind.SPAWN, Kind.SPAN)

_MESSAGES = kinds.PROMPT_ECHOES | kinds.INSTRUCTIONS | {kinds.USER_MESSAGE, "agent_message"}


def content(event: Event, records: Sequence[Any]) -> list[Block]:
    return blocks_of(event, [unwrap(record) for record in records])


def blocks_of(event: Event, entries: list[Entry]) -> list[Block]:
    kind, payload = entries[0]
    if event.kind is Kind.MODEL:
        return _model(entries)
    if event.kind in CALL_KINDS:
        return read_call(event.name, entries).blocks(event)
    if event.kind is Kind.ERROR:
        return [Block(Part.ERROR, error_text(payload))]
    if event.kind is Kind.COMPACTION:
        return _blocks(Part.SUMMARY, as_text(payload.get("message")))
    if kind == "compacted" and event.kind is Kind.MARK:
        return content_of_copy(event, entries[0])
    if kind in _MESSAGES:
        return _message(Part.PROMPT if event.kind is Kind.PROMPT else Part.NOTE, entries)
    if kind == "session_meta":
        instructions = as_dict(payload.get("base_instructions")).get("text") or payload.get("instructions")
        return [Block(Part.CONTEXT, text, "system") for text in texts(instructions)]
    return _notice(entries[0]) if event.kind is Kind.NOTE else []


def _blocks(part: Part, text: str) -> list[Block]:
    return [Block(part, text)] if text else []


def _model(entries: list[Entry]) -> list[Block]:
    said = (entry for entry in entries if entry.kind in kinds.MODEL_TEXTS or entry.kind in kinds.MODEL_ECHOES)
    return list(dict.fromkeys(block for entry in said for block in model_texts(entry)))


def _message(part: Part, entries: list[Entry]) -> list[Block]:
    """A message's text and images.

    The echo has the words as they were typed, and the item has the images as they were sent.
    """
    typed = next((entry for entry in entries if entry.kind in kinds.PROMPT_ECHOES), entries[0])
    sent = next((entry for entry in entries if entry.kind == kinds.USER_MESSAGE), entries[0])
    return _blocks(part, user_text(typed) or user_text(sent)) + (user_images(sent) or user_images(typed))


def _notice(entry: Entry) -> list[Block]:
    kind, payload = entry
    if kind == kinds.COMPLETE:
        return _blocks(Part.ANSWER, as_text(payload.get("last_agent_message")))
    if review := payload.get("review_output"):
        return [value_block(Part.RESULT, review)]
    return _blocks(Part.NOTE, first_text(payload, "message", "reason", "user_facing_hint", "prompt"))
