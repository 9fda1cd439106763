"""Model calls, each gathered from the several lines that hold its response."""

import re
from dataclasses import dataclass, field

from runtree.formats.claude_code.records import Record, blocks_in
from runtree.formats.endings import describe_stop, is_bad_stop
from runtree.formats.outline import digest, one_line
from runtree.formats.usage import ANTHROPIC, anthropic_tier
from runtree.formats.values import as_count, as_dict, as_list, as_text
from runtree.model import Event, Flag, Kind, Status, Usage

_ANTHROPIC_ID = re.compile(r"msg_(?:[a-z]+_)?01\w{22}")


def record_key(record: Record) -> str | None:
    """A key that is the same on every copy of a record, even in a fork that gave it a new uuid."""
    uuid = as_text(as_dict(record.get("forkedFrom")).get("messageUuid") or record.get("uuid"))
    return f"cc:{uuid}" if uuid else None


def call_key(record: Record, message_id: str) -> str | None:
    """A key that is the same on every copy of a model call.

    Anthropic's message ids are unique. A gateway's may recur in other sessions, so there the record decides.
    """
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
        event.preview = one_line(answer or "".join(self.thinking) or ", ".join(self.tools))
        event.size, event.digest = len(answer), digest(answer)
        if self.usage:
            event.usage = self._usage(self.usage, problems)
            if not self.stop_reason:
                event.flags |= Flag.OUTPUT_LOWER_BOUND
        describe_stop(event, self.stop_reason)
        return "\n".join([*self.thinking, answer]) if self.thinking else answer

    def advisors(self, problems: list[str]) -> list[Event]:
        """The events of this call's requests to an advisor model.

        The other entries of `iterations` only restate this call.
        """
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
        """A run's status and the word for it, if nothing follows this call. Some versions never write a stop reason."""
        if is_bad_stop(self.stop_reason):
            return Status.FAILED, self.stop_reason
        if self.tools or self.stop_reason in ("tool_use", "pause_turn") or not (self.stop_reason or self.answer):
            return Status.RUNNING, self.stop_reason
        return Status.DONE, self.stop_reason

    def _usage(self, usage: Record, problems: list[str]) -> Usage | None:
        counts = ANTHROPIC.read(usage, anthropic_tier(usage))
        problems += [f"line {self.line}: {fault}" for fault in counts.faults]
        return counts.usage
