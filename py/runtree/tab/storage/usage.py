"""The Storage dialog: how much is stored, and whether the browser may evict it."""

from typing import Any

from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.rendering import render


class StorageUsage(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.page.handle({"show-storage": self._show, "ask-to-persist": self._ask_to_persist})

    async def _show(self, *_: Any) -> None:
        storage = self.page.window.navigator.storage
        used, persistent = (await storage.estimate()).usage, await storage.persisted()
        runs = await self.state.stored.count()
        self.page.show_dialog(render("storage/usage.html", runs=runs, used=used, persistent=persistent))

    async def _ask_to_persist(self, *_: Any) -> None:
        await self.page.window.navigator.storage.persist()
        await self._show()
