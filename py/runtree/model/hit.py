"""One place where a search found its text."""

from typing import NamedTuple


class Hit(NamedTuple):
    run: str  # its key
    event: str | None
    label: str  # the tool, or the kind of event
    before: str
    match: str
    after: str
