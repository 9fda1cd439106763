"""From the files that a person chose to sources that a reader can read: archives, compression and read errors."""

import gzip
import io
import posixpath
import weakref
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, cast

from runtree.formats import limits
from runtree.formats.compression import zstd
from runtree.formats.limits import MIB, InputError, ReadError, too_large
from runtree.formats.source import Checkpoint, Source

GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZIP_ZSTD = 93
# Transcripts pack about tenfold. What unpacks far beyond that is measured before any more of it is parsed.
SUSPECT_RATIO = 100


@dataclass(frozen=True)
class File:
    path: str  # with forward slashes, from the chosen folder down
    size: int
    modified: float
    open: Callable[[], IO[bytes]]  # a new seekable stream each time; it need not be buffered
    # The same file as it is by now, for when it has changed under a read. None where it cannot be had again.
    renew: "Callable[[], Awaitable[File]] | None" = None
    # Is told the offset from which the file is about to be read to its end, so that it can fetch that ahead.
    expect: Callable[[int], None] = lambda _: None
    local: str = ""  # its path on this computer, if it has one


def expand(files: Iterable[File], on_error: Callable[[str, str], None]) -> list[File]:
    """Replace each zip by its members, named as if it were a folder. `on_error` is given a path and a cause."""
    expanded = []
    for file in files:
        try:
            for each in _members(file) if _is_zip(file) else [file]:
                if _is_zip(each):
                    on_error(each.path, "a zip inside a zip is not opened; unpack the outer one first")
                else:
                    expanded.append(each)
        except InputError as error:
            on_error(file.path, str(error))
    return expanded


def newest_first(files: Iterable[File]) -> list[File]:
    """Sort files, newest first.

    A transcript stays together with its side files, and with the folder that is named after it.
    """
    by_path = sorted(files, key=lambda file: file.path)
    families: list[list[File]] = []
    for file in by_path:
        if families and is_beside(file, families[-1][0]):
            families[-1].append(file)
        else:
            families.append([file])
    families.sort(key=lambda family: -max(file.modified for file in family))
    return [file for family in families for file in family]


def is_beside(file: File, head: File) -> bool:
    """Whether a file is named after the other, as `a.meta.json` and `a/b.jsonl` are after `a.jsonl`."""
    stem = posixpath.splitext(head.path)[0]
    return file.path.startswith((f"{stem}.", f"{stem}/"))


def folders_of(paths: Iterable[str]) -> Iterator[File]:
    """Each folder as a file of its files' names, so that a reader can depend on it as on any side file."""
    folders = defaultdict(list)
    for path in paths:
        folder, _, name = path.rpartition("/")
        folders[folder].append(name)
    for folder, names in folders.items():
        listing = "/".join(sorted(names)).encode(errors="replace")
        yield File(folder, len(listing), zlib.crc32(listing), partial(io.BytesIO, listing))


@contextmanager
def open_source(
    file: File, sibling: Callable[[str], bytes | None] = lambda _: None, checkpoint: Checkpoint | None = None
) -> Iterator[Source]:
    """Open a file for a reader, unpacking it if need be.

    Whatever goes wrong in reading or unpacking, now or later, is an InputError.
    """
    if file.size > limits.FILE_BYTES:
        raise too_large("a file", limits.FILE_BYTES)
    with ExitStack() as opened:
        stream = opened.enter_context(_open(file))
        magic = stream.peek(len(ZSTD_MAGIC))
        if magic.startswith((GZIP_MAGIC, ZSTD_MAGIC)):
            unpacked = gzip.GzipFile(fileobj=stream) if magic.startswith(GZIP_MAGIC) else zstd.ZstdFile(stream)
            stream = opened.enter_context(io.BufferedReader(_Guard(unpacked, "unpacked", packed=stream), MIB))
        problems: list[str] = []
        local = "" if magic.startswith((GZIP_MAGIC, ZSTD_MAGIC)) else file.local
        yield Source(file.path, stream, partial(_read_sibling, sibling, problems), checkpoint, problems, local=local)


