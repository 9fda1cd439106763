"""Asking the worker to do something, and waiting for it."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

from runtree.store.database import StoreError
from runtree.tab.page import Page

# Called with the value and the attachment of each progress message.
Progress = Callable[[Any, Any], None]


@dataclass
class Started:
    result: "asyncio.Future[Any]"  # None if the job was cancelled
    on_progress: Progress
    cancel: Callable[[], None]


class Jobs:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._worker: Any = None
        self._ids = count()
        self._running: dict[int, Started] = {}

    def wake(self) -> None:
        """Start the worker, ahead of need where that can be foreseen."""
        if self._worker is None:
            window = self._page.window
            self._worker = window.Worker.new("worker.js", type="module")
            self._worker.postMessage(self._page.bridge.runtime)
            self._page.on(self._worker, "message", "worker-message", self._heard)
            self._page.on(self._worker, "error", "worker-error", self._died)

    def start(
        self, name: str, arguments: dict[str, Any], attachment: Any = None, on_progress: Progress = lambda *_: None
    ) -> Started:
        self.wake()
        job_id = next(self._ids)
        result = asyncio.get_event_loop().create_future()
        self._running[job_id] = Started(result, on_progress, lambda: self._post({"id": job_id, "job": "cancel"}))
        self._post({"id": job_id, "job": name, "arguments": arguments}, attachment)
        return self._running[job_id]

    def _post(self, message: dict[str, Any], attachment: Any = None) -> None:
        if self._worker is not None:
            self._worker.postMessage(self._page.window.Array.of(json.dumps(message), attachment))

    def _heard(self, _: Any, event: Any) -> None:
        text, attachment = event.data
        message = json.loads(text)
        kind, value = message["kind"], message["value"]
        if message["id"] not in self._running:
            return
        if kind == "progress":
            self._running[message["id"]].on_progress(value, attachment)
        elif kind in ("done", "cancelled"):
            self._running.pop(message["id"]).result.set_result(value)
        else:
            self._running.pop(message["id"]).result.set_exception(
                (StoreError if kind == "refused" else RuntimeError)(value)
            )

    def _died(self, _: Any, event: Any) -> None:
        event.preventDefault()
        self.stop_worker(getattr(event, "message", "") or "it could not be loaded")

    def stop_worker(self, cause: str) -> None:
        """Fails every running job. The next one starts a new worker."""
        if self._worker is not None:
            self._worker.terminate()
        self._worker = None
        while self._running:
            failure = StoreError(f"The background worker stopped ({cause}). Every stored run is whole: try again.")
            self._running.popitem()[1].result.set_exception(failure)
