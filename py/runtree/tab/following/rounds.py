"""Following folders: importing what changes in them, quietly, for as long as the tab is open."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Any

from runtree.model import Report
from runtree.store.database import StoreError
from runtree.tab.feature import Feature
from runtree.tab.following.folder import Folder
from runtree.tab.importing.imports import Imports
from runtree.tab.state import State
from runtree.views import following as following_view
from runtree.views.following import Followed, Phase
from runtree.views.rendering import render

REST_SECONDS = 0.6
# Where looking is slow, the rest grows with it, so that it takes a small share of the time.
REST_PER_LOOK = 4
LONGEST_REST_SECONDS = 3


class Following(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._imports = state.use(Imports)
        self._has_picker = hasattr(self.page.window, "showDirectoryPicker")
        # Each by the folder's name.
        self._folders: dict[str, Folder] = {}
        self._shown: dict[str, Followed] = {}
        self._watches: dict[str, asyncio.Future[None]] = {}
        self.page.handle(
            {
                "offer-following": self._offer,
                "follow-dropped": self._follow_dropped,
                "resume-following": lambda button, _: self._resume(button.dataset.folder),
                "stop-following": self._stop_chosen,
            }
        )

    async def start(self) -> None:
        self._restoring = self.in_background(self._restore())

    async def _restore(self) -> None:
        """Takes up the folders that were followed last time."""
        for root in await self.page.bridge.folders.remembered("getAll") if self._has_picker else ():
            folder = self._add(Folder(self.page, root), Phase.PAUSED)
            if await root.queryPermission() == "granted":
                self._begin_rounds(folder)

    def _offer(self, *_: Any) -> Awaitable[None] | None:
        self.state.jobs.wake()
        if self._has_picker:
            return self._pick()
        self.page.show_dialog(render("following/dialog.html"))
        return None

    async def _pick(self) -> None:
        self.page.close_dialog()
        try:
            root = await self.page.window.showDirectoryPicker(id="followed")
        except Exception as error:  # the class of a JavaScript error can be imported only in the browser
            if getattr(error, "name", "") == "AbortError":
                return
            raise
        await self.follow([Folder(self.page, root)])

    async def follow(self, folders: list[Folder]) -> None:
        """Imports folders and then follows them. The first reading may be long, so it has progress and a report."""
        report = await self._imports.run_folders(folders)
        if not (report.cancelled or report.stopped_by):
            await self._adopt(folders, report)

    async def _follow_dropped(self, *_: Any) -> None:
        self.page.paint("report", "")
        await self._adopt(self._imports.dropped, self._imports.report)
        self.page["following"].querySelector("summary").focus()

    async def _adopt(self, folders: list[Folder], report: Report) -> None:
        for folder in folders:
            folder.survey.changed.clear()
            self._add(folder, Phase.LIVE)
            self._shown[folder.name].note(report, folder.survey.files)
            self._begin_rounds(folder)
            if folder.is_handle:
                await self.page.bridge.folders.remembered("put", folder.root, folder.name)

    async def _resume(self, name: str) -> None:
        folder = self._folders[name]
        if folder.is_handle and await folder.root.requestPermission() != "granted":
            self.page.tell(f"The browser was not allowed to read {name}, so it is not followed.")
        else:
            self._begin_rounds(folder)

    async def _stop_chosen(self, button: Any, _: Any) -> None:
        folder = self._folders.pop(button.dataset.folder)
        self._halt(folder.name)
        del self._shown[folder.name]
        self._draw()
        self.page["following"].nextElementSibling.focus()
        if folder.is_handle:
            await self.page.bridge.folders.remembered("delete", folder.name)

    def _add(self, folder: Folder, phase: Phase) -> Folder:
        self._halt(folder.name)
        self._folders[folder.name] = folder
        self._shown[folder.name] = Followed(folder.name, folder.is_handle, phase)
        self._draw()
        return folder

    def _begin_rounds(self, folder: Folder) -> None:
        self._halt(folder.name)
        self._watches[folder.name] = self.in_background(self._watch(folder))

    def _halt(self, name: str) -> None:
        if watch := self._watches.pop(name, None):
            watch.cancel()

    async def _watch(self, folder: Folder) -> None:
        shown = self._shown[folder.name]
        shown.phase, shown.cause = Phase.LIVE if folder.survey.files else Phase.CATCHING_UP, ""
        self._draw()
        try:
            await folder.observe()
            await folder.look_everywhere()
            await self._keep_up(folder, shown)
        except StoreError as error:
            shown.cause = str(error)
        finally:
            folder.close()
            shown.phase = Phase.PAUSED
            self._draw()

    async def _keep_up(self, folder: Folder, shown: Followed) -> None:
        survey, rest = folder.survey, REST_SECONDS
        while not survey.error:
            is_quiet = not survey.changed
            if not is_quiet:
                # Stopping must not cut a redraw short.
                await asyncio.shield(self._import_changes(folder, shown))
            # A line that is half written is soon whole, so problems are drawn only once the folder is quiet.
            if is_quiet or shown.phase is Phase.CATCHING_UP:
                shown.phase = Phase.LIVE
                self._draw()
            await asyncio.sleep(rest)
            began = time.monotonic()
            await folder.look_again()
            rest = min(max(REST_SECONDS, (time.monotonic() - began) * REST_PER_LOOK), LONGEST_REST_SECONDS)
        shown.cause = f"It cannot be read. {survey.error}"

    async def _import_changes(self, folder: Folder, shown: Followed) -> None:
        changed = sorted(folder.survey.changed)
        report = await self._imports.run_quietly(folder.files(), changed)
        if report.stopped_by:
            raise StoreError(report.stopped_by)
        folder.survey.changed.clear()
        shown.note(report, changed)

    def _draw(self) -> None:
        self.page.paint_if_changed("following", following_view.draw(list(self._shown.values())))
