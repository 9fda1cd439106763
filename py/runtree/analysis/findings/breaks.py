"""The finding for cache breaks, which names the one that cost most."""

from collections.abc import Iterator, Sequence

from runtree.analysis.cache import LONG_LIFE_MS, CacheBreak, Cause
from runtree.analysis.findings.rule import Evidence, Fact, Figures, Rule, Words
from runtree.analysis.succession import cache_breaks
from runtree.model.totals import sum_known


def cause_of(how: CacheBreak, figures: Figures) -> str:
    causes = {
        Cause.COMPACTION: "a compaction",
        Cause.MODEL: "a change of model",
        Cause.IDLE: f"{_pause(how.idle_ms or 0, figures)} idle",
        Cause.UNKNOWN: "no recorded cause",
    }
    return causes[how.cause]


def _pause(ms: float, figures: Figures) -> str:
    """Format a pause in minutes, as a cache's lifetime is given, unless it is far longer than any."""
    return f"{figures.number(ms / 60_000)} min" if ms < 2 * LONG_LIFE_MS else figures.duration(ms)


def price_of(breaks: Sequence[CacheBreak], figures: Figures) -> str:
    """The extra cost of some breaks, as in "~$1.90 more".

    A plus sign marks a sum that leaves out a model with no known price.
    """
    extra = sum_known(how.extra for how in breaks)
    if extra is None:
        return "cost unknown"
    return f"~{figures.money(extra)}{'+' * any(how.extra is None for how in breaks)} more"


def _find(evidence: Evidence) -> Iterator[Fact]:
    return (Fact(run, event, particulars=[how]) for run, event, how in cache_breaks(evidence.family))


def _costliest(facts: Sequence[Fact]) -> Fact:
    ranked = sorted(facts, key=lambda fact: (fact.particulars[0].extra or 0, fact.particulars[0].lost), reverse=True)
    return ranked[0]._replace(times=len(facts), particulars=[fact.particulars[0] for fact in ranked])


def _word(fact: Fact, figures: Figures) -> Words:
    how: CacheBreak = fact.particulars[0]
    cause = cause_of(how, figures)
    why = f"with {cause}" if how.cause is Cause.UNKNOWN else f"after {cause}"
    missed, lost = figures.compact(how.missed), figures.compact(how.lost)
    return Words(
        f"{figures.counted(fact.times, 'cache break')}, {price_of(fact.particulars, figures)}",
        "The costliest is" if fact.times > 1 else "",
        f"{missed} tokens missed the cache {why}. It had held {lost} of them.",
    )


RULE = Rule("cache-break", _find, _word, merge=_costliest, has_outcome=False)
