"""Stepping through the selected session, or run and descendants: by text, or by error. Each step selects an event."""

from collections.abc import Mapping, Sequence
from typing import Any

from runtree.analysis.family import Family, Place
from runtree.analysis.findings import failures
from runtree.model import Run
from runtree.store.search import find_events
from runtree.tab.detail.selection import Selection
from runtree.tab.feature import Feature, Shortcut
from runtree.tab.state import State
from runtree.views.common import figures
from runtree.views.detail.subject import RunOrSession


class Finder(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._selection = state.use(Selection)
        self._found_in = ""
        self._addressed = ""  # the text that the address last had
        self.page.handle({"find": lambda *_: self._find(0), "find-key": self._key})

    def shortcuts(self) -> Mapping[str, Shortcut]:
        return {
            "f": Shortcut("Find in this run or session; Enter goes on", lambda: self.page.focus_field("find")),
            "e": Shortcut("Next error", lambda: self.step_to_error(1)),
            "E": Shortcut("Previous error", lambda: self.step_to_error(-1)),
        }

    async def update(self) -> None:
        if subject := self._selection.subject:
            field = self.page["find"]
            field.placeholder = field.ariaLabel = f"Find in {subject.noun}"
        if (text := self.state.address.find) != self._addressed:
            self._addressed = text
            if text:
                self.page["find"].value = text
        if self._found_in != self.state.selected:
            self.page["find-count"].textContent = ""

    async def step_to_error(self, direction: int) -> None:
        if (subject := self._selection.subject) is None:
            return
        current = subject.target
        runs = [run for run in subject.family.runs if run.has_failures or (current and run.key == current.run)]
        family = await self._with_outlines(subject, runs)
        if not self._is_shown(subject):
            return
        if not failures(family):
            self.page.tell(f"Nothing failed in this {subject.noun}.")
            return
        self._step(failures(family, also=current), direction)
        if unread := sum(run.has_failures and run.key not in family.outlines for run in family.runs):
            self.page.tell(f"Not read: {figures.counted(unread, 'run')} with failures. Open them from the tree.")

    def _key(self, _: Any, event: Any) -> Any:
        if event.key == "Enter":
            event.preventDefault()
            return self._find(-1 if event.shiftKey else 1)
        return None

    async def _find(self, direction: int) -> None:
        subject, field = self._selection.subject, self.page["find"]
        if subject is None:
            return
        text = field.value
        positions: dict[str, list[int]] = {}
        if text:
            async for found in find_events(self.state.database, text, subject.family.by_key):
                if field.value != text:
                    return
                positions |= found
        positions = {run.key: positions[run.key] for run in subject.family.runs if run.key in positions}
        family = await self._with_outlines(subject, [subject.family.by_key[key] for key in positions])
        places = [
            Place(key, outline[position].id)
            for key in positions
            if (outline := family.outlines.get(key))
            for position in positions[key]
            if position < len(outline)
        ]
        if field.value == text and self._is_shown(subject):
            self._addressed = text
            number = self._step(places, direction, find=text)
            if not number:
                self.state.go(self.state.address.but(find=text), replace=True)
            total = figures.number(len(places)) + ("+" if positions.keys() - family.outlines.keys() else "")
            count = f"{number} of {total}" if number else "No match"
            self.page["find-count"].textContent = count if text else ""
            self._found_in = self.state.selected

    async def _with_outlines(self, subject: RunOrSession, runs: Sequence[Run]) -> Family:
        """A family that has the outlines of `runs`.

        A run's has them already; a session's may be too vast to read whole.
        """
        return subject.family if subject.run else await self.state.outlines.family(runs, subject.family.forest)

    def _is_shown(self, subject: RunOrSession) -> bool:
        now = self._selection.subject
        return now is not None and now.family is subject.family

    def _step(self, places: Sequence[Place], direction: int, **more: str) -> int:
        """Selects the next or the previous place. Returns its number from 1, or 0 if there is none."""
        subject = self._selection.subject
        if not places or subject is None:
            return 0
        current = subject.target
        at = (places.index(current) + direction) % len(places) if current in places else min(direction, 0) % len(places)
        self.state.go(subject.hrefs.step(places[at]).but(**more), replace=current is not None)
        return at + 1
