"""Until when linked sessions hold copies of each other's calls. Later runs can be linked without looking back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from runtree.analysis.inheritance import Ledger
from runtree.model import Links, Run

FOR_EVER = 1e18


def shared_until(runs: Sequence[Run], ledgers: Mapping[str, Ledger]) -> float | None:
    """The last time of any settled run that shares a call or an id, or heads a fork. None where there is none."""
    holders: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        ledger = ledgers.get(run.key, Ledger())
        for call in {*ledger.held, *ledger.copied}:
            holders[call].append(run)
    groups = [group for group in holders.values() if len(group) > 1]
    forks = [run for run in runs if run.parent_session is not None]
    # A fork that has only copies so far is headed by its next run, whenever that comes.
    if any(map(_is_contested, groups)) or any(run.inherited and not _has_calls(run) for run in forks):
        return FOR_EVER
    copies = [run for run in runs if run.inherited or run.id != run.recorded_id]
    sharing = [*forks, *copies, *(run for group in groups for run in group)]
    return max((run.ended_at or run.started_at or FOR_EVER for run in sharing), default=None)


def _is_contested(holders: list[Run]) -> bool:
    """Whether a new turn could change which of these runs is the original.

    Between sessions of one rank, that is the one that ends first.
    """
    ranked = {((run.links or Links()).copy_rank, run.named_session) for run in holders}
    return len({rank for rank, _ in ranked}) < len(ranked)


def _has_calls(run: Run) -> bool:
    return bool(run.totals.model_calls or run.totals.tool_calls)
