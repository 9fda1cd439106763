"""What the parts of the tab share: the address, the loaded runs, and the loop that brings the screen up to date."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

from runtree.analysis.filters import Facets
from runtree.store import codec
from runtree.store.annotations.reading import AnnotatedRuns
from runtree.store.catalog import Catalog
from runtree.store.database import Database
from runtree.tab.common.jobs import Jobs
from runtree.tab.common.outlines import Outlines
from runtree.tab.common.pacing import Pace
from runtree.tab.common.page import Page
from runtree.tab.feature import Feature
from runtree.views.address import Address, Hrefs
from runtree.views.common.table import Orders

FeatureT = TypeVar("FeatureT", bound=Feature)

# A refresh reads every loaded run again, and few have changed. So many are remembered with their stored bytes.
DECODED_RUNS = 5000


class State:
    """The state that every feature draws from, and the ways to change it."""

    def __init__(self, page: Page, database: Database) -> None:
        self.page, self.database = page, database
        self.stored = AnnotatedRuns(database, lru_cache(DECODED_RUNS)(codec.decode_run))
        self.outlines = Outlines(database)
        self.jobs = Jobs(page)
        self.catalog = Catalog(self.stored)
        self.facets: list[Facets] = []  # of the whole store
        self.address = self._read_address()
        self.generation = 0  # counts the times that the store was read afresh
        self.selected = ""  # the key of the selected run, or the id of the selected group
        self.recalls = 0  # counts the times that the current address was asked for again, to bring its event into sight
        self.orders: Orders = {}  # of the tables that the user has sorted
        self._features: dict[type[Feature], Feature] = {}
        self._is_stale = True
        self._asked = self._answered = 0
        self._turn = asyncio.Lock()
        self._channel = page.window.BroadcastChannel.new("runtree")
        page.on(self._channel, "message", "store-changed", lambda *_: self.refresh())
        page.on(page.window, "popstate", "address-changed", self._address_changed)
        page.on(page.window, "resize", "resized", lambda *_: self.update())
        page.handle({"follow-link": self.follow_link, "refresh": lambda *_: self.refresh()})

    def use(self, kind: type[FeatureT]) -> FeatureT:
        """Returns the tab's one feature of this kind, which is made when it is first asked for."""
        if kind not in self._features:
            self._features[kind] = kind(self)
        return cast(FeatureT, self._features[kind])

    @property
    def features(self) -> list[Feature]:
        """Every feature, each after those that it uses."""
        return list(self._features.values())

    @property
    def hrefs(self) -> Hrefs:
        return Hrefs(self.address, self.catalog.forest, self.selected)

    def go(self, address: Address, *, replace: bool = False) -> None:
        """Goes to an address and redraws. `replace` adds no entry to the history, for steps as small as a keystroke."""
        if address != self.address:
            self.note(address, replace=replace)
        else:
            self.recalls += 1
        self.page.attempt(self.update())

    def note(self, address: Address, *, replace: bool = True) -> None:
        """Puts an address in the address bar without redrawing, for what the screen shows already."""
        self.address = address
        history = self.page.window.history
        (history.replaceState if replace else history.pushState)(None, "", f"traces.html{address}")

    async def refresh(self) -> None:
        """Reads the store afresh and redraws."""
        self._is_stale = True
        await self.update()

    async def wrote(self) -> None:
        """Refreshes this tab and the others, after this one has changed the store."""
        self._channel.postMessage("")
        await self.refresh()

    async def load(self, change: Callable[[Catalog], Awaitable[None]]) -> None:
        """Loads more into the catalog while no update is reading it, and then redraws."""
        async with self._turn:
            await change(self.catalog)
        await self.update()

    async def update(self) -> None:
        """Has every feature draw itself. Requests that pile up behind a slow update are answered together."""
        self._asked += 1
        ticket = self._asked
        async with self._turn:
            if ticket <= self._answered:
                return
            self._answered = self._asked
            # What the user has asked for is drawn in one go. News from the store can wait for a click or a frame.
            pace = Pace() if self._is_stale and self.generation else None
            if self._is_stale or self.address.filter != self.catalog.wanted:
                self._is_stale = False
                _, self.facets = await asyncio.gather(self.stored.reload(), self.stored.facets())
                self.catalog = await self.catalog.reloaded(self.address.filter)
                self.generation += 1
            for feature in self.features:
                if pace:
                    await pace.keep()
                await feature.update()

    async def drawn(self) -> None:
        """Waits for the update that is under way."""
        async with self._turn:
            pass

    def _read_address(self) -> Address:
        location = self.page.window.location
        return Address.parse(location.search, location.hash)

    async def _address_changed(self, *_: Any) -> None:
        self.address = self._read_address()
        await self.update()

    def follow_link(self, link: Any, event: Any) -> None:
        if not (event.ctrlKey or event.metaKey or event.shiftKey):
            event.preventDefault()
            if link.closest("dialog"):
                self.page.close_dialog()
            self.go(Address.parse("", link.getAttribute("href")))
