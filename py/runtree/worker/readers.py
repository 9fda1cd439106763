"""Further workers that read shares of a long import: how they are started and asked, and the job that they do."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from runtree.jobs.messages import Message, Word
from runtree.jobs.requests import ReadShare
from runtree.store.rehearsal import rehearse
from runtree.store.selection import Selection
from runtree.store.shares import Share
from runtree.worker.files import as_files
from runtree.worker.job import Job

# With more, the one writer could not keep up, and memory would pass 400 MiB.
MOST_READERS = 3


@contextmanager
def readers_for(job: Job[Any]) -> Iterator[list["_Reader"]]:
    """A reader for each spare core. Each is started when it is first asked."""
    spare_cores = (job.host.scope.navigator.hardwareConcurrency or 1) - 1
    readers = [_Reader(job) for _ in range(min(spare_cores, MOST_READERS))]
    try:
        yield readers
    finally:
        for each in readers:
            each.stop()


class _Reader:
    def __init__(self, job: Job[Any]) -> None:
        self._host, self._listed = job.host, job.attachment
        self._worker: Any = None
        self._is_stopped = False
        self._ids = count()
        self._asked: dict[int, asyncio.Future[Share | None]] = {}

    def __call__(self, positions: list[int]) -> "asyncio.Future[Share | None]":
        answer: asyncio.Future[Share | None] = asyncio.get_event_loop().create_future()
        if self._is_stopped:
            answer.set_result(None)
            return answer
        listed = None if self._worker else self._listed
        if not self._worker:
            self._worker = self._host.startWorker()
            self._worker.onmessage, self._worker.onerror = self._heard, self._died
        self._asked[job := next(self._ids)] = answer
        self._worker.postMessage(
            self._host.scope.Array.of(Message.starting(job, ReadShare(positions)).as_text(), listed)
        )
        return answer

    def stop(self) -> None:
        """End the reader's worker. Whatever it has not answered is left to the writer."""
        if self._worker and not self._is_stopped:
            self._worker.terminate()
            # They hold on to this reader, and it to every file.
            self._worker.onmessage = self._worker.onerror = None
        self._is_stopped = True
        while self._asked:
            self._asked.popitem()[1].set_result(None)

    def _heard(self, event: Any) -> None:
        text, attachment = event.data
        message = Message.parse(text)
        if message.word is Word.CRASHED:
            print(message.value, file=sys.stderr)
        if answer := self._asked.pop(message.job, None):
            answer.set_result(Share.from_bytes(attachment.to_bytes()) if message.word is Word.PROGRESS else None)

    def _died(self, event: Any) -> None:
        event.preventDefault()
        print(f"A reading worker stopped: {getattr(event, 'message', 'it could not be loaded')}", file=sys.stderr)
        self.stop()


class ShareReading:
    """The job of a worker that reads shares.

    Such a worker serves one import, whose files come with the first request.
    """

    def __init__(self) -> None:
        self._selection = Selection(())
        self._turn = asyncio.Lock()

    async def __call__(self, request: ReadShare, job: Job[None]) -> None:
        async with self._turn:
            if job.attachment:
                self._selection = Selection(as_files(job.attachment, job.host.scope, are_all_wanted=True))
            if share := await rehearse(self._selection, request.positions, job.load_libraries):
                data = share.as_bytes()
                attachment = job.host.scope.Uint8Array.new(len(data))
                attachment.assign(data)
                job.deliver(None, attachment)
