"""Copying an event or a finding as Markdown."""

from collections.abc import Mapping
from typing import Any

from runtree.analysis.family import Place
from runtree.jobs.requests import Clip
from runtree.tab.detail.pane import Detail
from runtree.tab.detail.selection import Selection
from runtree.tab.feature import Feature, Shortcut
from runtree.tab.state import State
from runtree.views import findings
from runtree.views.rendering import render


class Clips(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._selection = state.use(Selection)
        self._detail = state.use(Detail)
        self.page.handle(
            {
                "clip-event": lambda *_: self.copy_event(),
                "clip-finding": self._copy_finding,
                "copy-clip": self._copy_again,
            }
        )

    def shortcuts(self) -> Mapping[str, Shortcut]:
        return {"m": Shortcut("Copy the selected event as Markdown", self.copy_event)}

    async def copy_event(self) -> None:
        subject = self._selection.subject
        if subject and subject.selection:
            await self._copy(subject.selection)
        else:
            self.page.tell("Select an event to copy it.")

    async def _copy_finding(self, button: Any, _: Any) -> None:
        if subject := self._selection.subject:
            finding = self._detail.findings[int(button.dataset.at)]
            line = findings.worded(finding, subject.run, names_run=False)
            await self._copy(finding.place, line.headline, line.detail)

    async def _copy(self, place: Place, headline: str = "", detail: str = "") -> None:
        text = await self.state.jobs.start(Clip(place.run, place.event, headline, detail)).result
        if text is None:
            return
        try:
            await self.page.copy(text)
        except Exception as error:  # the class of a JavaScript error can be imported only in the browser
            # Masking a long run can outlast the moment after a click in which a page may copy.
            if getattr(error, "name", "") != "NotAllowedError":
                raise
            self.page.show_dialog(render("annotations/clip.html", text=text))

    async def _copy_again(self, *_: Any) -> None:
        await self.page.copy(self.page["clip"].value)
        self.page.close_dialog()
