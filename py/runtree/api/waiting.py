"""Waiting for the store, whose calls are coroutines because the browser's must be."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

T = TypeVar("T")


def wait(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine and returns its result. If this thread has a running loop, as in a notebook, another runs it."""
    if not _is_loop_running():
        return _finish(work)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_finish, work).result()


def _is_loop_running() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _finish(work: Coroutine[Any, Any, T]) -> T:
    # `asyncio.run` would unset the caller's own loop, and hold back Ctrl-C until the work pauses.
    with closing(asyncio.new_event_loop()) as loop:
        try:
            return loop.run_until_complete(work)
        finally:
            loop.run_until_complete(loop.shutdown_asyncgens())
