"""The browser's files as Python streams."""

import io
from collections.abc import Callable
from functools import lru_cache, partial
from typing import IO, Any, cast

from runtree.formats.files import File

# Each read is a round trip to another process, and a file's beginning is read several times.
BLOCK_BYTES = 2**20
KEPT_BLOCKS = 4


def as_files(listed: Any, scope: Any) -> list[File]:
    """`listed` holds a path and a file for each; or, in place of the file, the reason why it could not be had."""
    reader = scope.FileReaderSync.new()

    @lru_cache(KEPT_BLOCKS)
    def block(position: int, start: int) -> bytes:
        try:
            return bytes(reader.readAsArrayBuffer(listed[position].file.slice(start, start + BLOCK_BYTES)).to_bytes())
        except Exception as error:  # the class of a JavaScript error can be imported only in the browser
            raise OSError(f"{error} It may have changed since it was chosen: choose it again.") from error

    files = []
    for position, each in enumerate(listed):
        if isinstance(blob := each.file, str):
            files.append(File(each.path, 0, 0, partial(_refuse, blob)))
        else:
            opener = partial(_open, blob.size, partial(block, position))
            files.append(File(each.path, blob.size, blob.lastModified, opener))
    return sorted(files, key=lambda file: file.path)


def _refuse(reason: str) -> IO[bytes]:
    raise OSError(reason)


def _open(size: int, block_at: Callable[[int], bytes]) -> IO[bytes]:
    return cast("IO[bytes]", _BlobStream(size, block_at))


class _BlobStream(io.RawIOBase):
    def __init__(self, size: int, block_at: Callable[[int], bytes]) -> None:
        self._size, self._block_at = size, block_at
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        begin, end = self._position, self._size if size < 0 else min(self._position + size, self._size)
        if end <= begin:
            return b""
        starts = range(begin - begin % BLOCK_BYTES, end, BLOCK_BYTES)
        data = b"".join(self._block_at(start)[max(begin - start, 0) : end - start] for start in starts)
        self._position = end
        return data
