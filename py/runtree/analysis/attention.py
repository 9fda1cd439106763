"""Which sessions need a person's attention, judged from run records alone. A failure that a run got over needs none."""

from collections.abc import Sequence

from runtree.analysis.waiting import PATIENCE_MS
from runtree.model import Run, Status


def last_turn(runs: Sequence[Run]) -> Run | None:
    """A session's latest run that is not a subagent of another, and was neither copied nor taken back."""
    own = [run for run in runs if not (run.is_copy or run.rewound)]
    ids = {run.id for run in runs} - {None}
    tops = [run for run in own if run.parent_id not in ids]
    # A warm-up agent or an orphan says less about the session than its own turns do.
    turns = [run for run in tops if not run.agent] or tops
    return max(turns, key=lambda run: (run.started_at or 0, run.position, run.key), default=None)


def still_running(runs: Sequence[Run], now: float) -> dict[str, float]:
    """The keys of the runs that have not ended and were heard from lately, each with the time to give up on it."""
    heard = {run.key: run.ended_at or run.started_at or 0 for run in runs if run.status is Status.RUNNING}
    return {key: time + PATIENCE_MS for key, time in heard.items() if abs(now - time) < PATIENCE_MS}
