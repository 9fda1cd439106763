"""Titles, totals and stated costs of a set of runs, from their records alone."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.analysis.spawns import missing_subagents
from runtree.model import Run, Totals


class Summary(NamedTuple):
    runs: int
    totals: Totals
    usage_unknown: int  # runs that recorded no usage


class StatedCost(NamedTuple):
    """What a session says that it cost, which may cover requests that left no record."""

    dollars: float
    is_low: bool  # it could not price every call
    later_runs: int  # that began after it last said so


def summarise(runs: Sequence[Run], among: Sequence[Run] | None = None) -> Summary:
    """Count and total some runs.

    A subagent is missing unless it is in `among`, which by default is the runs themselves.
    """
    unknown = len(unmetered(runs, among or ()))
    missing = sum(missing_subagents(runs, runs if among is None else among).values())
    return Summary(len(runs), Totals.sum(run.totals for run in runs)._replace(missing_subagents=missing), unknown)


def unmetered(runs: Sequence[Run], among: Sequence[Run] = ()) -> list[Run]:
    """The runs whose usage is unknown. `among` may hold more of their subagents.

    A framework's wrapper is not one of them: it makes no call, and what ran inside it records the usage.
    """
    lacking = [run for run in runs if _lacks_usage(run)]
    if not lacking:
        return []
    family = [*runs, *among]
    idle = {run.id: run for run in family if run.id and not (run.totals.model_calls or run.totals.tool_calls)}
    metered = [run for run in family if not _lacks_usage(run)]
    for child in metered:
        # Without the event that the child ran in, the parent's calls may merely be unrecorded.
        if child.spawn_event and (wrapper := idle.pop(child.parent_id or "", None)):
            metered += [wrapper]
    known = set(map(id, metered))  # a run that is not stored has no key
    return [run for run in lacking if id(run) not in known]


def _lacks_usage(run: Run) -> bool:
    """Whether a run records no usage. A copy may lack its tokens, but what it repeats is counted elsewhere."""
    return run.totals.tokens is None and not (run.is_copy or (run.inherited and run.inherited.tokens))


def stated_cost(runs: Sequence[Run]) -> StatedCost | None:
    """The cost that a session last stated for itself, which includes what it stated before."""
    stating = [run for run in runs if run.session_cost is not None]
    if not stating:
        return None
    last = max(stating, key=lambda run: (run.position, run.started_at or 0))
    later = sum(run.thread == last.thread and run.position > last.position for run in runs)
    return StatedCost(last.session_cost or 0, last.session_cost_is_low, later)


def session_score(runs: Sequence[Run]) -> str:
    """The grade that an evaluation gave a session. One of its runs holds it."""
    return next((run.score for run in runs if run.score), "")


def session_title(runs: Sequence[Run]) -> str:
    """The name that the user gave the session, or its only run, or else its own title."""
    if not runs:
        return ""
    first = runs[0].annotations
    return first.session.name or (first.own.name if len(runs) == 1 else "") or original_session_title(runs)


def original_session_title(runs: Sequence[Run]) -> str:
    """The last title that the source gave the session, or else its first task. The runs are in display order."""
    if titled := [run for run in runs if run.session_title]:
        return max(titled, key=lambda run: run.started_at or 0).session_title
    titled = [run for run in runs if run.title]
    launchers = {run.parent_id for run in runs if run.parent_id and run.task_event}
    return min(titled, key=lambda run: _how_little_it_tells(run, run.id in launchers)).title if titled else ""


def _how_little_it_tells(run: Run, gave_a_task: bool) -> tuple[bool, ...]:
    """The sort key for the run that titles a session.

    A framework's wrapper, a warm-up agent, a copied turn or an unanswered command may come first, and tells least.
    """
    is_wrapper = gave_a_task and not (run.task_event or run.totals.model_calls)
    is_idle_command = run.title.startswith("/") and not run.totals.output
    return is_wrapper, bool(run.agent), run.is_copy, is_idle_command
