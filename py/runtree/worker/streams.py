"""What the streams over the browser's files and over the companion's have in common."""

import io


class SizedStream(io.RawIOBase):
    """A seekable stream over bytes that are fetched only when a subclass reads them."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position
