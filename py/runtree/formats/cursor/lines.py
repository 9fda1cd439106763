"""Each line of a Cursor transcript, as the builder's items."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any

from runtree.formats import builder
from runtree.formats.builder import Call, End, Entry, Item, Prompt, Response
from runtree.formats.cursor import plain_text
from runtree.formats.values import as_dict, as_list, as_text, as_time
from runtree.model import Block, Part, Status

Record = dict[str, Any]

_CLOCK = re.compile(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
_CLOCK_SHAPES = ("%b %d, %Y, %I:%M %p", "%B %d, %Y, %I:%M %p", "%b %d, %Y, %H:%M")
_ENDINGS = {"success": Status.DONE, "aborted": Status.INTERRUPTED, "cancelled": Status.INTERRUPTED}
_WITHHELD = "[REDACTED]"


def decode(record: Record) -> Entry:
    return Entry(list(_items(record)))


def _items(record: Record) -> Iterator[Item]:
    content = as_dict(record.get("message")).get("content")
    blocks = list(map(as_dict, as_list(content)))
    text = as_text(content) or "\n".join(as_text(each.get("text")) for each in blocks if each.get("type") == "text")
    plain = as_text(record.get(plain_text.FIELD))
    if record.get("role") == "user":
        yield _prompt(text or plain)
    elif plain:
        yield from plain_text.answer(plain)
    elif record.get("role") == "assistant":
        said = text.removesuffix(_WITHHELD).rstrip()
        yield Response(said, thinking=_WITHHELD if text.endswith(_WITHHELD) else "")
        for block in blocks:
            if block.get("type") == "tool_use":
                yield Call(name=as_text(block.get("name")), arguments=block.get("input"), status=Status.UNKNOWN)
            elif block.get("type") != "text":
                yield builder.unknown(as_text(block.get("type")) or "block")
    elif record.get("type") == "turn_ended":
        word = as_text(record.get("status"))
        status = _ENDINGS.get(word, Status.FAILED if word else Status.UNKNOWN)
        if status is Status.FAILED and (cause := as_text(record.get("error"))):
            yield builder.Failure(cause)
        yield End(name=word or "turn_ended", status=status)
    elif "sideFile" in record:
        yield builder.mark("folder")
    else:
        yield builder.unknown(as_text(record.get("type") or record.get("role")) or "line")


def _prompt(text: str) -> Prompt:
    before, opening, rest = text.partition("<user_query>")
    typed, closing, after = rest.rpartition("</user_query>")
    if not (opening and closing):
        return Prompt(text, started=_time_in(text))
    added = _CLOCK.sub("", before + after).strip()
    blocks = [Block(Part.NOTE, added, "added by Cursor")] if added else []
    return Prompt(typed.strip(), title=typed, blocks=blocks, started=_time_in(before))


def _time_in(text: str) -> float | None:
    if not (found := _CLOCK.search(text)):
        return None
    offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0))
    for shape in _CLOCK_SHAPES:
        with suppress(ValueError):
            zone = timezone(-offset if found[2] == "-" else offset)
            return as_time(datetime.strptime(found[1], shape).replace(tzinfo=zone).isoformat())
    return None
