"""One piece of work that the page has asked for."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic

from runtree.jobs.messages import Message, ProgressT, Word
from runtree.jobs.throttle import Throttle
from runtree.store.database import Database


@dataclass
class Job(Generic[ProgressT]):
    id: int
    attachment: Any  # a JavaScript value that came with it, such as a list of files
    database: Database
    host: Any
    # A job that must wind up rather than just stop puts its own way here.
    cancel: Callable[[], object] = lambda: None
    _throttle: Throttle = field(default_factory=Throttle)

    def tell(self, word: Word, value: object = None, attachment: Any = None) -> None:
        self.host.scope.postMessage(self.host.scope.Array.of(Message(self.id, word, value).as_text(), attachment))

    def deliver(self, progress: ProgressT, attachment: Any = None) -> None:
        """Send progress that the page must not miss."""
        self.tell(Word.PROGRESS, progress, attachment)

    def progress(self, progress: ProgressT) -> bool:
        """Send progress, unless some was sent just now. Tells whether it did."""
        if is_due := self._throttle.passes():
            self.deliver(progress)
        return is_due

    async def pause(self, progress: ProgressT) -> None:
        """As `progress`, for work that awaits nothing: now and then it lets in the page's message to cancel."""
        if self.progress(progress):
            await asyncio.sleep(0)

    async def load_libraries(self) -> None:
        await self.host.loadLibraries()
