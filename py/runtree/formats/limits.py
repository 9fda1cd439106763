"""How much input is too much, and the error for any file that cannot be read. Sizes are those after unpacking."""

import json
from array import array
from itertools import accumulate
from typing import Any

from runtree.model.quick_json import loads

MIB = 2**20
DOCUMENT_BYTES = 256 * MIB
DATABASE_BYTES = 256 * MIB  # of one that must be copied to be read, as in the tab
LINE_BYTES = 64 * MIB
FILE_BYTES = 8192 * MIB
NESTING = 500

_QUOTED_CHARACTERS = 10
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))


class InputError(Exception):
    """A file that cannot be read. The message is the cause; whoever reports it adds the file's name."""


class ReadError(InputError):
    """The bytes could not be had. Chrome refuses them as soon as the file on disk has changed."""


def too_large(what: str, limit: int) -> InputError:
    size = f"{limit / (1024 * MIB):g} GiB" if limit >= 1024 * MIB else f"{limit / MIB:g} MiB"
    return InputError(f"larger than the limit of {size} for {what}")


def load_json(text: bytes) -> Any:
    """Parse UTF-8 JSON, or raise ValueError with the cause."""
    if len(text) > NESTING and nests_too_deep(text):
        raise ValueError(f"nested deeper than the limit of {NESTING} levels")
    try:
        return loads(text)
    except UnicodeDecodeError as error:
        raise ValueError(f"not valid UTF-8 at byte {error.start}") from error
    except ValueError as error:
        raise ValueError(f"not valid JSON: {_cause(error)}") from error


def _cause(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    if error.pos == 0:  # such as a code fence, a comment or a web page
        return f"it begins with {error.doc[:_QUOTED_CHARACTERS]!r}"
    # The caller numbers the lines of JSON Lines, where the parser takes each for line 1.
    line = f"line {error.lineno}, " if "\n" in error.doc else ""
    return f"{error.msg.removesuffix(' at')} at {line}column {error.colno}"


def load_object(text: bytes) -> dict[str, Any]:
    """Parse a JSON object, or raise ValueError with the cause."""
    value = load_json(text)
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def nests_too_deep(text: bytes) -> bool:
    """Whether JSON nests beyond the limit.

    Ask before parsing, because a parser that runs out of stack takes the browser's worker down with it.
    """
    if text.count(b"{") + text.count(b"[") <= NESTING:
        return False
    structure = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_BRACKETS_AS_STEPS, _ALL_BUT_STRUCTURE)
    outside_strings = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    return NESTING + 1 in accumulate(array("b", outside_strings))
