"""Deleting a run, a session or everything, after saying what goes."""

from collections.abc import Sequence
from typing import Any

from runtree.analysis.sessions import session_title
from runtree.jobs.requests import Delete
from runtree.model import Progress, Run
from runtree.store.annotations.reading import notebook
from runtree.store.annotations.writing import going_with
from runtree.store.deletion_preview import fates_of_children
from runtree.tab.common.keepsakes import keepsakes_withheld
from runtree.tab.detail.selection import Selection, session_family
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views import annotations
from runtree.views.common import names
from runtree.views.common.figures import counted
from runtree.views.rendering import render
from runtree.views.storage import deletion


class Deletion(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._selection = state.use(Selection)
        self._asked: Delete | None = None
        self.page.handle(
            {
                "ask-delete-run": self._ask_run,
                "ask-delete-session": self._ask_session,
                "ask-clear-all": self._ask_all,
                "confirm-deletion": self._delete,
            }
        )

    async def _ask_run(self, *_: Any) -> None:
        if (subject := self._selection.subject) and (run := subject.run):
            await self._ask(Delete(run_key=run.key), f"Delete the run “{names.run_title(run)}”?", [run])

    async def _ask_session(self, *_: Any) -> None:
        if subject := self._selection.subject:
            runs = (await session_family(self.state, subject.family.runs[0])).runs
            session = runs[0].session
            request = Delete(run_key=runs[0].key) if session is None else Delete(session=session)
            await self._ask(request, f"Delete the session “{session_title(runs) or session}”?", runs)

    async def _ask(self, request: Delete, question: str, runs: Sequence[Run]) -> None:
        extent = deletion.extent(runs) + ("" if request.session is None else f" {deletion.LATER_TURNS}")
        fates = deletion.fates(await fates_of_children(self.state.database, runs))
        loss = annotations.loss(await going_with(self.state.database, runs))
        self._confirm(request, question, extent, *fates, loss=loss)

    async def _ask_all(self, *_: Any) -> None:
        stored = counted(await self.state.stored.count(), "stored run")
        loss = annotations.loss((await notebook(self.state.database)).entries)
        extent = f"This removes everything: {stored}, with their events and images."
        self._confirm(Delete(), "Clear all?", extent, loss=loss)

    def _confirm(self, request: Delete, question: str, *consequences: str, loss: str) -> None:
        self._asked = request
        self.page.show_dialog(render("storage/confirm.html", question=question, consequences=consequences, loss=loss))

    async def _delete(self, *_: Any) -> None:
        state, request = self.state, self._asked
        self.page.close_dialog()
        if request is None:
            return
        with keepsakes_withheld(state.features):
            await self._carry_out(request)
        await state.update()  # to keep them anew

    async def _carry_out(self, request: Delete) -> None:
        state = self.state
        address = state.address.unselected()
        state.go(address.unfiltered() if request == Delete() else address, replace=True)
        self._show_progress(Progress(0, 0))
        try:
            await state.jobs.start(request, on_progress=self._show_progress).result
        finally:
            self.page.paint("report", "")
            await state.wrote()

    def _show_progress(self, progress: Progress, _: Any = None) -> None:
        self.page.paint("report", render("storage/deleting.html", progress=progress))
