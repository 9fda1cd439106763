"""What an event says, decoded from the source's records."""

from enum import StrEnum
from typing import NamedTuple

from runtree.model.meaning import Change


class Part(StrEnum):
    PROMPT = "prompt"
    CONTEXT = "context"  # a message of the request, where the source records whole requests; its label is the role
    THINKING = "thinking"
    ANSWER = "answer"
    ARGUMENTS = "arguments"
    EDIT = "edit"  # `before` becomes `text`, in the file that the label names
    PATCH = "patch"  # an edit that the source already wrote as a diff
    RESULT = "result"
    SUMMARY = "summary"
    ERROR = "error"
    IMAGE = "image"  # the text is a data URL
    NOTE = "note"


class Block(NamedTuple):
    part: Part
    text: str
    label: str = ""
    before: str = ""
    # The structure that `text` spells as JSON, if any. Search reads its values, so that field names do not match.
    value: object = None
    # On the first block that shows a change to a file: all that is known of it. Masked exports leave it behind.
    change: Change | None = None
