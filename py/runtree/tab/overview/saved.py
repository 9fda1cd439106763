"""Keeps the last overview's HTML, so that a new tab on an unchanged store need not wait for its worker to start."""

from runtree.analysis.overview.answers import Question
from runtree.tab.feature import Feature

SETTING = "last-overview"


class SavedOverview(Feature):
    _generation = 1  # that of the tab's first reading of the store

    async def update(self) -> None:
        if self._generation != self.state.generation:
            self._generation = self.state.generation
            self.forget()

    def save(self, question: Question, html: str) -> None:
        self.page.window.localStorage.setItem(SETTING, self._label(question) + str(html))

    def recall(self, question: Question) -> str:
        """The HTML that answers this question at this address, or else nothing."""
        saved, label = str(self.page.window.localStorage.getItem(SETTING) or ""), self._label(question)
        return saved.removeprefix(label) if saved.startswith(label) else ""

    def forget(self) -> None:
        self.page.window.localStorage.removeItem(SETTING)

    def _label(self, question: Question) -> str:
        return f"{question} {self.state.address}\n"
