"""Has the builder make a run of each of a file's stretches, and links them to their subagents."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import PurePosixPath
from typing import Any

from runtree.formats.builder import Compaction, Reader, Request, Response, Thread, mark
from runtree.formats.builder.draft import RunDraft, Written
from runtree.formats.builder.history import History
from runtree.formats.builder.reading import timed
from runtree.formats.builder.runs import record
from runtree.formats.harness import spans
from runtree.formats.harness.entries import decode
from runtree.formats.harness.meanings import TOOLS
from runtree.formats.harness.stretches import START, Stretch, split
from runtree.formats.outline import one_line
from runtree.formats.rollout import unwrap
from runtree.formats.source import Checkpoint, Source
from runtree.formats.values import as_dict, as_id, as_text, as_time
from runtree.model import Event, Kind, Links, Recording, Run

READER = Reader("harness", decode, TOOLS, writes_ends=True)
KEPT_CHARACTERS = 20_000  # of user messages, in a compaction

_ANNOUNCEMENT = "event/model_started"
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
    started_as, run_span = as_id(start.get("runId")), as_dict(start.get("span"))
    run_id = started_as or as_id(start.get("turnId")) or f"{agent.id}:{memory.runs}"
    run = Run(READER.name, f"harness:{agent.id}:{started_as or memory.runs}", run_id, agent.session)
    run.thread, run.position = agent.id, memory.runs

    draft = RunDraft(list(_written(stretch, memory.runs, problems)), str(memory.runs), model="")
    run.started_at = as_time(start.get("startedAt")) or draft.written[opener].time
    thread = Thread(agent.id, project=agent.project, agent=as_text(agent.sidechain.get("agentType")))
    recording = record(run, draft, thread, READER.rules, stretch.followed, problems)
    history = History({"tip": (memory.last_run, memory.last_event)})
    history.join(draft, run)
    memory.last_run, memory.last_event = run_id, history.tip.event

    run.title = one_line(as_text(agent.sidechain.get("description"))) or run.title
    spans.keep_recorded_parents(draft, run_span)
    spans.settle_spawns(draft)
    run.links = _links(run_id, agent, run_span, draft)
    _set_compactions(recording.events, memory)
    return recording


def _written(stretch: Stretch, run_number: int, problems: list[str]) -> Iterator[Written]:
    """Decode a stretch's lines, joining the two records that begin a model call, and the two that make a compaction."""
    has_model, is_announced, compaction = False, False, None
    for position, (line, (kind, _)) in enumerate(zip(stretch.lines, stretch.entries, strict=True)):
        entry = decode(line.record)
        item = entry.items[0]
        if isinstance(item, Request | Response) and not item.continues:
            item.continues = is_announced and isinstance(item, Request) and kind != _ANNOUNCEMENT
            has_model, is_announced = True, kind == _ANNOUNCEMENT
        elif isinstance(item, Request | Response) and not has_model:
            entry.items = [mark(kind.rpartition("/")[2])]
        elif isinstance(item, Compaction):
            item.id = (item.echo and compaction) or f"{run_number}.{position}"
            compaction = None if item.echo else item.id
        yield timed(line, entry, problems)


def _set_compactions(events: list[Event], memory: Memory) -> None:
    """Set what each compaction kept, and the size after it.

    The harness does not write what it keeps, so its rule is repeated here. The next request shows the new size.
    """
    compaction = None
    for event in events:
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


def _links(run_id: str, agent: Agent, run_span: dict[str, Any], draft: RunDraft) -> Links:
    links = Links(agent.session, run_id, spans.offers(draft, agent.id))
    parent, call_id = as_id(agent.sidechain.get("parentSessionId")), as_id(agent.sidechain.get("toolCallId"))
    if parent is None and not run_span.get("parentSpanId"):
        return links
    # A session has the id of its first run, so that alone would name a run.
    orphan_of = f"{parent}#{call_id}" if parent else f"span {run_span['parentSpanId']}"
    return links._replace(wants=spans.keys(run_span, "parentSpanId", agent.id, parent, call_id), orphan_of=orphan_of)
