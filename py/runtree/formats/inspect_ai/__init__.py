"""Inspect AI's evaluation logs, in which each sample of each epoch is a session. See docs/formats/inspect-ai.md."""

from collections.abc import Iterator
from dataclasses import replace

from runtree.formats.builder import Reader, Thread
from runtree.formats.inspect_ai.entries import TOOLS, decode, setup_in
from runtree.formats.inspect_ai.logs import recognises, samples
from runtree.formats.inspect_ai.records import reassemble, records_of, session_of
from runtree.formats.location import Location
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_text, as_time
from runtree.model import Recording

READER = Reader("inspect-ai", decode, TOOLS, writes_ends=True)

_LOCATION = Location(traces=("*.eval",), hint="The .eval or .json files in a project’s logs folder")


def read(source: Source) -> Iterator[Recording]:
    for log, sample in samples(source):
        about, session = as_dict(log.get("eval")), session_of(sample)
        records, spans = records_of(log, sample)
        thread = Thread(session, project=as_text(about.get("task")), is_complete=True)
        reader = replace(READER, revise=spans.place)
        for recording in reader.read_records(source, thread, records):
            # A retry repeats the finished samples in a log of its own, and the newer log stands.
            recording.run.revision = [*recording.run.revision, as_time(about.get("created")) or 0]
            yield recording


FORMAT = READER.format("Inspect AI", recognises, read, location=_LOCATION, setup=setup_in, reassemble=reassemble)
