"""What the harness's recorded spans add to a run: other span parents, and the surest ties to subagents."""

from typing import Any

from runtree.formats.builder.draft import EventDraft, RunDraft
from runtree.formats.builder.rows import child_of
from runtree.formats.rollout import unwrap
from runtree.formats.values import as_dict, as_id
from runtree.model import Flag, Kind, Offer

Span = dict[str, Any]


def keep_recorded_parents(draft: RunDraft, run_span: Span) -> None:
    """Apply the recorded span parents, except that a tool recorded under the run stays under its model call."""
    run_span_id = as_id(run_span.get("spanId"))
    earlier: dict[str | None, str] = {}
    for row in draft.rows:
        if row.event.kind is Kind.MODEL or row.event.is_tool_call:
            event, span = row.event, _span_of(row, draft)
            parent = as_id(span.get("parentSpanId"))
            if parent and parent != run_span_id:
                if parent in earlier:
                    event.span_parent = earlier[parent]
                    event.flags &= ~Flag.SPAN_PARENT_INFERRED
                elif run_span_id:
                    event.flags |= Flag.PARENT_ABSENT
            earlier[as_id(span.get("spanId"))] = event.id


def settle_spawns(draft: RunDraft) -> None:
    """Decide which failed tasks launched a child.

    One with no span of its own never started; one that failed later has a child that it omits.
    """
    for row in draft.rows:
        if row.event.flags & Flag.LAUNCHED_NOTHING:
            row.event.flags &= ~Flag.LAUNCHED_NOTHING
            kinds = (unwrap(draft.written[position].line.record).kind for position in row.event.records)
            if "event/tool_started" not in kinds:
                row.event.kind = Kind.TOOL


def offers(draft: RunDraft, agent: str) -> list[Offer]:
    return [
        Offer(key, row.event.id)
        for row in draft.rows
        if row.event.kind is Kind.SPAWN
        for key in keys(_span_of(row, draft), "spanId", child_of(row), agent, row.items[0].id)
    ]


def keys(span: Span, span_field: str, child: str | None, parent: str | None, call: str | None) -> list[str]:
    """The three ways in which a call and its child name each other, surest first."""
    found = []
    if span_id := as_id(span.get(span_field)):
        found.append(f"harness:span:{span.get('traceId')}:{span_id}")
    if child:
        found.append(f"harness:agent:{child}")
    if parent and call:
        found.append(f"harness:call:{parent}:{call}")
    return found


def _span_of(row: EventDraft, draft: RunDraft) -> Span:
    payloads = (as_dict(draft.written[position].line.record.get("payload")) for position in reversed(row.event.records))
    return next((span for payload in payloads if (span := as_dict(payload.get("span")))), {})
