"""The search box: it filters the tree at once, and lists what the worker finds while nothing is selected."""

import asyncio
from collections.abc import Mapping
from typing import Any

from runtree.analysis.query import parse
from runtree.jobs import requests
from runtree.model import Hit
from runtree.tab.common.jobs import Started
from runtree.tab.common.page import DRAWING_SECONDS
from runtree.tab.detail.selection import Selection
from runtree.tab.feature import Feature, Shortcut
from runtree.tab.state import State
from runtree.views.address import Address
from runtree.views.rendering import render
from runtree.views.search import results

DRAW_SECONDS = 0.05
# Browsers limit how often the history may be written.
NOTE_PLACE_SECONDS = 0.15


class Search(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        state.use(Selection)  # for `state.hrefs`
        self.matching_runs: frozenset[str] = frozenset()
        self._hits: list[Hit] = []
        self._asked: object = None
        self._question: object = None
        self._length = 0  # of the last text that was asked for
        self._job: Started[None] | None = None
        self._fault = ""  # why the last search failed
        self._left: Address | None = None  # the selection that gave way to the results
        self._is_placed = False  # the list is scrolled to where the address says
        self._top = ""  # where the user left it
        self._noting: asyncio.TimerHandle | None = None
        self.page.handle(
            {
                "search": lambda box, _: self._show_results(box.value),
                "search-key": self._box_key,
                "hits-key": self._hits_key,
                "hits-scroll": self._scrolled,
                "open-hit": self._open,
                "more-hits": self._more,
            }
        )

    def shortcuts(self) -> Mapping[str, Shortcut]:
        return {"/": Shortcut("Search everything", lambda: self.page.focus_field("search"))}

    @property
    def text(self) -> str:
        return self.state.address.q.strip()

    async def update(self) -> None:
        state, box = self.state, self.page["search"]
        if box.value != state.address.q:
            box.value = state.address.q
        self._ask_if_changed()
        matching = frozenset(hit.run for hit in self._hits)
        if matching != self.matching_runs:
            await state.catalog.load(matching)
            self.matching_runs = matching
        self._draw()

    def _ask_if_changed(self) -> None:
        state = self.state
        question = self.text, state.catalog.wanted
        if question != self._question:
            self._question, self._hits, self._is_placed, self._top = question, [], False, ""
        if (asked := (question, state.address.hit_limit, state.generation)) != self._asked:
            self._asked = asked
            self._ask()

    def _ask(self) -> None:
        self._fault = ""
        if self._job:
            self._job.cancel()
            self._job = None
        # After one typed key the filtered tree comes first, and the next key may well make the search needless.
        delay = DRAWING_SECONDS if abs(len(self.text) - self._length) == 1 else 0
        self._length = len(self.text)
        if self.text:
            found: list[Hit] = []
            request = requests.Search(self.text, self.state.catalog.wanted, self.state.address.hit_limit)
            self._job = self.state.jobs.start(request, on_progress=lambda hits, _: found.extend(hits), delay=delay)
            self.page.attempt(self._watch(self._job, found))

    async def _watch(self, job: Started[None], found: list[Hit]) -> None:
        """Draws hits as they arrive. If the same search is repeated, the old hits stay until it has more, or ends."""
        while self._job is job:
            await asyncio.wait([job.result], timeout=DRAW_SECONDS)
            if self._job is job and (job.result.done() or len(found) > len(self._hits)):
                self._hits, self._job = list(found), None if job.result.done() else job
                self._fault = _fault_of(job)
                await self.state.update()
        await job.result

    def _draw(self) -> None:
        state, page, address = self.state, self.page, self.state.address
        is_behind = bool(self.text) and not address.shows_results
        back = render("search/back.html", href=address.unselected().but(top=self._top)) if is_behind else ""
        page.paint_if_changed("back-to-hits", back)
        if not (address.shows_results and state.catalog.total):
            page.paint_if_changed("hits", "")
            self._is_placed = False
            return
        sessions = results.by_session(self._hits, state.catalog.runs, state.hrefs)
        is_searching, is_cut = self._job is not None, len(self._hits) >= address.hit_limit
        listing = results.draw(
            parse(self.text),
            sessions,
            is_searching=is_searching,
            is_cut=is_cut,
            is_filtered=bool(address.filter),
            fault=self._fault,
        )
        page.paint_if_changed("hits", listing)
        if not (self._is_placed or is_searching):
            self._is_placed = True
            # After the other panes have given way, which changes the width and so the height of the list.
            if address.top.isdecimal():
                asyncio.get_event_loop().call_soon(setattr, page["hits"], "scrollTop", int(address.top[:8]))

    def _show_results(self, text: str) -> None:
        """Puts the text in the address. A search makes one entry in the history, however many keys it takes."""
        address = self.state.address
        if address.is_selecting and not text.strip():
            self.state.go(address.but(q=text, hits=""), replace=True)
            return
        if not address.shows_results:
            self._left = address if address.is_selecting else None
        hits = address.hits if text == address.q else ""
        self.state.go(address.unselected().but(q=text, hits=hits), replace=bool(address.q) and not address.is_selecting)
        self._ask_if_changed()  # at once, so that the worker seeks while the page redraws

    def _scrolled(self, *_: Any) -> None:
        if self._noting is None:
            self._noting = asyncio.get_event_loop().call_later(NOTE_PLACE_SECONDS, self._note_place)

    def _note_place(self) -> None:
        self._noting = None
        if self._is_placed and self.state.address.shows_results:
            self._top = str(round(self.page["hits"].scrollTop) or "")
            self.state.note(self.state.address.but(top=self._top))

    def _open(self, link: Any, event: Any) -> None:
        self._note_place()
        self.state.follow_link(link, event)

    def _more(self, *_: Any) -> None:
        address = self.state.address
        self.state.go(address.but(hits=str(address.hit_limit * 2)), replace=True)
        self._note_place()
        # The button goes while more are sought, and the keys carry on from the last hit.
        self._links()[-1].focus(preventScroll=True)

    def _links(self) -> list[Any]:
        return list(self.page["hits"].querySelectorAll(".hit"))

    def _box_key(self, box: Any, event: Any) -> None:
        state = self.state
        state.jobs.wake()
        if event.key == "Enter" and self.text and not state.address.shows_results:
            self._show_results(box.value)
        elif event.key in ("ArrowDown", "Enter") and not event.isComposing:
            target = self.page["hits"].querySelector(".hit") or self.page["tree"].querySelector('[tabindex="0"]')
            if target:
                event.preventDefault()
                target.focus()
        elif event.key == "Escape":
            event.preventDefault()
            box.blur()
            before = self._left if state.address.shows_results and self._left else state.address
            self._left = None
            state.go(before.but(q="", hits="", top=""), replace=True)

    def _hits_key(self, _: Any, event: Any) -> None:
        stops = [self.page["search"], *self._links(), *filter(None, [self.page["more-hits"]])]
        if event.key in ("ArrowDown", "ArrowUp") and event.target in stops:
            event.preventDefault()
            stops[min(stops.index(event.target) + (1 if event.key == "ArrowDown" else -1), len(stops) - 1)].focus()


def _fault_of(job: Started[None]) -> str:
    error = job.result.exception() if job.result.done() and not job.result.cancelled() else None
    return "" if error is None else str(error) or type(error).__name__
