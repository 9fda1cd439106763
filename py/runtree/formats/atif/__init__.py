"""Harbor's Agent Trajectory Interchange Format. See docs/formats/atif.md."""

from runtree.formats.atif.extras import content
from runtree.formats.atif.originals import reassemble
from runtree.formats.atif.reader import NAME, read, recognises
from runtree.formats.atif.setup import setup_in
from runtree.formats.atif.writer import write
from runtree.formats.format import Format
from runtree.formats.location import Location

__all__ = ["FORMAT", "write"]

_LOCATION = Location(hint="Trajectories in JSON")

FORMAT = Format(
    NAME, "ATIF", recognises, read, content, location=_LOCATION, setup=setup_in, version=2, reassemble=reassemble
)
