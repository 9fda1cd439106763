"""A run as a table of steps."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

from runtree.model import Event, Flag, Kind, Status, Totals

# A step has the first of these that any of its events has.
_PRECEDENCE = (Status.FAILED, Status.INTERRUPTED, Status.RUNNING, Status.UNKNOWN, Status.DONE)


class Step(NamedTuple):
    number: int | None  # None gathers the events that belong to no step
    lead: Event  # the one that speaks for the step
    status: Status
    duration: float | None  # from its first event to its last, so its tools are included
    totals: Totals
    tools: list[Event]
    failures: list[Event]
    repaired: bool
    inherited: bool

    @classmethod
    def of(cls, number: int | None, events: Sequence[Event]) -> Self:
        times = [time for event in events for time in (event.started_at, event.ended_at) if time is not None]
        statuses = {event.status for event in events}
        return cls(
            number=number,
            lead=min(events, key=lambda event: (event.kind is not Kind.MODEL, event.kind is Kind.MARK)),
            status=next(status for status in _PRECEDENCE if status in statuses),
            duration=max(times) - min(times) if number is not None and len(times) > 1 else None,
            totals=Totals.of(events),
            tools=[event for event in events if event.is_tool_call],
            failures=sorted((each for each in events if each.status is Status.FAILED), key=lambda each: not each.error),
            repaired=any(event.flags & Flag.REPAIRED for event in events),
            inherited=all(event.flags & Flag.INHERITED for event in events),
        )


def events_by_step(outline: Sequence[Event]) -> dict[int | None, list[Event]]:
    """A run's events grouped by step, in order of first appearance.

    The caller sums up each step, and may need only the visible ones.
    """
    steps: dict[int | None, list[Event]] = defaultdict(list)
    for event in outline:
        steps[event.step].append(event)
    return dict(steps)
