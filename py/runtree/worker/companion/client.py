"""The companion's calls, and its files as streams that fetch only the ranges that are read."""

import io
import json
import secrets
from collections import deque
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple, Protocol

from runtree.formats.files import File
from runtree.model.companion import Key, Listed, News
from runtree.worker.streams import SizedStream

# A look at a file's ends fetches little, and reading on fetches twice as much each time.
SMALLEST_PIECE, LARGEST_PIECE = 64 * 1024, 2 * 2**20
KEPT_PIECES = 6

Reply = tuple[int, bytes]


class GoneError(OSError):
    """Nothing answers on the port."""


class RefusedError(OSError):
    """What answers on the port does not share our secret."""


class Transport(Protocol):
    """Posts to the companion. Both methods raise GoneError if nothing answers."""

    async def post(self, url: str, bearer: str, body: str) -> Reply: ...

    def post_blocking(self, url: str, bearer: str, body: str) -> Reply:
        """As `post`, for readers, which do not await."""


class _Piece(NamedTuple):
    file: Listed
    start: int
    data: bytes

    @property
    def end(self) -> int:
        return self.start + len(self.data)


class Client:
    def __init__(self, key: Key, transport: Transport) -> None:
        self.unread: set[str] = set()  # the paths of which a read has failed
        self.broke_off = False  # whether that was for want of a connection
        self._key, self._transport = key, transport
        self._pieces = deque[_Piece](maxlen=KEPT_PIECES)
        self._prefetched: dict[Listed, _Piece] = {}

    async def pair(self) -> Key:
        """Exchange this client's key, which is a pairing code, for the lasting one."""
        if key := Key.parse(f"{self._key.port}-{await self.call('pair')}"):
            return key
        raise RefusedError

    async def greet(self) -> None:
        """Check that the companion knows the token, before sending it: another program may have taken the port."""
        challenge = secrets.token_hex(16)
        url, proof = self._url(f"hello?challenge={challenge}"), self._key.proof("tab", challenge)
        if _value(await self._transport.post(url, proof, "")) != self._key.proof("companion", challenge):
            raise RefusedError

    async def news(self, cursor: str, *, wait: bool) -> News:
        return News.from_json(await self.call("news", cursor=cursor, wait=wait))

    async def call(self, name: str, **arguments: object) -> Any:
        return _value(await self._transport.post(self._url(name), self._key.secret, json.dumps(arguments)))

    async def prefetch(self, files: list[Listed]) -> None:
        """Fetch whole files in one request, which for small ones costs far less than one each.

        If that is refused, each is fetched when it is read, and the one at fault is reported then.
        """
        self._prefetched.clear()
        if len(files) > 1:
            asked = json.dumps({"files": [(file.path, file.size) for file in files]})
            status, data = await self._transport.post(self._url("read_several"), self._key.secret, asked)
            if status == HTTPStatus.OK:
                stream = io.BytesIO(data)
                self._prefetched = {file: _Piece(file, 0, stream.read(file.size)) for file in files}

    def file(self, listed: Listed) -> File:
        def open_stream() -> io.BufferedReader:
            return io.BufferedReader(_Stream(listed.size, partial(self._piece_at, listed)))

        return File(listed.path, listed.size, listed.modified, open_stream)

    def _piece_at(self, file: Listed, position: int) -> _Piece:
        if file in self._prefetched:
            return self._prefetched[file]
        ours = [piece for piece in self._pieces if piece.file == file]
        if kept := next((piece for piece in ours if piece.start <= position < piece.end), None):
            return kept
        sizes = [min(2 * len(piece.data), LARGEST_PIECE) for piece in ours if piece.end == position]
        start = position - position % SMALLEST_PIECE
        try:
            piece = _Piece(file, start, self._read(file, start, max([SMALLEST_PIECE, *sizes])))
        except OSError as error:
            self.unread.add(file.path)
            self.broke_off |= isinstance(error, GoneError)
            raise
        self._pieces.append(piece)
        return piece

    def _read(self, file: Listed, start: int, size: int) -> bytes:
        if self.broke_off:
            raise GoneError("the companion is gone")
        size = min(size, file.size - start)
        asked = json.dumps({"path": file.path, "start": start, "size": size})
        status, data = self._transport.post_blocking(self._url("read"), self._key.secret, asked)
        if status != HTTPStatus.OK:
            raise OSError(data.decode(errors="replace"))
        if len(data) < size:
            raise OSError("it became shorter while it was being read")
        return data

    def _url(self, name: str) -> str:
        return f"http://127.0.0.1:{self._key.port}/api/{name}"


def _value(reply: Reply) -> Any:
    status, body = reply
    if status != HTTPStatus.OK:
        raise RefusedError("" if status == HTTPStatus.UNAUTHORIZED else body[:200].decode(errors="replace"))
    try:
        return json.loads(body)
    except ValueError as error:
        raise RefusedError from error


class _Stream(SizedStream):
    def __init__(self, size: int, piece_at: Callable[[int], _Piece]) -> None:
        super().__init__(size)
        self._piece_at = piece_at

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        piece = self._piece_at(self._position)
        data = memoryview(piece.data)[self._position - piece.start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
