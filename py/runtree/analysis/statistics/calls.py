"""A family's own events, sorted once into the lists that every breakdown starts from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from runtree.analysis.family import Family, Place
from runtree.model import Event, Flag, Kind, Run


class Call(NamedTuple):
    run: Run
    event: Event
    at: float  # for ordering: its start, else the last time recorded before it

    @property
    def place(self) -> Place:
        return Place(self.run.key, self.event.id)


@dataclass
class Calls:
    models: list[Call] = field(default_factory=list)
    tools: list[Call] = field(default_factory=list)
    # The tool calls less those that only wait for a child run, whose own calls say where that time went.
    working_tools: list[Call] = field(default_factory=list)
    other_usage: list[Call] = field(default_factory=list)  # tokens that a source reports on anything else
    compactions: list[Call] = field(default_factory=list)


def gather(family: Family) -> Calls:
    """Sort a family's own events into lists.

    It counts what `Totals.of` counts, so that a breakdown adds up to the total above it.
    """
    calls = Calls()
    model, tools, compaction = Kind.MODEL, (Kind.TOOL, Kind.SPAWN), Kind.COMPACTION
    for run in family.runs:
        waits = {child.spawn_event for child in family.children(run) if child.key in family.outlines}
        at = run.started_at or 0
        for event in family.outlines.get(run.key, ()):
            at = event.started_at or at
            if event.flags & Flag.INHERITED:
                continue
            kind = None if event.flags & Flag.UNCOUNTED else event.kind
            if kind is model:
                calls.models.append(Call(run, event, at))
                continue
            if kind in tools:
                calls.tools.append(Call(run, event, at))
                if event.id not in waits:
                    calls.working_tools.append(calls.tools[-1])
            elif event.kind is compaction:
                calls.compactions.append(Call(run, event, at))
            if event.usage:
                calls.other_usage.append(Call(run, event, at))
    return calls
