"""Writes invented Claude Code transcripts.

It keeps the clock, the ids and the token counts, so that a story need not.
"""

from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import NAMESPACE_URL, uuid5

from runtree.formats.values import as_record

PROJECT = "/home/demo/clinic"


class ScriptedCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    result: str
    seconds: float = 0.1
    failed: bool = False
    tokens: int = 900  # that its result adds to the context
    agent: "Transcript | None" = None
    original: str | None = None  # the file that it edits, as it was


class Transcript:
    """One agent's file."""

    def __init__(self, session: str, model: str, time: float, agent: str | None = None) -> None:
        self.session, self.model, self.time, self.agent = session, model, time, agent
        self.records: list[dict[str, Any]] = []
        self.subagents: list[Transcript] = []
        self.head: str | None = None  # the record that the next one follows
        self._task = self._report = ""
        self._sidecar: dict[str, str] = {}
        self._cached, self._fresh = 0, 14_000

    def prompt(self, text: str, after: float = 0) -> None:
        self._task = text
        self._add("user", after, message={"role": "user", "content": text})

    def reply(self, text: str, *calls: ScriptedCall, seconds: float = 5, thinking: str = "") -> None:
        """Write one model call, and the tools that it asks for, all running at once."""
        ids = [f"toolu_{self._id(call)[:8]}" for call in range(len(calls))]
        blocks: list[dict[str, Any]] = [{"type": "thinking", "thinking": thinking}] if thinking else []
        blocks.append({"type": "text", "text": text})
        blocks += [
            {"type": "tool_use", "id": call_id, "name": call.tool, "input": call.arguments}
            for call_id, call in zip(ids, calls, strict=True)
        ]
        usage = {
            "input_tokens": 6,
            "cache_read_input_tokens": self._cached,
            "cache_creation_input_tokens": self._fresh,
            "output_tokens": round(seconds * 55),
        }
        message = {"id": f"msg_{self._id()}", "role": "assistant", "model": self.model, "content": blocks}
        ending = "tool_use" if calls else "end_turn"
        self._add("assistant", seconds, message=message | {"usage": usage, "stop_reason": ending})
        self._report, self._cached = text, self._cached + self._fresh
        self._fresh = usage["output_tokens"] + sum(call.tokens for call in calls)

        elapsed = 0.0
        for call_id, call in sorted(zip(ids, calls, strict=True), key=lambda each: each[1].seconds):
            result = {"type": "tool_result", "tool_use_id": call_id, "content": call.result, "is_error": call.failed}
            details = {"toolUseResult": {"agentId": call.agent.agent}} if call.agent else {}
            details |= {} if call.original is None else {"toolUseResult": {"originalFile": call.original}}
            self._add("user", call.seconds - elapsed, message={"role": "user", "content": [result]}, **details)
            elapsed = call.seconds

    def subagent(self, task: str, model: str, after: float) -> "Transcript":
        """An agent that the next reply, `after` seconds long, will launch."""
        agent = Transcript(self.session, model, self.time + after * 1000, f"a{self._id(task)[:8]}")
        agent.prompt(task, after=0.2)
        self.subagents.append(agent)
        return agent

    def as_call(self, kind: str, description: str) -> ScriptedCall:
        """The call that launched this subagent, once its story is told."""
        self._sidecar = {"agentType": kind, "description": description}
        started = datetime.fromisoformat(self.records[0]["timestamp"]).timestamp()
        arguments = {"description": description, "subagent_type": kind, "prompt": self._task}
        return ScriptedCall("Agent", arguments, self._report, self.time / 1000 - started + 1, agent=self)

    def compact(self, summary: str, tokens_after: int) -> None:
        sizes = {"trigger": "auto", "preTokens": self._cached + self._fresh, "postTokens": tokens_after}
        boundary = {"subtype": "compact_boundary", "logicalParentUuid": self.head, "parentUuid": None}
        self._add("system", 14, **boundary, compactMetadata=sizes | {"durationMs": 14_000})
        self._add("user", 0, isCompactSummary=True, message={"role": "user", "content": summary})
        self._cached, self._fresh = 0, tokens_after

    def fail(self, error: str) -> None:
        message = {"id": self._id(), "model": "<synthetic>", "content": [{"type": "text", "text": error}]}
        self._add("assistant", 3, isApiErrorMessage=True, message=message)

    def files(self) -> dict[str, bytes]:
        name = f"{self.session}/subagents/agent-{self.agent}" if self.agent else self.session
        found = {f"{name}.jsonl": b"".join(as_record(record) + b"\n" for record in self.records)}
        if self._sidecar:
            found[f"{name}.meta.json"] = as_record(self._sidecar)
        for agent in self.subagents:
            found |= agent.files()
        return found

    def _id(self, salt: object = "") -> str:
        return str(uuid5(NAMESPACE_URL, f"{self.session}/{self.agent}/{len(self.records)}/{salt}"))

    def _add(self, kind: str, seconds: float, **fields: object) -> None:
        self.time += seconds * 1000
        record = {
            "type": kind,
            "uuid": self._id(),
            "parentUuid": self.head,
            "sessionId": self.session,
            "isSidechain": self.agent is not None,
            "timestamp": datetime.fromtimestamp(self.time / 1000, UTC).isoformat(timespec="milliseconds"),
            "cwd": PROJECT,
        }
        self.head = self._id()
        self.records.append(record | ({"agentId": self.agent} if self.agent else {}) | fields)
