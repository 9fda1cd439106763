"""Copying an event or a finding as Markdown."""

from typing import Any

from runtree.analysis.family import Place
from runtree.jobs.requests import Clip
from runtree.tab.detail.pane import Detail
from runtree.tab.detail.selection import Selection
from runtree.tab.state import State
from runtree.views import findings
from runtree.views.rendering import render


class Clips:
    def __init__(self, state: State, selection: Selection, detail: Detail) -> None:
        self._state, self._page, self._selection, self._detail = state, state.page, selection, detail
        self._page.handle(
            {
                "clip-event": lambda *_: self.copy_event(),
                "clip-finding": self._copy_finding,
                "copy-clip": self._copy_again,
            }
        )

    async def copy_event(self) -> None:
        subject = self._selection.subject
        if subject and subject.selection:
            await self._copy(subject.selection)
        else:
            self._page.tell("Select an event to copy it.")

    async def _copy_finding(self, button: Any, _: Any) -> None:
        if subject := self._selection.subject:
            finding = self._detail.findings[int(button.dataset.at)]
            line = findings.worded(finding, subject.run, names_run=False)
            await self._copy(finding.place, line.headline, line.detail)

    async def _copy(self, place: Place, headline: str = "", detail: str = "") -> None:
        text = await self._state.jobs.start(Clip(place.run, place.event, headline, detail)).result
        if text is None:
            return
        try:
            await self._page.copy(text)
        except Exception as error:  # the class of a JavaScript error can be imported only in the browser
            # Masking a long run can outlast the moment after a click in which a page may copy.
            if getattr(error, "name", "") != "NotAllowedError":
                raise
            self._page.show_dialog(render("annotations/clip.html", text=text))

    async def _copy_again(self, *_: Any) -> None:
        await self._page.copy(self._page["clip"].value)
        self._page.close_dialog()
