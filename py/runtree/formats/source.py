"""One input file, as a reader sees it: already unpacked, and within the limits."""

import json
import re
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from io import BytesIO
from itertools import islice, takewhile
from typing import IO, Any, NamedTuple

from runtree.formats import limits
from runtree.formats.limits import InputError, ReadError, load_json, too_large
from runtree.formats.values import as_record
from runtree.model.annotation import StoredAnnotation

__all__ = ["Checkpoint", "InputError", "Line", "Source", "StaleCheckpointError"]

OPENING_LINES = 40
ENDING_LINES = 3  # more than one, because the last may be broken
OPENING_BYTES = 2 * limits.MIB  # fewer lines must do where they are long
HEAD_BYTES = 4096
LISTED_LINES = 100  # further broken lines are only counted

_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz|\.zstd?)?$", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(\[\s*)*\{\s*"')
# Agents save tool output under such names, and it may well begin like JSON.
_TEXT_NAME = re.compile(r"\.(txt|md|log|output)$", re.IGNORECASE)
_BARE_RETURNS = "its lines end in a carriage return alone; save it with LF or CRLF"


class Line(NamedTuple):
    number: int
    offset: int
    raw: bytes
    record: dict[str, Any]


class Checkpoint(NamedTuple):
    """Where to resume a file.

    Reading on from this line, with this state, yields every run that may yet change and all later ones.
    """

    number: int
    offset: int
    state: dict[str, Any]  # the reader's own; small, and fit for JSON. A "format" in it is believed by `detect`


class StaleCheckpointError(Exception):
    """A new line refers further back than the checkpoint remembers. The file is then read from its top."""


