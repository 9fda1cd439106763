"""What a set of run records says of itself, with no event read."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.model import Run, Totals


class Summary(NamedTuple):
    runs: int
    totals: Totals
    usage_unknown: int  # runs that recorded no usage


def summarise(runs: Sequence[Run]) -> Summary:
    unknown = sum(run.totals.tokens is None and not (run.inherited and run.inherited.tokens) for run in runs)
    return Summary(len(runs), Totals.sum(run.totals for run in runs), unknown)


def session_title(runs: Sequence[Run]) -> str:
    """The last title that the source gave the session, or else its first task. The runs are in display order."""
    if titled := [run for run in runs if run.session_title]:
        return max(titled, key=lambda run: run.started_at or 0).session_title
    # A warm-up agent or a copied turn may come first, and says least about the session.
    telling = sorted((run for run in runs if run.title), key=lambda run: (bool(run.agent), run.is_copy))
    return telling[0].title if telling else ""
