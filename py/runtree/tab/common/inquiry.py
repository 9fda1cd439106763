"""Asking the worker for what a pane shows, one question at a time."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Generic

from runtree.jobs.messages import ProgressT, Request, ResultT
from runtree.store.database import StoreError
from runtree.tab.common.jobs import Jobs, Started


@dataclass
class Inquiry(Generic[ProgressT, ResultT]):
    """Runs a pane's latest job. Each new one cancels the last, of which the pane then hears nothing more."""

    jobs: Jobs
    on_progress: Callable[[ProgressT], None]
    on_answer: Callable[[ResultT], None]
    on_fault: Callable[[str], None]  # called with one line for the user
    _job: Started[ResultT] | None = field(default=None, init=False)

    @property
    def is_under_way(self) -> bool:
        """Whether a job is running. It still is while its answer or its fault is being told."""
        return self._job is not None

    def ask(self, request: Request[ProgressT, ResultT], *, delay: float = 0) -> Awaitable[None]:
        """Starts the job, and returns what must be awaited to hear its end. That raises only for a bug."""

        def hear(progress: ProgressT, _attachment: Any) -> None:
            if job is self._job:
                self.on_progress(progress)

        self.stop()
        job = self._job = self.jobs.start(request, on_progress=hear, delay=delay)
        return self._await(job)

    def stop(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = None

    async def _await(self, job: Started[ResultT]) -> None:
        try:
            answer = await job.result
            if answer is not None and job is self._job:
                self.on_answer(answer)
        except Exception as error:
            if job is self._job:
                self.on_fault(str(error).strip().rpartition("\n")[2])
            if not isinstance(error, StoreError):
                raise
        finally:
            if job is self._job:
                self._job = None
