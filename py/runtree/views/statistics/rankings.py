"""The rankings of runs, models, tools and calls. Each is None where it would say nothing."""

from collections.abc import Mapping

from runtree.analysis.statistics.breakdowns import missed
from runtree.analysis.statistics.calls import Call
from runtree.analysis.statistics.measures import Measures
from runtree.analysis.statistics.spending import Spending
from runtree.analysis.statistics.time_use import Activity
from runtree.model import Event, Kind, Run, Status, Totals, Usage
from runtree.model.totals import sum_known
from runtree.views.address import Address, Hrefs
from runtree.views.common.figures import compact, counted, duration, number, percent
from runtree.views.common.names import event_name, run_title
from runtree.views.common.previews import telling
from runtree.views.statistics.bars import BarRow, MarkedCost, Ranking, RankingColumn, Segment, token_bar

_ACTIVITIES = {
    Activity.MODELS: ("In models", "model"),
    Activity.TOOLS: ("In tools", "tool"),
    Activity.BOTH: ("In both at once", "input"),
    Activity.IDLE: ("Idle", "idle"),
}
_CALLS, _TOKENS = RankingColumn("Calls", number), RankingColumn("Tokens", compact)
_OF_RUNS = (_CALLS, RankingColumn("Time", duration, "From start to end, with any waiting for subagents"), _TOKENS)
_SUMMED_TIME = RankingColumn("Time", duration, "The lengths of its calls, added up")


def by_run(spending: Spending, hrefs: Hrefs) -> Ranking | None:
    if len(spending.runs) < 2:
        return None
    rows = []
    for run in spending.runs:
        delegated = run.key in spending.delegated_keys
        name, detail = (run.agent or "Subagent", run_title(run)) if delegated else (run_title(run), "")
        rows.append(_spending(name, detail, _statistics_of(run, hrefs), run.totals, run.duration))
    return Ranking("By run and subagent", "each one’s own tokens", "Run", _OF_RUNS, rows, "Tokens", rest="run")


def by_agent(spending: Spending, hrefs: Hrefs) -> Ranking | None:
    shares = spending.by_agent
    if len(shares) in (1, len(spending.runs)) or not any(share.agent for share in shares):
        return None
    rows = []
    for agent, delegated, runs, totals in shares:
        name = agent or ("Unnamed subagents" if delegated else "Main agent")
        spent = sum_known(run.duration for run in runs)
        rows.append(_spending(name, counted(len(runs), "run"), _statistics_of(runs[0], hrefs), totals, spent))
    return Ranking("By kind of agent", "each leads to its largest run", "Agent", _OF_RUNS, rows, "Tokens", rest="agent")


