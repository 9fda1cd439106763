"""Makes runs of any agent's conversation. A format only decodes each record into items; see docs/architecture.md.

`items` is what a format speaks. `reader` is where it begins, `turns` deals records out to runs, `draft` gathers a run's
items into events, `history` gives those their parents, `links` names relatives, and `content` says what an event holds.
`originals` puts a thread together again from its stored runs.
"""

from runtree.formats.builder.items import (
    ROOT,
    About,
    Call,
    Compaction,
    End,
    Entry,
    Failure,
    Item,
    Note,
    Prompt,
    Request,
    Response,
    Result,
    Rewind,
    Start,
    Thread,
    mark,
    on_line,
    unknown,
)
from runtree.formats.builder.reader import Reader
from runtree.formats.builder.side_files import side_line

__all__ = [
    "ROOT",
    "About",
    "Call",
    "Compaction",
    "End",
    "Entry",
    "Failure",
    "Item",
    "Note",
    "Prompt",
    "Reader",
    "Request",
    "Response",
    "Result",
    "Rewind",
    "Start",
    "Thread",
    "mark",
    "on_line",
    "side_line",
    "unknown",
]
