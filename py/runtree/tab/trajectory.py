"""Trajectory: the table of steps."""

from typing import Any

from runtree.analysis.trajectory import Step
from runtree.model import Event
from runtree.tab.common.virtual_rows import VirtualRows
from runtree.tab.detail.panel import Panel
from runtree.tab.state import State
from runtree.views.detail.subject import RunOrSession, find_event
from runtree.views.rendering import render
from runtree.views.trajectory import ROW_HEIGHT, Steps

_SIDEWAYS = {"ArrowLeft": -1, "ArrowRight": 1}


class TrajectoryPanel(Panel):
    name = "trajectory"
    tab_number = 3
    keys = (("← →", "Trajectory: go through a step’s calls"),)

    _subject: RunOrSession
    _steps: Steps

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._rows = VirtualRows(self.page, "trajectory", "trajectory-rows", self._draw_rows)
        self._pointed_at: object = None
        self._chosen: Event | None = None
        self._pixels = 0
        self.page.handle(
            {
                "trajectory-scroll": lambda *_: self._rows.scrolled(),
                "trajectory-key": self._key,
                "choose-step": lambda row, _: self._choose(int(row.dataset.at)),
            }
        )

    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        if is_new or subject.family is not self._steps.family:
            self._steps = Steps(subject.family)
        self._subject, steps, place = subject, self._steps, subject.selection
        self.page.paint("view", render("trajectory/frame.html", row_count=len(steps.groups)))
        self._rows.set_offsets(range(0, (len(steps.groups) + 1) * ROW_HEIGHT, ROW_HEIGHT))
        self._pixels = self.page["trajectory-heading"].clientWidth

        is_here = place is not None and place.run in subject.family.by_key
        self._chosen = find_event(steps.outline, steps.own_event_id(place)) if place and is_here else None
        if self._chosen and (is_new or (place, self.state.recalls) != self._pointed_at):
            self._rows.focused = [number for number, _ in steps.groups].index(self._chosen.step)
            self._rows.reveal(self._rows.focused)
        elif is_new:
            self._rows.focused = 0
        self._pointed_at = place, self.state.recalls
        self._rows.redraw()

    def _draw_rows(self, wanted: list[int]) -> str:
        return self._steps.draw(wanted, self._subject.hrefs, self._chosen, self._rows.focused, self._pixels)

    def _choose(self, at: int, *, by_arrow: bool = False, sideways: int = 0) -> None:
        """Selects a step itself, or the call that is `sideways` of the selected one."""
        self._rows.focus(at)
        lead = Step.of(*self._steps.groups[at]).lead
        ids = list(dict.fromkeys(event.id for event in (lead, *self._steps.calls(at))))
        now = ids.index(self._chosen.id) if sideways and self._chosen and self._chosen.id in ids else 0
        event_id = ids[min(max(now + sideways, 0), len(ids) - 1)]
        self.state.go(self._subject.hrefs.event(self._steps.run.key, event_id), replace=by_arrow)

    def _key(self, _: Any, event: Any) -> None:
        if not self._steps.groups or event.altKey:
            return
        stays = event.key == "Enter" or event.key in _SIDEWAYS
        target = self._rows.focused if stays else self._rows.after_key(event.key)
        if target is not None:
            event.preventDefault()
            self._choose(target, by_arrow=event.key != "Enter", sideways=_SIDEWAYS.get(event.key, 0))
