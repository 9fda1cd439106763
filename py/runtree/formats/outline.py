"""What every reader needs to turn content into an outline row and into text for search."""

import json
import re
import zlib
from collections.abc import Iterable

from runtree.model import Block, Event, Flag, Kind, Part, Status
from runtree.model.quick_json import loads

LINE_LENGTH = 120
# The argument that says most about a call, in order of preference.
TELLING_ARGUMENTS = (
    "command",
    "cmd",
    "pattern",
    "query",
    "file_path",
    "filePath",
    "path",
    "url",
    "description",
    "prompt",
)

_RATE_LIMIT = re.compile(r"(rate|usage).?limit|hit your limit|too many requests|\b429\b", re.IGNORECASE)

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode
_readable = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def one_line(text: str) -> str:
    line = " ".join(text[: LINE_LENGTH * 4].split())
    return line if len(line) <= LINE_LENGTH and len(text) <= LINE_LENGTH * 4 else line[: LINE_LENGTH - 1] + "…"


def arguments_line(arguments: object) -> str:
    if isinstance(arguments, dict):
        arguments = next((arguments[name] for name in TELLING_ARGUMENTS if arguments.get(name)), arguments)
    return one_line(" ".join(leaves(arguments)))


def describe_message(event: Event, blocks: list[Block]) -> None:
    """Fill in the row of anything but a tool call."""
    text = text_of(blocks, Part.PROMPT, Part.ANSWER, Part.SUMMARY, Part.NOTE, Part.ERROR, Part.RESULT)
    event.preview = one_line(text or text_of(blocks, Part.THINKING)) or event.preview
    event.size = len(text)
    event.digest = digest(text)


def is_message(event: Event) -> bool:
    """Whether an event is a link in the history, which the next message follows."""
    return event.kind not in (Kind.MARK, Kind.SPAN, Kind.UNKNOWN) and not event.flags & Flag.SIDE_CALL


def failure_line(said: str, exit_code: int | None = None) -> str:
    """One line on why a call failed. For a command that is its last, where it mostly says why."""
    if not exit_code:
        return one_line(said) or "Failed"
    earlier, _, last_line = said.rstrip().rpartition("\n")
    if last_line.lower().rstrip(").").endswith((f"code {exit_code}", f"code: {exit_code}")):
        last_line = earlier.rstrip().rpartition("\n")[2]
    return one_line(f"Exit code {exit_code}: {last_line}" if last_line else f"Exit code {exit_code}")


def rate_limit_flag(error: str) -> int:
    return Flag.RATE_LIMITED if _RATE_LIMIT.search(error) else 0


def unanswered_status(run: Status) -> Status:
    """The status of a call that has no result, in a run that has this status."""
    if run is Status.RUNNING:
        return run
    return Status.UNKNOWN if run in (Status.DONE, Status.UNKNOWN) else Status.INTERRUPTED


def digest(value: object) -> int:
    """A checksum that is equal for equal JSON values, whatever the order of their keys."""
    return zlib.crc32(_canonical(value).encode())


def first_mark(record: bytes) -> int:
    """The mark of a run's first line, by its value. Version 1 stored the only line of a file in another spelling."""
    return digest(loads(record))


def value_block(part: Part, value: object, label: str = "") -> Block:
    """A block for any JSON value. A structure is not indented here: that is slow, and only a view needs it."""
    if isinstance(value, str):
        return Block(part, value, label)
    return Block(part, _readable(value), label, value=value)


def text_of(blocks: Iterable[Block], *parts: Part) -> str:
    return "\n\n".join(block.text for block in blocks if block.part in parts)


def value_of(blocks: Iterable[Block], part: Part) -> object:
    """The JSON value that blocks of this part spell: their structure, or else their text, or None."""
    found = [block for block in blocks if block.part is part]
    if len(found) == 1 and found[0].value is not None:
        return found[0].value
    return text_of(found, part) if found else None


def leaves(value: object) -> list[str]:
    """The strings and numbers in a JSON value, without its field names."""
    found, waiting = [], [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, dict):
            waiting.extend(reversed(item.values()))
        elif isinstance(item, list):
            waiting.extend(reversed(item))
        elif item is not None and not isinstance(item, bool):
            found.append(str(item))
    return found


def searchable(blocks: Iterable[Block]) -> str:
    """The text of some blocks for search.

    Edits and contexts are left out, since they repeat arguments and earlier messages.
    """
    return "\n".join(
        block.text if block.value is None else "\n".join(leaves(block.value))
        for block in blocks
        if block.part not in (Part.IMAGE, Part.EDIT, Part.PATCH, Part.CONTEXT)
    )
