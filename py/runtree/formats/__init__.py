"""One module or folder for each format. This is the one place that tells them apart."""

from collections.abc import Sequence
from typing import Any

from runtree.formats.format import Format
from runtree.formats.source import Source
from runtree.model import Block, Event, Run

_KNOWN: list[Format] = []
FORMATS = {known.name: known for known in _KNOWN}


def detect(source: Source) -> Format | None:
    return next((known for known in _KNOWN if known.recognises(source)), None)


def content(run: Run, event: Event, records: Sequence[Any]) -> list[Block]:
    return FORMATS[run.source].content(event, records)
