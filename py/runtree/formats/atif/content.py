"""What an ATIF event says. A step is one record, so an event's id tells which part of the step it is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from runtree.formats.atif import harbor
from runtree.formats.meanings import COMMON_TOOLS, asked_changes
from runtree.formats.outline import value_block
from runtree.formats.values import as_dict, as_id, as_list, as_text
from runtree.model import Block, Event, Kind, Part

Data = dict[str, Any]

HEADER, CONTINUATION = "trajectory", "continuation"


class Exchange(NamedTuple):
    """A tool call with its results, or results that answer no call."""

    call: Data | None
    results: list[Data]

    @property
    def references(self) -> list[Data]:
        return [
            as_dict(each)
            for result in self.results
            for each in as_list(result.get("subagent_trajectory_ref")) or harbor.sidechain_references(result)
        ]

    @property
    def has_failed(self) -> bool:
        return any(map(harbor.has_failed, [self.call or {}, *self.results]))


def exchanges(step: Data) -> list[Exchange]:
    calls = [Exchange(call, []) for call in as_list(step.get("tool_calls")) if isinstance(call, dict)]
    by_id = {as_id(as_dict(each.call).get("tool_call_id")): each for each in calls}
    loose = []
    for result in map(as_dict, as_list(as_dict(step.get("observation")).get("results"))):
        call_id = as_id(result.get("source_call_id"))
        if call_id is not None and call_id in by_id:
            by_id[call_id].results.append(result)
        else:
            loose.append(result)
    if len(calls) == 1 and not calls[0].results:
        return [Exchange(calls[0].call, loose)]
    return calls + [Exchange(None, [result]) for result in loose]


def content(event: Event, records: Sequence[Any]) -> list[Block]:
    record = records[0]
    if event.id == HEADER:
        return notes_content(record)
    if event.id == CONTINUATION:
        return [Block(Part.NOTE, event.preview)]
    _, _, place = event.id.partition(".")
    return exchange_content(exchanges(record)[int(place)]) if place else step_content(event.kind, record)


def notes_content(header: Data) -> list[Block]:
    return _said(Part.NOTE, header.get("notes"))


def step_content(kind: Kind, step: Data) -> list[Block]:
    if kind is Kind.COMPACTION:
        summary = [block for each in exchanges(step) for block in exchange_content(each, Part.SUMMARY)]
        return _said(Part.NOTE if summary else Part.SUMMARY, step.get("message")) + summary
    parts = {"user": Part.PROMPT, "agent": Part.ANSWER}
    part = Part.ERROR if kind is Kind.ERROR else parts.get(as_text(step.get("source")), Part.NOTE)
    return _said(Part.THINKING, step.get("reasoning_content")) + _said(part, step.get("message"))


def exchange_content(exchange: Exchange, part: Part = Part.RESULT) -> list[Block]:
    call = exchange.call or {}
    arguments = _said(Part.ARGUMENTS, call.get("arguments"))
    arguments += asked_changes(COMMON_TOOLS, as_text(call.get("function_name")), call.get("arguments"))
    return arguments + result_content(exchange, part)


def result_content(exchange: Exchange, part: Part = Part.RESULT) -> list[Block]:
    return [block for result in exchange.results for block in _said(part, result.get("content"))]


def _said(part: Part, message: object) -> list[Block]:
    if isinstance(message, list):
        return [_piece(part, piece) for piece in message]
    return [] if message is None or message == "" else [value_block(part, message)]


def _piece(part: Part, piece: object) -> Block:
    fields = as_dict(piece)
    if path := as_text(as_dict(fields.get("source")).get("path")):
        if path.startswith("data:image/"):
            return Block(Part.IMAGE, path)
        return Block(Part.NOTE, path, "Media outside the file")
    return value_block(part, fields.get("text", piece))
