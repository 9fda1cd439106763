"""The base of every part of the tab. A feature is registered by one line of main.py."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from runtree.tab.state import State


class Shortcut(NamedTuple):
    effect: str  # for the list of keys
    press: Callable[[], Awaitable[None] | None]


class Feature:
    """A part of the tab, of which one instance lives as long as the page.

    While it is made, it names its actions with `page.handle`, and asks for the features that it needs with `state.use`.
    Those are started and updated before it, so the order of registration does not matter.
    """

    def __init__(self, state: "State") -> None:
        self.state, self.page = state, state.page

    def shortcuts(self) -> Mapping[str, Shortcut]:
        """The feature's keys that work anywhere on the page."""
        return {}

    async def start(self) -> None:
        """Begins its work, once, after the first update. The tab is ready when every feature has returned."""

    async def update(self) -> None:
        """Draws its region from the state. It is called after every change, so it should often do little."""

    def in_background(self, work: Awaitable[None], *, busy_seconds: float = 0) -> "asyncio.Future[None]":
        """Starts long work, and shows any failure. Unlike `page.attempt`, it keeps the page busy only for so long."""
        task = asyncio.ensure_future(self.page.guarded(work))

        async def wait_briefly() -> None:
            await asyncio.wait([task], timeout=busy_seconds)

        if busy_seconds:
            self.page.attempt(wait_briefly())
        return task