class _Shape(NamedTuple):
    records: list[dict[str, Any]]  # the first of a file of lines; all of a document
    document: Any = None
    fault: str = ""  # why it is neither lines nor a document
    is_one_line: bool = False  # a document that may be the first line of many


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
    # Why `lines` ended before the file did. To a reader it is as if the rest had not been written yet.
    interruptions: list[str] = field(default_factory=list)
    began_at_top: bool = False  # `lines` did
    is_reassembled: bool = False  # from stored runs, so its placeholders are our own
    local: str = ""  # its path on this computer, where a library can open it in place
    # Set by a reader that used more than it got from here, so that the file is never taken for unchanged.
    is_volatile: bool = False
    # The opening lines' objects, by their bytes. `lines` takes each from here, and so need not parse it again.
    _parsed: dict[bytes, dict[str, Any]] = field(default_factory=dict, init=False, repr=False)
    annotations: list[StoredAnnotation] = field(default_factory=list)  # what the user wrote, where the file is a backup

    def names_in(self, folder: str) -> list[str]:
        """The files directly in a folder of the same import, which is named as a sibling is."""
        return [name for name in (self.sibling(folder) or b"").decode(errors="replace").split("/") if name]

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which to tell a binary format."""
        self.stream.seek(0)
        return self.stream.read(HEAD_BYTES)

    @property
    def opening(self) -> list[dict[str, Any]]:
        """The first lines' objects, an array's first objects, or the one that is the file: enough to tell a format."""
        return self._shape.records[:OPENING_LINES]

    def ending(self, containing: bytes) -> list[dict[str, Any]]:
        """The objects of the last lines that contain these bytes, or all of a document's. `lines` reports faults."""
        if self._shape.document is not None:
            return self._shape.records
        lines = self._raw_lines(self.checkpoint.offset if self.checkpoint else 0)
        readable = takewhile(lambda line: len(line) <= limits.LINE_BYTES, lines)
        last = deque((line for line in readable if containing in line), ENDING_LINES)
        return [record for _, record in _objects_among(last)]

    @property
    def fault(self) -> str:
        """What is wrong with a file that was meant to be JSON and is not; otherwise empty."""
        return "" if _TEXT_NAME.search(self.path) else self._shape.fault

    @property
    def document(self) -> Any:
        if self._shape.document is None:
            raise InputError(self._shape.fault or "not one JSON document")
        return self._shape.document

    def whole(self) -> bytes:
        """All the bytes, for a binary format."""
        return _read_whole(self.stream)

    def objects(self) -> Iterator[dict[str, Any]]:
        """The records of `lines`, for a reader that needs neither their bytes nor their places."""
        return (line.record for line in self.lines()) if self._shape.document is None else iter(self._shape.records)

    def new_objects(self) -> Iterator[dict[str, Any]]:
        """As `objects`, for a reader that needs none of them twice: at the end, the checkpoint moves past the last."""
        if (self.checkpoint and self.checkpoint.offset) or self._shape.document is None:
            line = None
            for line in self.lines():
                yield line.record
            if line:
                self.checkpoint = self._past(line.number, line.offset)
        else:
            yield from self._shape.records
            # An object on one line may be the first of many.
            if isinstance(self._shape.document, dict) and 0 < (past := self._past(1, 0)).offset <= limits.LINE_BYTES:
                self.checkpoint = None if self._utf8.read(1) else past

    def lines(self, containing: bytes = b"") -> Iterator[Line]:
        """Every line that holds a JSON object. The others are added to `problems`.

        A document counts as one line, and an array as one for each object in it. A reader that only looks ahead can
        name bytes that it needs a line to contain, so that others are passed over without being parsed.
        """
        first, offset, _ = self.checkpoint or (1, 0, None)
        if not offset and self._shape.fault:
            raise InputError(self._shape.fault)
        self.began_at_top = (first, offset) == (1, 0)
        if offset or self._shape.document is None:
            return self._lines(first, offset, containing)
        if self._shape.is_one_line:
            return self._only_line()
        numbered = islice(enumerate(self._shape.records, 1), first - 1, None)
        return (Line(number, 0, as_record(record), record) for number, record in numbered)

    def _lines(self, first: int, offset: int, containing: bytes) -> Iterator[Line]:
        limit, broken = limits.LINE_BYTES, 0
        parsed = {} if offset else self._parsed
        for number, line in enumerate(self._raw_lines(offset) if containing else self._readable(offset), first):
            if len(line) > limit:
                raise too_large(f"a line (line {number})", limit)
            if containing in line and (raw := line.removeprefix(BOM_UTF8).strip()):
                try:
                    record = parsed.pop(raw) if parsed and raw in parsed else load_json(raw)
                    if type(record) is not dict:
                        raise ValueError("not a JSON object")
                except ValueError as error:
                    if (broken := broken + 1) <= LISTED_LINES:
                        ending = "" if line.endswith(b"\n") else " (the last, perhaps still being written)"
                        self.problems.append(f"line {number}{ending}: {error}")
                else:
                    yield Line(number, offset, raw, record)
            offset += len(line)
        if broken > LISTED_LINES:
            self.problems.append(f"{broken - LISTED_LINES} more lines could not be read")

    def _only_line(self) -> Iterator[Line]:
        """The only line of a file, with its own bytes. Otherwise it would be another record once the file has grown."""
        offset = 0
        for number, line in enumerate(self._raw_lines(0), 1):
            if raw := line.removeprefix(BOM_UTF8).strip():
                yield Line(number, offset, raw, self._shape.document)
            offset += len(line)

    def _readable(self, offset: int) -> Iterator[bytes]:
        try:
            yield from self._raw_lines(offset)
        except ReadError as error:
            self.interruptions.append(f"only its beginning is stored, for the rest {error}")

    def _past(self, number: int, offset: int) -> Checkpoint:
        """A checkpoint just after this line, or at its beginning if it has not ended yet or can no longer be read."""
        line = b"" if self.interruptions else next(self._raw_lines(offset))
        return (
            Checkpoint(number + 1, offset + len(line), {}) if line.endswith(b"\n") else Checkpoint(number, offset, {})
        )

    def _raw_lines(self, offset: int) -> Iterator[bytes]:
        """The lines from an offset on. One that is too long is cut one byte past the limit."""
        self._utf8.seek(offset)
        return iter(partial(self._utf8.readline, limits.LINE_BYTES + 1), b"")

    @cached_property
    def _utf8(self) -> IO[bytes]:
        encoding = json.detect_encoding(self.head)
        if encoding.startswith("utf-8"):
            return self.stream
        try:
            return BytesIO(self.whole().decode(encoding, "surrogatepass").encode("utf-8", "surrogatepass"))
        except UnicodeDecodeError as error:
            raise InputError(f"not valid JSON: it begins as {encoding.upper()} text, but is not") from error

    @cached_property
    def _shape(self) -> _Shape:
        start = self.head.decode(json.detect_encoding(self.head), "ignore")
        if not (_JSON_NAME.search(self.path) or _JSON_START.match(start)):
            return _Shape([])
        if len(self.head) < HEAD_BYTES and not start.strip():
            return _Shape([], fault="the file is empty")
        try:
            lines = self._first_lines()
        except InputError as error:  # it may yet be a binary format, under a name like JSON's
            return _Shape([], fault=str(error))
        if _are_json_lines(lines) and (found := list(_objects_among(lines))):
            self._parsed = dict(found)
            return _Shape([record for _, record in found])
        # A line beyond the limit has been cut to the size of a head.
        is_one_line = len(lines) == 1 and lines[0].endswith(b"}") and len(lines[0]) != HEAD_BYTES
        del lines  # a document on one line is large, and is about to be read again
        try:
            document = load_json(_read_whole(self._utf8))
        except ValueError as error:
            return _Shape([], fault=_BARE_RETURNS if "}\r{" in start else str(error))
        items = document if isinstance(document, list) else [document]
        return _Shape([item for item in items if isinstance(item, dict)], document, is_one_line=is_one_line)

    def _first_lines(self) -> list[bytes]:
        lines: list[bytes] = []
        size = 0
        for line in islice(self._raw_lines(0), OPENING_LINES * 10):  # blank lines are passed over, but not for ever
            if len(line) > limits.LINE_BYTES:
                return [*lines, line[:HEAD_BYTES].strip()]  # fine in a document; otherwise `lines` will refuse it
            if raw := line.removeprefix(BOM_UTF8).strip():
                lines.append(raw)
                size += len(raw)
            if len(lines) == OPENING_LINES or (len(lines) > 2 and size > OPENING_BYTES):
                break
        return lines


def _are_json_lines(lines: list[bytes]) -> bool:
    """Whether these are JSON lines.

    Inside one document, a line that is a whole object can be followed only by a comma or a closing bracket.
    """
    return len(lines) > 1 and any(
        line.startswith(b"{") and line.endswith(b"}") and not following.startswith((b",", b"]", b"}"))
        for line, following in zip(lines, [*lines[1:], b""], strict=True)
    )


def _objects_among(lines: Iterable[bytes]) -> Iterator[tuple[bytes, dict[str, Any]]]:
    for line in lines:
        try:
            record = load_json(line)
        except ValueError:
            continue  # `Source.lines` reports it
        if isinstance(record, dict):
            yield line, record


def _read_whole(stream: IO[bytes]) -> bytes:
    # In pieces, because asking for the limit at once would allocate all of it, and WebAssembly memory never shrinks.
    stream.seek(0)
    whole = BytesIO()
    while piece := stream.read(limits.MIB):
        whole.write(piece)
        if whole.tell() > limits.DOCUMENT_BYTES:
            raise too_large("one document", limits.DOCUMENT_BYTES)
    return whole.getvalue()
