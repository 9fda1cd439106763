"""The search box: it filters the tree at once, and lists what the worker finds in the content."""

import asyncio
from typing import Any

from runtree.jobs import requests
from runtree.model import Hit
from runtree.tab.jobs import Started
from runtree.tab.state import State
from runtree.views.rendering import render

HITS_AT_ONCE = 50
DRAW_SECONDS = 0.05


class Search:
    def __init__(self, state: State) -> None:
        self.matching_runs: frozenset[str] = frozenset()
        self._state, self._page = state, state.page
        self._hits: list[Hit] = []
        self._limit = HITS_AT_ONCE
        self._asked: object = None
        self._question: object = None
        self._job: Started[None] | None = None
        self._page.handle(
            {
                "search": lambda box, _: state.go(state.address.but(q=box.value), replace=True),
                "search-key": self._box_key,
                "hits-key": self._hits_key,
                "more-hits": self._more,
            }
        )

    @property
    def text(self) -> str:
        return self._state.address.q.strip()

    async def update(self) -> None:
        state, box = self._state, self._page["search"]
        if box.value != state.address.q:
            box.value = state.address.q
        question = self.text, state.catalog.wanted
        if question != self._question:
            self._question, self._hits, self._limit = question, [], HITS_AT_ONCE
        if (asked := (question, self._limit, state.generation)) != self._asked:
            self._asked = asked
            self._ask()
        matching = frozenset(hit.run for hit in self._hits)
        if matching != self.matching_runs:
            await state.catalog.load(matching)
            self.matching_runs = matching
        self._draw()

    def _ask(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = None
        if self.text:
            found: list[Hit] = []
            request = requests.Search(self.text, self._state.catalog.wanted, self._limit)
            self._job = self._state.jobs.start(request, on_progress=lambda hits, _: found.extend(hits))
            self._page.attempt(self._watch(self._job, found))

    async def _watch(self, job: Started[None], found: list[Hit]) -> None:
        """When the same question is asked again, the old hits stay until there are more new ones, or all."""
        while self._job is job:
            await asyncio.wait([job.result], timeout=DRAW_SECONDS)
            if self._job is job and (job.result.done() or len(found) > len(self._hits)):
                self._hits, self._job = list(found), None if job.result.done() else job
                await self._state.update()
        await job.result

    def _draw(self) -> None:
        state = self._state
        listing = render(
            "hits.html",
            hits=self._hits,
            runs=state.catalog.runs,
            hrefs=state.hrefs,
            view="" if state.address.view == "statistics" else state.address.view,
            searching=self._job is not None,
            is_cut=len(self._hits) >= self._limit,
        )
        self._page.paint_if_changed("hits", listing if self.text else "")

    async def _more(self, *_: Any) -> None:
        self._limit *= 2
        await self._state.update()

    def _box_key(self, box: Any, event: Any) -> None:
        self._state.jobs.wake()
        if event.key in ("ArrowDown", "Enter") and not event.isComposing:
            target = self._page["hit-0"] or self._page["tree"].querySelector('[tabindex="0"]')
            if target:
                event.preventDefault()
                target.focus()
        elif event.key == "Escape":
            event.preventDefault()
            box.blur()
            self._state.go(self._state.address.but(q=""), replace=True)

    def _hits_key(self, _: Any, event: Any) -> None:
        hit = event.target
        targets = {"ArrowDown": hit.nextElementSibling, "ArrowUp": hit.previousElementSibling or self._page["search"]}
        if targets.get(event.key):
            event.preventDefault()
            targets[event.key].focus()
