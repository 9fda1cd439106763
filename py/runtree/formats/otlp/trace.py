"""The runs of one trace: its top spans and its agent spans, each with the other spans that ran inside it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from runtree.formats.otlp import dialects
from runtree.formats.otlp.dialects import Role
from runtree.formats.otlp.fields import first, in_camel_case, resource_attributes
from runtree.formats.otlp.points import Point
from runtree.formats.otlp.rows import Rows, status_of
from runtree.formats.otlp.span import Span
from runtree.formats.otlp.tree import Node, build_tree
from runtree.formats.outline import one_line
from runtree.formats.values import as_id, as_text
from runtree.model import Flag, Recording, Run
from runtree.model.attributes import short_attributes

SOURCE: Final = "otlp"


def runs_of(trace: str, nodes: Iterable[Node]) -> list[Recording]:
    return _Trace(trace, build_tree(nodes)).recordings()


def moment_of(node: Node) -> float:
    """The time by which a span is put in order. Log records that arrive before their span stand about where it will."""
    record = node.span.records[0]
    return (Point.of(in_camel_case(record["log"])).time if "log" in record else node.span.start) or 0


class _Trace:
    """Cuts one trace into runs.

    A run is known by its head, the span that it stands for. None is the head of the run that gathers strays.
    """

    def __init__(self, trace: str, order: list[Node]) -> None:
        self.trace = trace
        self.by_id = {node.span.id: node for node in order}
        tops = [node for node in order if node.parent is None]
        roots = [node for node in tops if not node.flags & Flag.PARENT_ABSENT]
        strays = [node for node in tops if node.flags & Flag.PARENT_ABSENT and node.span.role is not Role.AGENT]
        # Strays join the trace's one root. A lone stray is as near to the top as the trace gets.
        shelter = next((found[0] for found in (roots, strays) if len(found) == 1), None)

        self.head_of: dict[Node, Node | None] = {}
        self.members: dict[Node | None, list[Node]] = defaultdict(list)
        self.launcher: dict[Node, Node] = {}  # the nearest tool call of the same run, at or above a span
        for node in order:
            head = self.head_of[node] = self._head(node, shelter)
            self.members[head].append(node)
            if node.span.role is Role.TOOL:
                self.launcher[node] = node
            elif node is not head and node.parent in self.launcher:
                self.launcher[node] = self.launcher[node.parent]

        # A subagent often names a conversation of its own, so the span nearest to the top decides.
        named = {root: _session_in([root]) for root in roots}
        shared = next(filter(None, named.values()), None) or _session_in(tops) or trace
        self.sessions: dict[Node | None, str] = {None: shared}
        for head in self.members:
            if head:
                self.sessions[head] = named.get(head) or shared
        for node in order:
            if node.parent and self.head_of[node] is node:
                self.sessions[node] = self.sessions[self.head_of[node.parent]]

    def recordings(self) -> list[Recording]:
        spawning = {self.launcher[head.parent] for head in self.members if head and head.parent in self.launcher}
        for node, head in self.head_of.items():
            # What a tool does inside, such as asking a model for a summary, is no part of the run's conversation.
            is_call = node.span.role in (Role.MODEL, Role.TOOL)
            if is_call and node.parent and self.launcher.get(node.parent, head) is not head:
                node.is_aside = not self.launcher[node.parent].flags & Flag.UNCOUNTED
        recordings = []
        for head, nodes in self.members.items():
            nodes.sort(key=lambda node: (node is not head, moment_of(node)))
            run = self._run(head, nodes)
            recordings.append(Rows(run, head, nodes, spawning).recording)
            run.model = run.model or (head.span.text(dialects.MODEL_NAME) if head else "")
        return recordings

    def _head(self, node: Node, shelter: Node | None) -> Node | None:
        if node.span.role is Role.AGENT:
            return node
        if node.parent:
            return self.head_of[node.parent]
        return shelter if node.flags & Flag.PARENT_ABSENT else node

    def _run(self, head: Node | None, nodes: Sequence[Node]) -> Run:
        run_id = self._id(head)
        run = Run(SOURCE, run_id, run_id, self.sessions[head], pool=self.trace)
        resource = resource_attributes(nodes[0].span.records[0])
        run.project = as_text(resource.get("service.name"))
        run.attributes = [*(head.span.labels if head else ()), *short_attributes(resource)] or ()
        run.started_at = (head and head.span.start) or min(filter(None, (n.span.start for n in nodes)), default=None)
        run.ended_at = (head and head.span.end) or max(filter(None, (n.span.end for n in nodes)), default=None)
        run.thread = run_id if head is None or head.span.parent_id else run.session
        run.awaits_top = head is None or bool(head.flags & Flag.PARENT_ABSENT)
        run.position = int(run.started_at or 0)
        if head is None:
            run.title = "Spans whose parents are absent"
            named = (node.span.parent_id for node in nodes if node.parent is None)
            run.parent_id = next((f"{self.trace}:{span}" for span in named if span and span not in self.by_id), None)
            return run

        span = head.span
        run.status = status_of(span)
        run.status_word = "error" if span.failed else ""
        run.agent = one_line(span.text(dialects.AGENT_NAME) or span.name) if span.role is Role.AGENT else ""
        run.title = run.agent or one_line(span.name)
        run.parent_id = self._parent_id(span)
        if head.parent:
            run.spawn_event = self.launcher.get(head.parent, head.parent).span.id
        return run

    def _parent_id(self, span: Span) -> str | None:
        """The id of the run that a span's parent belongs to.

        A span at which a cycle was cut still names its parent, so the session tree shows the cycle.
        """
        named = (self.trace, span.parent_id) if span.parent_id else span.linked_parent
        if named is None:
            return None
        trace, parent = named
        if trace == self.trace and parent in self.by_id:
            return self._id(self.head_of[self.by_id[parent]])
        return f"{trace}:{parent}"

    def _id(self, head: Node | None) -> str:
        return f"{self.trace}:{head.span.id}" if head else self.trace


def _session_in(tops: Sequence[Node]) -> str | None:
    waiting = list(tops)
    for node in waiting:
        if session := node.span.text(dialects.SESSION):
            return session
        waiting += node.children
    named = (as_id(first(resource_attributes(top.span.records[0]), dialects.SESSION)) for top in tops)
    return next(filter(None, named), None)
