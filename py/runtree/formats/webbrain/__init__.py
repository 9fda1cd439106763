"""WebBrain's trace exports, `webbrain-trace/1`. See docs/formats/webbrain.md."""

from runtree.formats.format import Format
from runtree.formats.location import Location
from runtree.formats.webbrain.originals import reassemble
from runtree.formats.webbrain.reader import NAME, read, recognises
from runtree.formats.webbrain.restore import content
from runtree.formats.webbrain.setup import setup_in
from runtree.formats.webbrain.writer import write

__all__ = ["FORMAT", "write"]

_LOCATION = Location(hint="The JSON that its Traces page exports")

FORMAT = Format(
    NAME, "WebBrain", recognises, read, content, location=_LOCATION, setup=setup_in, version=2, reassemble=reassemble
)
