"""Choosing the few sessions to look at first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import chain, zip_longest
from statistics import median

from runtree.analysis.overview.concerns import Concern, Reason
from runtree.analysis.overview.sums import Lead, SessionRow, Sum

MOST_LEADS = 5
# A session is dear if it cost so many times the median of its project, and so many dollars more.
DEAR_TIMES = 3
DEAR_DOLLARS = 1
FEWEST_FOR_A_USUAL = 4
LEAST_BREAK_DOLLARS = 0.1


def first_leads(whole: Sum, projects: Mapping[str, str]) -> list[Lead]:
    """The sessions to look at first.

    The reasons take turns, so that none crowds out the others. A session is listed once.
    """
    by_reason: dict[str, list[Lead]] = {reason: [] for reason in Reason}
    for lead in chain(whole.leads, _dear(whole.rows, projects)):
        if lead.concern.reason != Reason.CACHE_BREAK or lead.concern.weight >= LEAST_BREAK_DOLLARS:
            by_reason[lead.concern.reason].append(lead)
    ranked = (nlargest(MOST_LEADS, leads, key=_rank) for leads in by_reason.values())
    chosen: dict[str, Lead] = {}
    for lead in filter(None, chain.from_iterable(zip_longest(*ranked))):
        chosen.setdefault(lead.row.first, lead)
    return sorted(list(chosen.values())[:MOST_LEADS], key=lambda lead: list(by_reason).index(lead.concern.reason))


def _rank(lead: Lead) -> tuple[float, float, str]:
    return lead.concern.weight, lead.row.latest or 0, lead.row.first


def _dear(rows: Sequence[SessionRow], projects: Mapping[str, str]) -> Iterator[Lead]:
    priced: dict[str, list[tuple[float, SessionRow]]] = defaultdict(list)
    for row in rows:
        if row.dollars and row.project:
            priced[projects[row.project]].append((row.dollars, row))
    for sessions in priced.values():
        if len(sessions) >= FEWEST_FOR_A_USUAL:
            usual = median([dollars for dollars, _ in sessions])
            least = max(usual * DEAR_TIMES, usual + DEAR_DOLLARS)
            dear = ((dollars, row) for dollars, row in sessions if dollars >= least)
            yield from (Lead(row, Concern(Reason.DEAR, dollars - usual, figure=usual)) for dollars, row in dear)
