"""Makes a recording of one run's records."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

from runtree.formats.builder.draft import EventDraft, RunDraft
from runtree.formats.builder.items import About, End, Item, Prompt, Thread
from runtree.formats.builder.rows import describe
from runtree.formats.endings import FOLLOWED_MARK, open_run_status
from runtree.formats.meanings import Tools
from runtree.formats.outline import one_line, searchable, text_of, unanswered_status
from runtree.formats.source import Line
from runtree.model import Block, Event, Flag, Kind, Part, Recording, Run, Status
from runtree.model.recording import SIDE_MARK

_WORK = (Kind.PROMPT, Kind.MODEL, Kind.TOOL, Kind.SPAWN, Kind.ERROR)
_FACTS = ("title", "session_title", "agent", "score", "task_key")
_FIGURES = ("score_value", "session_cost")


class Rules(NamedTuple):
    """What a format's runs have in common."""

    tools: Tools
    writes_ends: bool = False  # every run that finishes has an `End`, so an answer alone does not finish one


def record(run: Run, draft: RunDraft, thread: Thread, rules: Rules, followed: bool, problems: list[str]) -> Recording:
    """Make a run's recording. It fills in all of `run` but its names, its place in the history and its links."""
    contents = describe(draft, rules.tools, problems)
    events = [row.event for row in draft.rows]
    end = _end(draft)
    if end:
        run.status, run.status_word = end.item.status, one_line(end.item.name)
    else:
        run.status = _status(draft.rows, rules.writes_ends)
    if run.status is Status.RUNNING:
        run.status = open_run_status(followed, thread.is_complete)
    for event in events:
        if event.status is Status.RUNNING:
            event.status = unanswered_status(run.status)

    _set_times(run, events, thread, end.time if end else None)
    _set_task_and_answer(run, draft, contents)
    _set_facts(run, draft, thread)
    lines = [written.line for written in draft.written]
    marks = list(_marks(lines))
    marks += [FOLLOWED_MARK] if followed and not end else []
    return Recording(run, events, [line.raw for line in lines], list(map(searchable, contents)), marks, contents)


def revision_of(recording: Recording, draft: RunDraft) -> list[float]:
    """A key that grows as a run is rewritten in place: its latest time, its items, and the size of its text."""
    times = [written.time for written in draft.written] + [event.ended_at for event in recording.events]
    items = sum(len(row.items) for row in draft.rows) + len(draft.facts) + (FOLLOWED_MARK in (recording.marks or ()))
    return [max(filter(None, times), default=0), items, sum(map(len, recording.texts))]


def _marks(lines: list[Line]) -> Iterator[int]:
    """A checksum for each line.

    Marks are compared as sets, so a record that repeats an earlier one word for word needs a mark of its own.
    """
    latest: dict[int, int] = {}
    for line in lines:
        checksum = zlib.crc32(line.raw)
        latest[checksum] = zlib.crc32(b"again", latest[checksum]) if checksum in latest else checksum
        yield latest[checksum] + (0 if line.number else SIDE_MARK)


class _Ending(NamedTuple):
    item: Item
    time: float | None


def _end(draft: RunDraft) -> _Ending | None:
    """The last `End`, unless the model was asked again after it."""
    asked = max((row.position for row in draft.rows if row.event.step and row.event.kind is Kind.MODEL), default=0)
    ends = [(position, item) for position, item in draft.facts if isinstance(item, End) and position >= asked]
    if not ends:
        return None
    position, item = ends[-1]
    return _Ending(item, item.ended or draft.written[position].time)


def _status(rows: list[EventDraft], writes_ends: bool) -> Status:
    """A run's status, by the last thing that happened. A failed tool call alone never fails a run."""
    for row in reversed(rows):
        event = row.event
        if event.kind is Kind.NOTE and event.status is Status.INTERRUPTED:
            return Status.INTERRUPTED
        if (event.kind in _WORK or event.step) and not event.flags & Flag.SIDE_CALL:
            last = row.asker or row
            if last.event.status in (Status.FAILED, Status.INTERRUPTED) and not last.event.is_tool_call:
                return last.event.status
            is_answer = event.kind is Kind.MODEL and event.status is Status.DONE
            return Status.DONE if is_answer and not writes_ends else Status.RUNNING
    return Status.RUNNING if writes_ends else Status.UNKNOWN


def _set_times(run: Run, events: list[Event], thread: Thread, end: float | None) -> None:
    """Set a run's start and end from its work, since settings and notes may be written hours before or after it."""
    work = [event for event in events if event.kind in _WORK or event.kind is Kind.SPAN] or events
    work = [event for event in work if not event.flags & Flag.COPIED] or work
    starts = (event.started_at or event.ended_at for event in work)
    run.started_at = run.started_at or next(filter(None, starts), thread.started_at)
    if run.status is not Status.RUNNING:
        stops = [event for event in events if event.status is Status.INTERRUPTED]
        times = (event.ended_at or event.started_at for event in (*work, *stops))
        run.ended_at = end or max(filter(None, times), default=None)


def _set_task_and_answer(run: Run, draft: RunDraft, contents: list[list[Block]]) -> None:
    prompts = [(row.event, row.items[0]) for row in draft.rows if isinstance(row.items[0], Prompt)]
    if prompts:
        task, prompt = min(prompts, key=lambda each: (each[0].flags & Flag.COPIED, not each[0].size))
        run.task_event, run.title = task.id, one_line(prompt.title) or task.preview
    for row, blocks in zip(draft.rows, contents, strict=True):
        if row.event.kind is Kind.MODEL and row.event.step:
            run.model = row.event.name or run.model
            if run.status in (Status.DONE, Status.UNKNOWN) and text_of(blocks, Part.ANSWER):
                run.answer_event = row.event.id


def _set_facts(run: Run, draft: RunDraft, thread: Thread) -> None:
    run.model, run.project, run.agent = run.model or draft.model, thread.project, one_line(thread.agent)
    for _, item in draft.facts:
        if isinstance(item, About):
            run.project = item.project or run.project
            for name in _FACTS:
                setattr(run, name, one_line(getattr(item, name)) or getattr(run, name))
            for name in _FIGURES:
                if (figure := getattr(item, name)) is not None:
                    setattr(run, name, figure)
