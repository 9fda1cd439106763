"""A run's events as ATIF steps. Only the outline and the given content are used, so what was masked stays masked."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from runtree.formats import carried
from runtree.formats.atif.content import Data
from runtree.formats.outline import text_of, value_of
from runtree.model import Block, Event, Flag, FullRun, Kind, Part, Status, Usage

_IMAGE = re.compile(r"data:(image/(?:jpeg|png|gif|webp))[;,]")
# A request's context repeats earlier steps, and an edit repeats its call's arguments.
_UNSAID = (Part.CONTEXT, Part.THINKING, Part.ARGUMENTS, *carried.EDITS)


def steps_of(full: FullRun, children: Mapping[str | None, Sequence[Data]]) -> tuple[list[Data], list[Data]]:
    """The steps, and what is carried of the events that make none.

    `children` holds the references to its subagents, by the event that launched them.
    """
    steps: list[Data] = []
    unlisted: list[Data] = []
    askers: dict[str | int | None, Data] = {}  # the steps of model calls, by event id and by step number
    worked = {event.step for event in full.events if event.kind is not Kind.MARK}
    for sequence, (event, blocks) in enumerate(zip(full.events, full.contents, strict=True)):
        references = children.get(event.id, ())
        own = carried.of_placed_event(event, sequence, [block for block in blocks if block.part in carried.EDITS])
        if event.is_tool_call:
            step = askers.get(event.span_parent) or askers.get(event.step)
            if step is None:
                carrier = Event("", Kind.MARK, started_at=event.started_at, flags=event.flags & Flag.INHERITED)
                steps.append(step := _step(carrier, "agent", []) | {"llm_call_count": 0})
            _add_call(step, event, blocks, references, own)
        elif event.kind is not Kind.MARK or references or _matters(event, worked):
            steps.append(step := _message_step(event, blocks, event.id == full.run.answer_event))
            step["extra"][carried.KEY] = own
            if references:
                _results(step).append({"subagent_trajectory_ref": references})
            if event.kind is Kind.MODEL:
                askers |= {key: step for key in (event.id, event.step) if key is not None}
        else:
            unlisted.append(own)
    steps = steps or [_step(Event("", Kind.MARK), "system", [])]  # ATIF demands one
    return [{"step_id": number, **step} for number, step in enumerate(steps, 1)], unlisted


def metrics_of(usage: Usage, prefix: str = "") -> Data:
    named = {
        "prompt_tokens": usage.context,
        "completion_tokens": usage.output,
        "cached_tokens": usage.cache_read,
        "cost_usd": usage.cost,
    }
    metrics: Data = {prefix + name: value for name, value in named.items() if value is not None}
    if usage.cache_write is not None:
        metrics["extra"] = {f"{prefix}cache_creation_input_tokens": usage.cache_write}
    return metrics


def _matters(mark: Event, worked: set[int | None]) -> bool:
    """Whether a bookkeeping event must be exported, because a total or a finding rests on it."""
    telling = mark.flags & (Flag.RETRY | Flag.LIMIT_REACHED) or mark.status is Status.FAILED
    return bool(telling or mark.usage or (mark.step and mark.step not in worked))


def _message_step(event: Event, blocks: list[Block], is_answer: bool) -> Data:
    if event.kind is Kind.PROMPT:
        return _step(event, "user", blocks)
    if event.kind is Kind.COMPACTION:
        step: Data = _step(event, "system", []) | {"observation": {"results": [{"content": _message(blocks)}]}}
        step["extra"]["context_management"] = {"type": "compaction", "boundary": "replace"}
        return step
    if event.kind is Kind.MODEL and not event.flags & Flag.UNCOUNTED:
        said = {
            "llm_call_count": 1,
            "model_name": event.name,
            "reasoning_content": text_of(blocks, Part.THINKING),
            "metrics": event.usage and metrics_of(event.usage),
        }
        return _step(event, "agent", blocks) | {name: value for name, value in said.items() if value}
    if event.kind is Kind.MODEL or is_answer:
        return _step(event, "agent", blocks) | {"llm_call_count": 0}
    return _step(event, "system", blocks)


def _step(event: Event, speaker: str, blocks: list[Block]) -> Data:
    step = {"source": speaker, "message": _message(blocks), "extra": {carried.KEY: {"id": event.id}}}
    if time := event.ended_at or event.started_at:
        step["timestamp"] = datetime.fromtimestamp(time / 1000, UTC).isoformat(timespec="milliseconds")
    return step | {"is_copied_context": True} if event.flags & Flag.INHERITED else step


def _add_call(step: Data, event: Event, blocks: list[Block], references: Sequence[Data], own: Data) -> None:
    arguments = value_of(blocks, Part.ARGUMENTS)
    if not isinstance(arguments, dict):
        arguments = {} if arguments is None else {"input": arguments}
    call = {"tool_call_id": event.id, "function_name": event.name, "arguments": arguments}
    step.setdefault("tool_calls", []).append(call | {"extra": {carried.KEY: own}})
    result: Data = {"source_call_id": event.id, "content": _message(blocks)}
    result["extra"] = {"is_error": event.status is Status.FAILED}
    _results(step).append(result | {"subagent_trajectory_ref": references} if references else result)


def _results(step: Data) -> list[Data]:
    results: list[Data] = step.setdefault("observation", {"results": []})["results"]
    return results


def _message(blocks: list[Block]) -> str | list[Data]:
    pieces = [_piece(block) for block in blocks if block.part not in _UNSAID]
    return pieces if any("source" in piece for piece in pieces) else "\n\n".join(piece["text"] for piece in pieces)


def _piece(block: Block) -> Data:
    if block.part is not Part.IMAGE:
        return {"type": "text", "text": block.text}
    if image := _IMAGE.match(block.text):
        return {"type": "image", "source": {"media_type": image[1], "path": block.text}}
    return {"type": "text", "text": "[An image of a type that ATIF cannot hold]"}
