"""Cursor's transcripts in plain text, where `user:` and `assistant:` stand on lines of their own."""

import re
from collections.abc import Iterator
from typing import Any

from runtree.formats.builder import Call, Item, Response, Result
from runtree.formats.source import Source
from runtree.model import Status

FIELD = "plainText"  # of the record that keeps one speaker's lines

_OPENING = re.compile(r"\s*user:\r?\n")
_SPEAKER = re.compile(r"^(user|assistant):\r?\n", re.MULTILINE)
_SECTION = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(r"^  (\w+): ?", re.MULTILINE)


def recognises(source: Source) -> bool:
    start = source.head.decode("utf-8-sig", "ignore")
    return bool(_OPENING.match(start)) and ("<user_query>" in start or "agent-transcripts/" in source.path)


def records(source: Source) -> Iterator[dict[str, Any]]:
    _, *pieces = _SPEAKER.split(source.whole().decode("utf-8-sig", "surrogateescape"))
    return ({"role": role, FIELD: text} for role, text in zip(pieces[::2], pieces[1::2], strict=True))


def answer(text: str) -> list[Item]:
    said, *pieces = _SECTION.split(text.replace("\r\n", "\n"))
    sections = list(zip(pieces[::2], pieces[1::2], strict=True))
    thinking = "\n\n".join(body.strip() for kind, body in sections if kind == "Thinking")
    is_only_results = bool(sections) and not said.strip() and all(kind == "Tool result" for kind, _ in sections)
    items: list[Item] = [] if is_only_results else [Response(said.strip(), thinking=thinking)]
    for kind, body in sections:
        name, _, rest = body.partition("\n")
        if kind == "Tool call":
            items.append(Call(name=name.strip(), arguments=_arguments(rest), status=Status.UNKNOWN))
        elif kind == "Tool result" and rest.strip():
            items.append(Result(rest.strip(), name=name.strip(), status=Status.UNKNOWN))
    return items


def _arguments(text: str) -> object:
    before, *pieces = _ARGUMENT.split(text)
    if before.strip():
        return text.strip()
    return {name: value.rstrip("\n") for name, value in zip(pieces[::2], pieces[1::2], strict=True)}
