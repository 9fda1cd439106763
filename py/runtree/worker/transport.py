"""One POST through the browser's fetch. Only the worker can do this: the page's policy allows it no connection."""

import asyncio
from typing import Any

from runtree.sending.transport import REPLY_LIMIT, Reply, Request


def as_array(scope: Any, data: bytes | bytearray) -> Any:
    array = scope.Uint8Array.new(len(data))
    array.assign(data)
    return array


async def post(scope: Any, request: Request) -> Reply:
    """Post a request, without the user's cookies for that host. This is the transport for `send`."""
    from pyodide.ffi import JsException

    controller, headers = scope.AbortController.new(), scope.Headers.new()
    for name, value in request.headers.items():
        headers.append(name, value)
    try:
        async with asyncio.timeout(request.timeout):
            response = await scope.fetch(
                request.url,
                method="POST",
                headers=headers,
                body=as_array(scope, request.body),
                credentials="omit",
                redirect="manual",
                signal=controller.signal,
            )
            return Reply(response.status, dict(map(tuple, response.headers)), await _body(response))
    except JsException as error:
        raise OSError("the connection failed, and a browser does not tell whether the spans had left") from error
    finally:
        controller.abort()


async def _body(response: Any) -> bytes:
    body = bytearray()
    reader = response.body and response.body.getReader()
    while reader and len(body) <= REPLY_LIMIT and not (piece := await reader.read()).done:
        body += piece.value.to_bytes()
    return bytes(body[: REPLY_LIMIT + 1])
