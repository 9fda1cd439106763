"""Small families of runs, written in a few lines, for the tests of findings and statistics."""

from runtree.analysis.family import Family
from runtree.analysis.lineage import build_lineage
from runtree.model import Event, Flag, Kind, Run, Status, Totals, Usage


def model(id, at=None, until=None, *, name="large", usage=None, **fields):
    return Event(id, Kind.MODEL, name, started_at=at, ended_at=until, usage=usage and Usage(*usage), **fields)


def tool(id, at=None, until=None, *, name="Bash", kind=Kind.TOOL, failed=False, **fields):
    fields.setdefault("status", Status.FAILED if failed else Status.DONE)
    return Event(id, kind, name, started_at=at, ended_at=until, **fields)


def error(id, at=None, **fields):
    return Event(id, Kind.ERROR, "error", started_at=at, status=Status.FAILED, **fields)


def run(id, *events, status=Status.DONE, parent=None, **fields):
    """A run's record and its outline."""
    inherited = [event for event in events if event.flags & Flag.INHERITED]
    fields.setdefault("title", id)
    fields.setdefault("totals", Totals.of(event for event in events if not event.flags & Flag.INHERITED))
    fields.setdefault("inherited", Totals.of(inherited) if inherited else None)
    return Run("test", id, id, "s", parent, status=status, key=id, **fields), list(events)


def family(*members, unread=()):
    runs = [record for record, _ in members]
    return Family(runs, build_lineage(runs), {each.key: events for each, events in members if each.key not in unread})
