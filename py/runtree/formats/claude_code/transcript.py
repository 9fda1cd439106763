"""Deals a file's lines out to runs, and hands each run on as soon as the next turn starts."""

from collections.abc import Iterator
from typing import Any

from runtree.formats.claude_code import teams
from runtree.formats.claude_code.draft import TranscriptRun
from runtree.formats.claude_code.links import agent_links, as_teammate, turn_links
from runtree.formats.claude_code.origin import TranscriptFile
from runtree.formats.claude_code.records import Record, Voice, parent_of, voice_of
from runtree.formats.claude_code.stated_cost import note_stated_cost
from runtree.formats.claude_code.thread import TurnHistory, TurnStart
from runtree.formats.outline import one_line
from runtree.formats.source import Checkpoint, Line, Source
from runtree.formats.values import as_text
from runtree.model import Recording, Run

NAME = "claude-code"
_STARTS = (Voice.PROMPT, Voice.NOTIFICATION)
FOLLOWED = -1  # a mark that no checksum equals: a later turn has settled how this run ended


def read(source: Source) -> Iterator[Recording]:
    origin = TranscriptFile.of(source)
    if source.checkpoint and source.checkpoint.state.get("session") != origin.session:
        source.checkpoint = None
    return _Transcript(origin).read()


class _Transcript:
    def __init__(self, origin: TranscriptFile) -> None:
        self.origin = origin
        self.number, self.offset, state = origin.source.checkpoint or Checkpoint(1, 0, {})
        self.thread = TurnHistory(state)
        self.main = TranscriptRun(origin, self.number)
        # Subagents written inside this file: by agent id, or else by the uuid of each of their records.
        self.inline: dict[str, TranscriptRun] = {}

    def read(self) -> Iterator[Recording]:
        agent = self.origin.agent
        for line in self.origin.source.lines():
            record = line.record
            voice = voice_of(record) if record.get("type") == "user" else None
            if record.get("isSidechain") and not (agent and record.get("agentId", agent) == agent):
                self._inline_draft(record).add(line, voice)
            elif voice in _STARTS and not agent:
                yield from self._start(line, voice)
            else:
                self.main.add(line, voice)
        # The first run takes in whatever precedes its prompt, so while it is open the file is read from the top.
        state = (self.thread.state() if self.offset else {}) | {"session": self.origin.session}
        yield from self._finish(followed=False)
        self.origin.source.checkpoint = Checkpoint(self.number, self.offset, state)

    def _inline_draft(self, record: Record) -> TranscriptRun:
        agent, parent = as_text(record.get("agentId")), parent_of(record)
        draft = self.inline.get(agent or parent) or TranscriptRun(self.origin, self.number)
        self.inline[agent or as_text(record.get("uuid")) or "unnamed"] = draft
        return draft

    def _start(self, line: Line, voice: Voice | None) -> Iterator[Recording]:
        if self.main.opening is None:
            # On reading on from a checkpoint, this turn is already known.
            if not self.thread.turns:
                self.thread.begin(line, self.main)
        elif self.thread.repeats(line.record):
            self.main.add_repeat(line)
            return
        else:
            yield from self._finish(followed=True)
            self.thread.begin(line, self.main)
            self.main, self.inline = TranscriptRun(self.origin, line.number), {}
            self.number, self.offset = line.number, line.offset
        self.main.add(line, voice)

    def _finish(self, followed: bool) -> Iterator[Recording]:
        drafts = [draft for draft in (self.main, *dict.fromkeys(self.inline.values())) if draft.opening]
        # Not by each one's own line: how their lines alternate is not stored, so a rebuild could not repeat it.
        for position, draft in enumerate(drafts, self.number):
            is_turn = draft is self.main and not self.origin.agent
            recording = self._turn(draft, followed) if is_turn else self._agent(draft, followed)
            recording.run.position = position
            yield recording

    def _turn(self, draft: TranscriptRun, followed: bool) -> Recording:
        turn = self.thread.turns[-1] if self.thread.turns else TurnStart(draft.opening_id)
        self.thread.flag_detour(draft)
        recording = self._recording(draft, turn.id, turn.id, followed)
        if turn.follows:
            draft.follow(turn.after, turn.inferred)
        run = recording.run
        run.thread, run.follows, run.branch_point = self.origin.session, turn.follows, turn.branch_point
        run.detours = turn.detours or ()
        run.session_title = one_line(self.thread.title_after(draft))
        note_stated_cost(run, draft)
        run.links = turn_links(draft, turn.id, is_first=not self.offset)
        if draft.opening and (teammate := teams.author_of(draft.opening.record)):
            run.links = as_teammate(run.links, teammate, draft.prompt)
            run.agent, run.session_title = one_line(teammate.name), ""  # the session is its lead's to name
        return recording

    def _agent(self, draft: TranscriptRun, followed: bool) -> Recording:
        assert draft.opening
        meta: dict[str, Any] = {}
        first = draft.opening.record
        if draft is self.main:
            agent = name = run_id = self.origin.agent
            if found := self.origin.meta():
                meta, raw = found
                draft.add_sidecar(raw)
        else:
            agent, name = as_text(first.get("agentId")), draft.opening_id
            # An inline agent that carries on into a later turn has given its id to its first run.
            run_id = agent if agent and not parent_of(first) else name
        recording = self._recording(draft, run_id, name, followed)
        run = recording.run
        run.thread = f"{self.origin.session}/{name}"
        run.links, errand = agent_links(draft, run_id, agent, meta)
        run.agent = one_line(as_text(meta.get("agentType"))) or errand or "subagent"
        run.title = one_line(as_text(meta.get("description"))) or run.title
        return recording

    def _recording(self, draft: TranscriptRun, run_id: str, name: str, followed: bool) -> Recording:
        session = self.origin.session
        recording = draft.finish(Run(NAME, f"{NAME}:{session}:{name}", run_id, session), followed)
        if followed and recording.marks is not None:
            recording.marks.append(FOLLOWED)
        return recording
