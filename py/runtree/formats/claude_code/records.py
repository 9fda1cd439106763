"""What single records say: their text, and who is really speaking in a `user` record."""

import re
from enum import StrEnum
from typing import Any

from runtree.formats.outline import leaves
from runtree.formats.values import as_dict, as_list, as_text

Record = dict[str, Any]

SYNTHETIC_MODEL = "<synthetic>"
BOOKKEEPING = frozenset(
    {
        "agent-name",
        "ai-title",
        "bridge-session",
        "continued-in",
        "cost-state",
        "custom-title",
        "file-history-snapshot",
        "last-prompt",
        "mode",
        "permission-mode",
        "pr-link",
        "progress",
        "queue-operation",
        "summary",
        "worktree-state",
    }
)

_REQUEST_COPIES = "api-request"  # begins the types that repeat each request, messages and all
_INJECTED = ("ide_opened_file", "ide_selection", "system-reminder")
_FIELD = re.compile(r"<([\w-]{1,40})>([^<]*)")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_COMMAND_TAGS = re.compile(r"</?(?:local-command|bash)-[a-z]+>")


class Voice(StrEnum):
    """What a `user` record is. The value names its event."""

    PROMPT = "user"
    NOTIFICATION = "task notification"
    INTERRUPTION = "interruption"
    COMMAND = "local command"
    CONTEXT = "context"
    SUMMARY = "summary"
    RESULTS = "results"


def blocks_in(content: object) -> list[Record]:
    if isinstance(content, list):
        if len(content) == 1 and isinstance(content[0], dict):
            return content  # nearly every line
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}] if isinstance(content, str) else []


def blocks_of(record: Record) -> list[Record]:
    return blocks_in(as_dict(record.get("message")).get("content"))


def text_in(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join([text for block in blocks_in(content) if (text := as_text(block.get("text")))])


def text_of(record: Record) -> str:
    return text_in(as_dict(record.get("message")).get("content"))


def parent_of(record: Record) -> str:
    return as_text(record.get("parentUuid") or record.get("logicalParentUuid"))


def is_bookkeeping(record: Record) -> bool:
    """Whether a record is no part of the conversation.

    New types appear often, so this includes any with neither a uuid nor a message.
    """
    kind = as_text(record.get("type"))
    return kind in BOOKKEEPING or kind.startswith(_REQUEST_COPIES) or not ("uuid" in record or "message" in record)


def voice_of(record: Record) -> Voice:
    content = as_dict(record.get("message")).get("content")
    for block in as_list(content):
        if isinstance(block, dict) and block.get("type") == "tool_result":
            return Voice.RESULTS
    if record.get("isCompactSummary"):
        return Voice.SUMMARY
    return Voice.CONTEXT if record.get("isMeta") else voice_in(text_in(content))


def voice_in(text: str) -> Voice:
    opening = text[:80].lstrip()
    if opening.startswith(("<command-name>", "<local-command-", "<bash-")):
        return Voice.COMMAND
    if opening.startswith("[Request interrupted"):
        return Voice.INTERRUPTION
    return Voice.NOTIFICATION if opening.startswith("<task-notification>") else Voice.PROMPT


def tagged(text: str, tag: str) -> str:
    """The text inside the first such element. Trace text is hostile, so no pattern is left to backtrack over it."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def without_envelope(text: str) -> str:
    """What a teammate's message says. Any other text is returned as it is."""
    if not text[:80].lstrip().startswith("<teammate-message"):
        return text
    # An attribute may hold a ">", but no line break.
    inside = text.partition(">\n" if ">\n" in text.partition("</teammate-message>")[0] else ">")[2]
    return inside.partition("</teammate-message>")[0].strip()


def without_tags(text: str) -> str:
    """All that a command or a notification says, in plain words. Any other text is returned as it is."""
    if text[:80].lstrip().startswith("<command-"):
        return as_typed(text)
    if voice_in(text) is not Voice.NOTIFICATION:
        return text
    paragraphs = []
    for notification in text.split("<task-notification>")[1:]:
        inside, _, after = notification.partition("</task-notification>")
        result = tagged(inside, "result")
        fields = _FIELD.findall(inside.replace(result, "", 1))
        facts = (
            f"{name.replace('-', ' ')}: {value.strip()}"
            for name, value in fields
            if name != "summary" and value.strip()
        )
        paragraphs += [tagged(inside, "summary"), result, " · ".join(facts), after.strip()]
    return "\n\n".join(filter(None, paragraphs)) or as_typed(text)


def as_typed(text: str) -> str:
    """A message as its author would recognise it: no editor context, and a command as it was entered."""
    if "<" not in text:
        return text
    if voice_in(text) is Voice.NOTIFICATION:
        return tagged(text, "summary") or "Background task reported back"
    if text.lstrip().startswith("<command-"):
        return (
            f"{tagged(text, 'command-name') or tagged(text, 'command-message')} {tagged(text, 'command-args')}".strip()
        )
    if voice_in(text) is Voice.COMMAND:
        return _COLOURS.sub("", _COMMAND_TAGS.sub(" ", text.replace("<bash-input>", "! "))).strip()
    typed = without_envelope(text)
    for tag in _INJECTED:
        before, *rest = typed.split(f"<{tag}>")
        typed = before + "".join(piece.partition(f"</{tag}>")[2] for piece in rest)
    return typed.strip() or text


def attachment_text(attachment: Record) -> str:
    said = attachment.get("content") or attachment.get("text")
    return "\n".join(leaves(said or [value for name, value in attachment.items() if name != "type"]))


def system_text(record: Record) -> str:
    if record.get("subtype") != "api_error":
        return _COLOURS.sub("", as_typed(as_text(record.get("content"))))
    # Each layer between the API and the CLI wraps the error once more.
    error, cause = record.get("error"), ""
    status = as_dict(error).get("status")
    while isinstance(error, dict):
        cause = cause or as_text(error.get("formatted") or error.get("message"))
        error = error.get("error")
    cause = cause or as_text(error) or "API error"
    return f"{status} {cause}" if status and str(status) not in cause else cause
