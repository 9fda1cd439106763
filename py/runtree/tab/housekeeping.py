"""How much is stored, and deleting some or all of it after saying what goes."""

from collections.abc import Sequence
from typing import Any

from runtree.analysis.sessions import session_title
from runtree.model import Run
from runtree.store.deletion import clear, delete_runs
from runtree.store.keys import Index
from runtree.tab.selection import Selection, session_family
from runtree.tab.state import State
from runtree.views import names
from runtree.views.figures import counted
from runtree.views.rendering import render


class Housekeeping:
    def __init__(self, state: State, selection: Selection) -> None:
        self._state, self._page, self._selection = state, state.page, selection
        self._doomed: Sequence[Run] | None = ()  # None is everything
        self._page.handle(
            {
                "show-storage": self._show_storage,
                "ask-to-persist": self._ask_to_persist,
                "ask-delete-run": self._ask_run,
                "ask-delete-session": self._ask_session,
                "ask-clear-all": self._ask_all,
                "confirm-deletion": self._delete,
            }
        )

    async def _show_storage(self, *_: Any) -> None:
        storage = self._page.window.navigator.storage
        used, persistent = (await storage.estimate()).usage, await storage.persisted()
        runs = await self._state.stored.count()
        self._page.show_dialog(render("storage.html", runs=runs, used=used, persistent=persistent))

    async def _ask_to_persist(self, *_: Any) -> None:
        await self._page.window.navigator.storage.persist()
        await self._show_storage()

    async def _ask_run(self, *_: Any) -> None:
        if (subject := self._selection.subject) and (run := subject.run):
            await self._ask(f"Delete the run “{names.run_title(run)}”?", [run])

    async def _ask_session(self, *_: Any) -> None:
        if subject := self._selection.subject:
            runs = (await session_family(self._state, subject.family.runs[0])).runs
            await self._ask(f"Delete the session “{session_title(runs) or runs[0].session}”?", runs)

    async def _ask(self, question: str, runs: Sequence[Run]) -> None:
        children = await self._state.stored.lookup_all(Index.PARENT, [run.id for run in runs if run.id])
        left = len({key for each in children for key in each} - {run.key for run in runs})
        events = counted(sum(run.event_count for run in runs), "event")
        orphans = f"{counted(left, 'child run stays, as an orphan', 'child runs stay, as orphans')}." if left else ""
        self._confirm(runs, question, f"This removes {counted(len(runs), 'run')} with {events}.", orphans)

    async def _ask_all(self, *_: Any) -> None:
        stored = counted(await self._state.stored.count(), "stored run")
        self._confirm(None, "Clear all?", f"This removes everything: {stored}, with their events and images.")

    def _confirm(self, doomed: Sequence[Run] | None, question: str, *consequences: str) -> None:
        self._doomed = doomed
        self._page.show_dialog(render("confirm.html", question=question, consequences=consequences))

    async def _delete(self, *_: Any) -> None:
        state = self._state
        self._page.close_dialog()
        await (clear(state.database) if self._doomed is None else delete_runs(state.database, self._doomed))
        self._page.paint("report", "")
        address = state.address.unselected()
        state.go(address.unfiltered() if self._doomed is None else address, replace=True)
        await state.wrote()
