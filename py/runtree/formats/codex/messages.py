"""The text and images of messages, in each of the shapes that they are stored in."""

import re
from typing import Any

from runtree.formats.codex import kinds
from runtree.formats.rollout import Entry, first_text
from runtree.formats.values import as_dict, as_list, as_text
from runtree.model import Block, Part

ENCRYPTED = "[encrypted]"

# Codex wraps what it injects in a tag, nearly always of several words.
_INJECTED = re.compile(r"\s*(?:<(skill|permissions instructions|[a-z]+(?:_[a-z]+)+)[ >]|# (AGENTS\.md) instructions)")
_IMAGE_WRAPPER = re.compile(r"<image(?: name=[^>]*)?>|</image>")


def injection_name(text: str) -> str:
    """The name of what Codex injected as a user message. It is empty for one that a person typed."""
    found = _INJECTED.match(text)
    return (found[1] or found[2]) if found else ""


def body(payload: dict[str, Any]) -> dict[str, Any]:
    """A record's fields, which a paginated file holds in an item and others in the payload itself."""
    item = payload.get("item")
    return item if isinstance(item, dict) else payload


def texts(content: object) -> list[str]:
    if isinstance(content, str):
        return [content] if content else []
    found = []
    for block in as_list(content):
        if not isinstance(block, dict):
            text = block
        elif block.get("type") == "encrypted_content":
            text = ENCRYPTED
        else:
            text = block.get("text")
        if text and isinstance(text, str):
            found.append(text)
    return found


def images(content: object) -> list[Block]:
    """The images that a message holds. An address is shown as text, and never fetched."""
    urls = [as_text(block.get("image_url") if isinstance(block, dict) else block) for block in as_list(content)]
    return [Block(Part.IMAGE if url.startswith("data:") else Part.NOTE, url) for url in urls if url]


def user_text(entry: Entry) -> str:
    message = body(entry.payload)
    pieces = texts(message.get("content") or message.get("message"))
    return "\n".join([piece for piece in pieces if not _IMAGE_WRAPPER.fullmatch(piece)])


def user_images(entry: Entry) -> list[Block]:
    message = body(entry.payload)
    return images(message.get("images") or [as_dict(block) for block in as_list(message.get("content"))])


def model_texts(entry: Entry) -> list[Block]:
    message = body(entry.payload)
    if entry.kind == kinds.ASSISTANT_MESSAGE or entry.kind in kinds.ANSWER_ECHOES:
        text = "".join(texts(message.get("content") or message.get("message")))
        return [Block(Part.ANSWER, text)] if text else []
    fields = ("summary", "summary_text", "content", "raw_content", "text")
    return [Block(Part.THINKING, text) for name in fields if name in message for text in texts(message[name])]


def error_text(payload: dict[str, Any]) -> str:
    error = payload.get("error")
    about = error if isinstance(error, dict) else payload
    return as_text(error) or first_text(about, "message", "codex_error_info") or "The turn failed."
