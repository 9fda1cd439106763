"""The outline of one run, from the spans that belong to it."""

from collections.abc import Sequence

from runtree.formats.meanings import COMMON_TOOLS, describe_action
from runtree.formats.otlp import dialects
from runtree.formats.otlp.blocks import (
    ANSWER,
    EXCEPTION,
    SEPARATOR,
    answer_of,
    fresh_input_of,
    of_point,
    of_span,
    task_of,
)
from runtree.formats.otlp.dialects import Role
from runtree.formats.otlp.fields import has_any
from runtree.formats.otlp.span import Span
from runtree.formats.otlp.tree import Node, tool_name
from runtree.formats.outline import arguments_line, digest, one_line, searchable, text_of, value_of
from runtree.model import Block, Event, Flag, Kind, Part, Recording, Run, Status
from runtree.model.attributes import with_attributes

_KINDS = {Role.MODEL: Kind.MODEL, Role.TOOL: Kind.TOOL, Role.AGENT: Kind.SPAN, Role.OTHER: Kind.SPAN}


class Rows:
    """Builds a run's outline.

    Its own span is its first row. Spans record no message history, so that is inferred from the order in time.
    """

    def __init__(self, run: Run, head: Node | None, nodes: Sequence[Node], spawning: set[Node]) -> None:
        self.recording = Recording(run, [], [], [])
        self._run = run
        self._head = head
        self._spawning = spawning
        self._has_tools = any(node.span.role is Role.TOOL for node in nodes)
        self._has_models = any(node.span.role is Role.MODEL and not node.is_aside for node in nodes)
        self._step = 0
        self._latest: str | None = None  # the last event of the conversation
        self._wants_task = True  # until it is found, or a model has been called
        self._answer = ""

        for node in nodes:
            self._add_span(node)
        if head and head.span.role in (Role.AGENT, Role.OTHER):
            self._add_answer(head.span, range(len(head.records)))

    def _add_span(self, node: Node) -> None:
        span, records = node.span, self.recording.records
        positions = range(len(records), len(records) + len(node.records))
        records += node.records
        blocks, first = of_span(span), len(self.recording.events)
        event = Event(
            span.id,
            Kind.SPAWN if node in self._spawning and span.role is Role.TOOL else _KINDS[span.role],
            span.name,
            started_at=span.start,
            ended_at=span.end,
            status=status_of(span),
            span_parent=node.parent.span.id if node.parent and node is not self._head else None,
            usage=None if node.flags & Flag.USAGE_REPEATED else span.usage,
            flags=node.flags,
            records=tuple(positions),
        )
        if event.status is Status.FAILED:
            event.error = one_line(text_of(blocks, Part.ERROR).partition("\n\n")[0])

        if span.role is Role.MODEL:
            self._add_model_call(span, event, blocks, node.is_aside)
        elif span.role is Role.TOOL:
            self._add_tool_call(span, event, blocks, node.is_aside)
        else:
            event.preview = _line_of(blocks[0]) if blocks else ""
            self._add(event, blocks)
            # A framework's outermost span is often just below the program's own.
            if self._head in (node, node.parent) and self._head and self._wants_task:
                self._add_task(span, event, task_of(span))
        own = self.recording.events.index(event, first)
        self.recording.texts[own] = with_attributes(self.recording.texts[own], span.labels)
        if span.points:
            self._add_points(span, event)

    def _add_model_call(self, span: Span, event: Event, blocks: list[Block], is_aside: bool) -> None:
        model = span.text(dialects.MODEL_NAME)
        answer = text_of(blocks, Part.ANSWER)
        calls = [block.label for block in blocks if block.part is Part.ARGUMENTS]
        event.name = model or span.name
        event.preview = one_line(answer or ", ".join(calls))
        event.digest, event.size = digest(answer), len(answer)
        if is_aside:
            event.step, event.flags = self._step or None, event.flags | Flag.SIDE_CALL
        if is_aside or event.flags & Flag.UNCOUNTED:
            self._add(event, blocks)
            return

        if self._wants_task:
            self._add_task(span, event, task_of(span))
        elif not self._has_tools:
            # Nothing else records what the model was told between calls, and search should find it.
            blocks = [block for message in fresh_input_of(span) for block in message.blocks] + blocks
        if self._has_tools:
            blocks = [block for block in blocks if block.part is not Part.ARGUMENTS]
        self._wants_task = False
        self._step += 1
        event.step = self._step
        self._run.model = self._run.model or model
        self._run.answer_event, self._answer = (event.id, answer) if answer else (None, "")
        self._add(event, blocks, in_conversation=True)

    def _add_tool_call(self, span: Span, event: Event, blocks: list[Block], is_aside: bool) -> None:
        event.name = tool_name(span)
        for block in blocks:
            if block.part is Part.ARGUMENTS:
                event.preview = _line_of(block)
                event.digest = digest(block.text if block.value is None else block.value)
            elif block.part is Part.RESULT:
                event.size = len(block.text)
        counted = not event.flags & Flag.UNCOUNTED
        if counted:
            describe_action(event, COMMON_TOOLS, value_of(blocks, Part.ARGUMENTS))
            if self._step == 0 or not (self._has_models or is_aside):
                self._step += 1
            event.step = self._step
        self._add(event, blocks, in_conversation=counted and not is_aside)

    def _add_task(self, span: Span, holder: Event, blocks: list[Block]) -> None:
        if blocks:
            event = self._message(Kind.PROMPT, "task", holder.id, span.start, blocks)
            event.records = holder.records
            self._wants_task = False
            self._run.task_event, self._run.title = event.id, event.preview or self._run.title
            self._add(event, blocks, in_conversation=True)

    def _add_answer(self, span: Span, positions: range) -> None:
        blocks = answer_of(span)
        if blocks and text_of(blocks, Part.ANSWER).strip() != self._answer.strip():
            event = self._message(Kind.NOTE, ANSWER, span.id, span.end, blocks)
            event.records = tuple(positions)
            self._run.answer_event = event.id
            self._add(event, blocks, in_conversation=True)

    def _message(self, kind: Kind, name: str, span_id: str, time: float | None, blocks: list[Block]) -> Event:
        texts = [block for block in blocks if block.part is not Part.IMAGE]
        text = "\n".join(block.text for block in texts)
        event = Event(f"{span_id}{SEPARATOR}{name}", kind, name, started_at=time, ended_at=time)
        event.preview = _line_of(texts[-1]) if texts else ""
        event.digest, event.size = digest(text), len(text)
        event.span_parent = self._head.span.id if self._head and self._head.span.role is not Role.MODEL else None
        event.flags = Flag.TIME_INFERRED | Flag.SPAN_PARENT_INFERRED
        return event

    def _add_points(self, span: Span, holder: Event) -> None:
        for point in span.points:
            if point.name == EXCEPTION and holder.status is Status.FAILED:
                continue  # it is the span's error
            blocks = of_point(point)
            suffix = point.number if "span" in span.records[point.record] else f"log-{point.record}"
            event = Event(f"{span.id}{SEPARATOR}{suffix}", Kind.NOTE, point.name, span_parent=span.id)
            event.preview = _line_of(blocks[0]) if blocks else ""
            event.started_at = event.ended_at = point.time
            event.records = (holder.records[point.record],)
            self._add(event, blocks)

    def _add(self, event: Event, blocks: list[Block], in_conversation: bool = False) -> None:
        event.history_parent = self._latest
        event.flags |= Flag.HISTORY_PARENT_INFERRED
        if in_conversation:
            self._latest = event.id
        self.recording.events.append(event)
        self.recording.texts.append(searchable(blocks) if blocks else "")


def status_of(span: Span) -> Status:
    """A span's status. A span is written when it ends, and one that went well mostly records none."""
    if span.failed:
        return Status.FAILED
    if has_any(span.attributes, dialects.INTERRUPTIONS):
        return Status.INTERRUPTED
    return Status.DONE if span.end else Status.UNKNOWN


def _line_of(block: Block) -> str:
    return one_line(block.text) if block.value is None else arguments_line(block.value)
