"""Totals of a run, a session or a filter, from run records alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtree.analysis.family import Family
from runtree.analysis.spawns import missing_subagents
from runtree.model import Lineage, Run, Status, Totals

_LAUNCHED = (Lineage.ATTACHED, Lineage.MISSING_PARENT, Lineage.AMBIGUOUS_PARENT, Lineage.PARENT_NOT_LOADED)


class AgentShare(NamedTuple):
    agent: str  # empty where the source names none
    delegated: bool
    runs: list[Run]  # most tokens first
    totals: Totals


@dataclass
class Spending:
    runs: list[Run]  # most tokens first
    delegated_keys: set[str]
    total: Totals  # own and delegated
    own: Totals
    delegated: Totals | None
    inherited: Totals | None  # counted where it first happened, so no part of the total
    by_agent: list[AgentShare]
    statuses: Counter[Status]
    cache_hit_rate: float | None
    unmetered_runs: int  # with no usage at all
    damaged_runs: int
    prices_dates: list[str]  # of the tables behind the estimate


def spending_of(family: Family, subject: str | None = None, relatives: Sequence[Run] = ()) -> Spending:
    """Total a family's own, delegated and inherited work.

    `subject` is the key of the run that is looked at, if any: its work is its own, whoever launched it.

    `relatives` are stored runs outside the family. They are not counted, but neither are they missing.
    """
    runs = sorted(family.runs, key=lambda run: -(run.totals.tokens or 0))
    delegated = {run.key for run in runs if run.key != subject and _was_launched(run, family)}
    by_agent = _by_agent(runs, delegated)
    delegated_totals = [share.totals for share in by_agent if share.delegated]
    inherited = [run.inherited for run in runs if run.inherited]
    missing = Totals(missing_subagents=sum(missing_subagents(runs, [*runs, *relatives]).values()))
    return Spending(
        runs=runs,
        delegated_keys=delegated,
        total=Totals.sum([missing, *(share.totals for share in by_agent)]),
        own=Totals.sum(share.totals for share in by_agent if not share.delegated),
        delegated=Totals.sum([missing, *delegated_totals]) if delegated else None,
        inherited=Totals.sum(inherited) if inherited else None,
        by_agent=by_agent,
        statuses=Counter(run.status for run in runs),
        cache_hit_rate=_cache_hit_rate(run.totals for run in runs),
        unmetered_runs=sum(run.totals.tokens is None and not (run.is_copy or run.damage) for run in runs),
        damaged_runs=sum(bool(run.damage) for run in runs),
        prices_dates=sorted({run.prices_date for run in runs if run.totals.estimate is not None} - {""}),
    )


def _was_launched(run: Run, family: Family) -> bool:
    """Whether another run of its session launched this one, even if that run cannot be shown.

    A fork is its session's own work.
    """
    return family.forest.nodes[run.key].state in _LAUNCHED and run.parent_session in (None, run.session)


def _by_agent(runs: list[Run], delegated: set[str]) -> list[AgentShare]:
    groups: dict[tuple[str, bool], list[Run]] = defaultdict(list)
    for run in runs:
        groups[run.agent, run.key in delegated].append(run)
    shares = [AgentShare(*key, group, Totals.sum(run.totals for run in group)) for key, group in groups.items()]
    return sorted(shares, key=lambda share: -(share.totals.tokens or 0))


def _cache_hit_rate(parts: Iterable[Totals]) -> float | None:
    """The share of prompt tokens that the cache served.

    A run that says nothing about its cache is left out, not taken for a miss.
    """
    reporting = [totals.usage for totals in parts if totals.cache_read is not None]
    prompts = sum(usage.context or 0 for usage in reporting)
    return sum(usage.cache_read or 0 for usage in reporting) / prompts if prompts else None
