"""Makes runs of a file's stretches, and links them to their subagents."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import PurePosixPath
from typing import Any

from runtree.formats.harness.content import arguments_of, blocks_of
from runtree.formats.harness.events import RunEvents
from runtree.formats.harness.meanings import TOOLS, exit_code_of
from runtree.formats.harness.stretches import START, Stretch, split
from runtree.formats.meanings import describe_action
from runtree.formats.outline import arguments_line, digest, one_line, text_of, unanswered_status
from runtree.formats.rollout import FOLLOWED_MARK, describe_message, unwrap
from runtree.formats.source import Checkpoint, Source
from runtree.formats.values import as_dict, as_id, as_text, as_time
from runtree.model import Action, Block, Flag, Kind, Links, Offer, Part, Recording, Run, Status

KEPT_CHARACTERS = 20_000  # of user messages, in a compaction

_SESSION_IN_PATH = re.compile(r"rollout-[\dT-]+Z-([\w-]+)(?:/subagents/|\.jsonl)")


@dataclass(frozen=True, slots=True)
class Agent:
    """Whose file this is."""

    id: str
    session: str
    project: str
    sidechain: dict[str, Any]  # empty unless it is a subagent


@dataclass(slots=True)
class Memory:
    """What one run leaves for the next."""

    runs: int = 0
    last_run: str | None = None
    last_event: str | None = None
    system: list[str] = field(default_factory=list)  # event ids
    prompts: dict[str, int] = field(default_factory=dict)  # the size of each that a compaction would keep


def read(source: Source) -> Iterator[Recording]:
    agent = _identify(source)
    saved = source.checkpoint.state if source.checkpoint else {"memory": {}, "skipped": []}
    memory = Memory(**saved["memory"])
    moved = False
    for stretch in split(source.lines(), saved["skipped"]):
        if not (stretch.settled or moved):
            moved, first = True, stretch.lines[0]
            state = {"memory": asdict(memory), "skipped": stretch.handed_back}
            source.checkpoint = Checkpoint(first.number, first.offset, state)
        yield _record(stretch, agent, memory, source.problems)


def _identify(source: Source) -> Agent:
    kind, payload = unwrap(source.opening[0])
    meta = payload if kind == "session_meta" else {}
    starts = (payload for kind, payload in map(unwrap, source.opening) if kind == START)
    agent_id = as_id(meta.get("id")) or as_id(next(starts, {}).get("sessionId")) or PurePosixPath(source.path).stem
    sidechain = as_dict(meta.get("sidechain"))
    session = as_id(sidechain.get("parentSessionId")) or agent_id
    # A subagent's subagent names only its parent, so until that is imported only the folder tells the session.
    if source.path.count("/subagents/") > 1 and (named := _SESSION_IN_PATH.search(source.path)):
        session = named[1]
    return Agent(agent_id, session, as_text(meta.get("cwd")), sidechain)


def _record(stretch: Stretch, agent: Agent, memory: Memory, problems: list[str]) -> Recording:
    memory.runs += 1
    opener = next((position for position, entry in enumerate(stretch.entries) if entry.kind == START), 0)
    start = stretch.entries[opener].payload
    started_as = as_id(start.get("runId"))
    run_id = started_as or as_id(start.get("turnId")) or f"{agent.id}:{memory.runs}"
    draft = RunEvents(str(memory.runs), stretch.lines, stretch.entries, problems)
    draft.gather()
    _keep_recorded_parents(draft, as_dict(start.get("span")))

    status = draft.status or (Status.INTERRUPTED if stretch.followed else Status.RUNNING)
    run = Run(
        source="harness",
        identity=f"harness:{agent.id}:{started_as or memory.runs}",
        id=run_id,
        session=agent.session,
        started_at=as_time(start.get("startedAt")) or draft.time_of(opener),
        status=status,
        agent=as_text(agent.sidechain.get("agentType")),
        model=draft.last_model.name if draft.last_model else draft.model_name,
        project=agent.project,
        thread=agent.id,
        position=memory.runs,
        follows=memory.last_run,
        links=_links(run_id, agent, as_dict(start.get("span")), draft),
    )
    if draft.end is not None:
        run.ended_at = draft.time_of(draft.end)
        run.status_word = stretch.entries[draft.end].kind.removeprefix("event/")
    elif stretch.followed:
        run.ended_at = max(filter(None, (event.ended_at or event.started_at for event in draft.events)), default=None)

    contents = _describe(draft, status)
    _set_task_and_answer(run, draft, contents)
    run.title = one_line(as_text(agent.sidechain.get("description"))) or run.title
    memory.last_run, memory.last_event = run_id, draft.chain(memory.last_event)
    _set_compactions(draft, memory)
    return draft.recording(run, contents, [FOLLOWED_MARK] if stretch.followed and draft.end is None else [])


def _keep_recorded_parents(draft: RunEvents, run_span: dict[str, Any]) -> None:
    """A tool that is recorded under the run goes under its model call. Any other recorded parent stands."""
    run_span_id = as_id(run_span.get("spanId"))
    earlier: dict[str | None, str] = {}
    for event in draft.events:
        span = draft.spans.get(event.id, {})
        parent = as_id(span.get("parentSpanId"))
        if parent and parent != run_span_id:
            if parent in earlier:
                event.span_parent = earlier[parent]
                event.flags &= ~Flag.SPAN_PARENT_INFERRED
            elif run_span_id:
                event.flags |= Flag.PARENT_ABSENT
        earlier[as_id(span.get("spanId"))] = event.id


def _describe(draft: RunEvents, status: Status) -> list[list[Block]]:
    contents = []
    for event in draft.events:
        entries = draft.entries_of(event)
        blocks = blocks_of(event, entries)
        if event.is_tool_call:
            arguments = arguments_of(entries)
            event.preview, event.digest = arguments_line(arguments), digest(arguments)
            describe_action(event, TOOLS, arguments)
            if event.action is Action.RUN:
                event.exit_code = exit_code_of(text_of(blocks, Part.RESULT))
            event.size = next((len(block.text) for block in blocks if block.part is Part.RESULT), None)
        elif event.kind is not Kind.MARK:
            describe_message(event, blocks)
        if event.status is Status.RUNNING:
            event.status = unanswered_status(status)
        contents.append(blocks)
    return contents


def _set_task_and_answer(run: Run, draft: RunEvents, contents: list[list[Block]]) -> None:
    for event, blocks in zip(draft.events, contents, strict=True):
        if event.kind is Kind.PROMPT and run.task_event is None:
            run.task_event = event.id
            run.title = one_line(
                text_of(blocks, Part.PROMPT).removeprefix("Task:\n").partition("\nGoal:")[0].partition("\nContext:")[0]
            )
        elif run.status is Status.DONE and text_of(blocks, Part.ANSWER):
            run.answer_event = event.id


def _set_compactions(draft: RunEvents, memory: Memory) -> None:
    """The harness does not write what it keeps, so its rule is repeated here. The next request shows the new size."""
    compaction = None
    for event in draft.events:
        if event.kind is Kind.NOTE and event.name == "system":
            memory.system = [event.id]
        elif event.kind is Kind.PROMPT:
            memory.prompts[event.id] = event.size or 0
            while len(memory.prompts) > 1 and sum(memory.prompts.values()) > KEPT_CHARACTERS:
                del memory.prompts[next(iter(memory.prompts))]
        elif event.kind is Kind.COMPACTION:
            compaction, event.kept = event, [*memory.system, *memory.prompts]
        elif event.kind is Kind.MODEL and compaction:
            compaction.tokens_after = event.usage.context if event.usage else None
            compaction = None


def _links(run_id: str, agent: Agent, run_span: dict[str, Any], draft: RunEvents) -> Links:
    offers = []
    for event in draft.events:
        if event.kind is Kind.SPAWN:
            span = draft.spans.get(event.id, {})
            keys = _keys(span, "spanId", draft.children.get(event.id), agent.id, draft.call_ids.get(event.id))
            offers += [Offer(key, event.id) for key in keys]
    parent, call_id = as_id(agent.sidechain.get("parentSessionId")), as_id(agent.sidechain.get("toolCallId"))
    if parent is None and not run_span.get("parentSpanId"):
        return Links(agent.session, run_id, offers)
    # A session has the id of its first run, so that alone would name a run.
    orphan_of = f"{parent}#{call_id}" if parent else f"span {run_span['parentSpanId']}"
    return Links(agent.session, run_id, offers, _keys(run_span, "parentSpanId", agent.id, parent, call_id), orphan_of)


def _keys(span: dict[str, Any], span_field: str, child: str | None, parent: str | None, call: str | None) -> list[str]:
    """The three ways in which a call and its child name each other, surest first."""
    keys = []
    if span_id := as_id(span.get(span_field)):
        keys.append(f"harness:span:{span.get('traceId')}:{span_id}")
    if child:
        keys.append(f"harness:agent:{child}")
    if parent and call:
        keys.append(f"harness:call:{parent}:{call}")
    return keys
