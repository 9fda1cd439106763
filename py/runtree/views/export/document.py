"""What the Markdown and the HTML export both say: sessions, their runs, and each run's findings and steps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from runtree.analysis.family import Family
from runtree.analysis.findings import Finding, findings
from runtree.analysis.lineage import build_lineage, group_of
from runtree.analysis.sessions import StatedCost, Summary, original_session_title, session_title, stated_cost, summarise
from runtree.analysis.trajectory import Step, events_by_step
from runtree.model import Block, Event, FullRun, Kind, Lineage, Part, Run
from runtree.model.annotation import Annotation
from runtree.views.common import names


@dataclass(frozen=True)
class Chapter:
    """One run of the document."""

    number: int  # from 1, through the whole document
    full: FullRun

    @property
    def run(self) -> Run:
        return self.full.run

    @cached_property
    def contents(self) -> dict[str, list[Block]]:
        return {event.id: blocks for event, blocks in zip(self.full.events, self.full.contents, strict=True)}

    @cached_property
    def findings(self) -> list[Finding]:
        """The run's own findings. Each descendant has a chapter for its own."""
        return findings(Family([self.run], build_lineage([self.run]), {self.run.key: self.full.events}))

    @property
    def steps(self) -> list[Step]:
        """The run's steps. What belongs to none comes last, as it may hold the error that ended the run."""
        steps = (Step.of(number, events) for number, events in events_by_step(self.full.events).items())
        return sorted(steps, key=lambda step: step.number is None)

    @property
    def task(self) -> list[Block]:
        return [block for block in self.contents.get(self.run.task_event or "", ()) if block.part is Part.PROMPT]

    @property
    def answer(self) -> list[Block]:
        return [block for block in self.contents.get(self.run.answer_event or "", ()) if block.part is Part.ANSWER]

    @property
    def further_prompts(self) -> list[tuple[int | None, Event]]:
        """What was said to the agent besides its task, each with the number of the last step before it."""
        found: list[tuple[int | None, Event]] = []
        step = None
        for event in self.full.events:
            if event.kind is Kind.PROMPT and event.id != self.run.task_event:
                found.append((step, event))
            else:
                step = event.step or step
        return found

    @property
    def event_notes(self) -> list[tuple[Event | None, str]]:
        """The notes on events, in the run's order. Those whose event is gone come last, with None."""
        notes = self.run.annotations.events
        found: list[tuple[Event | None, str]] = [
            (each, notes[each.id]) for each in self.full.events if each.id in notes
        ]
        return found + [(None, note) for event_id, note in notes.items() if event_id not in self.contents]

    @property
    def markers(self) -> list[str]:
        lineage = self.full.lineage
        is_cut_off = lineage is Lineage.PARENT_NOT_LOADED
        marker = "parent not exported" if is_cut_off else names.MARKERS.get(lineage, "").removesuffix(" ↗")
        if self.full.is_under_way:
            marker = "parent running" if self.run.agent else ""
        return list(filter(None, (marker, "rewound" * self.run.rewound, "inherited" * self.run.is_copy)))


@dataclass(frozen=True)
class SessionSection:
    """The exported runs of one session."""

    chapters: list[Chapter]

    @cached_property
    def runs(self) -> list[Run]:
        return [chapter.run for chapter in self.chapters]

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.runs)

    @property
    def stated_cost(self) -> StatedCost | None:
        return stated_cost(self.runs)

    @property
    def title(self) -> str:
        """The session's title, or that of the top run where the section is one tree and the session has no name."""
        is_one_tree = all(chapter.full.depth for chapter in self.chapters[1:]) and not self.annotation.name
        return names.run_title(self.runs[0]) if is_one_tree else session_title(self.runs) or self.runs[0].session or ""

    @property
    def annotation(self) -> Annotation:
        return self.runs[0].annotations.session

    @property
    def original_title(self) -> str:
        return original_session_title(self.runs)

    @cached_property
    def _times(self) -> list[float]:
        return [time for run in self.runs for time in (run.started_at, run.ended_at) if time]

    @property
    def started_at(self) -> float | None:
        return min(self._times, default=None)

    @property
    def duration(self) -> float | None:
        return max(self._times) - min(self._times) if len(self._times) > 1 else None


class Document:
    def __init__(self, runs: Iterable[FullRun], *, has_content: bool, is_masked: bool) -> None:
        self.has_content, self.is_masked = has_content, is_masked
        groups: dict[str, list[Chapter]] = defaultdict(list)
        for number, full in enumerate(runs, 1):
            groups[group_of(full.run)].append(Chapter(number, full))
        self.sections: Sequence[SessionSection] = [SessionSection(chapters) for chapters in groups.values()]

    @property
    def caveat(self) -> str:
        """Tells the reader, who did not choose the options, what was left out or masked."""
        content = "" if self.has_content else "Content was left out: these are the structure and the numbers. "
        masking = "Credentials that it recognised are masked" if self.is_masked else "Nothing is masked"
        images = ", except in images." if self.is_masked and self.has_content else "."
        return f"Exported by Runtree. {content}{masking}{images}"
