"""OpenTelemetry traces, in and out. See docs/formats/otlp.md and docs/reference/telemetry.md."""

from runtree.formats.format import Format
from runtree.formats.location import Location
from runtree.formats.otlp.abridging import ABRIDGER
from runtree.formats.otlp.blocks import content
from runtree.formats.otlp.entries import recognises
from runtree.formats.otlp.export import write_batches, write_json, write_proto
from runtree.formats.otlp.reader import merge, read
from runtree.formats.otlp.setup import setup_in
from runtree.formats.otlp.trace import SOURCE

__all__ = ["FORMAT", "write_batches", "write_json", "write_proto"]

_LOCATION = Location(hint="OTLP traces, as JSON or protobuf")

FORMAT = Format(
    SOURCE,
    "OpenTelemetry",
    recognises,
    read,
    content,
    merge,
    location=_LOCATION,
    abridger=ABRIDGER,
    setup=setup_in,
    version=2,
)
