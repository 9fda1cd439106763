"""The detail pane: the header, the tabs, the current panel and the inspector."""

import time
from collections import ChainMap
from functools import cached_property
from typing import Any

from runtree.analysis.family import Family
from runtree.analysis.findings import Finding, findings, session_findings
from runtree.store.database import StoreError
from runtree.tab.companion import Companion
from runtree.tab.detail.panel import Panel
from runtree.tab.detail.selection import Selection
from runtree.tab.feature import Feature
from runtree.tab.inspector import Inspector
from runtree.tab.state import State
from runtree.views.common import names
from runtree.views.detail import check, header
from runtree.views.detail.subject import RunOrSession
from runtree.views.importing.sources import whereabouts
from runtree.views.rendering import render
from runtree.views.statistics import Scope


class Detail(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._selection = state.use(Selection)
        self._companion = state.use(Companion)
        self.panel: Panel | None = None
        self._inspector = Inspector(state)
        self._shown: tuple[str, str] | None = None  # the panel's name, and what it was showing
        self._family: Family | None = None
        self.findings: list[Finding] = []  # of that family; they take a pass over every event
        self._headed: object = None
        self._opened: set[tuple[str, str]] = set()  # a run's key, and its task or answer that is shown in full
        self.page.handle({"copy-fact": self._copy_fact, "tabs-key": self._tabs_key, "open-brief": self._open_brief})
        self.page.handle({"copy-check": self._copy_check})

    @cached_property
    def panels(self) -> dict[str, Panel]:
        """The panels by name, in the order of their tabs."""
        found = [each for each in self.state.features if isinstance(each, Panel)]
        return {each.name: each for each in sorted(found, key=lambda each: each.tab_number or 0)}

    async def update(self) -> None:
        subject, page = self._selection.subject, self.page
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
        page, address = self.page, subject.hrefs.address
        fitting = [each for each in self.panels.values() if (each.shows_runs if subject.run else each.shows_sessions)]
        offered = [each.name for each in fitting if each.tab_number]
        # An address that has a scope and names no view is one of Statistics.
        first = "statistics" if address.scope and not subject.run else offered[0]
        name = address.view if address.view in offered else first
        if subject.run and (address.compare or address.compare_key):
            name = "compare"
        panel, showing = self.panels[name], (name, self.state.selected)

        await self._draw_header(subject, name)
        page.paint_if_changed("tabs", render("detail/tabs.html", views=offered, current=name, hrefs=subject.hrefs))
        if subject.run and subject.run.key not in subject.family.outlines:
            # Raises the reason why it could not be read.
            await self.state.outlines.of(subject.run)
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
        """Draws the header, unless only the selected event has changed."""
        basis = subject.hrefs.address.but(event="", inside=""), self.state.generation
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
            catalog = self.state.catalog
            is_loaded = not catalog.stored_size(run.session)
            # A parent in another session may not be loaded, and the header names it.
            parent = subject.family.forest.nodes[run.key].parent
            unloaded = await self.state.stored.get([parent]) if parent and parent not in catalog.runs else []
            known = ChainMap(catalog.runs, {each.key: each for each in unloaded})
            opened = [part for key, part in self._opened if key == run.key]
            html = header.run_header(
                subject, run, known, self.findings, is_session_loaded=is_loaded, now=now, opened=opened
            )
        else:
            html = header.session_header(subject, now, self.findings)
        self.page.paint("header", html)
        self._family, self._headed = subject.family, basis

    def _nothing(self) -> str:
        address, catalog = self.state.address, self.state.catalog
        if not catalog.total:
            return render(
                "importing/welcome.html", whereabouts=whereabouts(self.page.system), companion=self._companion.standing
            )
        if address.run or address.key or address.session:
            named = f"Session {address.session}" if address.session else f"Run {address.run or address.key}"
            return render("common/blank.html", text=f"{named} is not stored. It was deleted, or has not been imported.")
        return ""

    async def _open_brief(self, button: Any, _: Any) -> None:
        self._opened.add((self.state.selected, button.dataset.part))
        self._headed = None
        button.parentElement.focus(preventScroll=True)
        await self.state.update()

    async def _copy_fact(self, button: Any, _: Any) -> None:
        if subject := self._selection.subject:
            run = subject.family.runs[0]
            facts = {"id": run.id, "session": run.session, "path": run.path, "resume": names.resume_command(run)}
            await self.page.copy(facts[button.dataset.fact] or "")

    async def _copy_check(self, *_: Any) -> None:
        if subject := self._selection.subject:
            if obstacle := check.obstacle(subject.family, is_whole=subject.is_whole):
                self.page.tell(obstacle)
            else:
                await self.page.copy(check.check_command(subject.family))

    def _tabs_key(self, tabs: Any, event: Any) -> None:
        tab = event.target
        before, after = tab.previousElementSibling, tab.nextElementSibling
        first, last = tabs.firstElementChild, tabs.lastElementChild
        targets = {"ArrowLeft": before or last, "ArrowRight": after or first, "Home": first, "End": last, " ": tab}
        if event.key in targets and not event.altKey:
            event.preventDefault()
            targets[event.key].focus()
            targets[event.key].click()
