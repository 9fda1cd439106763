"""Files and folders that are dropped on the tab."""

from collections.abc import Awaitable
from typing import Any

from runtree.tab.feature import Feature
from runtree.tab.following.folder import Folder
from runtree.tab.following.rounds import Following
from runtree.tab.importing.imports import Imports
from runtree.tab.state import State


class Dropping(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._imports, self._following = state.use(Imports), state.use(Following)
        self.page.handle({"drag-over": self._drag_over, "drag-leave": self._drag_leave, "drop": self._drop})

    def _drag_over(self, body: Any, event: Any) -> None:
        if event.dataTransfer.types.includes("Files"):
            event.preventDefault()
            self.state.jobs.wake()
            body.classList.add("dragging")

    def _drag_leave(self, body: Any, event: Any) -> None:
        if not event.relatedTarget:
            body.classList.remove("dragging")

    def _drop(self, body: Any, event: Any) -> Awaitable[None] | None:
        body.classList.remove("dragging")
        if not event.dataTransfer.types.includes("Files"):
            return None
        event.preventDefault()
        is_to_follow = bool(self.page["follow-target"])
        self.page.close_dialog()
        # What was dropped can be asked for only while the event lasts.
        return self._import_dropped(self.page.bridge.folders.dropped(event.dataTransfer), is_to_follow)

    async def _import_dropped(self, dropping: Awaitable[Any], is_to_follow: bool) -> None:
        dropped = await dropping
        folders = [Folder(self.page, root) for root in dropped.roots]
        if is_to_follow and folders:
            await self._following.follow(folders)
        else:
            await self._imports.run_dropped(folders, dropped.files)
