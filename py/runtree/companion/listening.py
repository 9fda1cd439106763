"""Ports on loopback, and an HTTP server that runs beside the main thread."""

import asyncio
import logging
import os
import socket
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

LOOPBACK = "127.0.0.1"
GRACE_SECONDS = 5  # for the requests that are under way when it is told to stop


class PortError(OSError):
    pass


def bound(port: int) -> socket.socket:
    """A listening socket on loopback.

    It queues connections from now on, so a server that is given it is as good as ready.
    """
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise PortError(f"port {port} cannot be used: {os.strerror(error.errno or 0)}") from error
    # Connections inherit this. Without it, each short answer waits for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(app: ASGIApp, listener: socket.socket, *chores: Callable[[], Coroutine[Any, Any, None]]) -> Iterator[None]:
    """Serve an app in another thread while the block lasts.

    The chores run on the server's event loop, and are cancelled when it begins to stop.
    """
    config = uvicorn.Config(
        app, lifespan="off", log_level="error", proxy_headers=False, timeout_graceful_shutdown=GRACE_SECONDS
    )
    server, loop, stop = uvicorn.Server(config), asyncio.new_event_loop(), asyncio.Event()

    async def serve() -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(server.serve([listener]))
            tasks = [group.create_task(chore()) for chore in chores]
            await stop.wait()
            server.should_exit = True
            for task in tasks:
                task.cancel()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            try:
                runner.run(serve())
            except Exception:
                # The main thread hears of it only when it ends, which may be days from now.
                logging.exception("runtree: the companion has stopped")
                raise

    with listener, ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        try:
            yield
        finally:
            if not running.done():
                loop.call_soon_threadsafe(stop.set)
            running.result()
