"""History: reading a run or a session as a conversation."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from runtree.analysis.family import Place
from runtree.analysis.history import Conversation, opened_to, rows_of_context, way_to
from runtree.model import Event, Kind
from runtree.tab.common.measured_rows import MeasuredRows, ScrollAnchor
from runtree.tab.common.page import scroll_into_sight
from runtree.tab.detail.panel import Panel
from runtree.tab.history.conversations import Conversations
from runtree.tab.state import State
from runtree.views.detail.subject import RunOrSession
from runtree.views.history.board import HistoryBoard

SCREENFUL = 40
ABOVE_TARGET_PIXELS = 120


class HistoryPanel(Panel):
    name = "history"
    tab_number = 5
    shows_sessions = True
    keys = (("c", "History: the context of a model call or a compaction, and back"),)

    _board: HistoryBoard
    _list: MeasuredRows

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._store = Conversations(state)
        self._target: Place | None = None  # what the address points at
        self._explained: Place | None = None  # whose context it asks for
        self._cursor: int | None = None  # the row that the keys act on
        self._is_choosing = False  # a row was chosen here, and the address has yet to come back with it
        self._generation = self._recalls = 0
        self._sought: list[str] = []
        self._selected = ""  # the run or session that was read last
        self._turn = asyncio.Lock()
        self.page.handle(
            {
                "history-scroll": lambda *_: self._fill_in() if self._list.scrolled() else None,
                "history-key": self._key,
                "history-choose": self._clicked,
                "history-toggle": lambda button, _: self._toggle(int(button.dataset.at), and_select=True),
                "history-part": self._toggle_part,
                "history-background": self._toggle_background,
            }
        )

    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        async with self._turn:
            await self._show(subject, is_new)

    def on_key(self, key: str) -> bool:
        if key != "c":
            return False
        board, hrefs = self._board, self._board.subject.hrefs
        turn, event = board.rows[self._cursor] if self._cursor is not None else (None, None)
        if board.context:
            self.state.go(hrefs.address.but(context="", context_in=""))
        elif turn and isinstance(event, Event) and event.kind in (Kind.MODEL, Kind.COMPACTION):
            self.state.go(hrefs.context(turn.run.key, event.id))
        else:
            self.page.tell("Select a model call to see its context.")
        return True

    async def _show(self, subject: RunOrSession, is_new: bool) -> None:
        address, own_key = subject.hrefs.address, subject.run.key if subject.run else ""
        target = subject.target
        explained = Place(address.context_in or own_key, address.context) if address.context else None
        moved = is_new or (target, explained, self.state.recalls) != (self._target, self._explained, self._recalls)
        moved |= address.sought != self._sought
        self._recalls, self._sought = self.state.recalls, address.sought
        if is_new:
            is_back = self._selected == self.state.selected
            self._board = (
                self._board.resumed() if is_back else HistoryBoard(subject, outlines=dict(subject.family.outlines))
            )
            self._selected, self._cursor, self._is_choosing = self.state.selected, None, False
            self._list = MeasuredRows(self.page, "history", self._board.draw)
        before = self._board.subject
        is_other_context, self._target, self._explained = explained != self._explained, target, explained
        if await self._take(subject, is_new) or is_other_context:
            await self._lay_out()
        else:
            self._draw_frame()
        changed = () if is_new else self._board.changed_since(before, self._list.drawn)

        # The keys may have gone further than the address has, and must not be called back.
        was_choosing, self._is_choosing = self._is_choosing, self._is_choosing and address != self.state.address
        if was_choosing and self._cursor is not None:
            self._list.redraw(changed, self._list.holding(self._cursor))
            await self._read_drawn(keep=self._cursor)
            return
        self._list.redraw(changed)
        at = await self._reach(target) if moved and target else None
        if at is not None and target and self._sought and self._board.is_open(at) is False and target.event:
            self._board.toggled |= {target}
            await self._draw_toggled(at, target)
            at = self._board.find(target)
        # Twice, because the row and its neighbours have their true heights only once they are read.
        for _ in range(1 if at is None else 2):
            if at is not None:
                self._point_at(at)
            await self._read_drawn(keep=at)
        if at is not None and self._list.scroller:
            scroll_into_sight(self._list.scroller, self._list.scroller.querySelector("[aria-current] mark"))

    async def _take(self, subject: RunOrSession, is_new: bool) -> bool:
        """Adopts the subject, and tells whether the rows must be worked out again."""
        board, forks = self._board, self._board.forks
        if is_new or self._generation != self.state.generation:
            forks = await self._store.forks(subject)
        if is_other := subject.family is not board.subject.family:
            board.outlines = dict(subject.family.outlines)
        is_other |= is_new or forks != board.forks
        board.subject, board.forks, self._generation = subject, forks, self.state.generation
        return is_other

    async def _reach(self, target: Place) -> int | None:
        """Unfolds and changes branch until the target has a row, and returns that row."""
        board = self._board
        if (at := board.find(target)) is not None or not (way := way_to(board.subject.family, target.run)):
            return at
        if self._explained:
            # A search or a link has led out of the context.
            self._explained = None
            self.state.go(self.state.address.but(context="", context_in=""), replace=True)
        board.branch, board.toggled = [way[-1].key], opened_to(way, board.toggled)
        await self._store.read_outlines(board, way)
        await self._lay_out()
        return board.find(target)

    async def _lay_out(self, keep: int | None = None) -> None:
        """Works out the rows again. `keep`, or else the first row in sight, stays where it is."""
        board, listed, explained = self._board, self._list, self._explained
        context = await self._store.context_at(board.subject.family, explained) if explained else None
        source = context or await self._store.conversation(board)
        if board.rows and not listed.scroller:
            return
        is_first = not board.rows
        old = ScrollAnchor() if is_first else listed.anchor(listed.in_sight().start if keep is None else keep)
        anchored, cursor = self._target if is_first else board.place(old.at), board.place(self._cursor)
        if isinstance(source, Conversation):
            board.show(source.rows, left_out=source.left_out)
        else:
            board.show(rows_of_context(source), source)
        self._cursor, found = board.find(cursor), board.find(anchored)
        at = min(old.at, max(len(board.rows) - 1, 0)) if found is None else found
        if is_first:
            # So that the first screen is drawn once, and whole.
            await self._store.read_bodies(board, filter(board.lacks_body, range(len(board.rows))[at:][:SCREENFUL]))
            old = ScrollAnchor(at, ABOVE_TARGET_PIXELS)
        self._draw_frame()
        listed.lay_out(board.guesses(), ScrollAnchor(at, old.below_top))

    def _draw_frame(self) -> None:
        self.page.paint("view-tools", self._board.tools())
        self.page.paint("view", self._board.frame())

    def _point_at(self, at: int) -> None:
        """Brings a row into sight, and gives it the focus if that is somewhere else in the conversation."""
        self._cursor, focused = at, self.page.document.activeElement
        has_focus = self._list.scroller.contains(focused)
        self._list.redraw((), self._list.revealing(at))
        if has_focus and not (row := self.page[f"history-{at}"]).contains(self.page.document.activeElement):
            row.firstElementChild.focus(preventScroll=True)

    async def _read_drawn(self, keep: int | None = None) -> None:
        """Reads the bodies of the drawn rows until none lacks one: a row that shrinks then brings in others."""
        board, listed = self._board, self._list
        while listed.scroller and (lacking := list(filter(board.lacks_body, listed.drawn))):
            await self._store.read_bodies(board, lacking)
            if listed.scroller:
                listed.redraw(
                    list(filter(board.shows_body, lacking)),
                    listed.anchor(keep) if keep is not None and keep in listed.in_sight() else None,
                )
        self._store.forget_bodies(board, listed.drawn)

    async def _fill_in(self, keep: int | None = None) -> None:
        async with self._turn:
            await self._read_drawn(keep)

    async def _toggle(self, at: int, *, and_select: bool = False) -> None:
        async with self._turn:
            board, listed = self._board, self._list
            if not listed.scroller or at >= len(board.rows):
                return
            turn, event = board.rows[at]
            place = Place(turn.run.key, event.id if isinstance(event, Event) else None)
            listed.measure()
            if event is None and turn.run.key not in board.outlines:
                await self._store.read_outlines(board, [turn.run])
                board.toggled = board.toggled | {place} if turn.depth else board.toggled - {place}
            else:
                board.toggled ^= {place}
            await self._draw_toggled(at, place)
            await self._read_drawn(keep=at)
            if and_select:
                self._select(at)

    async def _draw_toggled(self, at: int, place: Place) -> None:
        """Redraws a row that was folded or unfolded, and the rows under it if it is a heading or launched a child."""
        if place.event is None or any(run.spawn_event == place.event for run in self._board.subject.family.runs):
            await self._lay_out(keep=at)
        else:
            self._list.redraw([at], self._list.anchor(at))

    def _toggle_part(self, button: Any, _: Any) -> Awaitable[None]:
        at, listed = int(button.dataset.at), self._list
        if place := self._board.place(at):
            self._board.parts[place] ^= {button.dataset.part}
            listed.measure()
            listed.redraw([at], listed.anchor(at))
            if at not in listed.in_sight():
                listed.redraw((), listed.revealing(at))
        return self._fill_in()

    async def _toggle_background(self, *_: Any) -> None:
        async with self._turn:
            self._board.with_background ^= True
            await self._lay_out()
            await self._read_drawn()

    def _clicked(self, row: Any, event: Any) -> None:
        """Selects a row, unless the click selected text or followed a link."""
        if self.page.window.getSelection().isCollapsed and not event.target.closest("a, summary"):
            self._list.measure()
            self._select(int(row.dataset.at))

    def _select(self, at: int, *, by_arrow: bool = False) -> None:
        self._cursor = at
        place, subject = self._board.place(at), self._board.subject
        if place and place.event and place.run in subject.family.by_key:
            inside = "" if subject.run and place.run == subject.run.key else place.run
            self._is_choosing = True
            self.state.go(self.state.address.but(event=place.event, inside=inside), replace=by_arrow)

    def _key(self, _: Any, event: Any) -> Awaitable[None] | None:
        board, in_sight, key = self._board, self._list.in_sight(), event.key
        if not in_sight or event.altKey or event.ctrlKey or event.metaKey or event.shiftKey:
            return None
        row = event.target.closest("article")
        at = int(row.dataset.at) if row else self._cursor
        step = int(at in in_sight)
        at = at if at is not None and step else in_sight[0]
        moves = {"ArrowDown": at + step, "ArrowUp": at - step, "Home": 0, "End": len(board.rows)}
        if key in moves:
            event.preventDefault()
            self._point_at(at := min(max(moves[key], 0), len(board.rows) - 1))
            self._select(at, by_arrow=True)
            return self._fill_in(keep=at)
        is_open = board.is_open(at)
        is_enter = key == "Enter" and not event.target.closest("a, button, summary")
        if is_open is not None and (is_enter or key == ("ArrowLeft" if is_open else "ArrowRight")):
            event.preventDefault()
            return self._toggle(at, and_select=is_enter)
        if is_enter:
            self._select(at)
        return None
