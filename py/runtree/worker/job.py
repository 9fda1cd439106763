"""One piece of work that the page has asked for."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from runtree.store.database import Database


@dataclass
class Job:
    id: int
    arguments: dict[str, Any]
    attachment: Any  # a JavaScript value that came with it, such as a list of files
    database: Database
    host: Any
    # A job that must wind up rather than just stop puts its own way here.
    cancel: Callable[[], object] = lambda: None

    def tell(self, kind: str, value: object, attachment: Any = None) -> None:
        message = json.dumps({"id": self.id, "kind": kind, "value": value})
        self.host.scope.postMessage(self.host.scope.Array.of(message, attachment))

    def progress(self, value: object, attachment: Any = None) -> None:
        self.tell("progress", value, attachment)
