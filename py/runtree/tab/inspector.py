"""The pane that shows the selected event."""

from typing import Any

from runtree.model import Event, Run
from runtree.store.bodies import content
from runtree.tab.common.page import scroll_into_sight
from runtree.tab.state import State
from runtree.views import inspector
from runtree.views.common import blocks
from runtree.views.detail.subject import RunOrSession, find_event
from runtree.views.inspector import Inspected, RunEvent
from runtree.views.rendering import render


class Inspector:
    def __init__(self, state: State) -> None:
        self._state, self._page = state, state.page
        self._inspected: Inspected | None = None
        self._opened: set[str] = set()
        self._recalls: object = None  # when this changes, it scrolls to the top, or to the match
        self._page.handle({"copy-block": self._copy, "open-part": self._open_part, "zoom": self._zoom})

    async def show(self, subject: RunOrSession | None) -> None:
        """Draws the subject's selected event, or closes the pane if there is none."""
        located = await self._locate(subject) if subject else None
        self._page["inspector-splitter"].hidden = located is None
        if subject is None or located is None:
            self._inspected = None
            self._page.paint_if_changed("inspector", "")
            return

        run, event = located
        old = self._inspected
        is_other = old is None or (old.run.key, old.event.id) != (run.key, event.id)
        if old is None or old.event is not event or old.run.annotations != run.annotations:
            old = await self._read(subject, run, event)
        if is_other:
            self._opened &= {"raw"}
        self._inspected = old
        self._page.paint_if_changed("inspector", inspector.draw(subject, old, self._opened))
        # Only now: while it is hidden, it cannot be scrolled.
        recalls = self._state.recalls, subject.hrefs.address.sought
        if is_other or self._recalls != recalls:
            pane = self._page["inspector"]
            pane.scrollTop = 0
            scroll_into_sight(pane, pane.querySelector("[data-found] mark"))
        self._recalls = recalls

    async def _locate(self, subject: RunOrSession) -> RunEvent | None:
        place = subject.selection
        run = place and subject.family.by_key.get(place.run)
        event = place and run and find_event(await self._state.outlines.of(run), place.event)
        return RunEvent(run, event) if run and event else None

    async def _read(self, subject: RunOrSession, run: Run, event: Event) -> Inspected:
        outlines = self._state.outlines
        stored = await outlines.bodies.records(run, event.records)
        records = [stored[position] for position in event.records]
        span_parent = find_event(await outlines.of(run), event.span_parent)
        follows = await self._history_parent(subject, run, event)
        return Inspected(run, event, span_parent, follows, content(run, event, records), records)

    async def _history_parent(self, subject: RunOrSession, run: Run, event: Event) -> RunEvent | None:
        if event.history_parent is None:
            return None
        session = map(self._state.catalog.runs.__getitem__, subject.group.keys)
        earlier = [
            each for each in session if run.follows and (each.recorded_id, each.thread) == (run.follows, run.thread)
        ]
        for holder in (run, *earlier):
            if parent := find_event(await self._state.outlines.of(holder), event.history_parent):
                return RunEvent(holder, parent)
        return None

    async def _copy(self, button: Any, _: Any) -> None:
        if inspected := self._inspected:
            name = button.dataset.block
            await self._page.copy(blocks.copied(inspected.raw if name == "raw" else inspected.content[int(name)]))

    async def _open_part(self, button: Any, _: Any) -> None:
        self._opened ^= {button.dataset.part}
        await self._state.update()

    def _zoom(self, button: Any, _: Any) -> None:
        image = button.firstElementChild
        self._page.show_dialog(render("inspector/zoom.html", source=image.src, description=image.alt))
