"""Having the worker do what the store owes, such as rebuilding older runs, while the tab stays usable."""

import asyncio

from runtree.jobs.requests import KeepUp
from runtree.model import Progress
from runtree.store import upkeep
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.rendering import render

# The page is busy with the work for so long. If it takes longer, it goes on quietly.
BRIEF_SECONDS = 3
REFRESH_SECONDS = 3


class Upkeep(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._work: asyncio.Future[None] | None = None
        # Asked now, so that the store answers while the first page of runs is read.
        self._is_owed_at_first = asyncio.ensure_future(upkeep.is_owed(state.database))

    async def start(self) -> None:
        if await self._is_owed_at_first:
            self._begin()

    async def resume(self) -> None:
        """Begins the upkeep, if any is owed and it is not under way."""
        if await upkeep.is_owed(self.state.database):
            self._begin()

    def _begin(self) -> None:
        if self._work is None or self._work.done():
            self._work = self.in_background(self._watch(), busy_seconds=BRIEF_SECONDS)

    async def _watch(self) -> None:
        job = self.state.jobs.start(KeepUp(), on_progress=lambda progress, _: self._draw(progress))
        self._draw(Progress(0, 0))
        try:
            while (await asyncio.wait([job.result], timeout=REFRESH_SECONDS))[1]:
                await self.state.wrote()
            await self.state.wrote()
            await job.result
        finally:
            self.page.paint("upkeep", "")

    def _draw(self, progress: Progress) -> None:
        self.page.paint("upkeep", render("storage/upkeep.html", progress=progress))
