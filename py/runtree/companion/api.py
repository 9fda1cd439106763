"""What a paired tab may ask. Every call is a POST of JSON to a fixed address, so a browser asks leave only once."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from runtree.companion.guards import EXTENSION_ORIGIN, HOSTS, is_from_web_page
from runtree.companion.notices import Notices
from runtree.companion.origins import Origins
from runtree.companion.pairing import Pairing, same
from runtree.companion.spool import Spool
from runtree.formats.limits import MIB
from runtree.model.companion import RECEIVED, Key, News

WAIT_SECONDS = 20  # for news, after which the tab asks again
READ_BYTES = 16 * MIB

_Call = Callable[..., Awaitable[object]]


class Api:
    def __init__(self, port: int, pairing: Pairing, origins: Origins, spool: Spool, notices: Notices) -> None:
        self._port, self._pairing, self._spool, self._notices = port, pairing, spool, notices
        self._origins, self._index = origins, origins.index

    def mount(self) -> Mount:
        calls: list[_Call] = [self.news, self.read, self.read_several, self.add, self.remove, self.imported]
        routes = [Route(f"/{call.__name__}", partial(self._answer, call), methods=["POST"]) for call in calls]
        routes += [Route("/pair", self._pair, methods=["POST"]), Route("/hello", self._hello, methods=["POST"])]
        cors = Middleware(
            CORSMiddleware,
            allow_origin_regex=EXTENSION_ORIGIN,
            allow_methods=["POST"],
            allow_headers=["Authorization"],
            allow_private_network=True,
        )
        return Mount("/api", routes=routes, middleware=[Middleware(TrustedHostMiddleware, HOSTS), cors])

    async def release_at_the_end(self) -> None:
        """When the server stops, release the requests that wait for news, which would keep it running."""
        try:
            await asyncio.Event().wait()
        finally:
            self._index.close()

    async def news(self, cursor: str, wait: bool = False) -> object:
        """What has changed since the cursor. With `wait`, it answers as soon as anything has."""
        if not cursor:
            await self._origins.measure()
        if wait:
            await self._index.wait(cursor, WAIT_SECONDS)
        origins, index = self._origins, self._index
        news = News(index.cursor, origins.describe(), index.since(cursor), self._notices.current(), bool(origins.asked))
        return vars(news) | {"origins": list(map(vars, news.origins))}

    async def read(self, path: str, start: int, size: int) -> bytes:
        if start < 0 or not 0 <= size <= READ_BYTES:
            raise ValueError("the range is out of bounds")
        return await asyncio.to_thread(self._index.read, path, start, size)

    async def read_several(self, files: list[tuple[str, int]]) -> bytes:
        """The first bytes of each path, end to end. It is refused unless every file has as many as are asked for."""
        if any(size < 0 for _, size in files) or sum(size for _, size in files) > READ_BYTES:
            raise ValueError("the sizes are out of bounds")
        data = await asyncio.to_thread(lambda: b"".join(self._index.read(path, 0, size) for path, size in files))
        if len(data) < sum(size for _, size in files):
            raise PermissionError("one of the files has become shorter")
        return data

    async def add(self, origins: list[str]) -> None:
        await self._origins.add(origins)

    async def remove(self, origins: list[str]) -> None:
        for origin in origins:
            await self._origins.remove(origin)

    async def imported(self, paths: list[str], cursor: str) -> None:
        for path in self._index.entries.keys() & paths:
            self._index.settle(path, cursor)
            if self._index.entries[path].listed.origin == RECEIVED:
                self._spool.mark_imported(Path(path))

    async def _answer(self, call: _Call, request: Request) -> Response:
        self._require(request, self._pairing.token())
        try:
            result = await call(**await request.json())
        except (ValueError, TypeError, OverflowError) as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST, str(error)) from error
        except OSError as error:
            raise HTTPException(HTTPStatus.FORBIDDEN, error.strerror or str(error)) from error
        self._require(request, self._pairing.token())  # it may have been revoked during the wait
        return _response(result)

    async def _pair(self, request: Request) -> Response:
        if token := self._pairing.exchange(_bearer(request)):
            return _response(token)
        raise HTTPException(HTTPStatus.UNAUTHORIZED, "the code is wrong, or is no longer good")

    async def _hello(self, request: Request) -> Response:
        """Check the tab's proof that it has the token, and answer with ours.

        This comes before the tab sends the token.
        """
        key, challenge = Key(self._port, self._pairing.token()), request.query_params.get("challenge", "")
        self._require(request, key.proof("tab", challenge))
        return _response(key.proof("companion", challenge))

    def _require(self, request: Request, secret: str) -> None:
        if not same(_bearer(request), secret):
            raise HTTPException(HTTPStatus.UNAUTHORIZED, "this tab is not paired")


def _bearer(request: Request) -> str:
    if is_from_web_page(request.headers):
        raise HTTPException(HTTPStatus.FORBIDDEN, "a web page may not ask")
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def _response(result: Any) -> Response:
    if isinstance(result, bytes):
        return Response(result, media_type="application/octet-stream")
    # Escaped to ASCII, because a file's name need not be valid Unicode.
    return Response(json.dumps(result), media_type="application/json")
