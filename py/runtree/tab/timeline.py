"""Timeline: folding, zooming and selecting in the waterfall."""

import asyncio
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from runtree.analysis.family import Family, Place
from runtree.analysis.outline.turns import turns_of
from runtree.analysis.spans import RowId, SpanTree
from runtree.analysis.timescale import Scale, View
from runtree.model import Kind
from runtree.tab.common.virtual_rows import VirtualRows
from runtree.tab.detail.panel import Panel
from runtree.tab.state import State
from runtree.views.detail.subject import RunOrSession, find_event
from runtree.views.rendering import render
from runtree.views.timeline import ROW_HEIGHT, Waterfall

ZOOM_STEP = 2
SETTLE_SECONDS = 0.12


class TimelinePanel(Panel):
    name = "timeline"
    tab_number = 2
    shows_sessions = True
    keys = (("+ - 0", "Timeline: zoom in, out, and to fit"), ("z", "Timeline: zoom to the rows in sight, or stop"))

    _subject: RunOrSession
    _waterfall: Waterfall

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._rows = VirtualRows(self.page, "timeline", "timeline-rows", self._draw_rows)
        self._family: Family | None = None
        self._folded: set[RowId] = set()
        self._visible: Sequence[int] = ()
        self._selection: Place | None = None
        self._selected: int | None = None
        self._with_marks, self._squeeze = False, True
        self._follows = True  # the axis shows the time of the rows in sight
        self._settling: asyncio.TimerHandle | None = None
        self._recalls = 0
        self.page.handle(
            {
                "timeline-scroll": self._scrolled,
                "follow-rows": self._toggle_following,
                "timeline-key": self._key,
                "timeline-wheel": self._wheel,
                "choose-span": lambda row, _: self._choose(int(row.dataset.at)),
                "fold": lambda twisty, _: self._toggle(int(twisty.dataset.at)),
                "fold-all": self._fold_all,
                "zoom-in": lambda *_: self._zoom(ZOOM_STEP),
                "zoom-out": lambda *_: self._zoom(1 / ZOOM_STEP),
                "zoom-fit": lambda *_: self._look_at(View()),
                "pan": lambda slider, _: self._look_at(self._waterfall.view.moved_to(float(slider.value))),
                "squeeze": self._toggle_squeeze,
                "marks": self._toggle_marks,
            }
        )

    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        self._subject = subject
        moved = is_new or (subject.selection, self.state.recalls) != (self._selection, self._recalls)
        self._selection, self._recalls = subject.selection, self.state.recalls
        needs_marks = moved and not self._with_marks and self._selects_mark()
        if subject.family is not self._family or needs_marks:
            self._with_marks |= needs_marks
            self._build()
        if moved:
            self._find_selected()
            if self._selected is not None:
                tree = self._waterfall.tree
                self._folded -= {tree.span(position).id for position in tree.ancestors(self._selected)}
        self._draw(reveal=moved)

    def on_key(self, key: str) -> bool:
        factors = {"+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, "0": self._waterfall.view.width}
        if key in factors:
            self._zoom(factors[key])
        elif key == "z":
            self._toggle_following()
        return key in factors or key == "z"

    def _selects_mark(self) -> bool:
        place = self._selection
        event = place and find_event(self._subject.family.outlines.get(place.run, ()), place.event)
        return event is not None and event.kind is Kind.MARK

    def _build(self) -> None:
        family, old = self._subject.family, self._family
        of_session = self._subject.run is None
        is_same_run = old is not None and old.runs[0].key == family.runs[0].key
        is_same_run = is_same_run and of_session == self._waterfall.tree.of_session
        if not is_same_run:
            self._folded, self._rows.focused, self._follows = set(), 0, True
        tree = SpanTree(family, with_marks=self._with_marks, of_session=of_session)
        if of_session and not is_same_run and len(turns := turns_of(family)) > 1:
            self._folded = {(turn.run.key, None) for turn in turns}
        scale = Scale.of(family, squeeze=self._squeeze, with_marks=self._with_marks)
        self._waterfall = Waterfall(
            tree, scale, self._waterfall.view if is_same_run else View(), self._subject.is_whole
        )
        self._family = family
        self._find_selected()

    def _find_selected(self) -> None:
        self._selected = self._waterfall.tree.position(*self._selection) if self._selection else None

    def _draw(self, *, reveal: bool = False) -> None:
        waterfall, page = self._waterfall, self.page
        self._visible = waterfall.tree.visible(self._folded)
        page.paint("view", render("timeline/frame.html", row_count=len(self._visible)))
        self._rows.set_offsets(range(0, (len(self._visible) + 1) * ROW_HEIGHT, ROW_HEIGHT))
        if reveal and self._selected is not None:
            self._rows.focused = bisect_left(self._visible, self._selected)
            self._rows.reveal(self._rows.focused)
        if self._follows:
            waterfall.view = self._view_of_rows()
        self._draw_tools()
        scroller = page["timeline-scroller"]
        page["timeline"].style.setProperty("--gutter", f"{scroller.offsetWidth - scroller.clientWidth}px")
        # Measured before either is drawn, which saves a layout.
        axis = waterfall.draw_axis(page["timeline-axis"].clientWidth)
        self._rows.redraw()
        page.replace("timeline-axis", axis)

    def _draw_tools(self) -> None:
        waterfall = self._waterfall
        tools = render(
            "timeline/tools.html",
            view=waterfall.view,
            follows=self._follows,
            any_folded=bool(self._folded),
            squeeze=self._squeeze,
            can_squeeze=not self._squeeze or bool(waterfall.scale and waterfall.scale.gaps),
            with_marks=self._with_marks,
            has_marks=self._with_marks or bool(waterfall.tree.hidden_marks),
        )
        self.page.paint("view-tools", tools)

    def _view_of_rows(self) -> View:
        in_sight = self._rows.in_sight()
        if len(in_sight) == len(self._visible):
            return View()
        return self._waterfall.view_of({self._visible[at] for at in in_sight})

    def _scrolled(self, *_: Any) -> None:
        self._rows.scrolled()
        if self._settling:
            self._settling.cancel()
        self._settling = asyncio.get_event_loop().call_later(SETTLE_SECONDS, self._settled)

    def _settled(self) -> None:
        """Fits the axis to the rows in sight. It waits for scrolling to stop, because every bar then moves."""
        scroller = self.page["timeline-scroller"]
        if not (self._follows and scroller) or self._view_of_rows() == self._waterfall.view:
            return
        if scroller.matches(":active"):
            self._scrolled()  # A row that is replaced while it is pressed would lose its click.
        else:
            self._draw()

    def _draw_rows(self, wanted: list[int]) -> str:
        places = [(at, self._visible[at]) for at in wanted]
        return self._waterfall.draw_rows(places, self._folded, self._selected, self._rows.focused, self._subject.hrefs)

    def _choose(self, at: int, *, by_arrow: bool = False) -> None:
        self._rows.focus(at)
        run, event, _ = self._waterfall.tree.span(self._visible[at])
        if event or not by_arrow:
            self.state.go(self._subject.hrefs.event(run.key, event.id if event else None), replace=by_arrow)

    def _toggle(self, at: int) -> None:
        self._folded ^= {self._waterfall.tree.span(self._visible[at]).id}
        self._rows.focused = at
        self._draw()

    def _fold_all(self, *_: Any) -> None:
        tree = self._waterfall.tree
        parents = (tree.span(position).id for position in range(len(tree.rows)) if tree.has_children(position))
        self._folded = set() if self._folded else set(parents)
        self._draw()

    def _key(self, _: Any, event: Any) -> None:
        if not self._visible or event.altKey:
            return
        at, tree, key = self._rows.focused, self._waterfall.tree, event.key
        position = self._visible[at]
        is_open = tree.has_children(position) and tree.span(position).id not in self._folded
        if (target := self._rows.after_key(key)) is not None:
            self._choose(target, by_arrow=True)
        elif key == "Enter":
            self._choose(at)
        elif tree.has_children(position) and key == ("ArrowLeft" if is_open else "ArrowRight"):
            self._toggle(at)
        elif key == "ArrowRight" and is_open:
            self._choose(at + 1, by_arrow=True)
        elif key == "ArrowLeft" and (above := tree.ancestors(position)):
            self._choose(bisect_left(self._visible, above[0]), by_arrow=True)
        else:
            return
        event.preventDefault()

    def _wheel(self, _: Any, event: Any) -> None:
        view = self._waterfall.view
        if event.ctrlKey or event.metaKey:
            track = self.page["timeline-axis"].getBoundingClientRect()
            around = min(max((event.clientX - track.left) / track.width, 0), 1)
            self._look_at(view.zoomed(ZOOM_STEP ** (-event.deltaY / 200), around))
        elif view.width < 1 and abs(event.deltaX) > abs(event.deltaY):
            self._look_at(
                view.moved_to(view.start + event.deltaX / self.page["timeline-axis"].clientWidth * view.width)
            )
        else:
            return
        event.preventDefault()

    def _zoom(self, factor: float) -> None:
        """Zooms around the selected event, or else around the first row in sight."""
        view, scale, in_sight = self._waterfall.view, self._waterfall.scale, self._rows.in_sight()
        position = self._visible[in_sight[0]] if self._selected is None and in_sight else self._selected
        if scale and position is not None:
            run, event, _ = self._waterfall.tree.span(position)
            share = scale.share((event or run).started_at or scale.start)
            view = view if 0 <= view.place(share) <= 1 else view.moved_to(share - view.width / 2)
            self._look_at(view.zoomed(factor, view.place(share)))

    def _look_at(self, view: View) -> None:
        self._waterfall.view, self._follows = view, False
        self._draw()

    def _toggle_following(self, *_: Any) -> None:
        self._waterfall.view, self._follows = View(), not self._follows
        self._draw()

    def _toggle_squeeze(self, *_: Any) -> None:
        self._squeeze = not self._squeeze
        self._build()
        self._draw()

    def _toggle_marks(self, *_: Any) -> None:
        self._with_marks = not self._with_marks
        self._build()
        self._draw()
