"""Compare: the selected run beside the one that the address names."""

from typing import Any

from markupsafe import Markup

from runtree.analysis.compare import passages
from runtree.analysis.compare.alignment import Row, compare
from runtree.analysis.compare.steps import Step
from runtree.analysis.family import Family, Place
from runtree.model import Setup
from runtree.store.database import StoreError
from runtree.store.setups import setup_of
from runtree.tab.detail.panel import Panel
from runtree.tab.detail.selection import find_run, run_family, session_family
from runtree.tab.state import State
from runtree.views.address import Hrefs
from runtree.views.compare import page as view
from runtree.views.compare import wording
from runtree.views.compare.board import ComparisonBoard
from runtree.views.detail.subject import RunOrSession

DIRECTIONS = {"n": 1, "p": -1}
# How near to an end of the drawn rows, in pixels, scrolling draws more.
EDGE = 200


class ComparePanel(Panel):
    name = "compare"
    tab_number = None
    has_inspector = False
    keys = (("n p", "Next and previous difference, in a comparison"),)

    _hrefs: Hrefs

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._board: ComparisonBoard | None = None
        self._request: object = None
        self._selection: Place | None = None
        self._opened, self._opened_for = Markup(), object()
        self._should_reveal = self._should_focus = False
        self._has_gaps = False
        self._setup_fault = ""
        self._cause = ""  # why there is no board
        self._scrolled_to = 0.0
        self.page.handle(
            {
                "compare-row": lambda button, _: self._toggle(int(button.dataset.at)),
                "compare-jump": lambda button, _: self._go_to(int(button.dataset.at)),
                "compare-unfold": lambda button, _: self._unfold(int(button.dataset.at)),
                "compare-calls": lambda button, _: self._turn_calls(int(button.dataset.direction)),
                "compare-slide": lambda button, _: self._slide(int(button.dataset.direction)),
                "compare-scroll": self._scrolled,
                "compare-key": self._list_key,
            }
        )

    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        state, address = self.state, subject.hrefs.address
        if is_new:
            self._board = self._request = None
        request = address.compare, address.compare_key, state.generation
        if request != self._request:
            try:
                await self._align(subject)
            except StoreError as error:
                self._board, self._cause = None, str(error)
            self._request = request
        if (board := self._board) is None:
            self.page.paint("view", view.unavailable(address, self._cause))
            return

        if subject.selection != self._selection:
            self._selection = subject.selection
            if subject.selection and (position := board.comparison.position_of(subject.selection)) is not None:
                board.go_to(position)
                self._should_reveal = True
        # Loading the other run may have grown the forest.
        self._hrefs = Hrefs(address, state.catalog.forest, state.selected)
        await self._read_open_row(board)
        self._paint(board)
        self._reveal(board)

    def on_key(self, key: str) -> bool:
        if self._board is None or key not in DIRECTIONS:
            return False
        if (position := self._board.difference(DIRECTIONS[key])) is not None:
            self._should_focus = True
            self._go_to(position)
        return True

    async def _align(self, subject: RunOrSession) -> None:
        address, earlier = subject.hrefs.address, self._board
        other = await find_run(self.state, address.compare, address.compare_key)
        name = f"Run {address.compare or address.compare_key}"
        if other is None:
            raise StoreError(f"{name} is not stored. It was deleted, or has not been imported.")
        if other.key == subject.family.runs[0].key:
            raise StoreError(wording.SAME_RUN)
        if other.damage:
            raise StoreError(f"{name} has a damaged record ({other.damage}). Import its file again to mend it.")
        family, is_whole = await run_family(self.state, other)
        if other.key not in family.outlines:
            await self.state.outlines.of(other)  # raises the reason
        self._has_gaps = not (is_whole and subject.is_whole)
        if earlier and earlier.comparison.a is subject.family and _is_unchanged(earlier.comparison.b, family):
            return
        self._setup_fault = ""
        setups = [await self._setup(each) for each in (subject.family, family)]
        self._board = ComparisonBoard(compare(subject.family, family, setups))
        if earlier and earlier.comparison.b.runs[0].key == other.key:
            self._board.resume(earlier)
        else:
            self._selection, self._should_reveal = None, True

    async def _setup(self, family: Family) -> Setup:
        run = family.runs[0]
        session = (await session_family(self.state, run)).runs if run.follows else []
        try:
            return await setup_of(self.state.outlines.bodies, run, family.outlines.get(run.key, ()), session)
        except StoreError as error:
            # The steps can still be compared, from the outlines.
            self._setup_fault = str(error)
            return Setup()

    async def _read_open_row(self, board: ComparisonBoard) -> None:
        """Reads and draws the content of the open row. A comparison reads no other row's."""
        position, calls = board.position, board.calls
        wanted = board, position, calls, self._hrefs.address.unselected()
        if board.is_open and wanted != self._opened_for:
            row = board.comparison.rows[position]
            try:
                a, b = [await self._contents(row, step, calls) for step in (row.a, row.b)]
            except StoreError as error:
                self._opened, self._opened_for = view.unreadable_row(str(error)), object()
                return
            # A key pressed meanwhile has asked for another update.
            if (position, calls) == (board.position, board.calls):
                self._opened = view.open_row(board, self._hrefs, passages.sections(row, a, b, calls))
                self._opened_for = wanted
            else:
                self._opened, self._opened_for = Markup(), object()

    async def _contents(self, row: Row, step: Step | None, calls: slice) -> passages.Contents:
        events = passages.wanted(row, step, calls)
        found = await self.state.outlines.bodies.contents(step.run, events) if step else []
        return {event.id: blocks for event, blocks in zip(events, found, strict=True)}

    def _paint(self, board: ComparisonBoard) -> None:
        drawn = view.draw(board, self._hrefs, self._opened, has_gaps=self._has_gaps, setup_fault=self._setup_fault)
        self.page.paint("view", drawn)

    def _reveal(self, board: ComparisonBoard) -> None:
        pair, scroller = self.page[f"compare-pair-{board.position}"], self.page["compare-scroller"]
        if pair and self._should_reveal:
            head, before = scroller.firstElementChild, pair.previousElementSibling
            # Unless all of it is in sight, it goes to the top, below the row that led to it.
            covered, bottom = scroller.scrollTop + head.offsetHeight, scroller.scrollTop + scroller.clientHeight
            if pair.offsetTop < covered or pair.offsetTop + pair.offsetHeight > bottom:
                lead = before.offsetHeight if before.offsetHeight < scroller.clientHeight / 4 else 0
                scroller.scrollTop = pair.offsetTop - head.offsetHeight - lead
        if pair and self._should_focus:
            pair.firstElementChild.focus(preventScroll=True)
        self._should_reveal = self._should_focus = False
        self._scrolled_to = scroller.scrollTop

    def _go_to(self, position: int) -> None:
        """Opens a row. The address names it by an event in it, which the other views then select too."""
        if board := self._board:
            board.go_to(position)
            self._selection, self._should_reveal = board.comparison.rows[position].place, True
            run, event = self._selection or Place("")
            inside = "" if run == self.state.selected else run
            self.state.go(self.state.address.but(event=event or "", inside=inside), replace=True)

    def _toggle(self, position: int) -> None:
        if (board := self._board) and board.is_open and board.position == position:
            board.is_open = False
            self._paint(board)
        else:
            self._go_to(position)

    def _unfold(self, start: int) -> None:
        if board := self._board:
            board.unfold(start)
            self._paint(board)
            self.page[f"compare-row-{start}"].focus()

    def _turn_calls(self, direction: int) -> None:
        if board := self._board:
            board.call_page += direction
            self._should_reveal = self._should_focus = True
            self.page.attempt(self.state.update())

    def _scrolled(self, scroller: Any, _: Any) -> None:
        board, top, before = self._board, scroller.scrollTop, self._scrolled_to
        self._scrolled_to = top
        if board and board.first and top < min(before, EDGE):
            self._slide(-1)
        elif board and board.has_later and top > max(before, scroller.scrollHeight - scroller.clientHeight - EDGE):
            self._slide(1)

    def _slide(self, direction: int) -> None:
        """Draws more rows at one end and fewer at the other. A row that stays keeps its place on the screen."""
        if board := self._board:
            scroller = self.page["compare-scroller"]
            anchor = view.element_id(board.window[0 if direction < 0 else -1])
            offset = self.page[anchor].offsetTop - scroller.scrollTop
            board.slide(direction)
            self._paint(board)
            scroller.scrollTop = self.page[anchor].offsetTop - offset
            self._scrolled_to = scroller.scrollTop

    def _list_key(self, scroller: Any, event: Any) -> None:
        """The arrow keys move between rows and folds. Home and End open the tasks and the outcomes."""
        if event.key in ("Home", "End") and self._board:
            event.preventDefault()
            self._should_focus = True
            self._go_to(0 if event.key == "Home" else len(self._board.comparison.rows) - 1)
        elif event.key in ("ArrowDown", "ArrowUp") and event.target.matches(".sides, .compare-fold"):
            item = event.target.closest(".compare-pair, .compare-fold")
            neighbour = item.nextElementSibling if event.key == "ArrowDown" else item.previousElementSibling
            if neighbour:
                event.preventDefault()
                (neighbour.querySelector("button") or neighbour).focus()


def _is_unchanged(old: Family, new: Family) -> bool:
    return old.runs == new.runs and old.outlines.keys() == new.outlines.keys()
