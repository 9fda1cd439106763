"""Stepping through the selected run and its descendants: by text, or by error. Each step selects an event."""

from collections.abc import Sequence
from typing import Any

from runtree.analysis.family import Place
from runtree.analysis.findings import failures
from runtree.store.search import find_events
from runtree.tab.selection import Selection
from runtree.tab.state import State
from runtree.views import figures


class Finder:
    def __init__(self, state: State, selection: Selection) -> None:
        self._state, self._page, self._selection = state, state.page, selection
        self._found_in = ""
        self._page.handle({"find": lambda *_: self._find(0), "find-key": self._key})

    async def update(self) -> None:
        subject = self._selection.subject
        self._page["find"].hidden = not (subject and subject.run)
        if self._found_in != self._state.selected:
            self._page["find-count"].textContent = ""

    def step_to_error(self, direction: int) -> None:
        subject = self._selection.subject
        if subject and subject.run:
            if failures(subject.family):
                self._step(failures(subject.family, also=subject.selection), direction)
            else:
                self._page.tell("Nothing failed in this run.")

    def _key(self, _: Any, event: Any) -> Any:
        if event.key == "Enter":
            event.preventDefault()
            return self._find(-1 if event.shiftKey else 1)
        return None

    async def _find(self, direction: int) -> None:
        subject, text = self._selection.subject, self._page["find"].value
        if subject is None:
            return
        family = subject.family
        places = [
            Place(run.key, family.outlines[run.key][position].id)
            for run in (family.runs if text else ())
            if run.key in family.outlines
            async for found in find_events(self._state.database, text, run.key)
            for position in found.get(run.key, ())
            if position < len(family.outlines[run.key])
        ]
        now = self._selection.subject
        if text == self._page["find"].value and now and now.family is family:
            number = self._step(places, direction)
            total = figures.number(len(places)) + ("+" if family.unread else "")
            self._page["find-count"].textContent = f"{number} of {total}" if number else "No match" if text else ""
            self._found_in = self._state.selected

    def _step(self, places: Sequence[Place], direction: int) -> int:
        """Returns the number of the place that it went to, from 1; or 0."""
        subject = self._selection.subject
        if not places or subject is None:
            return 0
        current = subject.selection
        at = (places.index(current) + direction) % len(places) if current in places else min(direction, 0) % len(places)
        self._state.go(subject.hrefs.place(places[at]), replace=current is not None)
        return at + 1
