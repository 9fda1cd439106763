"""The companion in the tab: pairing, choosing what it brings, and showing how that goes. The worker does the work."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from runtree.jobs.requests import ChooseOrigins, FollowCompanion, Pair
from runtree.model.companion import CompanionState, Connection, Key
from runtree.store.database import StoreError
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views import companion as view
from runtree.views.rendering import render

SETTING = "companion"
RESTART_SECONDS = 1
# Redrawing takes a core from a long import, so each redraw is followed by a rest this many times as long.
REST_PER_REDRAW = 4
LONGEST_REST_SECONDS = 3


class Companion(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.standing: CompanionState | None = None  # None while the tab is not paired
        self._settings = self.page.window.localStorage
        self._following: asyncio.Future[None] | None = None
        self._redrawing: asyncio.Future[None] | None = None
        self._is_stale = False
        self._unasked = asyncio.Event()  # set while the user waits for nothing
        self._unasked.set()
        self._caught_up = asyncio.Event()  # set while there is no long import
        self._fault = ""  # of the last code that was pasted
        self.page.handle(
            {
                "show-companion": self._show,
                "pair-pasted": self._pair_pasted,
                "pair-key": lambda field, event: self._pair_pasted() if event.key == "Enter" else None,
                "unpair": self._unpair,
                "add-origin": lambda button, _: self._choose([button.dataset.origin], are_wanted=True),
                "add-all-origins": self._add_all,
                "remove-origin": lambda button, _: self._choose([button.dataset.origin], are_wanted=False),
            }
        )
        # `runtree open` hands its code over by this event.
        self.page.on(self.page.document, "pair", "pair-given", lambda _, event: self._pair(event.detail))
        self.page.on(self.page.window, "hashchange", "pair-addressed", lambda *_: self._pair_from_address())
        self.page.on(self.page.window, "storage", "paired-elsewhere", self._setting_changed)

    async def start(self) -> None:
        self._follow()
        if pairing := self._pair_from_address():
            self.page.attempt(pairing)

    @property
    def _key(self) -> Key | None:
        return Key.parse(self._settings.getItem(SETTING) or "")

    def _pair_from_address(self) -> Awaitable[None] | None:
        code = dict(parse_qsl(self.page.window.location.hash.removeprefix("#"))).get("pair")
        if code is None:
            return None
        self.page.window.history.replaceState(None, "", f"traces.html{self.state.address}")
        return self._pair(code)

    async def _pair(self, code: str) -> None:
        self._settings.setItem(SETTING, await self._key_for(code))
        self._follow()
        self._unasked.clear()
        await self._settled()

    async def _key_for(self, code: str) -> str:
        """Has the worker exchange a pairing code for a key.

        That can take seconds, so the tab shows as connecting meanwhile.
        """
        if not self._key:
            self._heard(CompanionState())
        try:
            return str(await self.state.jobs.start(Pair(code)).result)
        except StoreError:
            if not self._key:
                self._heard(None)
            raise

    async def _pair_pasted(self, *_: Any) -> None:
        self._fault = ""
        try:
            await self._pair(self.page["pairing-code"].value)
        except StoreError as error:
            self._fault = str(error)
            self._draw()

    def _unpair(self, *_: Any) -> None:
        self._settings.removeItem(SETTING)
        self._follow()

    def _setting_changed(self, _: Any, event: Any) -> None:
        if event.key == SETTING:
            self._follow()

    def _add_all(self, *_: Any) -> Awaitable[None]:
        origins = self.standing.origins if self.standing else []
        return self._choose([origin.id for origin in origins if not origin.is_added], are_wanted=True)

    async def _choose(self, origins: list[str], *, are_wanted: bool) -> None:
        self.page.window.navigator.storage.persist()
        await self.state.jobs.start(ChooseOrigins(str(self._key), origins, are_wanted)).result

    def _follow(self) -> None:
        if self._following:
            self._following.cancel()
        key = self._key
        self._following = self.in_background(self._keep_following(key)) if key else None
        if key or self.standing:
            self._heard(CompanionState() if key else None)

    async def _keep_following(self, key: Key) -> None:
        mine = asyncio.current_task()

        def heard(standing: CompanionState, _: Any) -> None:
            if self._following is mine:
                self._heard(standing)

        while True:
            job = self.state.jobs.start(FollowCompanion(str(key)), on_progress=heard)
            try:
                await job.result
            except StoreError:
                # The worker was stopped, as it is to cancel a long import.
                heard(CompanionState(Connection.GONE), None)
                await asyncio.sleep(RESTART_SECONDS)
            except Exception:
                heard(CompanionState(Connection.GONE, warnings=["Runtree itself failed. Reload the tab."]), None)
                raise
            finally:
                job.cancel()

    def _heard(self, standing: CompanionState | None) -> None:
        before, self.standing = self.standing, standing
        self._draw()
        if standing and standing.progress:
            self._caught_up.clear()
        else:
            self._caught_up.set()
        if standing and standing.stored and standing.stored != (before and before.stored):
            self._is_stale = True
        if (self._is_stale or not self.state.catalog.total) and not self._redrawing:
            self._redrawing = self.in_background(self._redraw())
        if not (standing and standing.is_asked):
            self._unasked.set()
        elif self._unasked.is_set():
            self._unasked.clear()
            self.page.attempt(self._settled())

    async def _settled(self) -> None:
        """Waits until what the user asked for is imported and drawn, which keeps the page busy as any import does."""
        await self._unasked.wait()
        if self._redrawing:
            await asyncio.shield(self._redrawing)

    async def _redraw(self) -> None:
        """Redraws the tree if runs have come, or else the empty tab, which lists what the companion has found."""
        state, drawn = self.state, object()
        try:
            while self._is_stale or (not state.catalog.total and drawn is not self.standing):
                began, drawn, is_stale, self._is_stale = time.monotonic(), self.standing, self._is_stale, False
                await (state.wrote() if is_stale else state.update())
                with suppress(TimeoutError):
                    async with asyncio.timeout(min((time.monotonic() - began) * REST_PER_REDRAW, LONGEST_REST_SECONDS)):
                        await self._caught_up.wait()
        finally:
            self._redrawing = None

    def _show(self, *_: Any) -> None:
        self._fault = ""
        self.page.show_dialog(render("companion/dialog.html", content=self._dialog_content()))

    def _dialog_content(self) -> str:
        return view.dialog(self.standing, self._key, self._fault)

    def _draw(self) -> None:
        self.page.paint_if_changed("live", view.sign(self.standing))
        if self.page["companion"]:
            self.page.paint("companion", self._dialog_content())
