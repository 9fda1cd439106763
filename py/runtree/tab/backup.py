"""Backing up the store to a file. Restoring is an import, so here it is only explained and begun."""

from datetime import date
from typing import Any

from runtree.formats.backup import SUFFIX
from runtree.jobs.requests import BackUp
from runtree.store.backup import Tally
from runtree.tab.common.jobs import Started
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.rendering import render


class Backup(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._job: Started[Tally] | None = None
        self.page.handle(
            {
                "offer-backup": self._offer,
                "offer-restore": lambda *_: self.page.show_dialog(render("backup/restore.html")),
                "back-up": self._back_up,
                "cancel-backup": self._cancel,
            }
        )

    async def _offer(self, *_: Any) -> None:
        runs = await self.state.stored.count()
        self.page.show_dialog(render("backup/offer.html", runs=runs, is_running=self._job is not None))

    async def _back_up(self, *_: Any) -> None:
        page = self.page
        pieces = page.window.Array.new()

        def heard(tally: Tally, piece: Any) -> None:
            if piece:
                pieces.push(piece)
            page.paint("report", render("backup/progress.html", written=tally.written, total=tally.total))

        page.close_dialog()
        heard(Tally(), None)
        page["cancel-backup"].focus()
        self._job = self.state.jobs.start(BackUp(), on_progress=heard)
        try:
            tally = await self._job.result
        finally:
            self._job = None
            page.paint("report", "")
        name, file = f"runtree-backup-{date.today()}{SUFFIX}", page.window.Blob.new(pieces)
        if tally:
            page.save(name, file)
        page.paint("report", render("backup/report.html", tally=tally, name=name, size=file.size))

    def _cancel(self, *_: Any) -> None:
        if self._job:
            self._job.cancel()
