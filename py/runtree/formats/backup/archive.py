"""The lines of a backup: a heading, each annotation and run behind a frame with size and checksum, and an ending."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any

from runtree import __version__
from runtree.formats import limits
from runtree.formats.backup import entry
from runtree.formats.compression import zstd
from runtree.formats.format import Format
from runtree.formats.limits import InputError, load_json, too_large
from runtree.formats.source import LISTED_LINES, Source
from runtree.formats.values import as_count, as_dict, as_record
from runtree.model import Recording
from runtree.model.annotation import StoredAnnotation

VERSION = 2
SUFFIX = ".jsonl.zst"
_OPENING = b'{"format":"runtree-backup"'
_SHORT_LINE = 4096


class Archive:
    """A backup being written. Each call returns the file's next bytes."""

    def __init__(self) -> None:
        self.runs = 0
        self._size = 0
        self._compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})

    def begin(self, runs: int | None = None) -> bytes:
        """The heading.

        `runs` is how many the store has, by which a backup that was cut off can say how many it lacks.
        """
        heading = {"format": "runtree-backup", "version": VERSION, "runtree": __version__, "stored": runs}
        return self._pack(as_record(heading) + b"\n")

    def add(self, recording: Recording) -> bytes:
        lines = entry.to_lines(recording)
        if max(map(len, lines)) >= limits.DOCUMENT_BYTES:
            raise too_large(f"one document (run {recording.run.id})", limits.DOCUMENT_BYTES)
        self.runs += 1
        return self._framed(lines)

    def annotate(self, entries: Sequence[StoredAnnotation]) -> bytes:
        """The bytes of these annotations. Each has a frame of its own, so that a changed byte spoils only one."""
        return b"".join(self._framed([entry.annotation_to_line(each)], annotation=True) for each in entries)

    def end(self) -> bytes:
        return self._pack(as_record({"runs": self.runs}) + b"\n") + self._compressor.flush()

    def _framed(self, lines: list[bytes], **kind: bool) -> bytes:
        body = b"\n".join([*lines, b""])
        return self._pack(as_record({"bytes": len(body), "crc32": zlib.crc32(body), **kind}) + b"\n") + self._pack(body)

    def _pack(self, data: bytes) -> bytes:
        self._size += len(data)
        # A backup that could not be restored would be worse than none.
        if self._size > limits.FILE_BYTES:
            raise too_large("a file, once unpacked", limits.FILE_BYTES)
        return self._compressor.compress(data)


def recognises(source: Source) -> bool:
    return source.head.startswith(_OPENING)


def read(formats: Mapping[str, Format], source: Source) -> Iterator[Recording]:
    source.stream.seek(0)
    heading = _short_line(source.stream)
    _check_version(heading.get("version"))
    runs = spoiled = 0
    try:
        while "runs" not in (frame := _short_line(source.stream)):
            lines = _lines(source.stream, frame)
            if frame.get("annotation"):
                _read_annotation(lines, source)
                continue
            runs += 1
            try:
                if lines is None:
                    raise ValueError("its checksum does not match")
                recording = entry.from_lines(lines, formats)
            except ValueError as error:
                if (spoiled := spoiled + 1) <= LISTED_LINES:
                    source.problems.append(f"run {runs:,} of the backup was left out: {error}")
            else:
                yield recording
    except InputError as error:
        loss = _loss(runs - spoiled, as_count(heading.get("stored")))
        raise InputError(f"the backup is damaged or incomplete: {error}; {loss}") from error
    if frame["runs"] != runs or source.stream.read(1):
        kept = f"runs kept: {runs - spoiled:,}"
        raise InputError(f"the backup is damaged: its last line does not agree with what it holds; {kept}")
    if spoiled > LISTED_LINES:
        source.problems.append(f"{spoiled - LISTED_LINES:,} more runs were left out")


def _read_annotation(lines: list[bytes] | None, source: Source) -> None:
    try:
        if lines is None:
            raise ValueError("its checksum does not match")
        source.annotations += map(entry.annotation_from_line, lines)
    except ValueError as error:
        source.problems.append(f"a star, tag, name or note of the backup was left out: {error}")


def _loss(kept: int, stored: int | None) -> str:
    if stored is None:
        return f"runs kept: {kept:,}. The rest is missing, and this backup does not say how many runs that is"
    return f"runs kept: {kept:,} of {stored:,}; missing: {max(stored - kept, 0):,}"


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise InputError("the backup is damaged: its first line gives no version")
    if version > VERSION:
        raise InputError(
            f"a newer Runtree wrote this backup, in version {version} of the format; "
            f"this one reads up to version {VERSION}. Update Runtree to restore it"
        )


def _short_line(stream: IO[bytes]) -> dict[str, Any]:
    line = stream.readline(_SHORT_LINE)
    if len(line) < _SHORT_LINE and not line.endswith(b"\n"):
        raise InputError("it ends too soon")
    try:
        return as_dict(load_json(line))
    except ValueError as error:
        raise InputError("a line that frames its runs cannot be read") from error


def _lines(stream: IO[bytes], frame: dict[str, Any]) -> list[bytes] | None:
    """Read the lines of one frame, or None if they have changed since they were written.

    No more is allocated than the file really holds.
    """
    left, checksum, lines = frame.get("bytes"), 0, []
    if type(left) is not int or not 0 < left <= limits.FILE_BYTES:
        raise InputError("a run's frame gives no size")
    while left:
        line = stream.readline(min(left, limits.DOCUMENT_BYTES + 1))
        if not line:
            raise InputError("it ends too soon")
        if len(line) > limits.DOCUMENT_BYTES:
            raise too_large("one document", limits.DOCUMENT_BYTES)
        left, checksum = left - len(line), zlib.crc32(line, checksum)
        lines.append(line.removesuffix(b"\n"))
    return lines if checksum == frame.get("crc32") else None
