"""The rows of the table of steps."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.family import Family, Place
from runtree.analysis.trajectory import Step, events_by_step
from runtree.model import Event, Kind, Run, Status
from runtree.views.address import Hrefs
from runtree.views.common.previews import telling
from runtree.views.rendering import render

ROW_HEIGHT = 50
PIXELS_PER_CHIP = 130


class StepRow(NamedTuple):
    at: int
    step: Step
    headline: str
    calls: Sequence[tuple[Event, str]]  # those that there is room for, each with what it did
    next_hidden: Event | None
    hidden: int
    failing: Sequence[Run]  # runs that it launched, at any depth, that had failures
    notes: Sequence[str]  # on its events


class Steps:
    def __init__(self, family: Family) -> None:
        self.family, self.run = family, family.runs[0]
        self.outline = family.outlines.get(self.run.key, ())
        self.groups = list(events_by_step(self.outline).items())
        self._failing: dict[str | None, list[Run]] = defaultdict(list)
        for run in family.runs[1:]:
            if run.has_failures:
                self._failing[self.own_event_id(Place(run.key))].append(run)

    def own_event_id(self, place: Place) -> str | None:
        """The id of this run's event for a place. A place inside a descendant gives the call that launched it."""
        run, event_id = self.family.by_key[place.run], place.event
        while run is not self.run and (parent := self.family.parent(run)):
            run, event_id = parent, run.spawn_event
        return event_id

    def calls(self, at: int) -> list[Event]:
        """A step's tool calls, and the commands that a script among them ran."""
        events = self.groups[at][1]
        tools = {event.id for event in events if event.is_tool_call}
        return [each for each in events if each.id in tools or (each.kind is Kind.SPAN and each.span_parent in tools)]

    def draw(self, wanted: list[int], hrefs: Hrefs, chosen: Event | None, focused: int, pixels: int) -> Markup:
        """Draws the wanted rows. `pixels` is the width that a step's calls share."""
        most = max(pixels // PIXELS_PER_CHIP, 1)
        rows = [self._row(at, most, chosen) for at in wanted]
        shown = {"run": self.run, "hrefs": hrefs, "chosen": chosen, "focused": focused}
        return render("trajectory/rows.html", rows=rows, height=ROW_HEIGHT, **shown)

    def _row(self, at: int, most: int, chosen: Event | None) -> StepRow:
        step, calls = Step.of(*self.groups[at]), self.calls(at)
        failing = [run for event in self.groups[at][1] for run in self._failing.get(event.id, ())]
        most = max(most - bool(step.failures) - bool(failing), 1)
        # The chips in sight include the selected call, or else the first that failed.
        ids = [call.id for call in calls]
        wanted = [chosen.id if chosen else None, *(call.id for call in calls if call.status is Status.FAILED)]
        first = next((max(ids.index(each) - most + 1, 0) for each in wanted if each in ids), 0)
        hidden = calls[first + most :] + calls[:first]
        # A script is told by the calls that it made, unless it spells out a command.
        scripts = {call.span_parent for call in calls}
        did = {call.id: telling(call, self.run) if call.command or call.id not in scripts else "" for call in calls}
        headline = _said(step, calls) or next(filter(None, did.values()), step.lead.preview or step.lead.name)
        shown = [(call, did[call.id] if did[call.id] != headline else "") for call in calls[first : first + most]]
        noted = self.run.annotations.events
        notes = [noted[event.id] for event in self.groups[at][1] if event.id in noted]
        return StepRow(at, step, headline, shown, next(iter(hidden), None), len(hidden), failing, notes)


def _said(step: Step, calls: Sequence[Event]) -> str:
    """What the model said in a step. Empty where its preview only names the tools that it called."""
    if step.number is None:
        return f"Prompt: {step.lead.preview}" if step.lead.kind is Kind.PROMPT else "Outside any step"
    said = step.lead.preview
    return "" if {call.name for call in calls}.issuperset(said.split(", ")) else said.replace("**", "")
