"""What a span says, as blocks."""

import json
from collections.abc import Sequence
from itertools import takewhile
from typing import Final

from runtree.formats.meanings import COMMON_TOOLS, asked_changes
from runtree.formats.otlp import dialects, packing, restore
from runtree.formats.otlp.chat import Message, content_of, instructions_in, messages_in
from runtree.formats.otlp.dialects import Role
from runtree.formats.otlp.fields import Json, first, in_camel_case
from runtree.formats.otlp.parts import blocks_in, calls_in, structure
from runtree.formats.otlp.points import Point
from runtree.formats.otlp.span import Span
from runtree.formats.otlp.tree import tool_name
from runtree.formats.outline import value_block, value_of
from runtree.formats.values import as_dict, as_text
from runtree.model import Block, Event, Kind, Part

# An event that is drawn from a span has the span's id, this separator, and a word or the number of a span event.
SEPARATOR: Final = "/"
ANSWER: Final = "answer"
EXCEPTION: Final = "exception"

_SHOWN_APART = frozenset(dialects.INPUT + dialects.OUTPUT)


def content(event: Event, records: Sequence[Json]) -> list[Block]:
    if "event" in records[0]:
        return restore.content(records[0]["event"])
    suffix = event.id.rpartition(SEPARATOR)[2]
    if event.kind is Kind.NOTE and suffix != ANSWER:
        item = records[0].get("log") or in_camel_case(records[0]["span"])["events"][int(suffix)]
        return of_point(Point.of(in_camel_case(as_dict(item))))
    span = Span(event.id, records)
    if event.kind is Kind.PROMPT:
        return task_of(span)
    if event.kind is Kind.NOTE:
        return answer_of(span)
    if packing.EVENT in span.attributes:
        return restore.content(span.fields)
    return (_context_of(span) if span.role is Role.MODEL else []) + of_span(span)


def of_span(span: Span) -> list[Block]:
    """A span's content, without the messages that a model was given."""
    attributes = span.attributes
    if span.role is Role.MODEL:
        blocks = _output_of(span)
        if calls := first(attributes, dialects.TOOL_CALLS):
            blocks += calls_in(structure(calls))
    elif span.role is Role.TOOL:
        blocks = _as_recorded(Part.ARGUMENTS, first(attributes, dialects.ARGUMENTS))
        blocks += asked_changes(COMMON_TOOLS, tool_name(span), value_of(blocks, Part.ARGUMENTS))
        blocks += _as_recorded(Part.RESULT, first(attributes, dialects.RESULT))
    else:
        blocks = _as_recorded(Part.ARGUMENTS, first(attributes, dialects.INPUT), "Input")
        blocks += _as_recorded(Part.RESULT, first(attributes, dialects.OUTPUT), "Output")
        if others := {name: value for name, value in attributes.items() if name not in _SHOWN_APART}:
            blocks.append(value_block(Part.NOTE, others, "Attributes"))
    return blocks + _errors_of(span) if span.failed else blocks


def of_point(point: Point) -> list[Block]:
    if point.name == EXCEPTION:
        return [Block(Part.ERROR, _exception_text(point))]
    blocks = [] if point.body is None else [value_block(Part.NOTE, point.body)]
    return [*blocks, value_block(Part.NOTE, point.attributes, "Attributes")] if point.attributes else blocks


def fresh_input_of(span: Span) -> list[Message]:
    """The messages that a model was given and has not answered before."""
    messages = messages_in(content_of(span.attributes, dialects.INPUT), "user")
    return list(takewhile(lambda message: message.role != "assistant", reversed(messages)))[::-1]


def task_of(span: Span) -> list[Block]:
    asked = [message for message in fresh_input_of(span) if message.role == "user"]
    blocks = (block for message in asked for block in message.blocks if block.text)
    return [block._replace(part=Part.PROMPT) if block.part is Part.ANSWER else block for block in blocks]


def answer_of(span: Span) -> list[Block]:
    """An agent's answer: the end of its output, which may be its whole conversation."""
    messages = messages_in(content_of(span.attributes, dialects.OUTPUT), "assistant")
    return [block for message in messages[-1:] for block in message.blocks if block.part is Part.ANSWER and block.text]


def _output_of(span: Span) -> list[Block]:
    messages = messages_in(content_of(span.attributes, dialects.OUTPUT), "assistant")
    return [block for message in messages for block in message.blocks]


def _context_of(span: Span) -> list[Block]:
    request = content_of(span.attributes, dialects.INPUT)
    instructions = blocks_in(content_of(span.attributes, dialects.INSTRUCTIONS)) or instructions_in(request)
    messages = [Message("system", instructions), *messages_in(request, "user")]
    return [_in_context(block, message.role) for message in messages for block in message.blocks]


def _in_context(block: Block, role: str) -> Block:
    if block.part is Part.IMAGE:
        return block
    if block.part is Part.ARGUMENTS:
        return Block(Part.CONTEXT, f"{block.label} {block.text}", role)
    return block._replace(part=Part.CONTEXT, label=role)


def _as_recorded(part: Part, value: object, label: str = "") -> list[Block]:
    if value is None:
        return []
    if not isinstance(value, str):
        return [Block(part, json.dumps(value, ensure_ascii=False), label, value=value)]
    held = structure(value)
    return [Block(part, value, label, value=None if held is value else held)]


def _errors_of(span: Span) -> list[Block]:
    """A span's errors. The first line of the first block says best what went wrong."""
    texts = [_exception_text(point) for point in span.points if point.name == EXCEPTION]
    message = span.status_message or ("" if texts else span.text(dialects.ERROR_TEXT))
    if message and not any(message in text for text in texts):
        texts.insert(0, message)
    return [Block(Part.ERROR, text) for text in texts]


def _exception_text(point: Point) -> str:
    kind, message, stack = (
        as_text(point.attributes.get(f"exception.{key}")) for key in ("type", "message", "stacktrace")
    )
    return "\n\n".join(filter(None, (": ".join(filter(None, (kind, message))), stack)))