def by_model(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    loose, unfinished = measures.loose_tokens, measures.unfinished_counts
    rows = [
        _spending(model or "Unnamed model", "", hrefs.place(largest.place), totals, totals.model_ms)
        for model, totals, largest in measures.by_model
    ]
    notes = {
        f"The source states {counted(loose, 'more token')} for whole runs, not for any call.": loose,
        f"Output is a lower bound: {counted(unfinished, 'call')} recorded no final count.": unfinished,
    }
    figures, lead = (_CALLS, _SUMMED_TIME, _TOKENS), "each leads to its largest call"
    return Ranking("By model", lead, "Model", figures, rows, "Tokens", _due(notes), rest="model") if rows else None


def by_tool(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    """Ranks the tools by tokens. Where no call's context is known it goes by characters, and failing those by calls."""
    shares, burdens = measures.by_tool, measures.load.by_tool
    if not shares:
        return None
    rows = []
    for share in shares:
        burden = burdens.get(share.tool)
        tokens = burden.tokens if burden else None
        size = tokens if burdens else share.size
        cost = MarkedCost(burden.dollars, is_short=burden.is_cost_short) if burden else MarkedCost(None)
        detail = f"{number(share.failed)} failed" if share.failed else ""
        href, values = hrefs.place(share.largest.place), (share.calls, share.duration, size)
        bar = [Segment("tool", size or 0)]
        row = BarRow(share.tool or "Unnamed tool", detail, href, bar, values, cost if burdens else None)
        rows.append(row._replace(detail_href=hrefs.place(share.first_failed.place)) if share.first_failed else row)

    lead, last = "estimated tokens of its results", _TOKENS
    if not burdens:
        lead, last = "characters returned to the model", RankingColumn("Size", compact)
    by = last.heading
    if not any(row.values[-1] for row in rows):
        lead, by = "number of calls", "Calls"
        rows = [row._replace(bar=[Segment("tool", row.values[0] or 0)]) for row in rows]
    figures, hint = (_CALLS, _SUMMED_TIME, last), "Of carrying its results through the later calls"
    return Ranking("By tool", lead, "Tool", figures, rows, by, rest="tool", cost_hint=hint)


def time(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    use = measures.time
    if not use or not use.total:
        return None
    rows = []
    for activity, spent in use.spent.items():
        name, colour = _ACTIVITIES[activity]
        href = hrefs.place(spent.call.place) if spent.call else None
        values = spent.total, spent.total / use.total, spent.longest
        if spent.total:
            rows.append(BarRow(name, "", href, [Segment(colour, spent.total)], values))
    notes = {
        "Calls that overlap count once. Each row leads to its longest stretch.": True,
        f"{duration(use.between_runs)} between runs is left out.": use.between_runs,
        f"The times of {counted(use.inferred_calls, 'call')} are inferred.": use.inferred_calls,
        f"Idle time includes {counted(use.untimed_calls, 'call')} of unknown length.": use.untimed_calls,
    }
    figures = RankingColumn("Total", duration), RankingColumn("Share", percent), RankingColumn("Longest", duration)
    return Ranking("Time", f"{duration(use.total)} in all", "Spent", figures, rows, "Total", _due(notes))


def largest_results(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    rows = [
        _call(call, hrefs, [Segment(_colour(call), call.event.size or 0)], call.event.size)
        for call in measures.largest_results
    ]
    figures = [RankingColumn("Size", compact)]
    return Ranking("Largest results", "in characters", "Call", figures, rows, "Size") if rows else None


def cache_misses(measures: Measures, spending: Spending, hrefs: Hrefs) -> Ranking | None:
    rows = []
    for call in measures.cache_misses:
        usage = call.event.usage or Usage()
        bar = token_bar(Usage(input=usage.input, cache_write=usage.cache_write))
        rows.append(_call(call, hrefs, bar, missed(usage), (usage.cache_read or 0) / (usage.context or 1)))
    lead = f"the cache served {percent(spending.cache_hit_rate)} of all input"
    figures = RankingColumn("Missed", compact), RankingColumn("Hit rate", percent)
    return Ranking("Largest cache misses", lead, "Call", figures, rows, "Missed") if rows else None


def slowest(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    rows = [
        _call(call, hrefs, [Segment(_colour(call), call.event.duration or 0)], call.event.duration)
        for call in measures.slowest
    ]
    figures = [RankingColumn("Time", duration)]
    return Ranking("Slowest calls", "of models and tools", "Call", figures, rows, "Time") if rows else None


def detail_of(event: Event, run: Run, hrefs: Hrefs) -> str:
    """The words after a call's name: its preview, or for a step of another run, that run's title."""
    is_elsewhere = event.kind is Kind.MODEL and run.key != hrefs.selected
    return f"of “{run_title(run)}”" if is_elsewhere else telling(event, run)


def _call(call: Call, hrefs: Hrefs, bar: list[Segment], *values: float | None) -> BarRow:
    details = "failed" if call.event.status is Status.FAILED else "", detail_of(call.event, call.run, hrefs)
    return BarRow(event_name(call.event), " · ".join(filter(None, details)), hrefs.place(call.place), bar, values)


def _statistics_of(run: Run, hrefs: Hrefs) -> Address:
    return hrefs.run(run, view="statistics")


def _spending(name: str, detail: str, href: Address, totals: Totals, spent: float | None) -> BarRow:
    cost = MarkedCost(totals.dollars, totals.estimate is not None, totals.is_cost_short)
    return BarRow(name, detail, href, token_bar(totals.usage), (totals.model_calls, spent, totals.tokens), cost)


def _due(notes: Mapping[str, float]) -> str:
    return " ".join(note for note, applies in notes.items() if applies)


def _colour(call: Call) -> str:
    if call.event.status is Status.FAILED:
        return "failure"
    return "model" if call.event.kind is Kind.MODEL else "tool"
