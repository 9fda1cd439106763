"""One input file, as a reader sees it: already unpacked, and within the limits."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import IO, Any, NamedTuple

OPENING_LINES = 40


class InputError(Exception):
    """A file that cannot be read. The message is the cause; whoever reports it adds the file's name."""


class Line(NamedTuple):
    number: int
    offset: int
    raw: bytes
    record: dict[str, Any]


class Checkpoint(NamedTuple):
    """Reading on from this line, with this state, yields every run that may yet change and all later ones."""

    number: int
    offset: int
    state: dict[str, Any]  # the reader's own; small, and fit for JSON


@dataclass
class Source:
    path: str  # with forward slashes, from the chosen folder down
    stream: IO[bytes]
    # Reads another file of the same import, named relative to this one's folder.
    sibling: Callable[[str], bytes | None] = lambda _: None
    # Given: where `lines` begins, because the file has only grown. A reader that can resume moves it forward.
    checkpoint: Checkpoint | None = None
    # Records that were left out or repaired, each with its cause.
    problems: list[str] = field(default_factory=list)

    @cached_property
    def opening(self) -> list[dict[str, Any]]:
        """The first records of a file of JSON lines, or the whole of a JSON document: enough to tell its format."""
        self.stream.seek(0)
        lines = [line.record for line in islice(self._lines(1, 0, []), OPENING_LINES)]
        if lines:
            return lines
        return [self.document] if isinstance(self.document, dict) else []

    @cached_property
    def document(self) -> Any:
        self.stream.seek(0)
        try:
            return json.loads(self.stream.read())
        except ValueError as error:
            raise InputError(f"not valid JSON: {error}") from error

    def lines(self) -> Iterator[Line]:
        """Every line that holds a JSON object. The others are added to `problems`."""
        number, offset, _ = self.checkpoint or (1, 0, None)
        self.stream.seek(offset)
        return self._lines(number, offset, self.problems)

    def _lines(self, first: int, offset: int, problems: list[str]) -> Iterator[Line]:
        for number, line in enumerate(self.stream, first):
            if raw := line.strip():
                try:
                    record = json.loads(raw)
                except ValueError as error:
                    problems.append(f"line {number}: not valid JSON: {error}")
                else:
                    if isinstance(record, dict):
                        yield Line(number, offset, raw, record)
            offset += len(line)
