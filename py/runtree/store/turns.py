"""Reading what the turns of a session did."""

from runtree.analysis.changes.calls import in_order
from runtree.analysis.family import Family
from runtree.analysis.outline.commands import is_telling
from runtree.analysis.outline.turns import SessionTurn, Work, work_of
from runtree.store.bodies import Bodies
from runtree.store.changes import calls_of


async def work_in(bodies: Bodies, session: Family, turn: SessionTurn) -> Work:
    """What one turn did. Outlines that the session lacks are read."""
    unread = [run for run in turn.runs if run.key not in session.outlines]
    outlines = {run.key: session.outlines[run.key] for run in turn.runs if run.key in session.outlines}
    outlines |= {run.key: await bodies.outline(run) for run in unread}
    calls = await calls_of(bodies, turn.runs, outlines, is_telling)
    return work_of(turn.run, outlines[turn.run.key], in_order(session, calls))
