"""Runs whose top is yet to be written. A span is sent when it ends, so a trace arrives from the bottom up."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from runtree.model import Run, Status

# Longer than a slow model call or tool takes. After that, the program has more likely died.
PATIENCE_MS = 10 * 60 * 1000


def under_way(runs: Iterable[Run], now: float | None = None) -> dict[str, float]:
    """The keys of the runs whose trace is still arriving, each with the time at which to give up on it."""
    now = time.time() * 1000 if now is None else now
    pools = defaultdict(list)
    for run in runs:
        if run.pool:
            pools[run.pool].append(run)
    lapses: dict[str, float] = {}
    for pool in pools.values():
        has_top = any(not run.awaits_top and run.spawn_event is None for run in pool)
        latest = max(run.ended_at or run.started_at or 0 for run in pool)
        # The clock of the machine that was traced may be ahead of ours.
        if not has_top and abs(now - latest) < PATIENCE_MS:
            lapses |= {run.key: latest + PATIENCE_MS for run in pool if run.awaits_top}
    return lapses


def shown_status(run: Run, is_under_way: bool) -> Status:
    """A run's status for display.

    While a trace is arriving, work that is no agent's stands in for its top, and counts as running.
    """
    return Status.RUNNING if is_under_way and not run.agent else run.status


def as_shown(run: Run, is_under_way: bool) -> Run:
    """The run with the status that it has for now. This depends on the clock, so it is never stored."""
    return replace(run, status=shown_status(run, True)) if is_under_way else run
