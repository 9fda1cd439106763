"""Trajectory: the table of steps."""

from collections.abc import Sequence
from typing import Any

from runtree.analysis.family import Place
from runtree.analysis.trajectory import Step, events_by_step
from runtree.model import Event
from runtree.tab.panel import Panel
from runtree.tab.rows import Rows
from runtree.tab.state import State
from runtree.views.rendering import render
from runtree.views.subject import Subject, find_event

ROW_HEIGHT = 50
MOST_TOOLS = 6


class Trajectory(Panel):
    name = "trajectory"

    _subject: Subject

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._rows = Rows(self.page, "trajectory", "trajectory-rows", self._draw_rows)
        self._outline: Sequence[Event] = ()
        self._steps: list[tuple[int | None, list[Event]]] = []
        self._selection: Place | None = None
        self._selected: int | None = None
        self.page.handle(
            {
                "trajectory-scroll": lambda *_: self._rows.scrolled(),
                "trajectory-key": self._key,
                "choose-step": lambda row, _: self._choose(int(row.dataset.at)),
            }
        )

    async def show(self, subject: Subject, *, is_new: bool) -> None:
        self._subject = subject
        outline = subject.family.outlines.get(subject.family.runs[0].key, ())
        if outline is not self._outline:
            self._outline, self._steps = outline, list(events_by_step(outline).items())
        self.page.paint("view", render("trajectory.html", row_count=len(self._steps)))
        self._rows.set_offsets(range(0, (len(self._steps) + 1) * ROW_HEIGHT, ROW_HEIGHT))

        event = self._selected_event()
        self._selected = (
            next((at for at, (number, _) in enumerate(self._steps) if number == event.step), None) if event else None
        )
        if is_new or subject.selection != self._selection:
            self._rows.focused = self._selected or 0
            if self._selected is not None:
                self._rows.reveal(self._selected)
        self._selection = subject.selection
        self._rows.redraw()

    def _selected_event(self) -> Event | None:
        """An event inside a descendant selects the step that launched it."""
        family, place = self._subject.family, self._subject.selection
        if place is None or place.run not in family.by_key:
            return None
        run, event_id = family.by_key[place.run], place.event
        while run is not family.runs[0] and (parent := family.parent(run)):
            run, event_id = parent, run.spawn_event
        return find_event(self._outline, event_id)

    def _draw_rows(self, wanted: list[int]) -> str:
        return render(
            "trajectory_rows.html",
            rows=[(at, Step.of(*self._steps[at])) for at in wanted],
            run=self._subject.run,
            hrefs=self._subject.hrefs,
            selected=self._selected,
            focused=self._rows.focused,
            height=ROW_HEIGHT,
            most_tools=MOST_TOOLS,
        )

    def _choose(self, at: int, *, by_arrow: bool = False) -> None:
        self._rows.focus(at)
        lead = Step.of(*self._steps[at]).lead
        self.state.go(self._subject.hrefs.event(self._subject.family.runs[0].key, lead.id), replace=by_arrow)

    def _key(self, _: Any, event: Any) -> None:
        target = self._rows.focused if event.key == "Enter" and self._steps else self._rows.after_key(event.key)
        if target is not None:
            event.preventDefault()
            self._choose(target, by_arrow=event.key != "Enter")
