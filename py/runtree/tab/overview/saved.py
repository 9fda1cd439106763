"""Keeps the last overview's HTML, so that a new tab on an unchanged store need not wait for its worker to start."""

from runtree.analysis.overview.answers import Question
from runtree.tab.common.keepsakes import Keepsake


class SavedOverview(Keepsake):
    setting = "last-overview"
    _generation = 1  # that of the tab's first reading of the store

    async def update(self) -> None:
        if self._generation != self.state.generation:
            self._generation = self.state.generation
            self.forget()

    def save(self, question: Question, html: str) -> None:
        self.keep(label=self._label(question), html=html)

    def recall(self, question: Question) -> str:
        """The HTML that answers this question at this address, or else nothing."""
        kept = self.kept()
        return kept["html"] if kept.get("label") == self._label(question) else ""

    def _label(self, question: Question) -> str:
        return f"{question} {self.state.address}"
