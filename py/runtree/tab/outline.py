"""Outline: a row for each turn of a session."""

import asyncio
from collections.abc import Sequence
from typing import Any

from runtree.analysis.family import Family
from runtree.analysis.outline.turns import SessionTurn, Work, turns_of, with_cache_breaks
from runtree.model import Run
from runtree.store.database import StoreError
from runtree.store.turns import work_in
from runtree.tab.common.stepping import step_focus
from runtree.tab.detail.panel import Panel
from runtree.tab.state import State
from runtree.views.detail.subject import RunOrSession
from runtree.views.outline.table import table

TURNS_AT_ONCE = 100


class OutlinePanel(Panel):
    name = "outline"
    tab_number = 1
    shows_runs = False
    shows_sessions = True
    has_inspector = False

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._most = TURNS_AT_ONCE
        self._session: Family | None = None
        self._turns: list[SessionTurn] = []
        self._breaks: set[str] = set()
        # By run key. What was read of a turn is good for as long as its runs are the same.
        self._read: dict[str, tuple[Sequence[Run], Work | str]] = {}
        self._drawn: object = None
        self.page.handle(
            {"outline-more": self._show_more, "outline-key": lambda rows, event: step_focus(rows, event, "a.turn")}
        )

    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        session = subject.family
        if session is not self._session:
            self._take(session)
        elif not is_new and self._drawn == (subject.hrefs.address, self._most):
            return
        if is_new:
            self._most = TURNS_AT_ONCE
        if unread := [turn for turn in self._turns[: self._most] if turn.run.key not in self._read]:
            if is_new:
                # The browser draws what the run records tell while the rest is read.
                self._draw(subject)
            works = await asyncio.gather(*(self._work(session, turn) for turn in unread))
            self._read |= {turn.run.key: (turn.runs, work) for turn, work in zip(unread, works, strict=True)}
        self._draw(subject)
        self._drawn = subject.hrefs.address, self._most

    def _take(self, session: Family) -> None:
        self._session, self._turns = session, turns_of(session)
        runs = {turn.run.key: turn.runs for turn in self._turns}
        self._read = {key: read for key, read in self._read.items() if read[0] == runs.get(key)}
        self._breaks = with_cache_breaks(session)

    async def _work(self, session: Family, turn: SessionTurn) -> Work | str:
        try:
            return await work_in(self.state.outlines.bodies, session, turn)
        except StoreError as error:
            return str(error)

    def _draw(self, subject: RunOrSession) -> None:
        shown = self._turns[: self._most]
        works = {key: work for key, (_, work) in self._read.items()}
        self.page.paint("view", table(shown, works, self._breaks, subject.hrefs, more=len(self._turns) - len(shown)))

    async def _show_more(self, *_: Any) -> None:
        self._most *= 2
        await self.state.update()
