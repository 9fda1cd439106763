"""A sample as records, and those records as a log again.

The first record has the log's header, and the sample without its events. Each event is a record that also holds what it
refers to, so that it can be shown alone. The last says how the sample ended.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from runtree.formats.inspect_ai.spans import Spans
from runtree.formats.outline import digest, leaves
from runtree.formats.reassembly import Kept, Original
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_record, as_text

Record = dict[str, Any]

_REFERENCE = re.compile(r"(?:attachment|tc)://(\w+)")
# Each repeats the whole history.
_UNSHOWN = ("input", "call", "events", "state")


def session_of(sample: Record) -> str:
    """A unique session id for a sample. Every log numbers its samples from 1, and only newer ones give each a uuid."""
    unique = as_id(sample.get("uuid")) or f"{digest(_events(sample)[:1] or sample):08x}"
    return f"{as_id(sample.get('id'))}_epoch_{as_id(sample.get('epoch'))}-{unique}"


def records_of(log: Record, sample: Record) -> tuple[list[Record], Spans]:
    own = [(event, True) for event in _events(sample)] or [(event, False) for event in _retold(sample)]
    events = [each for event, is_own in own for each in _flattened(event, is_own, None)]
    spans = Spans(session_of(sample), [(event, holder) for event, _, holder in events])
    context = _Context(sample, spans)
    records: list[Record] = [
        {"log": log, "sample": {name: value for name, value in sample.items() if name != "events"}}
    ]
    for at, (event, is_own, _) in enumerate(events):
        records.append({"at": at, "own": is_own, "event": event, **context.of(at, event)})
    ending = {name: sample.get(name) for name in ("error", "limit")}
    return [*records, {"ending": ending}], spans


def reassemble(session: Sequence[Kept]) -> Iterator[Original]:
    runs = sorted(session, key=lambda kept: kept.run.position)
    records = [json.loads(record) for kept in runs for record in kept.records()]
    events = [each["event"] for each in sorted(records, key=lambda each: each.get("at", -1)) if each.get("own")]
    if "log" in records[0]:
        sample = records[0]["sample"]
        sample |= {} if "transcript" in sample else {"events": events}
        yield Original(runs, [as_record(records[0]["log"] | {"samples": [sample]})])


def resolved(value: Any, attachments: Record) -> Any:
    """The value, with the text of each attachment in the place of its reference."""
    if isinstance(value, dict):
        return {name: resolved(each, attachments) for name, each in value.items()}
    if isinstance(value, list):
        return [resolved(each, attachments) for each in value]
    reference = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return as_text(attachments.get(reference[1], value)) if reference else value


def shown(event: Record) -> Record:
    return {name: value for name, value in event.items() if name not in _UNSHOWN}


def _events(sample: Record) -> list[Record]:
    return list(map(as_dict, as_list(as_dict(sample.get("transcript", sample)).get("events"))))


def _retold(sample: Record) -> Iterator[Record]:
    """Events for a sample that has none: a model call for each reply among its messages."""
    messages = list(map(as_dict, as_list(sample.get("messages"))))
    for at, message in enumerate(messages):
        if message.get("role") == "assistant" and message.get("source") != "input":
            output = {"model": message.get("model"), "choices": [{"message": message}]}
            yield {"event": "model", "input": messages[:at], "output": output}


def _flattened(event: Record, is_own: bool, holder: Record | None) -> Iterator[tuple[Record, bool, Record | None]]:
    """An event and those inside it, since old logs keep the events of a tool or a subtask there."""
    yield event, is_own, holder
    for inner in as_list(event.get("events")):
        yield from _flattened(as_dict(inner), False, event)


class _Context:
    """Finds what an event needs from the rest of its sample."""

    def __init__(self, sample: Record, spans: Spans) -> None:
        self._spans = spans
        self._attachments = as_dict(sample.get("attachments") or as_dict(sample.get("transcript")).get("content"))
        self._pool = as_list(as_dict(sample.get("events_data")).get("messages") or sample.get("message_pool"))
        self._heard: dict[str | None, Counter[str]] = {}  # by agent
        self._open_calls: dict[str | None, set[str | None]] = {}  # by agent

    def of(self, at: int, event: Record) -> Record:
        agent, messages = self._spans.agent_of(at), []
        if event.get("event") == "tool":
            self._open_calls.get(agent, set()).discard(as_id(event.get("id")))
        elif event.get("event") == "model" and not self._spans.is_aside(at):
            messages = list(self._news(event, agent))
            calls = map(as_dict, as_list(reply_of(event).get("tool_calls")))
            self._open_calls[agent] = {as_id(call.get("id")) for call in calls}
        keys = (found[1] for text in leaves([shown(event), messages]) if (found := _REFERENCE.fullmatch(text)))
        return {"messages": messages, "attachments": {key: self._attachments.get(key, key) for key in keys}}

    def _news(self, event: Record, agent: str | None) -> Iterator[Record]:
        """The messages of a request that no earlier event has told. A bridged agent's results are only found here."""
        heard, here = self._heard.setdefault(agent, Counter()), Counter[str]()
        messages = self._input(event)
        last_reply = max((at for at, each in enumerate(messages) if each.get("role") == "assistant"), default=0)
        for at, message in enumerate(messages):
            role = message.get("role")
            if role == "tool":
                if at > last_reply and as_id(message.get("tool_call_id")) in self._open_calls.get(agent, ()):
                    yield message
            elif role != "assistant" or message.get("source") == "input":
                key = repr((role, resolved(message.get("content"), self._attachments)))
                here[key] += 1
                if here[key] > heard[key]:
                    yield message
        heard |= here

    def _input(self, event: Record) -> list[Record]:
        ranges = (as_list(each) for each in as_list(event.get("input_refs")))
        pooled = (self._pool[as_count(each[0]) : as_count(each[1])] for each in ranges if len(each) == 2)
        return list(map(as_dict, as_list(event.get("input")) or [message for each in pooled for message in each]))


def reply_of(event: Record) -> Record:
    return as_dict(choice_of(event).get("message"))


def choice_of(event: Record) -> Record:
    return as_dict(next(iter(as_list(as_dict(event.get("output")).get("choices"))), None))
