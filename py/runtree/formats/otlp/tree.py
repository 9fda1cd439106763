"""The span tree of one trace, and which of its spans count."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from runtree.formats.otlp import dialects
from runtree.formats.otlp.dialects import Role
from runtree.formats.otlp.span import Span
from runtree.model import Flag


@dataclass(slots=True, eq=False)
class Node:
    span: Span
    records: list[bytes]
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    flags: int = 0
    is_aside: bool = False  # a call that one of its run's tools made


def build_tree(nodes: Iterable[Node]) -> list[Node]:
    """Join the nodes, flag them, and return them with each before its descendants and siblings in order of time."""
    by_id = {node.span.id: node for node in sorted(nodes, key=_earliest)}
    for node in by_id.values():
        node.parent = by_id.get(node.span.parent_id)
        if node.parent is None and (node.span.parent_id or not node.span.fields):
            node.flags |= Flag.PARENT_ABSENT
    _cut_cycles(by_id.values())

    tops: list[Node] = []
    for node in by_id.values():
        (node.parent.children if node.parent else tops).append(node)
    order, waiting = [], tops[::-1]
    while waiting:
        node = waiting.pop()
        order.append(node)
        waiting += node.children[::-1]

    _flag_repeated_usage(order)
    _flag_wrappers(order)
    _flag_twins(order)
    return order


def _earliest(node: Node) -> tuple[float, str]:
    return node.span.start or 0, node.span.id


def _cut_cycles(nodes: Iterable[Node]) -> None:
    reached_from: dict[Node, Node] = {}
    for start in nodes:
        path = []
        node: Node | None = start
        while node and node not in reached_from:
            reached_from[node] = start
            path.append(node)
            node = node.parent
        if node and reached_from[node] is start and path:
            earliest = min(path[path.index(node) :], key=_earliest)
            earliest.parent = None
            earliest.flags |= Flag.PARENT_ABSENT


def _flag_repeated_usage(order: list[Node]) -> None:
    """Flag the spans whose usage another repeats. Usage counts where it is reported last on the way down.

    A model call keeps its own when all that is reported below it lies behind a tool or an agent, because some
    frameworks run the tools inside the span of the call that asked for them.
    """
    anywhere_below: set[Node] = set()
    directly_below: set[Node] = set()
    for node in reversed(order):
        span = node.span
        if node not in directly_below and _is_silent_copy(node):
            node.flags |= Flag.USAGE_REPEATED
            if node.parent and node in anywhere_below:
                anywhere_below.add(node.parent)
            continue
        if span.usage:
            below = directly_below if span.role is Role.MODEL else anywhere_below
            if node in below and not span.text(dialects.OWN_USAGE):
                node.flags |= Flag.USAGE_REPEATED
        elif node not in anywhere_below:
            continue
        if node.parent:
            anywhere_below.add(node.parent)
            if (span.usage or node in directly_below) and span.role in (Role.MODEL, Role.OTHER):
                directly_below.add(node.parent)


def _is_silent_copy(node: Node) -> bool:
    """Whether a span repeats the call around it, without its content.

    ADK records a call twice, and the outer span is the better one to count.
    """
    inner, outer = node.span, node.parent and node.parent.span
    if not (outer and inner.usage and outer.usage and inner.role is outer.role is Role.MODEL):
        return False
    return inner.tokens == outer.tokens and outer.has_output and not inner.has_output


def _flag_wrappers(order: list[Node]) -> None:
    """Flag the nested spans in which stacked instrumentation records one call.

    The innermost counts, unless it lacks the usage.
    """
    enclosing: dict[Node | None, Node | None] = {None: None}  # the nearest agent or call, at or above each node
    within_metered: set[Node] = set()
    for node in order:
        outer, role = enclosing[node.parent], node.span.role
        enclosing[node] = outer if role is Role.OTHER else node
        if outer is None or outer.span.role is not role:
            continue
        if role is Role.MODEL and (outer in within_metered or _keeps_usage(outer)):
            within_metered.add(node)
            node.flags |= Flag.UNCOUNTED
        elif role is Role.MODEL or (role is Role.TOOL and tool_name(outer.span) == tool_name(node.span)):
            outer.flags |= Flag.UNCOUNTED


def _flag_twins(order: list[Node]) -> None:
    """Flag a call that two instrumentations report side by side.

    Stub models repeat ids, so the times must overlap too.
    """
    calls = defaultdict(list)
    for node in order:
        if node.span.role is Role.MODEL and _keeps_usage(node) and (response := node.span.text(dialects.RESPONSE_ID)):
            calls[response, node.span.tokens].append(node)
    for nodes in calls.values():
        ended = 0.0
        for node in sorted(nodes, key=_earliest):
            if node.span.start and node.span.start < ended:
                node.flags |= Flag.USAGE_REPEATED | Flag.UNCOUNTED
            else:
                ended = node.span.end or 0


def _keeps_usage(node: Node) -> bool:
    return node.span.usage is not None and not node.flags & Flag.USAGE_REPEATED


def tool_name(span: Span) -> str:
    return span.text(dialects.TOOL_NAME) or span.name.removeprefix("execute_tool ")
