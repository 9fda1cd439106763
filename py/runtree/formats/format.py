"""What a format must provide."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from runtree.formats.abridgement import Abridger
from runtree.formats.databases import Tables
from runtree.formats.likeness import Incidentals
from runtree.formats.location import Location
from runtree.formats.reassembly import Kept, Original, by_thread
from runtree.formats.source import Source
from runtree.model import Block, Event, Recording, Run, Setup

# An id that begins with a hyphen would be taken for an option, however well it is quoted.
_PLAIN_WORD = re.compile(r"\w[\w.-]*")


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
    # Where its files are found.
    location: Location = field(default_factory=Location)
    # What Compare overlooks in a call. A format that names nothing may carry any agent's runs, and gets the others'.
    incidentals: Incidentals | None = None
    # What one of a run's opening records tells of its setup. System messages in a `Part.CONTEXT` need no word here.
    setup: Callable[[dict[str, Any]], Setup] = lambda _: Setup()
    # Lets a long pool grow without being merged whole each time.
    abridger: Abridger | None = None
    # Raise it when the reader makes something else of the same records. Stored runs are then rebuilt.
    version: int = 1
    # The files that one session's stored runs came from. Pooled runs are rebuilt by `merge` instead.
    reassemble: Callable[[Sequence[Kept]], Iterable[Original]] = by_thread
    # Where it keeps its conversations in SQLite. The companion hands out those rows, and never the file.
    tables: Tables | None = None


def resumed_by(*command: str) -> Callable[[Run], list[str] | None]:
    """A `Format.resume` for a tool that takes the session's id as its last argument."""
    return lambda run: [*command, run.session] if run.session and _PLAIN_WORD.fullmatch(run.session) else None
