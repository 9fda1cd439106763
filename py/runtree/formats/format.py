"""What a format must provide."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from runtree.formats.source import Source
from runtree.model import Block, Event, Recording, Run


@dataclass(frozen=True)
class Format:
    name: str  # stored with every run, so it never changes
    label: str
    recognises: Callable[[Source], bool]
    # Yields each run as soon as it can no longer change, so that a huge file is never held whole.
    read: Callable[[Source], Iterable[Recording]]
    # Decodes an event from its own records, parsed, in the order of `Event.records`.
    content: Callable[[Event, Sequence[Any]], list[Block]]
    # Builds a pool's runs anew from the records of all its copies, old and new; repeats are its to drop.
    merge: Callable[[list[bytes]], list[Recording]] | None = None
    # The side files that a run's records hold, by their bare names, as `Source.sibling` would return them.
    side_files: Callable[[list[bytes]], dict[str, bytes]] = lambda _: {}
    # The words of the command that resumes a run's session.
    resume: Callable[[Run], list[str] | None] | None = None
