"""Runs whose top is yet to be written. A span is sent when it ends, so a trace arrives from the bottom up."""

from collections.abc import Iterable

from runtree.model import Run, Status

# Longer than a slow model call or tool takes. After that, the program has more likely died.
PATIENCE_MS = 10 * 60 * 1000


def is_under_way(run: Run, now: float) -> bool:
    """The clock of the machine that was traced may be ahead of ours."""
    return run.awaits_top_since is not None and abs(now - run.awaits_top_since) < PATIENCE_MS


def status_at(run: Run, now: float) -> Status:
    """An agent's run has a status of its own. Other work only stands in for the top that is still running."""
    return Status.RUNNING if is_under_way(run, now) and not run.agent else run.status


def next_lapse(runs: Iterable[Run], now: float) -> float | None:
    """When the first of those that are under way will cease to be, unless more of it arrives."""
    times = (run.awaits_top_since for run in runs if run.awaits_top_since and is_under_way(run, now))
    return min((time + PATIENCE_MS for time in times), default=None)
