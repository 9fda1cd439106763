"""The rankings of what the context held. Each is None where it would say nothing."""

from runtree.analysis.family import Place
from runtree.analysis.findings.breaks import cause_of, price_of
from runtree.analysis.statistics.filling import ContextOrigin, Item
from runtree.analysis.statistics.load import MOST_ITEMS, Load
from runtree.model import Kind
from runtree.views.address import Hrefs
from runtree.views.common import figures
from runtree.views.common.names import event_name, run_title
from runtree.views.statistics.bars import BarRow, MarkedCost, Ranking, RankingColumn, Segment
from runtree.views.statistics.rankings import detail_of

# The name of each, and its colour in statistics.css.
ORIGINS = {
    ContextOrigin.START: ("Start", "start"),
    ContextOrigin.TOOL_RESULTS: ("Tool results", "tool"),
    ContextOrigin.MODEL_OUTPUT: ("Model output", "model"),
    ContextOrigin.INJECTED: ("Injected", "injected"),
    ContextOrigin.PROMPTS: ("Prompts", "prompts"),
}
_TOKENS = RankingColumn("Tokens", figures.compact, "Estimated from recorded sizes")
_READ = RankingColumn("Read", figures.compact, "Tokens, times the calls that read them")
_COST = "Its share of the input of the calls that read it"


def costliest(load: Load, hrefs: Hrefs) -> Ranking | None:
    rows = []
    for item, calls, read, dollars, is_short in load.costliest:
        href, bar = hrefs.place(Place(item.run.key, item.event.id)), [Segment(ORIGINS[item.origin][1], read)]
        cost = MarkedCost(dollars, is_short=is_short)
        rows.append(BarRow(*_named(item, hrefs), href, bar, (item.tokens, calls, read), cost))
    if not rows:
        return None
    shown, lead = (_TOKENS, RankingColumn("Calls", figures.number), _READ), "size × later calls that read it"
    return Ranking("Costliest to carry", lead, "Item", shown, rows, _by(rows), most=MOST_ITEMS, cost_hint=_COST)


def by_origin(load: Load) -> Ranking | None:
    rows = []
    for origin, (tokens, read, dollars, is_short) in load.by_origin.items():
        name, colour = ORIGINS[origin]
        rows.append(
            BarRow(name, "", None, [Segment(colour, read)], (tokens, read), MarkedCost(dollars, is_short=is_short))
        )
    if not rows:
        return None
    note = (
        "The start is what no recorded message accounts for, such as the system prompt and the tools. "
        "Injected text is what the agent’s program added. These costs are of input alone, at list prices."
    )
    return Ranking("Input by source", "estimated", "Source", (_TOKENS, _READ), rows, _by(rows), note, cost_hint=_COST)


def cache_breaks(load: Load, hrefs: Hrefs) -> Ranking | None:
    rows = []
    for broken in load.breaks:
        run, event, how = broken
        detail = event_name(event) + (f" of “{run_title(run)}”" if run.key != hrefs.selected else "")
        cause, bar = cause_of(how, figures), [Segment("written", how.lost)]
        name = cause[0].upper() + cause[1:]
        rows.append(BarRow(name, detail, hrefs.place(broken.place), bar, (how.missed, how.lost), MarkedCost(how.extra)))
    if not rows:
        return None
    shown = (
        RankingColumn("Missed", figures.compact, "Input that the cache did not serve"),
        RankingColumn("Lost", figures.compact, "The part of it that the cache had held"),
    )
    lead, hint = price_of([each.how for each in load.breaks], figures), "Beyond that of reading what was lost"
    return Ranking("Cache breaks", lead, "Likely cause", shown, rows, _by(rows, "Lost"), rest="break", cost_hint=hint)


def _by(rows: list[BarRow], otherwise: str = "Read") -> str:
    return "Cost" if all(row.cost and row.cost.dollars is not None for row in rows) else otherwise


def _named(item: Item, hrefs: Hrefs) -> tuple[str, str]:
    origin, run, event, _ = item
    if origin is ContextOrigin.START:
        return (
            "Starting prompt and tools",
            f"of “{run_title(run)}”" if run.parent_id or run.agent or not hrefs.address.session else "",
        )
    if event.kind is Kind.COMPACTION:
        return "Summary", "and what else a compaction kept"
    patterns = {ContextOrigin.INJECTED: "Injected: {}", ContextOrigin.MODEL_OUTPUT: "Output of {}"}
    return patterns.get(origin, "{}").format(event_name(event)), detail_of(event, run, hrefs)
