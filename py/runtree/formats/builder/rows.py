"""Fills in each event's row from its items."""

from runtree.formats.builder.content import arguments_of, blocks_of
from runtree.formats.builder.draft import EventDraft, RunDraft
from runtree.formats.builder.items import Call, Compaction, Failure, Item, Request, Response, Result
from runtree.formats.endings import describe_stop
from runtree.formats.meanings import Tools, describe_action
from runtree.formats.outline import (
    arguments_line,
    describe_message,
    digest,
    failure_line,
    is_message,
    one_line,
    rate_limit_flag,
    text_of,
)
from runtree.model import Action, Block, Event, Flag, Kind, Part, Status

# After these the model is asked, or asked again.
_INPUTS = (Kind.PROMPT, Kind.MODEL, Kind.TOOL, Kind.SPAWN, Kind.COMPACTION, Kind.ERROR)
_NAMES = {Kind.PROMPT: "user", Kind.COMPACTION: "compaction", Kind.ERROR: "error"}


def describe(draft: RunDraft, tools: Tools, problems: list[str]) -> list[list[Block]]:
    """Fill in each event, and return the content of each. What is still open has the status RUNNING."""
    contents = []
    waiting_since: float | None = None
    for row in draft.rows:
        event = row.event
        _place_items(row)
        for item, (position, _) in zip(row.items, row.places, strict=True):
            _take_in(event, item)
            problems += [f"line {draft.written[position].line.number}: {fault}" for fault in item.counts.faults]
        _set_status(event, row.items)
        _set_span_parent(row, draft)
        contents.append(blocks := blocks_of(event, row.items, tools))
        if event.kind is Kind.TOOL:
            _describe_tool(row, blocks, tools)
        elif event.kind is Kind.MODEL:
            _describe_model(row, blocks, waiting_since)
        else:
            _describe_other(row, blocks)
        if event.kind in _INPUTS and event.ended_at:
            waiting_since = max(waiting_since or 0, event.ended_at)
    return contents


def child_of(row: EventDraft) -> str | None:
    return next((item.child for item in row.items if isinstance(item, Call | Result) and item.child), None)


def _place_items(row: EventDraft) -> None:
    event = row.event
    event.records = sorted(set(event.records))
    index = {position: at for at, position in enumerate(event.records)}
    event.items = [number for position, place in row.places for number in (index[position], place)]


def _take_in(event: Event, item: Item) -> None:
    event.flags |= item.flags
    event.usage = item.counts.usage or event.usage
    event.started_at, event.ended_at = item.started or event.started_at, item.ended or event.ended_at


def _set_status(event: Event, items: list[Item]) -> None:
    """Set an event's status and error.

    The first failure or interruption stands; until there is one, the last item that tells an outcome does.
    """
    told = [item for item in items if item.status is not Status.DONE or _tells_outcome(item)]
    for item in [item for item in told if not item.echo] or told:
        exit_code = item.exit_code if isinstance(item, Result) else None
        has_failed = isinstance(item, Failure) or (exit_code and item.status is Status.DONE)
        event.status = Status.FAILED if has_failed else item.status
        if event.status is Status.FAILED:
            said = item.error or item.text or text_of(item.blocks, Part.RESULT, Part.ERROR)
            event.error = failure_line(said, exit_code)
            event.flags |= 0 if isinstance(item, Result) else rate_limit_flag(said)
        elif isinstance(item, Response):
            describe_stop(event, item.stop)
        if event.status in (Status.FAILED, Status.INTERRUPTED):
            return


def _tells_outcome(item: Item) -> bool:
    if isinstance(item, Response):
        return bool(item.stop) or not item.continues
    return not isinstance(item, Request | Call)


def _set_span_parent(row: EventDraft, draft: RunDraft) -> None:
    event = row.event
    named = next((item.within for item in row.items if item.within), None)
    parent = draft.by_id.get(named)
    # A parent that begins later could close a cycle.
    if parent and parent.items and parent.places[0] < row.places[0]:
        event.span_parent, event.step = parent.event.id, event.step or parent.event.step
        return
    if named:
        event.flags |= Flag.PARENT_ABSENT
    if row.asker:
        event.span_parent = row.asker.event.id
        event.flags |= Flag.SPAN_PARENT_INFERRED


def _infer_times(event: Event, start: float | None, end: float | None) -> None:
    if (start and not event.started_at) or (end and not event.ended_at):
        event.flags |= Flag.TIME_INFERRED
    event.started_at, event.ended_at = event.started_at or start, event.ended_at or end


def _describe_model(row: EventDraft, blocks: list[Block], waiting_since: float | None) -> None:
    event = row.event
    event.preview = one_line(", ".join(row.calls))
    describe_message(event, blocks)
    timed = [(item, time) for item, time in zip(row.items, row.times, strict=True) if time]
    asked = row.times[0] if isinstance(row.items[0], Request) else None
    is_over = row.is_answered or event.status is Status.FAILED
    end = max(
        (time for item, time in timed if is_over and not isinstance(item, Request) and not item.echo), default=None
    )
    known_end = event.ended_at or end
    _infer_times(event, asked or (known_end and min(waiting_since or known_end, known_end)), end)
    if not row.is_answered:
        event.flags |= Flag.UNCOUNTED
        event.status = Status.RUNNING if event.status is Status.DONE else event.status


def _describe_tool(row: EventDraft, blocks: list[Block], tools: Tools) -> None:
    event, arguments = row.event, arguments_of(row.items)
    returned = text_of(blocks, Part.RESULT)
    event.preview = arguments_line(arguments) or (one_line(returned) if event.flags & Flag.UNCOUNTED else "")
    event.digest = digest(arguments)
    describe_action(event, tools, arguments)
    if child_of(row) or (event.action is Action.DELEGATE and not event.flags & Flag.UNCOUNTED):
        event.kind, event.action = Kind.SPAWN, Action.DELEGATE
        if event.status is Status.FAILED and not child_of(row):
            event.flags |= Flag.LAUNCHED_NOTHING

    start = end = None
    for item, time, (position, _) in zip(row.items, row.times, row.places, strict=True):
        if not isinstance(item, Result):
            start = start or time
            continue
        event.size = len(returned)
        event.exit_code = event.exit_code if item.exit_code is None else item.exit_code
        # The time of a record that holds both call and result cannot be both their times.
        if position != row.position and not item.echo:
            end = end or time
    _infer_times(event, start or end or row.times[0], end)
    if not row.is_answered and event.status is Status.DONE:
        event.status = Status.RUNNING


def _describe_other(row: EventDraft, blocks: list[Block]) -> None:
    event = row.event
    if blocks or is_message(event):
        describe_message(event, blocks)
    times = [time for time in row.times if time]
    if times:
        event.started_at, event.ended_at = event.started_at or times[0], event.ended_at or times[-1]
    for item in row.items:
        if isinstance(item, Compaction):
            event.tokens_before = item.tokens_before or event.tokens_before
            event.tokens_after = item.tokens_after or event.tokens_after
    event.name = event.name or _NAMES.get(event.kind, "note")
