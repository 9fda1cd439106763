"""Model calls, each gathered from the several lines that hold its response."""

import re
from dataclasses import dataclass, field

from runtree.formats.claude_code.records import Record, blocks_in
from runtree.formats.outline import digest, one_line
from runtree.formats.values import as_count, as_dict, as_list, as_text, faulty_counts
from runtree.model import Event, Flag, Kind, Status, Usage
from runtree.model.event import STANDARD_TIERS

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_HOUR = "ephemeral_1h_input_tokens"
_ANTHROPIC_ID = re.compile(r"msg_(?:[a-z]+_)?01\w{22}")
_BAD_STOPS = {
    "max_tokens": "The answer was cut off at the output limit",
    "model_context_window_exceeded": "The answer was cut off by a full context window",
    "refusal": "The model refused to answer",
}


def record_key(record: Record) -> str | None:
    """The same on every copy of a record, even in a fork that gave it a new uuid."""
    uuid = as_text(as_dict(record.get("forkedFrom")).get("messageUuid") or record.get("uuid"))
    return f"cc:{uuid}" if uuid else None


def call_key(record: Record, message_id: str) -> str | None:
    """Anthropic's message ids are unique. A gateway's may recur in other sessions, so there the record decides."""
    if (message_id.startswith("msg_") and "requestId" in record) or _ANTHROPIC_ID.fullmatch(message_id):
        return f"cc:{message_id}"
    return record_key(record)


@dataclass(slots=True)
class ModelCall:
    event: Event
    records: list[int]
    line: int
    usage: Record | None = None
    output: int = -1
    stop_reason: str = ""
    answer: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)

    def add(self, message: Record, position: int, time: float | None) -> list[Record]:
        """Take in one line, and return the tool calls in it."""
        self.records.append(position)
        if time and time > (self.event.ended_at or 0):
            self.event.ended_at = time
        # Every line repeats the usage, and only the output count grows.
        if isinstance(usage := message.get("usage"), dict):
            output = usage.get("output_tokens")
            if type(output) is not int:
                output = as_count(output) or 0
            if output >= self.output:
                self.usage, self.output = usage, output
        if stop_reason := message.get("stop_reason"):
            self.stop_reason = as_text(stop_reason)
        tool_calls = []
        for block in blocks_in(message.get("content")):
            kind = block.get("type")
            if kind == "tool_use":
                tool_calls.append(block)
            elif kind == "text" and (text := as_text(block.get("text"))):
                self.answer.append(text)
            elif kind == "thinking" and (text := as_text(block.get("thinking"))):
                self.thinking.append(text)
        return tool_calls

    def finish(self, problems: list[str]) -> str:
        """Complete the event, and return its text."""
        event, answer = self.event, "\n".join(dict.fromkeys(self.answer))
        event.preview = one_line(answer or ", ".join(self.tools) or "".join(self.thinking))
        event.size, event.digest = len(answer), digest(answer)
        if self.usage:
            event.usage = self._usage(self.usage, problems)
            if not self.stop_reason:
                event.flags |= Flag.OUTPUT_LOWER_BOUND
        if self.stop_reason in _BAD_STOPS:
            event.status, event.error = Status.FAILED, _BAD_STOPS[self.stop_reason]
            event.flags |= 0 if self.stop_reason == "refusal" else Flag.LIMIT_REACHED
        return "\n".join([*self.thinking, answer]) if self.thinking else answer

    def advisors(self, problems: list[str]) -> list[Event]:
        """Calls to a second model. The other entries of `iterations` only restate this call."""
        if not self.usage or "iterations" not in self.usage:
            return []
        call = self.event
        return [
            Event(
                f"{call.id}#advisor{number}",
                Kind.MODEL,
                as_text(entry.get("model")),
                "Advisor",
                span_parent=call.id,
                history_parent=call.id,
                usage=self._usage(entry, problems),
                call_key=call.call_key and f"{call.call_key}#advisor{number}",
                flags=Flag.SIDE_CALL | Flag.SPAN_PARENT_INFERRED | Flag.HISTORY_PARENT_INFERRED,
                records=call.records[-1:],
            )
            for number, entry in enumerate(as_list(self.usage["iterations"]))
            if isinstance(entry, dict) and entry.get("type") == "advisor_message"
        ]

    def ending(self) -> tuple[Status, str]:
        """How a run stands if nothing follows this call. Some versions never write a stop reason."""
        if self.stop_reason in _BAD_STOPS:
            return Status.FAILED, self.stop_reason
        if self.tools or self.stop_reason in ("tool_use", "pause_turn") or not (self.stop_reason or self.answer):
            return Status.RUNNING, self.stop_reason
        return Status.DONE, self.stop_reason

    def _usage(self, usage: Record, problems: list[str]) -> Usage | None:
        counts = list(map(as_count, map(usage.get, _COUNTS)))
        if None in counts:
            problems.extend(
                f"line {self.line}: {name} is not a count, so it is unknown"
                for name in faulty_counts(usage, _COUNTS, needed=("input_tokens", "output_tokens"))
            )
            if counts.count(None) == len(counts):
                return None
        fresh, output, read, written = counts
        lifetimes = as_dict(usage.get("cache_creation"))
        for_an_hour = as_count(lifetimes.get(_HOUR))
        if for_an_hour is None:
            problems.extend(
                f"line {self.line}: {name} is not a count, so the estimate may be low"
                for name in faulty_counts(lifetimes, (_HOUR,), needed=())
            )
        return Usage(fresh, output, read, written, cache_write_1h=for_an_hour or None, tier=_tier(usage))


def _tier(usage: Record) -> str | None:
    """What made a call dearer or cheaper. Of several things, the one that changes the price most."""
    region = "US-only" if usage.get("inference_geo") == "us" else ""
    named = as_text(usage.get("speed")), as_text(usage.get("service_tier")), region
    return next((one_line(tier) for tier in named if tier not in STANDARD_TIERS), None)
