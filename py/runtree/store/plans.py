"""What is to be written for some newly read runs, and what the store adds to a run on its way in."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from runtree import formats
from runtree.analysis import cost
from runtree.analysis.deeds import deed
from runtree.analysis.inheritance import Inheritance, apply_inheritance
from runtree.analysis.linking import unsettle
from runtree.model import Recording
from runtree.store import layout, versions
from runtree.store.database import Delete, Put


class Outcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"


class Plan(NamedTuple):
    changes: list[Put | Delete]
    outcomes: Counter[Outcome]


def prepare(recording: Recording, key: str, path: str) -> None:
    """Fills in what a reader leaves to the store, as it stands before linking."""
    run = recording.run
    run.key = key
    if not recording.is_restored:
        run.versions = versions.current(run.source)
    run.path = run.path or path
    run.event_count = len(recording.events)
    run.records_digest = records_digest(recording)
    run.deed = run.deed or deed(run, recording.events)  # an export carries it
    formats.add_digests(recording)
    cost.add_estimates(run, recording.events)
    apply_inheritance(run, recording.events, Inheritance())
    unsettle(run)


def records_digest(recording: Recording) -> int:
    """The sum of a run's marks. It is a plain sum so that it can be carried on as the run grows."""
    return sum(layout.marks(recording)) % 2**32
