"""Asking the worker to do something, and waiting for it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, Generic

from runtree.jobs.messages import Message, ProgressT, Request, ResultT, Word
from runtree.store.database import StoreError
from runtree.tab.common.page import Page


@dataclass
class Started(Generic[ResultT]):
    """A job that the worker has been asked to do."""

    request: Request[Any, ResultT]
    result: "asyncio.Future[ResultT | None]"  # None if the job was cancelled
    on_progress: Callable[[Any, Any], None]
    cancel: Callable[[], None]


class Jobs:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._worker: Any = None
        self._ids = count()
        self._running: dict[int, Started[Any]] = {}
        self._held: dict[int, asyncio.TimerHandle] = {}  # of those, the ones that the worker has not yet been told

    def wake(self) -> None:
        """Starts the worker if it is not running. Call it early where a job can be foreseen."""
        if self._worker is None:
            window = self._page.window
            self._worker = window.Worker.new("worker.js", type="module")
            self._worker.postMessage(self._page.bridge.runtime)
            self._page.on(self._worker, "message", "worker-message", self._heard)
            self._page.on(self._worker, "error", "worker-error", self._died)

    def start(
        self,
        request: Request[ProgressT, ResultT],
        attachment: Any = None,
        on_progress: Callable[[ProgressT, Any], None] = lambda *_: None,
        *,
        delay: float = 0,
    ) -> Started[ResultT]:
        """Asks the worker for a job. `on_progress` is called with each progress and its attachment.

        A `delay`, in seconds, leaves the cores to a frame that the user is waiting for.
        """
        job, loop = next(self._ids), asyncio.get_event_loop()
        self._running[job] = Started(request, loop.create_future(), on_progress, lambda: self._cancel(job))
        if delay:
            self._held[job] = loop.call_later(delay, self._send, job, attachment)
        else:
            self._send(job, attachment)
        return self._running[job]

    def _send(self, job: int, attachment: Any) -> None:
        self._held.pop(job, None)
        self.wake()
        self._post(Message.starting(job, self._running[job].request), attachment)

    def _cancel(self, job: int) -> None:
        if timer := self._held.pop(job, None):
            timer.cancel()
            self._running.pop(job).result.set_result(None)
        else:
            self._post(Message(job, Word.CANCEL))

    def _post(self, message: Message, attachment: Any = None) -> None:
        if self._worker is not None:
            self._worker.postMessage(self._page.window.Array.of(message.as_text(), attachment))

    def _heard(self, _: Any, event: Any) -> None:
        text, attachment = event.data
        message = Message.parse(text)
        if not (job := self._running.get(message.job)):
            return
        if message.word is Word.PROGRESS:
            job.on_progress(message.read(job.request.progress_type), attachment)
            return
        del self._running[message.job]
        if job.result.cancelled():
            return
        match message.word:
            case Word.DONE:
                job.result.set_result(message.read(job.request.result_type))
            case Word.CANCELLED:
                job.result.set_result(None)
            case Word.REFUSED:
                job.result.set_exception(StoreError(message.value))
            case _:
                job.result.set_exception(RuntimeError(message.value))

    def _died(self, _: Any, event: Any) -> None:
        event.preventDefault()
        self.stop_worker(getattr(event, "message", "") or "it could not be loaded")

    def stop_worker(self, cause: str) -> None:
        """Terminates the worker, and fails every running job. The next job starts a new worker."""
        if self._worker is not None:
            self._worker.terminate()
        self._worker = None
        while self._held:
            self._held.popitem()[1].cancel()
        while self._running:
            failure = StoreError(f"The background worker stopped ({cause}). Every stored run is whole: try again.")
            self._running.popitem()[1].result.set_exception(failure)
