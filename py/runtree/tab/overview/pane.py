"""The overview pane. The worker adds up, so the rest of the tab never waits for it."""

import time
from dataclasses import replace
from typing import Any

from runtree.analysis.overview.answers import Answer, Question
from runtree.jobs.requests import SumUp
from runtree.tab.common.inquiry import Inquiry
from runtree.tab.common.page import DRAWING_SECONDS
from runtree.tab.feature import Feature
from runtree.tab.overview.saved import SavedOverview
from runtree.tab.state import State
from runtree.views import overview
from runtree.views.overview.question import question_of
from runtree.views.rendering import render

# The page is busy with an answer for so long. If it takes longer, it goes on quietly, and says that it is partial.
BUSY_SECONDS = 15
MORE_REPEATS = 20


class OverviewPane(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._saved = state.use(SavedOverview)
        self._addressed = Question()  # as the address and the table's order have it
        self._question = Question()  # that, with the pages that were turned since
        self._asked: tuple[Question, int] | None = None
        self._inquiry: Inquiry[Answer, Answer] = Inquiry(state.jobs, self._take, self._take, self._show_fault)
        self._answered: tuple[Question, Answer] | None = None
        self._drawn: tuple[object, ...] = ()
        self.page.handle({"turn-overview": self._turn, "more-repeats": self._more_repeats})

    @property
    def is_shown(self) -> bool:
        address = self.state.address
        return bool(self.state.catalog.total) and not (
            address.is_selecting or address.shows_results or address.variants
        )

    async def update(self) -> None:
        state = self.state
        entry = render(
            "overview/entry.html", href=state.address.unselected().but(q="", hits=""), is_shown=self.is_shown
        )
        self.page.paint_if_changed("overview-entry", entry if state.catalog.total else "")
        if not self.is_shown:
            self._stop()
            self._paint("")
            return
        if (addressed := question_of(state.address, state.orders, time.time() * 1000)) != self._addressed:
            self._addressed = self._question = addressed
        if self._asked != (self._question, state.generation):
            # A saved overview is drawn at once, and the worker then checks it without making the page busy.
            saved = "" if self._answered else self._saved.recall(self._question)
            if saved:
                self._paint(saved)
            self._asked = self._question, state.generation
            asking = self._inquiry.ask(SumUp(self._question), delay=DRAWING_SECONDS if saved else 0)
            self.in_background(asking, busy_seconds=0 if saved else BUSY_SECONDS)
        if self._answered and self._answered[0] == self._question:
            self._draw(*self._answered)
        elif self.page["overview"].hidden:
            self._paint(overview.waiting())

    def _stop(self) -> None:
        if self._inquiry.is_under_way:
            self._inquiry.stop()
            self._asked = None

    def _take(self, found: Answer) -> None:
        if self._asked:
            self._answered = self._asked[0], found
            self._draw(*self._answered)

    def _show_fault(self, fault: str) -> None:
        self._answered = None
        self._paint(overview.waiting(fault))

    def _draw(self, question: Question, found: Answer) -> None:
        state = self.state
        if (basis := (found, question, state.address)) == self._drawn:
            return
        had_focus = self.page["overview"].contains(self.page.document.activeElement)
        html = overview.draw(found, question, state.address, state.orders, time.time() * 1000)
        self._paint(html, basis)
        if self._asked == (question, state.generation) and self._inquiry.is_under_way and not found.is_partial:
            self._saved.save(question, html)
        # A link that was followed may be gone, and the keyboard would have to start from the top of the page.
        if had_focus and not self.page["overview"].contains(self.page.document.activeElement):
            self.page["overview"].focus()

    def _paint(self, html: str, basis: tuple[object, ...] = ()) -> None:
        self.page.paint_if_changed("overview", html)
        self._drawn = basis

    async def _turn(self, button: Any, _: Any) -> None:
        self._question = replace(self._question, page=int(button.dataset.page))
        await self.state.update()

    async def _more_repeats(self, *_: Any) -> None:
        self._question = replace(self._question, most_repeats=self._question.most_repeats + MORE_REPEATS)
        await self.state.update()
