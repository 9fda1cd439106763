"""The browser's files as Python streams."""

import io
from functools import partial
from typing import IO, Any, cast

from runtree.formats.files import File


def as_files(listed: Any, scope: Any) -> list[File]:
    """`listed` holds a path and a file for each; or, in place of the file, the reason why it could not be had."""
    reader = scope.FileReaderSync.new()
    files = []
    for each in listed:
        if isinstance(blob := each.file, str):
            files.append(File(each.path, 0, 0, partial(_refuse, blob)))
        else:
            files.append(File(each.path, blob.size, blob.lastModified, partial(_open, blob, reader)))
    return sorted(files, key=lambda file: file.path)


def _refuse(reason: str) -> IO[bytes]:
    raise OSError(reason)


def _open(blob: Any, reader: Any) -> IO[bytes]:
    return cast("IO[bytes]", _BlobStream(blob, reader))


class _BlobStream(io.RawIOBase):
    def __init__(self, blob: Any, reader: Any) -> None:
        self._blob, self._reader = blob, reader
        self._size: int = blob.size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._position + size, self._size)
        if end <= self._position:
            return b""
        try:
            data: bytes = self._reader.readAsArrayBuffer(self._blob.slice(self._position, end)).to_bytes()
        except Exception as error:  # the class of a JavaScript error can be imported only in the browser
            raise OSError(f"{error} It may have changed since it was chosen: choose it again.") from error
        self._position = end
        return data