def _read_sibling(sibling: Callable[[str], bytes | None], problems: list[str], name: str) -> bytes | None:
    """Read a side file. A failure is only reported, since the transcript is still worth reading."""
    try:
        with _failing_to_be("read"):
            return sibling(name)
    except InputError as error:
        problems.append(f"{name}: {error}")
        return None


def read_whole(file: File) -> bytes:
    """Read all of a side file, which has the same size limit as a line."""
    if file.size > limits.LINE_BYTES:
        raise too_large(f"the side file {file.path}", limits.LINE_BYTES)
    return read_range(file, 0, file.size)


def open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    with _failing_to_be("unpacked"):
        return zipfile.ZipFile(stream)


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """One document out of a zip."""
    member = archive.getinfo(name)
    if member.file_size > limits.DOCUMENT_BYTES:
        raise too_large("one document", limits.DOCUMENT_BYTES)
    with _failing_to_be("unpacked"):
        if member.compress_type != ZIP_ZSTD:
            return archive.read(member)
        # zipfile reads zstd only from Python 3.14, and then only the first frame. So it hands over the packed bytes.
        stored = copy(member)
        stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
        del stored.CRC
        with archive.open(stored) as packed, zstd.ZstdFile(packed) as unpacked:
            data = unpacked.read(member.file_size)
        if zlib.crc32(data) != member.CRC:
            raise zipfile.BadZipFile("its checksum is wrong")
        return data


def read_range(file: File, offset: int, size: int) -> bytes:
    with _failing_to_be("read"), file.open() as stream:
        stream.seek(offset)
        return stream.read(size)


def _open(file: File) -> "io.BufferedReader[_Guard]":
    with _failing_to_be("opened"):
        # Each read of a browser's file is a costly call, so they are few and large.
        return io.BufferedReader(_Guard(file.open(), "read"), min(max(file.size, io.DEFAULT_BUFFER_SIZE), MIB))


def _is_zip(file: File) -> bool:
    # By name, so that listing a folder opens none of its files.
    return file.path.lower().endswith(".zip")


def _members(file: File) -> list[File]:
    stream = _open(file)
    try:
        archive = open_zip(stream)
    except InputError:
        stream.close()
        raise
    weakref.finalize(archive, stream.close)  # the members share it for as long as any is wanted
    return [
        File(f"{file.path}/{member.filename}", member.file_size, file.modified, partial(archive.open, member))
        for member in archive.infolist()
        if not member.filename.endswith("/") and not member.filename.startswith("__MACOSX/")
    ]


@contextmanager
def _failing_to_be(done: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each codec has errors of its own, and so has the browser
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        kind = InputError if done == "unpacked" else ReadError
        raise kind(f"could not be {done}: {cause or type(error).__name__}") from error


class _Guard(io.RawIOBase):
    """A stream that fails only with InputError, and ends within the limit for a file."""

    def __init__(
        self, stream: IO[bytes] | io.BufferedIOBase, verb: str, packed: io.BufferedIOBase | None = None
    ) -> None:
        """Wrap a stream. `packed` is what `stream` unpacks, if anything."""
        self._stream, self._verb, self._packed = stream, verb, packed
        # read1 hands over what lies before the damage in an archive, where read would drop it.
        self._read = cast("Callable[[int], bytes]", getattr(stream, "read1", stream.read))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _failing_to_be(self._verb):
            return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with _failing_to_be(self._verb):
            data = self._read(len(buffer))
            if self.tell() > self._trusted():
                self._measure()
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()

    def _trusted(self) -> int:
        # By what has been unpacked so far and not by the file's size, or a large bomb would be parsed for minutes.
        if self._packed is None:
            return limits.FILE_BYTES
        return min(max(self._packed.tell() * SUSPECT_RATIO, MIB), limits.FILE_BYTES)

    def _measure(self) -> None:
        position = self.tell()
        while self.tell() <= limits.FILE_BYTES:
            if not self._stream.read(MIB):
                self._packed = None  # it fits, so it is not measured again
                self._stream.seek(position)
                return
        raise too_large("a file, once unpacked", limits.FILE_BYTES)
