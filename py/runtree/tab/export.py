"""The Export dialog: choosing, asking the worker, and saving what it made."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from runtree.jobs.requests import Export, Send
from runtree.model import Run
from runtree.sending.consent import kinds_of_data
from runtree.sending.endpoint import Endpoint, EndpointError
from runtree.store import keys
from runtree.store.database import StoreError
from runtree.tab.common.jobs import Started
from runtree.tab.detail.selection import Selection
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.common.figures import counted
from runtree.views.export import dialog
from runtree.views.export.dialog import DESTINATIONS, SEND, ExportProgress, ExportScope, ExportState
from runtree.views.export.targets import Options


class Exports(Feature):
    """Runs the Export dialog.

    The value of an HTTP header is held by its field and the running job, and nowhere else.
    """

    _run: Run  # the one that the dialog is about; of a session, its first

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._selection = state.use(Selection)
        self._scope, self._target = ExportScope.RUN, next(iter(DESTINATIONS.values()))
        self._chosen: dict[str, bool] = {}  # only what the user has set, so that each target keeps its own defaults
        self._url = ""
        self._export: ExportState | None = None
        self._job: Started[ExportProgress] | None = None
        self._question: asyncio.Future[bool] | None = None
        self.page.handle(
            {
                "offer-exports": self._offer,
                "export-changed": self._changed,
                "export-key": lambda _, event: self._go() if getattr(event, "key", "") == "Enter" else None,
                # The second half of a double click would cancel what the first began.
                "start-or-cancel-export": lambda _, event: self._go() if event.detail < 2 else None,
            }
        )
        self.page.on(self.page["dialog"], "close", "dialog-closed", self._closed)

    @property
    def _options(self) -> Options:
        return self._target.options(**self._chosen)

    @property
    def _is_working(self) -> bool:
        return self._export is not None and not self._export.is_over

    async def _offer(self, *_: Any) -> None:
        if not (subject := self._selection.subject):
            return
        self.state.jobs.wake()
        run = self._run = subject.family.runs[0]
        scopes = {ExportScope.RUN: "1 run"} if subject.run or run.session is None else {}
        if subject.run and (size := len(subject.family.runs)) > 1:
            scopes[ExportScope.FAMILY] = counted(size, "run") + ("" if subject.is_whole else " or more")
        self._scope = next(reversed(scopes), ExportScope.SESSION)
        if run.session is not None:
            scopes[ExportScope.SESSION] = counted(await self.state.stored.count_session(keys.token(run.session)), "run")
        self._chosen, self._export = {}, None
        self.page.show_dialog(dialog.draw(scopes, self._scope, self._target, self._url))
        self._draw_choices()

    def _changed(self, field: Any, _: Any) -> None:
        if field.name == "scope":
            self._scope = ExportScope(field.value)
        elif field.name == "target":
            self._target = DESTINATIONS[field.value]
        else:
            self._chosen[field.name] = field.checked
        self._export = None
        self._draw_choices()

    def _go(self) -> Awaitable[None] | None:
        if self._is_working:
            self._cancel()
            return None
        export = self._export = ExportState(options=self._options)
        key, scope, options = self._run.key, self._scope, export.options
        if self._target is not SEND:
            return self._save(export, Export(key, scope, options, self._target.name))
        try:
            endpoint = Endpoint.parse(self.page["export-url"].value, self.page["export-headers"].value.splitlines())
            endpoint.check_for_browser()
        except EndpointError as error:
            self._end(export, error=f"Not sent: {error}.")
            return None
        self._url = self.page["export-url"].value
        # Browsers allow this question only while the click lasts, so it is asked before anything is awaited.
        permission = self._ask_permission(endpoint, options)
        request = Send(key, scope, options, endpoint.url, dict(endpoint.headers), self.page["export-encoding"].value)
        return self._send(export, request, permission)

    def _ask_permission(self, endpoint: Endpoint, options: Options) -> Awaitable[bool]:
        window = self.page.window
        wanted = window.Object.new()
        wanted.origins = window.Array.of(endpoint.host_pattern)
        # Only Firefox asks about kinds of data, and Chrome refuses a question that names them.
        if hasattr(window.chrome.runtime.getManifest(), "browser_specific_settings"):
            kinds = kinds_of_data(content=options.content, is_masked=options.mask, has_headers=bool(endpoint.headers))
            wanted.data_collection = window.Array.of(*kinds)
        answer: Awaitable[bool] = window.chrome.permissions.request(wanted)
        return answer

    async def _save(self, export: ExportState, request: Export) -> None:
        file = await self._work(request, export)
        if not export.is_over:
            self.page.save(export.file_name, file)
            self._end(export, size=file.size)

    async def _send(self, export: ExportState, request: Send, permission: Awaitable[bool]) -> None:
        export.stage = "Waiting for your permission"
        self._draw_progress()
        # The browser's prompt cannot be taken back, but cancelling ends our wait for its answer.
        self._question = asyncio.shield(permission)
        with suppress(asyncio.CancelledError):
            if not await self._question:
                self._end(export, error="Not sent: the browser was not allowed to reach this host with this data.")
        await self._work(request, export)
        self._end(export)

    async def _work(self, request: Export | Send, export: ExportState) -> Any:
        """Runs the job and shows its progress until the export is over. Returns what the job attached, if anything."""
        attached = None

        def hear(progress: ExportProgress, attachment: Any = None) -> None:
            nonlocal attached
            attached = attachment or attached
            if not export.is_over:
                export.hear(progress)
                self._draw_progress()

        if export.is_over:
            return None
        hear(ExportProgress())
        self._job = self.state.jobs.start(request, on_progress=hear)
        try:
            if result := await self._job.result:
                hear(result)
        except StoreError as error:
            self._end(export, error=str(error))
        except RuntimeError as error:
            self._end(export, error=f"Something went wrong. {str(error).strip().splitlines()[-1]}")
            raise
        return attached

    def _cancel(self) -> None:
        """Cancels the export, and says so at once, though the worker may be deep in one large run."""
        if self._export:
            self._end(self._export, is_cancelled=True)
        if self._question:
            self._question.cancel()
        if self._job:
            self._job.cancel()

    def _end(self, export: ExportState, **outcome: object) -> None:
        if not export.is_over:
            vars(export).update(outcome, is_over=True)
            self._draw_progress()

    def _closed(self, element: Any, _: Any) -> None:
        """Cancels the export when the dialog closes, and empties the dialog, whose fields Escape would leave behind."""
        if self._is_working:
            self._cancel()
            self.page.tell("The export was cancelled")
        if not element.open and self.page["export-form"]:
            self.page.close_dialog()

    def _draw_choices(self) -> None:
        self.page["export-endpoint"].hidden = self._target is not SEND
        self.page.paint("export-options", dialog.draw_options(self._target, self._options))
        self._draw_progress()

    def _draw_progress(self) -> None:
        page = self.page
        if not page["export-form"]:
            return
        if self._is_working and page["export-form"].contains(page.document.activeElement):
            page["export-go"].focus()
        page["export-form"].disabled = self._is_working
        verb = "Send" if self._target is SEND else "Download"
        page["export-go"].textContent = "Cancel" if self._is_working else verb
        page.replace("export-progress", dialog.draw_progress(self._export) if self._export else "")
        if self._export:
            page["dialog"].scrollTop = page["dialog"].scrollHeight
