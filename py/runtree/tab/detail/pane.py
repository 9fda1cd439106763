"""The detail pane: the header, the tabs, the current panel and the inspector."""

import time
from collections import ChainMap
from typing import Any

from runtree.analysis.family import Family
from runtree.analysis.findings import Finding, findings, session_findings
from runtree.store.database import StoreError
from runtree.tab.changes import Changes
from runtree.tab.compare.panel import Compare
from runtree.tab.detail.panel import Panel
from runtree.tab.detail.selection import Selection
from runtree.tab.history.panel import History
from runtree.tab.inspector import Inspector
from runtree.tab.outline import Outline
from runtree.tab.state import State
from runtree.tab.statistics import Statistics
from runtree.tab.timeline import Timeline
from runtree.tab.trajectory import Trajectory
from runtree.views.common import names
from runtree.views.detail import check, header
from runtree.views.detail.subject import RunOrSession
from runtree.views.importing.sources import whereabouts
from runtree.views.rendering import render
from runtree.views.statistics import Scope

# In the order of their tabs. The one named "compare" has no tab, and is shown while the address names a second run.
PANELS: list[type[Panel]] = [
    Compare,
    Outline,
    Timeline,
    Trajectory,
    Statistics,
    History,
    Changes,
]


class Detail:
    def __init__(self, state: State, selection: Selection) -> None:
        self.panels = {panel.name: panel(state) for panel in PANELS}
        self.panel: Panel | None = None
        self._state, self._page, self._selection = state, state.page, selection
        self._inspector = Inspector(state)
        self._shown: tuple[str, str] | None = None  # the panel's name, and what it was showing
        self._family: Family | None = None
        self.findings: list[Finding] = []  # of that family; they take a pass over every event
        self._headed: object = None
        self._opened: set[tuple[str, str]] = set()  # a run's key, and its task or answer that is shown in full
        self._page.handle({"copy-fact": self._copy_fact, "tabs-key": self._tabs_key, "open-brief": self._open_brief})
        self._page.handle({"copy-check": self._copy_check})

    async def update(self) -> None:
        subject, page = self._selection.subject, self._page
        pane = page["detail"]
        pane.hidden = subject is None
        if subject is None or subject.run is None or self._shown is None or self._shown[1] != subject.run.key:
            pane.removeAttribute("data-detail-run")
        page.paint_if_changed("nothing", "" if subject else self._nothing())
        if subject is None:
            self.panel = self._shown = None
            page.document.title = "Traces"
            return

        try:
            await self._draw(subject)
        except StoreError as error:
            self.panel = self._shown = None
            page.paint("view", render("common/blank.html", text=error))
            page.paint("view-tools", "")
            await self._inspector.show(None)
        if subject.run:
            pane.setAttribute("data-detail-run", subject.run.id or "")
        page.document.title = f"{header.title(subject)} – Traces"

    async def _draw(self, subject: RunOrSession) -> None:
        page, address = self._page, subject.hrefs.address
        fitting = [each for each in PANELS if (each.shows_runs if subject.run else each.shows_sessions)]
        offered = [each.name for each in fitting if each is not Compare]
        # An address that has a scope and names no view is one of Statistics.
        first = Statistics.name if address.scope and not subject.run else offered[0]
        name = address.view if address.view in offered else first
        if subject.run and (address.compare or address.compare_key):
            name = Compare.name
        panel, showing = self.panels[name], (name, self._state.selected)

        await self._draw_header(subject, name)
        page.paint_if_changed("tabs", render("detail/tabs.html", views=offered, current=name, hrefs=subject.hrefs))
        if subject.run and subject.run.key not in subject.family.outlines:
            # Raises the reason why it could not be read.
            await self._state.outlines.of(subject.run)
        # First, because it takes its width from the panel's.
        await self._inspector.show(subject if panel.has_inspector else None)
        is_new = showing != self._shown
        if is_new:
            self.panel = None
            page.replace("view", "")
            page.paint("view-tools", "")
        await panel.show(subject, is_new=is_new)
        self.panel, self._shown = panel, showing

    async def _draw_header(self, subject: RunOrSession, view: str) -> None:
        """Selecting an event changes nothing in it."""
        basis = subject.hrefs.address.but(event="", inside=""), self._state.generation
        if subject.family is self._family and basis == self._headed:
            return
        now = time.time() * 1000
        if subject.is_opening:
            self.findings = []
        elif subject.family is not self._family:
            self.findings = (findings if subject.run else session_findings)(subject.family)
        if view == "statistics" and subject.hrefs.address.scope == Scope.FILTER:
            html = render("detail/header_filter.html", address=subject.hrefs.address)
        elif run := subject.run:
            catalog = self._state.catalog
            is_loaded = not catalog.stored_size(run.session)
            # A parent in another session may not be loaded, and the header names it.
            parent = subject.family.forest.nodes[run.key].parent
            unloaded = await self._state.stored.get([parent]) if parent and parent not in catalog.runs else []
            known = ChainMap(catalog.runs, {each.key: each for each in unloaded})
            opened = [part for key, part in self._opened if key == run.key]
            html = header.run_header(
                subject, run, known, self.findings, is_session_loaded=is_loaded, now=now, opened=opened
            )
        else:
            html = header.session_header(subject, now, self.findings)
        self._page.paint("header", html)
        self._family, self._headed = subject.family, basis

    def _nothing(self) -> str:
        address, catalog = self._state.address, self._state.catalog
        if not catalog.total:
            return render(
                "importing/welcome.html", whereabouts=whereabouts(self._page.system), companion=self._state.companion
            )
        if address.run or address.key or address.session:
            named = f"Session {address.session}" if address.session else f"Run {address.run or address.key}"
            return render("common/blank.html", text=f"{named} is not stored. It was deleted, or has not been imported.")
        return ""

    async def _open_brief(self, button: Any, _: Any) -> None:
        self._opened.add((self._state.selected, button.dataset.part))
        self._headed = None
        button.parentElement.focus(preventScroll=True)
        await self._state.update()

    async def _copy_fact(self, button: Any, _: Any) -> None:
        if subject := self._selection.subject:
            run = subject.family.runs[0]
            facts = {"id": run.id, "session": run.session, "path": run.path, "resume": names.resume_command(run)}
            await self._page.copy(facts[button.dataset.fact] or "")

    async def _copy_check(self, *_: Any) -> None:
        if subject := self._selection.subject:
            if obstacle := check.obstacle(subject.family, is_whole=subject.is_whole):
                self._page.tell(obstacle)
            else:
                await self._page.copy(check.check_command(subject.family))

    def _tabs_key(self, tabs: Any, event: Any) -> None:
        tab = event.target
        before, after = tab.previousElementSibling, tab.nextElementSibling
        first, last = tabs.firstElementChild, tabs.lastElementChild
        targets = {"ArrowLeft": before or last, "ArrowRight": after or first, "Home": first, "End": last, " ": tab}
        if event.key in targets and not event.altKey:
            event.preventDefault()
            targets[event.key].focus()
            targets[event.key].click()
