"""Forks within one thread: which runs are alternatives, and which of them were given up."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from runtree.model import Event, Flag, Run


def threads(runs: Iterable[Run]) -> list[list[Run]]:
    """The runs of each thread, in the order in which they were written."""
    found: dict[tuple[str | None, str], list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.position, run.key)):
        if run.thread is not None:
            found[run.session, run.thread].append(run)
    return list(found.values())


def alternatives(thread: Iterable[Run]) -> list[list[Run]]:
    """For each fork point of a thread, the runs that begin its branches."""
    points: dict[str, list[Run]] = defaultdict(list)
    for run in thread:
        if run.branch_point is not None:
            points[run.branch_point].append(run)
    return [branches for branches in points.values() if len({run.identity for run in branches}) > 1]


def opener_of(branches: Iterable[Run]) -> Run | None:
    """Of alternatives at the very start of a thread, return the first written. It holds the lead-in that they share."""
    first = min(branches, key=lambda run: run.position)
    return first if first.follows is None and first.branch_point is not None else None


def lead_in(run: Run, outline: Sequence[Event]) -> Sequence[Event]:
    """The events before a thread's first prompt, such as a session's start. They stay when the prompt is taken back."""
    if run.follows is not None:
        return ()
    return outline[: next((at for at, event in enumerate(outline) if event.id == run.task_event), 0)]


def after_rewind(outline: Sequence[Event]) -> list[Event]:
    """The events written once a run had been taken back, such as a local command. They come before the next prompt."""
    return [event for event in outline if event.flags & Flag.AFTER_REWIND]


def detours_of(runs: Iterable[Run], session: Iterable[Run]) -> list[Run]:
    """The rewound runs that hold what came just before the prompts of these runs."""
    wanted = {(run.thread, each) for run in runs for each in run.detours}
    found = [run for run in session if (run.thread, run.recorded_id) in wanted] if wanted else []
    return sorted(found, key=lambda run: run.position)


def abandoned(runs: Iterable[Run]) -> set[str]:
    """The keys of the runs that were taken back, or lie on a branch that lost to one written later."""
    keys = set()
    for thread in threads(runs):
        # The position of the last run written on each run's branch.
        reach: dict[str | None, int] = {}
        for run in reversed(thread):
            reach.setdefault(run.follows, reach.setdefault(run.recorded_id, run.position))

        given_up: set[str | None] = {run_id for run in thread for run_id in run.rewinds}
        for branches in alternatives(thread):
            live = max(branches, key=lambda run: reach[run.recorded_id])
            given_up.update(run.recorded_id for run in branches if run.recorded_id != live.recorded_id)
        for run in thread:
            if run.recorded_id is not None and (run.recorded_id in given_up or run.follows in given_up):
                given_up.add(run.recorded_id)
                keys.add(run.key)
    return keys
