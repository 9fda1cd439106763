"""What an event means given those before it: above all, whether a shutdown's totals can be trusted."""

from typing import Any

from runtree.formats.builder import Call, End, Entry, Item, Result
from runtree.formats.copilot_cli.events import TOKENS, Data
from runtree.formats.values import as_count, as_dict, as_id, as_text
from runtree.model import Status, Usage

State = dict[str, Any]

_INPUT = TOKENS._replace(output="")
_OPENERS = ("user.message", "assistant.turn_start")
_CLOSERS = ("abort", "session.error", "session.task_complete", "session.shutdown")


def revise(entry: Entry, record: Data, state: State) -> None:
    kind, data, first = as_text(record.get("type")), as_dict(record.get("data")), entry.items[0]
    if kind == "assistant.message":
        state["calls"] = state.get("calls", 0) + (first.id is None or first.id != state.get("last call"))
        state["last call"] = first.id
    elif kind == "user.message":
        state["last call"] = None
    elif kind == "subagent.started":
        state["launched"] = [*state.get("launched", ()), as_id(data.get("toolCallId"))]
    elif isinstance(first, Result) and first.id in state.get("launched", ()):
        # A call that failed has still launched its subagent.
        first.child, state["launched"] = first.id, [call for call in state["launched"] if call != first.id]
    elif kind == "session.shutdown":
        _add_input(entry, as_dict(data.get("modelMetrics")), state)
        if state.get("is working"):
            status = Status.FAILED if data.get("shutdownType") == "error" else Status.INTERRUPTED
            entry.items.append(End(name=kind, status=status))
    if entry.agent is None:
        _follow_work(kind, entry, state)


def _follow_work(kind: str, entry: Entry, state: State) -> None:
    if kind in _OPENERS or kind in _CLOSERS:
        state["is working"] = kind in _OPENERS
    elif kind == "assistant.message":
        state["is working"] = any(isinstance(item, Call) for item in entry.items)


def _add_input(entry: Entry, metrics: Data, state: State) -> None:
    """Add a shutdown's input tokens, if its totals cover just the calls in the file.

    They run on across resumes, and start again at a rewind.
    """
    requests = (as_count(as_dict(as_dict(each).get("requests")).get("count")) for each in metrics.values())
    if sum(filter(None, requests)) != state.get("calls", 0):
        del entry.items[1:]
        return
    for place, (model, its) in enumerate(metrics.items(), 1):
        counts = _INPUT.read(as_dict(its).get("usage"))
        total, counted = counts.usage or Usage(), Usage(*state.get(f"input of {model}", ()))
        fresh, _, read, written = map(_beyond, total[:4], counted[:4])
        added = Usage(fresh, None, read, written)
        if added.context:
            state[f"input of {model}"] = list(total[:4])
            entry.items[place].counts = counts._replace(usage=added)
        else:
            entry.items[place] = Item()
            entry.items[0].counts = counts._replace(usage=None)


def _beyond(total: int | None, counted: int | None) -> int | None:
    return None if total is None else max(total - (counted or 0), 0)
