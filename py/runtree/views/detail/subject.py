"""What the detail pane is about."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from runtree.analysis.family import Family, Place
from runtree.analysis.lineage import Group
from runtree.model import Block, Event, Run
from runtree.views.address import Hrefs


class Brief(NamedTuple):
    """What a run was asked, and what it answered."""

    task: Sequence[Block] = ()
    answer: Sequence[Block] = ()
    fault: str = ""  # why they could not be read


@dataclass(frozen=True)
class RunOrSession:
    run: Run | None  # None when a whole session is selected
    group: Group
    # The run and its descendants, with their outlines. Of a session: all its runs, with theirs.
    # It is the same object for as long as nothing in it changes, so a view may keep what it derived from it.
    family: Family
    hrefs: Hrefs
    is_whole: bool = True  # no descendant was left unloaded
    brief: Brief = field(default_factory=Brief)
    is_opening: bool = False  # for one frame, a long run's family holds only its first events

    @cached_property
    def selection(self) -> Place | None:
        """The selected event, which every view shares."""
        address = self.hrefs.address
        holder = address.inside or (self.run.key if self.run else "")
        return Place(holder, address.event) if address.event and holder else None

    @property
    def target(self) -> Place | None:
        """What the address points at: the selected event, or else a run within the subject."""
        inside = self.hrefs.address.inside
        return self.selection or (Place(inside) if inside else None)

    @property
    def noun(self) -> str:
        return "run" if self.run else "session"


def find_event(outline: Sequence[Event], event_id: str | None) -> Event | None:
    return next((event for event in outline if event.id == event_id), None) if event_id else None
