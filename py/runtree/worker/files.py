"""The browser's files as Python streams."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from io import BytesIO
from typing import IO, Any, cast

from runtree.formats.files import File, newest_first
from runtree.worker.streams import SizedStream

# Each read is a round trip to another process, and a file's beginning is read several times.
BLOCK_BYTES = 2**20
KEPT_BLOCKS = 4
# For the same reason, small files are read several at a time.
SMALL_BYTES = BLOCK_BYTES // 4
FILES_AT_ONCE = 100
# Chrome refuses to read on once a file has changed. So one that was written to lately is copied before it is parsed.
LATELY_MS = 10 * 60_000
COPIED_BYTES = 512 * 2**20

CHANGED = (
    "the file has changed since it was chosen. Choose it again to read on from there; "
    "or drop it here, or follow its folder, and Runtree reads on by itself"
)


def as_files(listed: Any, scope: Any, *, are_all_wanted: bool = False) -> list[File]:
    """The browser's files, newest first: those are what the user looks for, and they may still be changing.

    `listed` holds for each a path, a handle where there is one, and a file or else the reason why it could not be had.
    """
    blocks = _Blocks(scope)
    files = newest_first(blocks.file(each.path, each.file, getattr(each, "handle", None)) for each in listed)
    if are_all_wanted:
        blocks.bundle(files)
    return files


class _Blob:
    """A browser's file, under a Python identity by which its blocks are cached."""

    def __init__(self, file: Any) -> None:
        self.file, self.size = file, file.size
        self.bundle: list[_Blob] = []  # the small files that are read with it, until they have been


class _Blocks:
    def __init__(self, scope: Any) -> None:
        self._scope, self._reader = scope, scope.FileReaderSync.new()
        self._blobs: dict[object, _Blob] = {}  # by `File.open`, because a path may come twice
        self._bundled: deque[dict[_Blob, bytes]] = deque(maxlen=KEPT_BLOCKS)
        self._block = lru_cache(KEPT_BLOCKS)(self._read)
        # Of the one file in hand. They stay in JavaScript's memory, which unlike WebAssembly's is given back.
        self._copied: dict[tuple[_Blob, int], Any] = {}

    def file(self, path: str, given: Any, handle: Any) -> File:
        renew = partial(self._renewed, path, handle) if handle else None
        if isinstance(given, str):
            return File(path, 0, 0, partial(_refuse, given))
        blob = _Blob(given)
        opener = partial(_open, blob.size, partial(self._block, blob))
        self._blobs[opener] = blob
        return File(path, blob.size, given.lastModified, opener, renew, partial(self._copy, blob))

    def bundle(self, in_order: list[File]) -> None:
        bundle: list[_Blob] = []
        size = 0
        for file in in_order:
            if 0 < file.size <= SMALL_BYTES:
                if size > BLOCK_BYTES or len(bundle) == FILES_AT_ONCE:
                    bundle, size = [], 0
                blob = self._blobs[file.open]
                bundle.append(blob)
                blob.bundle, size = bundle, size + blob.size

    async def _renewed(self, path: str, handle: Any) -> File:
        try:
            given = await handle.getFile()
        except Exception as error:  # noqa: BLE001 (the class of a JavaScript error can be imported only in the browser)
            given = str(error)
        return self.file(path, given, handle)

    def _copy(self, blob: _Blob, offset: int) -> None:
        self._copied.clear()
        size, first = blob.size, offset - offset % BLOCK_BYTES
        if size <= BLOCK_BYTES or not _is_live(blob.file.lastModified):
            return
        last = (size - 1) - (size - 1) % BLOCK_BYTES
        # The ends, by which the file will be known again, and then all that is to be read.
        starts = [0, last, *range(first, min(size, first + COPIED_BYTES), BLOCK_BYTES)]
        with suppress(OSError):  # whoever needs the block that failed is told
            for start in dict.fromkeys(starts):
                self._copied[blob, start] = self._buffer(blob, start)

    def _read(self, blob: _Blob, start: int) -> bytes:
        if len(blob.bundle) > 1:
            self._read_together(blob.bundle)
        if whole := next((each[blob] for each in self._bundled if blob in each), None):
            return whole
        buffer = self._copied.get((blob, start))
        return bytes((self._buffer(blob, start) if buffer is None else buffer).to_bytes())

    def _read_together(self, bundle: list[_Blob]) -> None:
        """Read several small files in one call.

        If any of them has changed, each is read by itself instead, and that one says so.
        """
        blobs, bundle[:] = bundle[:], []
        joined = self._scope.Blob.new(self._scope.Array.of(*(blob.file for blob in blobs)))
        with suppress(Exception):  # the class of a JavaScript error can be imported only in the browser
            data = BytesIO(self._reader.readAsArrayBuffer(joined).to_bytes())
            if len(data.getvalue()) == sum(blob.size for blob in blobs):
                self._bundled.append({blob: data.read(blob.size) for blob in blobs})

    def _buffer(self, blob: _Blob, start: int) -> Any:
        try:
            return self._reader.readAsArrayBuffer(blob.file.slice(start, start + BLOCK_BYTES))
        except Exception as error:  # the class of a JavaScript error can be imported only in the browser
            raise OSError(CHANGED if getattr(error, "name", "") == "NotReadableError" else str(error)) from error


def _is_live(modified: float) -> bool:
    return time.time() * 1000 - modified < LATELY_MS


def _refuse(reason: str) -> IO[bytes]:
    raise OSError(reason)


def _open(size: int, block_at: Callable[[int], bytes]) -> IO[bytes]:
    return cast("IO[bytes]", _BlobStream(size, block_at))


class _BlobStream(SizedStream):
    def __init__(self, size: int, block_at: Callable[[int], bytes]) -> None:
        super().__init__(size)
        self._block_at = block_at

    def read(self, size: int = -1) -> bytes:
        begin = self._position
        end = self._size if size < 0 else min(begin + size, self._size)
        if end <= begin:
            return b""
        starts = range(begin - begin % BLOCK_BYTES, end, BLOCK_BYTES)
        data = b"".join(self._block_at(start)[max(begin - start, 0) : end - start] for start in starts)
        self._position = end
        return data
