"""A run with all that belongs to it: on its way into the store, and on its way out."""

from dataclasses import dataclass, field

from runtree.model.content import Block
from runtree.model.event import Event
from runtree.model.lineage import Lineage
from runtree.model.run import Run

# Added to the mark of a record that holds a side file. Such a file may change or go, and the run is still the same.
SIDE_MARK = 2**40


@dataclass(slots=True)
class Recording:
    """A run with its outline, its source records and its text for search, as a reader yields it."""

    run: Run
    events: list[Event]  # in the source's order
    records: list[bytes]  # the source's own, each one line of UTF-8 JSON
    texts: list[str]  # for each event, what a search should find
    # One number for each fact recorded, repeats included. A copy with more marks extends the run, one with fewer is
    # poorer, and any other conflicts with it. None stands for a checksum of each record.
    marks: list[int] | None = None
    contents: list[list[Block]] | None = field(default=None, compare=False)  # for each event, if the reader has them
    is_restored: bool = False  # from a backup, and so made by the reader that its versions name
    # By event id, the arguments and the text of the result of plain calls, which spares decoding their records again.
    exchanges: dict[str, tuple[object, str]] = field(default_factory=dict, compare=False)


@dataclass(slots=True)
class FullRun:
    """A stored run with its lineage and all its content, as an export's writer gets it."""

    run: Run
    lineage: Lineage
    parent: Run | None  # the one stored run that has its parent's id, in any session, exported or not
    depth: int
    events: list[Event]
    contents: list[list[Block]]  # for each event
    records: list[bytes]
    is_under_way: bool = False  # the top of its trace is yet to arrive
