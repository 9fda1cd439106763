"""What is compared of one run: its start, its steps and its end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from runtree.model import Event, Flag, Kind, Run, Status, Totals


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    UNFINISHED = "unfinished"


# A source that does not say how a call ended gives no reason to think that it went wrong.
OUTCOMES = {Status.FAILED: Outcome.FAILED, Status.RUNNING: Outcome.UNFINISHED, Status.INTERRUPTED: Outcome.UNFINISHED}


class Deed(NamedTuple):
    """The parts of a tool call that are compared. Its id, time, label and result are not."""

    tool: str
    arguments: int
    outcome: Outcome


class Call(NamedTuple):
    deed: Deed
    event: Event


@dataclass(slots=True)
class Step:
    """One side of a row. The start and the end of a run are steps with no number and no calls."""

    run: Run
    number: int | None = None
    events: list[Event] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    deeds: tuple[Deed, ...] = ()  # sorted, because parallel calls have no order

    @property
    def totals(self) -> Totals:
        return Totals.of(self.events)

    @property
    def duration(self) -> float | None:
        starts = [event.started_at for event in self.events if event.started_at is not None]
        ends = [event.ended_at for event in self.events if event.ended_at is not None]
        return max(max(ends) - min(starts), 0) if starts and ends else None

    @property
    def messages(self) -> list[Event]:
        """The prompts and the model calls, without helper calls such as vision."""
        said = (event for event in self.events if event.kind is Kind.PROMPT or event.kind is Kind.MODEL)
        return [event for event in said if not event.flags & Flag.SIDE_CALL]

    @property
    def errors(self) -> list[Event]:
        """The failed events other than tool calls."""
        failed = (event for event in self.events if event.status is Status.FAILED)
        return [event for event in failed if event.kind is Kind.ERROR or event.kind is Kind.MODEL]


def deeds_of(events: Iterable[Event], *, by_arguments: bool = True) -> tuple[Deed, ...]:
    """The tool calls of one step, sorted. Two steps are equal exactly when these are."""
    return tuple(sorted([_deed(event, by_arguments) for event in events if event.is_tool_call]))


def start_of(run: Run, outline: Sequence[Event]) -> Step:
    """A run's start: its task, and whatever was typed while it worked."""
    return Step(run, events=[event for event in outline if event.kind is Kind.PROMPT or event.id == run.task_event])


def end_of(run: Run, outline: Sequence[Event]) -> Step:
    """A run's end: its final answer, and the errors that belong to no step."""
    return Step(
        run,
        events=[
            event
            for event in outline
            if event.id == run.answer_event or (event.kind is Kind.ERROR and event.step is None)
        ],
    )


def steps_of(run: Run, outline: Sequence[Event], *, by_arguments: bool = True) -> list[Step]:
    """Group a run's events into steps.

    A tool call that no recorded model call asked for is a step of its own, with no number.
    """
    steps: list[Step] = []
    numbered: dict[int, Step] = {}
    for event in outline:
        is_call = event.is_tool_call
        if event.step in numbered:
            step = numbered[event.step]
        elif event.step is not None or is_call:
            step = Step(run, event.step)
            steps.append(step)
            if event.step is not None:
                numbered[event.step] = step
        else:
            continue
        step.events.append(event)
        if is_call:
            step.calls.append(Call(_deed(event, by_arguments), event))
    for step in steps:
        step.deeds = deeds_of(step.events, by_arguments=by_arguments)
    return [step for step in steps if step.calls or step.errors or any(e.kind is Kind.MODEL for e in step.events)]


def lacks_arguments(outline: Sequence[Event]) -> bool:
    """Whether the source recorded only the names of its tool calls."""
    digests = {event.digest for event in outline if event.is_tool_call}
    return digests == {0}


def _deed(call: Event, by_arguments: bool) -> Deed:
    return Deed(call.name, call.digest if by_arguments else 0, OUTCOMES.get(call.status, Outcome.OK))
