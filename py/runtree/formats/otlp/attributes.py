"""The attributes under which a run and its events leave: the GenAI conventions' where they have one, else ours."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from runtree.formats.otlp import packing
from runtree.model import Block, Event, Flag, FullRun, Kind, Lineage, Part, Status, Usage

Attributes = dict[str, str | int | float | None]  # None and "" are left out

NOT_OWN_WORK: Final = Flag.INHERITED | Flag.UNCOUNTED

_INPUT = "gen_ai.input.messages"
_OUTPUT = "gen_ai.output.messages"
# For each part that is a message: its attribute, its role and its type.
_MESSAGES = {
    Part.PROMPT: (_INPUT, "user", "text"),
    Part.CONTEXT: (_INPUT, None, "text"),
    Part.THINKING: (_OUTPUT, "assistant", "reasoning"),
    Part.ANSWER: (_OUTPUT, "assistant", "text"),
}
_TOOL_TEXTS = {Part.ARGUMENTS: "gen_ai.tool.call.arguments", Part.RESULT: "gen_ai.tool.call.result"}


def of_run(full: FullRun, content: bool) -> Attributes:
    run = full.run
    attributes: Attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": run.agent or run.source,
        "gen_ai.request.model": run.model,
        "gen_ai.conversation.id": run.session,
        "session.id": run.session,
        **_usage(run.totals.usage),
        "runtree.usage.scope": "own",
        "runtree.usage.model_calls": run.totals.model_calls,
        "runtree.usage.tool_calls": run.totals.tool_calls,
        "runtree.run.id": run.id,
        "runtree.run.status": run.status.value,
        # What is loaded is a fact about the tab, not about the run.
        "runtree.lineage.state": Lineage.ATTACHED if full.lineage is Lineage.PARENT_NOT_LOADED else full.lineage,
        **of_parent(full),
        packing.RUN: packing.pack_run(run, content),
    }
    if content:
        wanted = {(run.task_event, Part.PROMPT), (run.answer_event, Part.ANSWER)}
        rows = zip(full.events, full.contents, strict=True)
        attributes |= _messages(block for event, blocks in rows for block in blocks if (event.id, block.part) in wanted)
    return attributes


def is_own_call(event: Event) -> bool:
    return (event.kind is Kind.MODEL or event.is_tool_call) and not event.flags & NOT_OWN_WORK


def is_timed_call(event: Event) -> bool:
    """Whether an event can be a span of its own: it is a call, and both its times are recorded."""
    return is_own_call(event) and event.duration is not None and not event.flags & Flag.TIME_INFERRED


def of_parent(full: FullRun) -> Attributes:
    """The attributes that name a run's parent.

    They go on the span as well as on its link, because some receivers drop links.
    """
    return {
        "runtree.parent.run.id": full.run.parent_id,
        "runtree.parent.session.id": full.run.parent_session or (full.parent.session if full.parent else None),
    }


def of_event(event: Event, sequence: int, blocks: Sequence[Block] | None) -> Attributes:
    """An event's attributes. `blocks` is None where content stays behind."""
    attributes: Attributes = {packing.SEQUENCE: sequence, "runtree.event.step": event.step}
    if event.kind is Kind.MODEL:
        attributes |= {"gen_ai.operation.name": "chat", "gen_ai.request.model": event.name}
    elif event.is_tool_call:
        attributes |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": event.name}
    elif event.kind is Kind.ERROR:
        attributes["exception.type"] = event.name or "error"
        attributes["exception.message"] = None if blocks is None else event.error
    if event.usage and not event.flags & Flag.INHERITED:
        attributes |= _usage(event.usage)
    if event.status is Status.FAILED:
        attributes["error.type"] = "tool_error" if event.is_tool_call else "_OTHER"
    attributes[packing.EVENT] = packing.pack_event(event, blocks is not None)
    return attributes | _content(event, blocks) if blocks else attributes


def _usage(usage: Usage) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": usage.context,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.cache_read,
        "gen_ai.usage.cache_write.input_tokens": usage.cache_write,
        "gen_ai.usage.cost": usage.cost,
    }


def _content(event: Event, blocks: Sequence[Block]) -> Attributes:
    """The attributes for an event's content.

    Each block is written once: under the conventions' name, or else packed.
    """
    attributes = _messages(blocks)
    others = []
    for block in blocks:
        key = _TOOL_TEXTS.get(block.part) if event.is_tool_call else None
        if key and key not in attributes:
            attributes[key] = block.text
        elif block.part is Part.IMAGE:
            others.append(Block(Part.NOTE, "An image was left out of the export.", block.label))
        elif block.part not in _MESSAGES:
            others.append(block)
    if others:
        attributes[packing.BLOCKS] = packing.pack_blocks(others)
    return attributes


def _messages(blocks: Iterable[Block]) -> Attributes:
    messages: dict[str, list[object]] = defaultdict(list)
    for block in blocks:
        if block.part in _MESSAGES:
            key, role, kind = _MESSAGES[block.part]
            messages[key].append({"role": role or block.label, "parts": [{"type": kind, "content": block.text}]})
    return {key: json.dumps(found, ensure_ascii=False) for key, found in messages.items()}
