"""What must be said beside a cost, in the same words wherever it shows."""

from runtree.analysis.sessions import StatedCost
from runtree.model import Totals
from runtree.views.common.figures import counted, money


def basis(totals: Totals) -> str:
    if totals.dollars is None:
        return "unknown"
    if totals.estimate is None:
        return "recorded"
    return "estimated" if totals.cost is None else "partly estimated"


def shortfalls(totals: Totals) -> list[str]:
    """Why a cost is below the true one, in a few words each."""
    reasons = {
        f"omits {counted(totals.unpriced_calls, 'call')}": totals.dollars is not None and totals.unpriced_calls,
        f"low for {counted(totals.low_estimates, 'call')}": totals.low_estimates,
        f"{counted(totals.missing_subagents, 'subagent')} missing": totals.missing_subagents,
    }
    return [reason for reason, applies in reasons.items() if applies]


def caveats(totals: Totals, stated: StatedCost | None = None) -> list[str]:
    """Sentences to go under a table of totals."""
    found = []
    if totals.low_estimates:
        calls = counted(totals.low_estimates, "call")
        cause = "whose speed, tier or cache lifetime has no known rate, or whose input is not recorded"
        found.append(f"The estimate is low for {calls} {cause}.")
    if totals.missing_subagents:  # one call may have launched several, and they their own
        subagents = counted(totals.missing_subagents, "subagent is", "subagents are")
        found.append(f"The totals are partial: at least {subagents} missing.")
    if stated:
        found.append(f"The session states its own cost as {' '.join([stated_amount(stated), *stated_limits(stated)])}.")
    return found


def stated_amount(stated: StatedCost) -> str:
    return money(stated.dollars) + "+" * (stated.is_low or stated.later_runs > 0)


def stated_limits(stated: StatedCost) -> list[str]:
    limits = {
        f"before its last {counted(stated.later_runs, 'run')}": stated.later_runs,
        "without the models that it could not price": stated.is_low,
    }
    return [limit for limit, applies in limits.items() if applies]
