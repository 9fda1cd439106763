"""Where each event of a sample belongs: in which span, to which agent, and whether to its conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from runtree.formats import builder
from runtree.formats.builder import About, Call, End, Entry, Note, Request, Response, Result, Start
from runtree.formats.values import as_id, as_text, as_time
from runtree.model import Flag, Status

Record = dict[str, Any]


@dataclass(frozen=True)
class _Scope:
    """What holds for the events inside a span."""

    row: str | None = None  # the id of the item that they lie within
    agent: str | None = None
    is_aside: bool = False  # a grader's or a tool's own model calls are no part of the conversation
    call: int | None = None  # the place of the tool event that they serve


class Spans:
    def __init__(self, thread: str, events: Sequence[tuple[Record, Record | None]]) -> None:
        """Work out where the events belong. Each comes with the one that it is nested in, if any."""
        self._thread, self._events = thread, [event for event, _ in events]
        self._times = [as_time(event.get("timestamp")) for event in self._events]
        self._scopes: list[_Scope] = []  # of each event
        self._inside: dict[object, _Scope] = {}  # by a span's id, or the identity of an event that holds others
        self._edges: dict[int, str] = {}  # the span that an event begins or ends
        self._steps: list[str] = []  # that are open
        self._tool_spans: dict[str, str] = {}  # the name of each that still awaits its tool event
        self._merged: set[str] = set()  # tool and handoff spans, for which their tool event stands
        self._launchers: dict[str, int] = {}  # the tool event of each subagent
        self._children: dict[int, str] = {}  # the first subagent of each tool event
        self._nested: dict[str | None, str] = {}  # the name of each subagent that an old log nests in a tool event
        for at, (event, holder) in enumerate(events):
            self._scopes.append(self._take(at, event, holder))

    def agent_of(self, at: int) -> str | None:
        return self._scopes[at].agent

    def is_aside(self, at: int) -> bool:
        return self._scopes[at].is_aside

    def _take(self, at: int, event: Record, holder: Record | None) -> _Scope:
        kind = event.get("event")
        named = as_id(event.get("parent_id" if kind == "span_begin" else "span_id"))
        step = self._steps[-1] if self._steps else None
        scope = self._inside.get(id(holder) if holder else named or step, _Scope())
        if kind == "span_begin":
            return self._begin(at, as_id(event.get("id")) or f"span {at}", event, scope)
        if kind == "step" and event.get("action") == "begin":
            self._steps.append(f"step {at}")
            return self._begin(at, self._steps[-1], event, scope)
        if kind == "span_end" or (kind == "step" and step):
            span = self._edges[at] = (as_id(event.get("id")) or "") if kind == "span_end" else self._steps.pop()
            return replace(self._inside.get(span, scope), row=None)
        if kind == "tool":
            return self._tool(at, event, scope)
        self._inside[id(event)] = scope
        return scope

    def _begin(self, at: int, span: str, event: Record, scope: _Scope) -> _Scope:
        self._edges[at], kind = span, event.get("type")
        if kind == "agent" and scope.call is not None:
            self._inside[span] = self._launch(span, scope.call)
            return self._inside[span]
        if kind == "handoff":
            self._merged.add(span)
            self._inside[span] = scope
            return scope
        if kind == "tool":
            self._tool_spans[span] = as_text(event.get("name"))
            self._inside[f"around {span}"] = scope
        self._inside[span] = replace(scope, row=span, is_aside=scope.is_aside or kind in ("scorer", "scorers"))
        return scope

    def _tool(self, at: int, event: Record, scope: _Scope) -> _Scope:
        """Join a tool event to its span, which begins just before it.

        Only newer logs say that it lies inside that span.
        """
        namesakes = [span for span, name in self._tool_spans.items() if name == event.get("function")]
        inside = replace(scope, row=as_id(event.get("id")), is_aside=True, call=at)
        if namesakes:
            span = event["span_id"] if event.get("span_id") in namesakes else namesakes[-1]
            del self._tool_spans[span]
            self._merged.add(span)
            self._inside[span], scope = inside, self._inside[f"around {span}"]
        if event.get("agent") and event.get("events"):
            self._nested[f"agent-{at}"], inside = as_text(event["agent"]), self._launch(f"agent-{at}", at)
        self._inside[id(event)] = inside
        return scope

    def _launch(self, agent: str, call: int) -> _Scope:
        self._launchers[agent] = call
        self._children.setdefault(call, agent)
        return _Scope(agent=agent)

    def place(self, entry: Entry, record: Record, _: object) -> None:
        """Adds to a decoded record what only the whole sample tells."""
        if (at := record.get("at")) is None:
            self._place_edge_of_sample(entry)
            return
        scope = self._scopes[at]
        entry.agent = scope.agent
        if at in self._edges:
            self._place_edge(entry, at, self._edges[at])
        elif scope.agent in self._nested:
            # It has no span to begin and end it. An `End` holds only until the model is asked again.
            entry.items += [About(name="agent", agent=self._nested[scope.agent]), End()]
        if scope.is_aside and isinstance(entry.items[0], Response):
            entry.items = [item for item in entry.items if not isinstance(item, Call)]
            entry.items[0].flags |= Flag.SIDE_CALL
        for item in entry.items:
            if isinstance(item, Request | Response) and item.started is None:
                self._bracket(item, at)
            if isinstance(item, Result) and at in self._children:
                item.child = f"{self._thread}/{self._children[at]}"
            # A call lies where its tool event does, and else under the model call that asked for it.
            if not isinstance(item, Call):
                item.within = scope.row

    def _place_edge_of_sample(self, entry: Entry) -> None:
        times = [*filter(None, self._times), *filter(None, (as_time(each.get("completed")) for each in self._events))]
        for item in entry.items:
            if isinstance(item, Start):
                item.started = min(times, default=None)
            elif isinstance(item, End):
                item.ended = max(times, default=None)

    def _place_edge(self, entry: Entry, at: int, span: str) -> None:
        [note] = entry.items
        if span in self._merged:
            entry.items = [builder.mark("tool span")]
        elif span not in self._launchers:
            note.id = span
        elif isinstance(note, Note) and note.ended:
            error = self._events[self._launchers[span]].get("error")
            entry.items = [End(name="end", status=Status.FAILED if error else Status.DONE)]
        else:
            call = as_id(self._events[self._launchers[span]].get("id"))
            # Ids of calls may recur, so they serve only a call's further subagents, which it cannot name.
            is_further = self._children[self._launchers[span]] != span
            about = About(agent=as_text(self._events[at].get("name")), spawned_by=call if is_further else None)
            entry.items = [Start(name="start", started=note.started), about]

    def _bracket(self, call: Request | Response, at: int) -> None:
        """Time a model call by its neighbours. Old logs stamp it only once: some at its start, and some at its end."""
        call.started, call.ended = self._times[max(at - 1, 0)], self._times[min(at + 1, len(self._times) - 1)]
        call.flags |= Flag.TIME_INFERRED
