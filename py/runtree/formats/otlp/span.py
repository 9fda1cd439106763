"""One span, put together from all that was recorded about it: its copies and its log records."""

from collections.abc import Sequence

from runtree.formats.otlp import dialects, langgraph
from runtree.formats.otlp.chat import content_of
from runtree.formats.otlp.dialects import Role
from runtree.formats.otlp.fields import Json, attributes_of, first, has_any, id_of, in_camel_case, time_of
from runtree.formats.otlp.points import Point, content_apart, points_of
from runtree.formats.otlp.usage import unread_usage, usage_of
from runtree.formats.outline import one_line
from runtree.formats.values import as_dict, as_id, as_list, as_text, parsed
from runtree.model.attributes import short_attributes

_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR")
_CONTENT = frozenset(dialects.INPUT + dialects.OUTPUT + dialects.INSTRUCTIONS + dialects.ARGUMENTS + dialects.RESULT)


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
        """Put a span together.

        The first record is the fullest copy of the span, unless only its log records have arrived.
        """
        self.id = span_id
        self.records = records
        self.fields = fields = in_camel_case(as_dict(records[0].get("span")))
        self.parent_id = id_of(fields.get("parentSpanId"))
        self.name = as_text(fields.get("name")) if "span" in records[0] else "Log records of an absent span"
        self.start = time_of(fields.get("startTimeUnixNano"))
        self.end = time_of(fields.get("endTimeUnixNano"))
        self.attributes = attributes = attributes_of(fields)
        self.points: Sequence[Point] = ()
        if fields.get("events") or len(records) > 1 or not fields:
            self._take_points()
        if dialects.FAILING_RESPONSE in attributes:
            attributes.update(_errors_in(as_text(attributes[dialects.FAILING_RESPONSE])) | attributes)
        role = langgraph.corrected(_stated_role(attributes), self.name, attributes)
        self.usage = usage_of(attributes, may_be_call=role in (None, Role.MODEL))
        # Google's ADK, and older instrumentation, give a model call no kind at all.
        self.role = role or (Role.MODEL if self.usage and self.text(dialects.MODEL_NAME) else Role.OTHER)

    def text(self, names: Sequence[str]) -> str:
        value = first(self.attributes, names)
        return value if type(value) is str else as_id(value) or ""

    @property
    def labels(self) -> list[tuple[str, str]]:
        """The attributes that describe it, and are not what it said."""
        return [pair for pair in short_attributes(self.attributes, _CONTENT) if "messages." not in pair[0]]

    @property
    def failed(self) -> bool:
        status = self.fields.get("status")
        return (type(status) is dict and status.get("code") in _ERROR_CODES) or has_any(
            self.attributes, dialects.FAILURES
        )

    @property
    def tokens(self) -> int | None:
        return self.usage.tokens if self.usage else None

    @property
    def has_output(self) -> bool:
        return content_of(self.attributes, dialects.OUTPUT) is not None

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
        """The times and counts that are there, but make no sense or have a name that no table knows."""
        is_call = self.role is Role.MODEL or (
            _stated_role(self.attributes) is None and bool(self.text(dialects.MODEL_NAME))
        )
        names = [one_line(name) for name in unread_usage(self.attributes, self.usage, is_call)]
        if self.start is None or self.end is None:
            times = {"startTimeUnixNano": self.start, "endTimeUnixNano": self.end}
            names += [name for name, time in times.items() if not time and self.fields.get(name) not in (None, 0, "0")]
        return names

    def _take_points(self) -> None:
        """Read the span's events and log records, and move those that hold its content into its attributes."""
        points = points_of(self.fields, self.records)
        content, self.points = content_apart(points, is_tool=_stated_role(self.attributes) is Role.TOOL)
        self.attributes.update(content | self.attributes)
        if not self.fields:
            self.start = min(filter(None, (point.time for point in points)), default=None)


def _stated_role(attributes: Json) -> Role | None:
    if has_any(attributes, dialects.NO_CALLS):
        return Role.OTHER
    said = None
    for name, roles in dialects.ROLES.items():
        if name in attributes:
            said = Role.OTHER
            if role := roles.get(as_text(attributes[name]).lower()):
                return role
    return said


def _errors_in(response: str) -> Json:
    fields = as_dict(parsed(response)) if '"error' in response else {}
    return {name: value for name, names in dialects.RESPONSE_ERRORS.items() if (value := first(fields, names))}
