"""The Variants pane. The worker reads and groups the runs."""

from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from runtree.analysis.variants.answers import MEMBERS_PAGE, PAGE, Answer, Question
from runtree.jobs.requests import FindVariants
from runtree.tab.common.inquiry import Inquiry
from runtree.tab.detail.pane import Detail
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.variants import page as view


class VariantsPane(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        state.use(Detail)  # which must give up the window's title and the focus first
        self._addressed = self._question = Question()  # the second is with the pages that were added since
        self._asked: tuple[Question, int] | None = None
        self._inquiry = Inquiry(state.jobs, self._show_progress, self._draw, self._show_fault)
        self._answer: Answer | None = None  # to the question, or to an earlier one about the same runs
        self.page.handle(
            {"split-variants": self._split, "more-variants": self._more, "more-members": self._more_members}
        )

    async def update(self) -> None:
        state = self.state
        if not (state.address.shows_variants and state.catalog.total):
            self._inquiry.stop()
            self._asked = self._answer = None
            self.page.paint_if_changed("variants", "")
            return
        if (addressed := view.question_of(state.address)) != self._addressed:
            is_same_task = addressed.task_of == self._addressed.task_of
            self._addressed = addressed
            self._question = replace(addressed, most=self._question.most if is_same_task else PAGE)
            self._answer = self._answer if is_same_task else None
        # While runs keep arriving, an answer that is under way is let finish, or there might never be one.
        is_under_way = self._inquiry.is_under_way and self._asked and self._asked[0] == self._question
        if self._asked != (self._question, state.generation) and not is_under_way:
            self._asked = self._question, state.generation
            self.page.attempt(self._catch_up_after(self._inquiry.ask(FindVariants(self._question))))
            self._show_progress((0, 0))
        elif self._answer and not self._inquiry.is_under_way:
            self._draw(self._answer)

    async def _catch_up_after(self, answering: Awaitable[None]) -> None:
        """Waits for the answer, and asks again if the store has changed meanwhile."""
        await answering
        if self._asked and self._asked[1] != self.state.generation:
            await self.state.update()

    def _show_progress(self, progress: tuple[int, int]) -> None:
        if self._answer is None:
            self._paint(view.waiting(self.state.address, progress))

    def _show_fault(self, fault: str) -> None:
        self._answer = None
        self._paint(view.waiting(self.state.address, fault=fault))

    def _draw(self, found: Answer) -> None:
        self._answer = found
        self._paint(view.draw(found, self.state.address))
        self.page.document.title = f"Variants of {found.title} – Traces" if found.title else "Variants – Traces"

    def _paint(self, html: str) -> None:
        self.page.paint_if_changed("variants", html)
        # What led here is gone or hidden, and the keyboard would have to start from the top of the page.
        focused = self.page.document.activeElement
        if focused == self.page.document.body or not focused.checkVisibility():
            self.page["variants"].focus(preventScroll=True)

    def _split(self, choice: Any, _: Any) -> None:
        self.state.go(self.state.address.but(split=choice.value))

    async def _more(self, *_: Any) -> None:
        self._question = replace(self._question, most=self._question.most + PAGE)
        await self.state.update()

    async def _more_members(self, *_: Any) -> None:
        self._question = replace(self._question, most_members=self._question.most_members * 2 + MEMBERS_PAGE)
        await self.state.update()
