"""The session tree: what is expanded, what is focused, and the keys."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Collection
from typing import Any

from runtree.analysis.attention import still_running
from runtree.analysis.filters import mentions
from runtree.analysis.lineage import Group
from runtree.analysis.tree import with_ancestors
from runtree.analysis.waiting import under_way
from runtree.model import Node
from runtree.tab.common.virtual_rows import VirtualRows
from runtree.tab.detail.selection import Selection
from runtree.tab.feature import Feature
from runtree.tab.search.box import Search
from runtree.tab.state import State
from runtree.tab.tree.picture import TreePicture
from runtree.views.address import Address
from runtree.views.rendering import render
from runtree.views.tree import Day, More, Tree, TreeRow, row_id


class TreePane(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._search = state.use(Search)
        self._selection = state.use(Selection)
        self._picture = state.use(TreePicture)
        # While set, choosing a run leads to the address that this makes of its key.
        self._picking: Callable[[str], Address] | None = None
        self._rows = VirtualRows(state.page, "tree", "tree", self._draw_rows)
        self._tree = Tree(state.catalog.forest, {}, state.catalog.stored_size)
        self._ids: list[str] = []
        self._expanded: set[str] = set()
        self._collapsed: set[str] = set()  # under a filter everything is open, but for these
        self._turned: set[str] = set()  # opened or closed since they were drawn
        self._matches: Collection[str] | None = None
        self._kept: Collection[str] | None = None
        self._basis: object = None
        self._linked: Address | None = None  # what the links in the drawn rows keep of the address
        self._revealed = ""
        self._lapse: asyncio.TimerHandle | None = None
        self.page.handle(
            {
                "tree-scroll": lambda *_: self._rows.scrolled(),
                "stop-picking": self.stop_picking,
                "tree-key": self._key,
                "press-row": self._pressed,
                "choose-row": lambda row, _: self._choose(int(row.dataset.at)),
                "toggle-row": lambda twisty, _: self._toggle(int(twisty.parentElement.dataset.at)),
                "load-more": lambda *_: state.load(lambda catalog: catalog.load_more()),
            }
        )

    async def update(self) -> None:
        state, catalog = self.state, self.state.catalog
        is_newly_selected = state.selected != self._revealed
        self._revealed = state.selected
        if is_newly_selected and state.selected in catalog.forest.nodes:
            above = {node.key for node in catalog.forest.ancestors(state.selected)}
            self._open(above | {catalog.forest.nodes[state.selected].group})

        if catalog.forest is not self._tree.forest:
            self._basis = None
            self._refresh_at_lapse()
        basis = state.address.q, catalog.wanted, self._search.matching_runs
        is_same = basis == self._basis and state.address.unselected() == self._linked
        self._linked = state.address.unselected()
        if basis != self._basis:
            self._basis = basis
            self._filter()
            self._arrange()
        elif self._turned and is_same:
            self._refold()
        elif self._turned:
            self._arrange()
        self._draw_notes()
        selected = self._selected_place()
        if is_newly_selected and selected is not None:
            self._rows.focused = selected
            self._rows.reveal(selected)
        if is_same:
            self._rows.mark_selected(selected)
        else:
            self._rows.redraw()

    async def start(self) -> None:
        """Selects the session that was clicked in the saved picture while Python started."""
        chosen = self._picture.take_choice()
        if chosen and chosen in self._ids and (loading := self._choose(self._ids.index(chosen))):
            self.page.attempt(loading)

    def pick(self, address_of: Callable[[str], Address], prompt: str) -> None:
        """Lets the user choose a run, and goes to the address that is made of its key."""
        self._picking = address_of
        self.page.paint("message", prompt)
        if row := self.page["tree"].querySelector('[tabindex="0"]'):
            row.focus()

    @property
    def is_picking(self) -> bool:
        return self._picking is not None

    def stop_picking(self, *_: Any) -> None:
        self._picking = None
        self.page.paint("message", "")

    def _refresh_at_lapse(self) -> None:
        """Schedules a refresh for when a quiet trace must stop reading "running", though the store is unchanged."""
        if self._lapse:
            self._lapse.cancel()
        now = time.time() * 1000
        runs = list(self.state.catalog.runs.values())
        if lapses := under_way(runs, now) | still_running(runs, now):
            seconds = (min(lapses.values()) - now) / 1000 + 1
            self._lapse = asyncio.get_event_loop().call_later(seconds, lambda: self.page.attempt(self.state.refresh()))

    def _draw_notes(self) -> None:
        catalog = self.state.catalog
        why_empty = "No run matches." if catalog.total else "No runs yet."
        self.page.paint_if_changed("tree-note", "" if self._ids else why_empty)
        counts = {"loaded": len(catalog.runs), "total": catalog.total, "has_older": catalog.has_older}
        self.page.paint_if_changed(
            "incomplete", "" if catalog.is_complete else render("tree/incomplete.html", **counts)
        )

    def _filter(self) -> None:
        catalog, text = self.state.catalog, self._search.text.casefold()
        if not (text or catalog.wanted):
            self._matches = self._kept = None
            self._collapsed.clear()
            return
        runs = filter(catalog.wanted.admits, catalog.runs.values()) if catalog.wanted else catalog.runs.values()
        found = self._search.matching_runs
        self._matches = {run.key for run in runs if not text or run.key in found or mentions(run, text)}
        self._kept = with_ancestors(catalog.forest, self._matches & catalog.forest.nodes.keys())

    def _is_open(self, row: str) -> bool:
        return row in self._expanded if self._matches is None else row not in self._collapsed

    def _arrange(self) -> None:
        """Works out the rows again. The focused row keeps the focus, and the first row in sight stays where it is."""
        catalog, rows, old_ids, old_offsets = self.state.catalog, self._rows, self._ids, self._tree.offsets
        top = rows.top
        anchor = next((at for at in range(bisect_right(old_offsets, top) - 1, len(old_ids)) if old_ids[at]), None)
        if catalog.forest is not self._tree.forest:
            self._tree = Tree(catalog.forest, catalog.runs, catalog.stored_size)
        is_dated = catalog.wanted.since is not None or catalog.wanted.before is not None
        self._tree.date_by(catalog.runs.keys() & self._matches if is_dated and self._matches else ())
        self._tree.arrange(self._is_open, self._kept, time.time() * 1000)
        self._ids, self._turned = list(map(row_id, self._tree.rows)), set()

        focused = old_ids[rows.focused] if old_ids else ""
        rows.focused = self._ids.index(focused) if focused and focused in self._ids else 1
        self.page["tree"].hidden = not self._ids
        rows.set_offsets(self._tree.offsets)
        if top and anchor is not None and old_ids[anchor] in self._ids:
            rows.scroll_to(self._tree.offsets[self._ids.index(old_ids[anchor])] + top - old_offsets[anchor])

    def _refold(self, *, take_focus: bool = False) -> None:
        """Shows the rows that were opened or closed, and moves the others."""
        old_tree, old_ids, turned = self._tree, self._ids, self._turned
        self._arrange()
        places = {row: at for at, row in enumerate(self._ids)} if self._tree is old_tree else {}

        def new_place(at: int) -> int | None:
            if row := old_ids[at]:
                return None if row in turned else places.get(row)
            # A day has no id, and stands above its first session.
            below = places.get(old_ids[at + 1])
            return below and below - 1

        self._rows.shift(new_place, take_focus=take_focus)

    def _selected_place(self) -> int | None:
        selected = self.state.selected
        return self._ids.index(selected) if selected and selected in self._ids else None

    def _draw_rows(self, wanted: list[int]) -> str:
        state = self.state
        return self._tree.draw(wanted, state.hrefs, self._is_open, self._matches, state.selected, self._rows.focused)

    def _pressed(self, _: Any, event: Any) -> Awaitable[None] | None:
        element = event.target.closest("[data-click]")
        if not element or element.dataset.click != "choose-row":
            return None
        row = self._tree.rows[int(element.dataset.at)]
        sole_run = self._tree.sole_run(row) if isinstance(row, Group) else None
        run = self.state.catalog.runs.get(sole_run or row_id(row))
        return self._selection.read_ahead(run) if run and run.key != self.state.selected else None

    def _choose(self, at: int) -> Awaitable[None] | None:
        """Acts on a click or Enter: selects a row and opens it, or closes it if it was selected already."""
        state, row = self.state, self._tree.rows[at]
        self._rows.focused = at
        if isinstance(row, More):
            return state.load(lambda catalog: catalog.load_more_of(row.group.session or ""))
        if isinstance(row, Node) and self._picking:
            address = self._picking(row.key)
            self.stop_picking()
            state.go(address)
            return None
        sole_run = self._tree.sole_run(row) if isinstance(row, Group) and not self._picking else None
        was_selected = (sole_run or row_id(row)) == state.selected
        if sole_run or isinstance(row, Node):
            state.go(state.hrefs.run(sole_run or row_id(row)))
        elif isinstance(row, Group) and not self._picking:
            state.go(state.hrefs.session(row))
        if _can_open(row) and (was_selected or self._picking):
            return self._toggle(at)
        if _can_open(row):
            self._open({row_id(row)})
        return None

    def _open(self, rows: set[str]) -> None:
        """Has the next update show these rows open."""
        self._turned |= {row for row in rows if not self._is_open(row)}
        self._expanded |= rows
        self._collapsed -= rows

    def _toggle(self, at: int) -> Awaitable[None] | None:
        row = self._tree.rows[at]
        self._rows.focused = at
        (self._expanded if self._matches is None else self._collapsed).symmetric_difference_update({row_id(row)})
        self._turned.add(row_id(row))
        self._refold(take_focus=True)
        self._rows.mark_selected(self._selected_place())
        if isinstance(row, Group) and self._is_open(row.id):
            return self.state.load(lambda catalog: catalog.open_session(row.session))
        return None

    def _key(self, _: Any, event: Any) -> Awaitable[None] | None:
        if event.altKey or event.ctrlKey or event.metaKey:
            return None
        if at := event.target.getAttribute("data-at"):
            self._rows.focused = int(at)
        at, key = self._rows.focused, event.key
        row = self._tree.rows[at]
        if key in ("Enter", " "):
            event.preventDefault()
            return self._choose(at)
        if _can_open(row) and key == ("ArrowLeft" if self._is_open(row_id(row)) else "ArrowRight"):
            event.preventDefault()
            return self._toggle(at)
        if (target := self._after_key(at, key)) is not None:
            event.preventDefault()
            self._rows.focus(target)
        return None

    def _after_key(self, at: int, key: str) -> int | None:
        row = self._tree.rows[at]
        if key == "ArrowLeft":
            above = (each for each in reversed(range(at)) if 0 <= _level(self._tree.rows[each]) < _level(row))
            return next(above, None)
        if key == "ArrowRight":
            has_next = at + 1 < len(self._ids)
            return at + 1 if has_next and _level(self._tree.rows[at + 1]) > _level(row) else None
        target = self._rows.after_key(key)
        if target is not None and isinstance(self._tree.rows[target], Day):
            return target - 1 if target and target < at else target + 1
        return target


def _can_open(row: TreeRow) -> bool:
    return isinstance(row, Group) or (isinstance(row, Node) and bool(row.children))


def _level(row: TreeRow) -> int:
    return row.depth + 1 if isinstance(row, Node) else {Day: -1, Group: 0, More: 1}[type(row)]
