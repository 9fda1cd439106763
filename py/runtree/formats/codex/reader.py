"""Makes a run of each turn."""

from collections.abc import Iterator

from runtree.formats.codex import kinds
from runtree.formats.codex.content import CALL_KINDS, blocks_of
from runtree.formats.codex.events import TurnEvents
from runtree.formats.codex.links import links_of
from runtree.formats.codex.memory import Memory, Past
from runtree.formats.codex.messages import body
from runtree.formats.codex.thread import UUID, Copies, RolloutThread, find_copies, identify
from runtree.formats.codex.tools import SPAWN_TOOL, ToolExchange, read_call
from runtree.formats.codex.turns import TurnLines, split
from runtree.formats.endings import open_run_status
from runtree.formats.outline import digest, one_line, text_of, unanswered_status
from runtree.formats.rollout import (
    COPIED_MARK,
    FOLLOWED_MARK,
    describe_message,
)
from runtree.formats.source import Checkpoint, Source
from runtree.formats.values import as_count, as_text
from runtree.model import Action, Block, Event, Flag, Kind, Part, Recording, Run, Status

# An editor puts the open files before this heading, and the person's words after it.
_REQUEST_HEADING = "## My request for Codex:"


def read(source: Source) -> Iterator[Recording]:
    thread = identify(source)
    if source.checkpoint:
        memory, copies = Memory.load(source.checkpoint.state["memory"]), Copies(*source.checkpoint.state["copies"])
    else:
        memory, copies = Memory(), find_copies(source, thread)
        memory.total_is_elsewhere = thread.base is not None
        if thread.base and thread.is_revert:
            memory.branch_point = f"{thread.base.rollout}:{thread.base.end_ordinal}"
    for turn in split(source.lines(), thread, copies):
        # While the end of the copies is unknown, a later line can still change any run.
        if not turn.followed and copies.certain:
            first = turn.lines[0]
            source.checkpoint = Checkpoint(first.number, first.offset, {"memory": memory.save(), "copies": copies})
        yield _record(turn, thread, memory, source.problems)


def _record(turn: TurnLines, thread: RolloutThread, memory: Memory, problems: list[str]) -> Recording:
    memory.turns += 1
    numbered = f"{thread.rollout}:{memory.turns}"
    run_id = turn.id if turn.id and not turn.id.isdigit() else numbered  # a mere counter recurs in every thread
    # A turn that began with its prompt had no id then, and must stay the same run once it has one.
    name = run_id if turn.entries[turn.opener or 0].kind == kinds.START else numbered
    prefix = numbered if thread.is_revert else str(memory.turns)
    # Equal in a turn and in its copies, and different in unrelated threads.
    scope = f"codex:{turn.id}" if UUID.fullmatch(turn.id or "") else f"codex:{thread.family}:{turn.id or ''}"
    draft = TurnEvents(turn, prefix, scope, memory, problems)
    draft.gather()
    _demote_unechoed(turn, draft)

    status, word = _status(turn, draft)
    contents, spawns = _describe(draft, status)
    run = Run(
        source="codex",
        identity=f"codex:{thread.id}:{name}",
        id=run_id,
        session=thread.session,
        status=status,
        status_word=word,
        session_title="" if thread.parent else one_line(draft.thread_name),
        agent=thread.agent,
        model=draft.last_model.name if draft.last_model else memory.model,
        project=thread.project,
        repository=thread.repository,
        thread=thread.id,
        position=memory.turns + (int(thread.started_at or 0) if thread.is_revert else 0),
        links=links_of(run_id, thread, turn, spawns, memory),
    )
    _set_times(run, turn, draft, thread)
    _set_task(run, draft, contents, thread)
    if status is Status.DONE:
        _set_answer(run, turn, draft, contents)
    _join_history(run, run_id, turn, draft, thread, memory)

    marks = [FOLLOWED_MARK] if turn.followed and turn.end is None else []
    if turn.copied:
        marks.append(COPIED_MARK)
        for event in draft.events:
            event.flags |= Flag.COPIED | Flag.TIME_INFERRED  # a copy has the time of the fork
    else:
        memory.own_turns += 1
    return draft.recording(run, contents, marks)


def _demote_unechoed(turn: TurnLines, draft: TurnEvents) -> None:
    """Turn user messages with no echo into notes. Where what was typed is echoed, any other was injected."""
    if turn.prompt_echoed:
        for event in draft.events:
            if event.kind is Kind.PROMPT and [entry.kind for entry in draft.entries_of(event)] == [kinds.USER_MESSAGE]:
                event.kind = Kind.NOTE


def _status(turn: TurnLines, draft: TurnEvents) -> tuple[Status, str]:
    work = (event for event in reversed(draft.events) if event.kind in (Kind.MODEL, Kind.ERROR))
    last = next(work, None)
    failed = last is not None and last.kind is Kind.ERROR
    if turn.end is not None:
        kind, payload = turn.entries[turn.end]
        if kind == kinds.ABORTED:
            return Status.INTERRUPTED, as_text(payload.get("reason")) or "turn_aborted"
        if payload.get("error") or (last and failed and last.records[0] < turn.end):
            return Status.FAILED, "error"
        return Status.DONE, "task_complete"
    if failed:
        return Status.FAILED, "error"
    if last and _is_final(last, turn, draft):
        return Status.DONE, ""
    if turn.copied or not (turn.declared or turn.worked or turn.prompt_seen or turn.prompt_echoed):
        return Status.UNKNOWN, ""
    return open_run_status(turn.followed), ""


