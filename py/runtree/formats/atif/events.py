"""The outline of a trajectory, from its steps."""

from runtree.formats.atif import harbor
from runtree.formats.atif.content import Data, Exchange, exchange_content, exchanges, step_content
from runtree.formats.meanings import COMMON_TOOLS, describe_action
from runtree.formats.outline import arguments_line, digest, one_line, searchable, text_of
from runtree.formats.values import as_count, as_dict, as_number, as_text, as_time
from runtree.model import Block, Event, Flag, Kind, Part, Status, Usage

_SAID = (Part.PROMPT, Part.ANSWER, Part.NOTE, Part.SUMMARY)


class Outline:
    def __init__(self, model: str, agent: str) -> None:
        self.agent = agent
        self.events: list[Event] = []
        self.texts: list[str] = []
        self.references: list[tuple[Data, str]] = []  # to subagents, each with the event that makes it
        self.further_calls = 0  # of steps that stand for several
        self._model = model
        self._steps = 0
        self._time: float | None = None

    def add(self, position: int, step: Data) -> None:
        time, found = as_time(step.get("timestamp")), exchanges(step)
        copied = Flag.COPIED if step.get("is_copied_context") is True else 0
        speaker = as_text(step.get("source"))
        event = Event(f"s{position}", _kind(step), speaker, "", time, time, flags=copied, records=(position,))
        if speaker == "agent" and not copied:
            event.step = self._steps = self._steps + 1
        blocks = step_content(event.kind, step)
        text = text_of(blocks, *_SAID)
        event.digest, event.size = digest(text), len(text)
        event.preview = one_line(
            text or ", ".join(as_text(each.call.get("function_name")) for each in found if each.call)
        )
        if event.kind is Kind.MODEL:
            self._describe_call(event, step)
        self._time = time or self._time
        self.append(event, blocks)

        for place, exchange in enumerate(found):
            if event.kind is not Kind.COMPACTION or exchange.call or exchange.references:
                self._add_exchange(f"{event.id}.{place}", exchange, event, time, copied)

    def append(self, event: Event, blocks: list[Block]) -> None:
        event.history_parent = self.events[-1].id if self.events else None
        self.events.append(event)
        self.texts.append(searchable(blocks))

    def _describe_call(self, event: Event, step: Data) -> None:
        event.name = as_text(step.get("model_name")) or self._model
        event.usage = usage_of(as_dict(step.get("metrics")), self.agent)
        if not event.flags & Flag.COPIED:
            self.further_calls += (as_count(step.get("llm_call_count")) or 1) - 1
        # A step has one time and no duration, so a call is taken to fill the gap since the step before.
        if event.ended_at is not None:
            event.started_at = min(self._time or event.ended_at, event.ended_at)
            event.flags |= Flag.TIME_INFERRED

    def _add_exchange(self, event_id: str, exchange: Exchange, owner: Event, time: float | None, flags: int) -> None:
        blocks, references = exchange_content(exchange), exchange.references
        result = text_of(blocks, Part.RESULT)
        event = Event(event_id, Kind.NOTE, "observation", one_line(result), time, flags=flags, size=len(result))
        event.step, event.span_parent, event.records = owner.step, owner.id, owner.records
        if call := exchange.call:
            event.kind, event.name = Kind.TOOL, as_text(call.get("function_name")) or "tool"
            event.preview, event.digest = arguments_line(call.get("arguments")), digest(call.get("arguments"))
            describe_action(event, COMMON_TOOLS, call.get("arguments"))
            if not exchange.results:
                event.status, event.size = Status.UNKNOWN, None
        elif references:
            event.name, event.preview = "subagent", event.preview or arguments_line(references)
            event.flags |= Flag.UNCOUNTED
        if references:
            event.kind = Kind.SPAWN
            self.references += [(reference, event.id) for reference in references]
        if exchange.has_failed:
            event.status, event.error = Status.FAILED, one_line(result) or "The call failed"
        self.append(event, blocks)


def usage_of(metrics: Data, agent: str, prefix: str = "") -> Usage | None:
    """`prompt_tokens` includes what was read from the cache and, for most agents, what was written to it."""
    prompt, output, read = (
        as_count(metrics.get(f"{prefix}{name}_tokens")) for name in ("prompt", "completion", "cached")
    )
    extra = as_dict(metrics.get("extra"))
    written = harbor.cache_writes(extra, prefix)
    included = 0 if harbor.keeps_writes_apart(agent, extra) else written
    fresh = None if prompt is None else max(prompt - (read or 0) - (included or 0), 0)
    if output is not None:
        output += harbor.further_output(agent, extra)
    usage = Usage(fresh, output, read, written, as_number(metrics.get(f"{prefix}cost_usd")))
    return None if usage == Usage() else harbor.with_rates(usage, extra)


def _kind(step: Data) -> Kind:
    speaker = step.get("source")
    if speaker == "user":
        return Kind.PROMPT
    if speaker == "agent":
        return Kind.NOTE if as_count(step.get("llm_call_count")) == 0 else Kind.MODEL
    change = as_dict(as_dict(step.get("extra")).get("context_management"))
    if change.get("boundary", change.get("type")) in ("replace", "truncate", "compaction"):
        return Kind.COMPACTION
    return Kind.NOTE if speaker == "system" else Kind.UNKNOWN
