"""One thing that happened in a run."""

import json
from functools import cached_property
from typing import Any

from runtree import model
from runtree.api.blocking_store import BlockingStore
from runtree.api.results import Row, moment, seconds
from runtree.model import Block, Flag, Part, Usage
from runtree.model.totals import sum_known


class Event:
    """A prompt, a model call, a tool call with its result, or another record. Its content is read on first use."""

    def __init__(self, store: BlockingStore, run: model.Run, record: model.Event) -> None:
        self._store, self._run, self._record = store, run, record
        self.id, self.step, self.name = record.id, record.step, record.name
        self.kind, self.status = record.kind.value, record.status.value
        self.preview, self.error = record.preview, record.error
        self.started_at, self.seconds = moment(record.started_at), seconds(record.duration)
        self.is_tool_call = record.is_tool_call
        self.inherited = bool(record.flags & Flag.INHERITED)  # copied from another run, and counted there

    def __repr__(self) -> str:
        return f"<Event {self.kind} {self.name!r}, step {self.step}, {self.status}>"

    @cached_property
    def content(self) -> list[Block]:
        """The event's blocks. Each has a `part`, such as "arguments", "result" or "thinking", and a `text`."""
        return self._store.wait(self._store.bodies.contents(self._run, [self._record]))[0]

    @property
    def text(self) -> str | None:
        """The words of a prompt, or the model's answer."""
        return self._text_of(Part.PROMPT, Part.ANSWER)

    @property
    def arguments(self) -> Any:
        """A tool call's arguments: decoded where they are JSON, else their text, and None if they were not recorded."""
        block = next((block for block in self.content if block.part is Part.ARGUMENTS), None)
        if block is None or block.value is not None:
            return block and block.value
        try:
            return json.loads(block.text)
        except (ValueError, RecursionError):
            return block.text

    @property
    def result(self) -> str | None:
        """What a tool returned."""
        return self._text_of(Part.RESULT)

    def row(self) -> Row:
        """The event as a flat dictionary, for a dataframe. Inherited usage is left out, so that columns add up."""
        record, usage = self._record, (not self.inherited and self._record.usage) or Usage()
        return {
            "session": self._run.session,
            "run": self._run.id,
            **{name: getattr(self, name) for name in ("id", "step", "kind", "name", "status", "preview", "error")},
            "action": record.action and record.action.value,
            "exit_code": record.exit_code,
            **{name: getattr(self, name) for name in ("started_at", "seconds", "inherited")},
            **{name: getattr(usage, name) for name in ("input", "output", "cache_read", "cache_write", "tokens")},
            "cost": sum_known((usage.cost, usage.estimate)),
        }

    def _text_of(self, *parts: Part) -> str | None:
        texts = [block.text for block in self.content if block.part in parts]
        return "\n".join(texts) if texts else None
