"""Watching the added folders. While nothing changes, no file is looked at."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from pathlib import Path

from watchfiles import awatch

from runtree.companion.origins import Origins

GATHERING_MS = 150  # the longest that a change waits for others
TICK_MS = 1000  # how often it asks whether there is another folder to watch
TICKS_PER_DISCOVERY = 3
RETRY_SECONDS = 5


async def watch(origins: Origins, warn: Callable[[str], None]) -> None:
    await origins.look([place.root for place in origins.places()])
    while True:
        roots = _roots(origins)
        try:
            await _watch_while_the_same(origins, roots)
        except (OSError, RuntimeError) as error:  # such as the system's limit on watched folders
            warn(f"Changes are noticed only every {RETRY_SECONDS} s, because watching failed: {error}.")
            await origins.look(list(roots))
            await asyncio.sleep(RETRY_SECONDS)


async def _watch_while_the_same(origins: Origins, roots: dict[Path, int]) -> None:
    changes = awatch(
        *roots,
        watch_filter=None,
        debounce=GATHERING_MS,
        rust_timeout=TICK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    ticks = 0
    async with aclosing(changes):
        async for changed in changes:
            # The first look is everywhere, for what changed before the watch began.
            await origins.look({Path(path) for _, path in changed} if ticks else list(roots))
            ticks += 1
            if ticks % TICKS_PER_DISCOVERY == 0:
                await origins.discover()
            if _roots(origins) != roots:
                return


def _roots(origins: Origins) -> dict[Path, int]:
    """The added folders that exist, each with its inode, since a watch ends when its folder is removed."""
    roots = {}
    for place in origins.places():
        with suppress(OSError):
            roots[place.root] = place.root.stat().st_ino
    return roots
