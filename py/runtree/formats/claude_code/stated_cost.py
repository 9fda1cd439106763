"""The running total of a session's cost, which newer versions write in `cost-state` records."""

from runtree.formats.claude_code.draft import TranscriptRun
from runtree.formats.values import as_number
from runtree.model import Run


def note_stated_cost(run: Run, draft: TranscriptRun) -> None:
    """Set the run's `session_cost` from the last statement among its records.

    One that a fork copied speaks of another session.
    """
    session = draft.origin.session
    for record in draft.bookkeeping:
        if record["type"] != "cost-state" or record.get("sessionId", session) != session:
            continue
        dollars = as_number(record.get("totalCostUSD"))
        if dollars is None or dollars < 0:
            draft.origin.source.problems.append("the totalCostUSD of a cost-state record is not an amount")
        else:
            run.session_cost, run.session_cost_is_low = dollars, record.get("hasUnknownModelCost") is True
