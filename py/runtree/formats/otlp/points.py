"""A span's events and log records, and the content that some of them hold for it."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.formats.otlp import dialects
from runtree.formats.otlp.fields import Json, attributes_of, first, in_camel_case, time_of, value_of
from runtree.formats.otlp.parts import structure
from runtree.formats.values import as_count, as_dict, as_list, as_record, as_text

ORDER = "order"  # a log record's place among those of its span that have the same time


class Point(NamedTuple):
    """A span event or a log record."""

    name: str
    time: float | None
    attributes: Json
    body: object
    record: int  # which of the span's records holds it
    number: int  # its place among the span's events, or its order

    @classmethod
    def of(cls, item: Json, record: int = 0, number: int = 0) -> "Point":
        attributes = attributes_of(item)
        name = as_text(item.get("name") or item.get("eventName") or first(attributes, dialects.EVENT_NAME))
        time = time_of(item.get("timeUnixNano")) or time_of(item.get("observedTimeUnixNano"))
        return cls(name or "log", time, attributes, value_of(item.get("body")), record, number)


def points_of(span: Json, records: Sequence[Json]) -> list[Point]:
    events = enumerate(map(as_dict, as_list(span.get("events"))))
    return [Point.of(event, 0, number) for number, event in events] + _logs(records)


def content_apart(points: Sequence[Point], is_tool: bool) -> tuple[Json, list[Point]]:
    """The attributes that the points stand for, and the points that stand for none."""
    attributes: Json = {}
    messages: dict[str, list[Json]] = {}
    others = []
    for point in points:
        if is_tool and point.name in dialects.TOOL_EVENTS and (said := first(point.attributes, ("content", "message"))):
            attributes.setdefault(dialects.TOOL_EVENTS[point.name], said)
        elif point.name in dialects.DETAIL_EVENTS and not (point.name in dialects.MESSAGE_EVENTS and point.body):
            attributes = as_dict(structure(point.body)) | point.attributes | attributes
        elif point.name in dialects.MESSAGE_EVENTS:
            name, role = dialects.MESSAGE_EVENTS[point.name]
            if (message := _message(point)).get("content") != dialects.WITHHELD:
                messages.setdefault(name, []).append({"role": role, **message})
        else:
            others.append(point)
    return messages | attributes, others


def _logs(records: Sequence[Json]) -> list[Point]:
    """A span's log records in order of time.

    One that was stored without its order gives way to the same one with it.
    """
    logs = [(index, record) for index, record in enumerate(records) if "log" in record]
    if any(ORDER not in record for _, record in logs):
        ordered = {as_record(record["log"]) for _, record in logs if ORDER in record}
        logs = [(index, record) for index, record in logs if ORDER in record or as_record(record["log"]) not in ordered]
    points = (Point.of(in_camel_case(each["log"]), index, as_count(each.get(ORDER)) or 0) for index, each in logs)
    return sorted(points, key=lambda point: (point.time or 0, point.number))


def _message(point: Point) -> Json:
    body = structure(point.body or point.attributes.get("gen_ai.event.content"))
    if body and not isinstance(body, dict):
        return {"content": body}
    fields = body or point.attributes
    message = structure(fields.get("message"))
    if isinstance(message, dict) and not message.keys().isdisjoint(("role", "content", "parts", "tool_calls")):
        return message
    content = first(fields, ("content", "message"))
    # An attribute cannot hold a list of parts, so Strands writes it as JSON.
    parts = None if body else as_list(structure(content))
    return fields | {"content": parts if parts and all(isinstance(part, dict) for part in parts) else content}
