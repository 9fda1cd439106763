"""One span, put together from all that was recorded about it: its copies and its log records."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.formats.otlp import dialects
from runtree.formats.otlp.dialects import Counts, Role
from runtree.formats.otlp.fields import Json, attributes_of, first, has_any, id_of, in_camel_case, time_of, value_of
from runtree.formats.values import as_count, as_dict, as_id, as_list, as_number, as_text, parsed
from runtree.model import Usage

_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR")
_USAGE_NAMES = frozenset(name for counts in dialects.COUNTS for name in counts.input + counts.output)
_COST_NAMES = frozenset(name for group in dialects.COSTS for name in group)


class Point(NamedTuple):
    """A span event or a log record."""

    name: str
    time: float | None
    attributes: Json
    body: object
    record: int  # which of the span's records holds it
    number: int  # its place among the span's events

    @classmethod
    def of(cls, item: Json, record: int = 0, number: int = 0) -> "Point":
        attributes = attributes_of(item)
        name = as_text(item.get("name") or item.get("eventName") or attributes.get("event.name"))
        time = time_of(item.get("timeUnixNano")) or time_of(item.get("observedTimeUnixNano"))
        return cls(name or "log", time, attributes, value_of(item.get("body")), record, number)


class Span:
    __slots__ = (
        "attributes",
        "end",
        "fields",
        "id",
        "name",
        "parent_id",
        "points",
        "records",
        "role",
        "start",
        "usage",
    )

    def __init__(self, span_id: str, records: Sequence[Json]) -> None:
        """The first record is the fullest copy of the span, unless only its log records have arrived."""
        self.id = span_id
        self.records = records
        self.fields = fields = in_camel_case(as_dict(records[0].get("span")))
        self.parent_id = id_of(fields.get("parentSpanId"))
        self.name = as_text(fields.get("name")) if "span" in records[0] else "Log records of an absent span"
        self.start = time_of(fields.get("startTimeUnixNano"))
        self.end = time_of(fields.get("endTimeUnixNano"))
        self.attributes = attributes = attributes_of(fields)
        self.points = self._points() if fields.get("events") or len(records) > 1 or not fields else ()
        for name in dialects.NESTED:
            if name in attributes:
                attributes |= {f"{name}.{key}": value for key, value in as_dict(parsed(attributes[name])).items()}
        self.usage = _usage(attributes)
        self.role = _role(attributes, self.usage)

    def text(self, names: Sequence[str]) -> str:
        value = first(self.attributes, names)
        return value if type(value) is str else as_id(value) or ""

    @property
    def failed(self) -> bool:
        status = self.fields.get("status")
        return (type(status) is dict and status.get("code") in _ERROR_CODES) or has_any(
            self.attributes, dialects.FAILURES
        )

    @property
    def status_message(self) -> str:
        return as_text(as_dict(self.fields.get("status")).get("message"))

    @property
    def linked_parent(self) -> tuple[str, str] | None:
        """The trace and span of the first link which says that it is this span's parent."""
        for link in map(as_dict, as_list(self.fields.get("links"))):
            trace, span = id_of(link.get("traceId")), id_of(link.get("spanId"))
            if trace and span and has_any(attributes_of(link), dialects.PARENT_LINKS):
                return trace, span
        return None

    @property
    def unreadable(self) -> list[str]:
        """The times and counts that are there, but make no sense."""
        names = [name for name in _USAGE_NAMES & self.attributes.keys() if as_count(self.attributes[name]) is None]
        if self.start is None or self.end is None:
            times = {"startTimeUnixNano": self.start, "endTimeUnixNano": self.end}
            names += [name for name, time in times.items() if not time and self.fields.get(name) not in (None, 0, "0")]
        return names

    def _points(self) -> list[Point]:
        """Those that hold the span's content are moved into its attributes."""
        events = enumerate(map(as_dict, as_list(self.fields.get("events"))))
        points = [Point.of(event, 0, number) for number, event in events]
        logs = ((index, record["log"]) for index, record in enumerate(self.records) if "log" in record)
        points += [Point.of(in_camel_case(log), index) for index, log in logs]
        others, messages = [], dict[str, list[Json]]()
        for point in points:
            if point.name in dialects.DETAIL_EVENTS:
                self.attributes.update(point.attributes | self.attributes)
            elif point.name in dialects.MESSAGE_EVENTS:
                name, role = dialects.MESSAGE_EVENTS[point.name]
                body = as_dict(parsed(point.body or point.attributes.get("gen_ai.event.content"))) or point.attributes
                messages.setdefault(name, []).append({"role": role, **(as_dict(parsed(body.get("message"))) or body)})
            else:
                others.append(point)
        self.attributes.update(messages | self.attributes)
        return others


def _role(attributes: Json, usage: Usage | None) -> Role:
    said = False
    for name, roles in dialects.ROLES.items():
        if name in attributes:
            said = True
            if role := roles.get(as_text(attributes[name]).lower()):
                return role
    # Google's ADK, and older instrumentation, give a model call no kind at all.
    return Role.MODEL if usage and not said and first(attributes, dialects.MODEL_NAME) else Role.OTHER


def _usage(attributes: Json) -> Usage | None:
    cost = None if _COST_NAMES.isdisjoint(attributes) else _cost(attributes)
    if not _USAGE_NAMES.isdisjoint(attributes):
        for counts in dialects.COUNTS:
            if (counts.only_with is None or counts.only_with in attributes) and (
                usage := _tokens(attributes, counts, cost)
            ):
                return usage
    return None if cost is None else Usage(cost=cost)


def _tokens(attributes: Json, counts: Counts, cost: float | None) -> Usage | None:
    given, output = as_count(first(attributes, counts.input)), as_count(first(attributes, counts.output))
    if given is None and output is None:
        return None
    read, written = as_count(first(attributes, counts.cache_read)), as_count(first(attributes, counts.cache_write))
    cached = (read or 0) + (written or 0)
    # An input smaller than its cached part cannot include it: the instrumentation passed on the provider's own count.
    if counts.input_includes_cache and given is not None and given >= cached:
        given -= cached
    if output is not None and counts.further_output:
        output += as_count(first(attributes, counts.further_output)) or 0
    return Usage(given, output, read, written, cost)


def _cost(attributes: Json) -> float | None:
    for group in dialects.COSTS:
        parts = [part for name in group if (part := as_number(attributes.get(name))) is not None and part >= 0]
        if parts:
            return sum(parts)
    return None