def _is_final(model: Event, turn: TurnLines, draft: TurnEvents) -> bool:
    """Whether a call gave the last word of a turn that has no end event."""
    entries = draft.entries_of(model)
    if any(entry.kind in kinds.CALLS and entry.kind not in kinds.HOSTED_CALLS for entry in entries):
        return False
    answers = kinds.ANSWER_ECHOES | {kinds.ASSISTANT_MESSAGE}
    phases = [body(payload).get("phase") for kind, payload in entries if kind in answers]
    return "final_answer" in phases or (not turn.declared and bool(phases) and "commentary" not in phases)


def _describe(draft: TurnEvents, status: Status) -> tuple[list[list[Block]], dict[str, ToolExchange]]:
    """Fill in each event's row. Returns the content of each, and the spawning calls by event id."""
    contents: list[list[Block]] = []
    spawns = {}
    for event in draft.events:
        if event.kind is Kind.MARK or event.kind is Kind.UNKNOWN:
            contents.append([])
        elif event.kind in CALL_KINDS:
            call = read_call(event.name, draft.entries_of(event))
            event.preview, event.digest, event.error = call.preview, digest(call.arguments), call.error
            event.status = call.status or unanswered_status(status)
            event.size = None if call.output is None else len(call.output)
            if call.is_truncated:
                event.flags |= Flag.TRUNCATED
            if call.child or (event.name == SPAWN_TOOL and event.status is not Status.FAILED):
                event.kind = Kind.SPAWN
                spawns[event.id] = call
            call.describe_action(event)
            contents.append(call.blocks(event))
        else:
            contents.append(blocks_of(event, draft.entries_of(event)))
            describe_message(event, contents[-1])
            if event.kind is Kind.ERROR:
                event.error = event.preview
    _leave_actions_to_spans(draft.events)
    return contents, spawns


def _leave_actions_to_spans(events: list[Event]) -> None:
    """Take the action off a script whose commands or patches have spans of their own, so that none counts twice."""
    told = {(event.span_parent, event.action) for event in events if event.kind is Kind.SPAN and event.action}
    for event in events:
        if event.action is Action.CHANGE and (event.id, Action.CHANGE) in told:
            event.action = Action.RUN if event.command else None
            event.paths = ()
        if event.action is Action.RUN and (event.id, Action.RUN) in told:
            event.action, event.command, event.exit_code = None, "", None


def _set_times(run: Run, turn: TurnLines, draft: TurnEvents, thread: RolloutThread) -> None:
    run.started_at = draft.time_of(turn.opener or 0) or thread.started_at
    if turn.end is not None:
        run.ended_at = draft.time_of(turn.end)
    elif run.status is not Status.RUNNING:
        # Settings and context may be written hours later, when the thread is resumed.
        work = (event for event in draft.events if event.kind not in (Kind.MARK, Kind.NOTE, Kind.UNKNOWN))
        run.ended_at = max(filter(None, (event.ended_at or event.started_at for event in work)), default=None)


def _set_task(run: Run, draft: TurnEvents, contents: list[list[Block]], thread: RolloutThread) -> None:
    for event, blocks in zip(draft.events, contents, strict=True):
        if event.kind is Kind.PROMPT:
            run.task_event = event.id
            # The task that another agent sends is encrypted, and its path is the name that it was given.
            from_agent = draft.entries[event.records[0]].kind == "agent_message"
            words = text_of(blocks, Part.PROMPT).rpartition(_REQUEST_HEADING)[2]
            run.title = one_line(thread.agent_path if from_agent and thread.agent_path else words)
            return
    if draft.last_model is None and any(event.kind is Kind.COMPACTION for event in draft.events):
        run.title = "Compaction"
    else:
        commands = (event.preview for event in draft.events if event.kind is Kind.SPAN)
        run.title = one_line(thread.agent_path) or next(commands, "")


def _set_answer(run: Run, turn: TurnLines, draft: TurnEvents, contents: list[list[Block]]) -> None:
    for event, blocks in zip(reversed(draft.events), reversed(contents), strict=True):
        if any(block.part is Part.ANSWER for block in blocks):
            run.answer_event = event.id
            return
    if turn.end is not None and turn.entries[turn.end].payload.get("last_agent_message"):
        index, end = next((index, event) for index, event in enumerate(draft.events) if turn.end in event.records)
        end.kind, run.answer_event = Kind.NOTE, end.id
        contents[index] = blocks_of(end, draft.entries_of(end))
        describe_message(end, contents[index])


def _join_history(
    run: Run, run_id: str, turn: TurnLines, draft: TurnEvents, thread: RolloutThread, memory: Memory
) -> None:
    previous = memory.branch[-1] if memory.branch else None
    ordinal = as_count(turn.lines[turn.opener or 0].record.get("ordinal"))
    run.follows = previous.id if previous else None
    run.branch_point = memory.branch_point or f"{thread.rollout}:{memory.turns if ordinal is None else ordinal}"
    memory.branch_point = None

    prompts: dict[str, int] = {}
    memory.branch.append(
        Past(run_id, run.branch_point, draft.chain(previous.last_event if previous else None), prompts)
    )
    for event in draft.events:
        if event.kind is Kind.PROMPT:
            prompts[event.id] = event.digest
        elif event.kind is Kind.COMPACTION:
            event.kept = _originals(event, draft, memory)
    run.rewinds = [taken for count in draft.rollbacks for taken in memory.roll_back(count)]


def _originals(compaction: Event, draft: TurnEvents, memory: Memory) -> list[str]:
    """What a compaction kept, with each copy of a prompt traded for the latest prompt that it equals."""
    prompts: dict[int, list[str]] = {}
    for event_id, prompt in memory.prompts():
        prompts.setdefault(prompt, []).append(event_id)
    kept = set(compaction.kept)
    copies = [event for event in reversed(draft.events) if event.id in kept]
    return [prompts[copy.digest].pop() if prompts.get(copy.digest) else copy.id for copy in copies][::-1]
