"""What each ranking of the Statistics view says. Each is None where it would say nothing."""

import re
from collections.abc import Mapping, Sequence

from runtree.analysis.statistics.breakdowns import ToolShare, missed
from runtree.analysis.statistics.calls import Call
from runtree.analysis.statistics.measures import MOST_ROWS, Measures
from runtree.analysis.statistics.spending import Spending
from runtree.analysis.statistics.time_use import Activity
from runtree.model import Kind, Status, Totals, Usage
from runtree.model.totals import sum_known
from runtree.views.address import Address, Hrefs
from runtree.views.figures import compact, counted, duration, number, percent
from runtree.views.names import event_name, run_title
from runtree.views.statistics.bars import Ranking, Row, Segment, token_bar

_ACTIVITIES = {
    Activity.MODELS: ("In models", "model"),
    Activity.TOOLS: ("In tools", "tool"),
    Activity.BOTH: ("In both at once", "input"),
    Activity.IDLE: ("Idle", "idle"),
}
_SPENDING = ("Calls", "Tokens", "Cost")
# Rows are cut at their end, which is where paths differ.
_LONG_PATH = re.compile(r"^/\S{12,}(/[^/\s]+/[^/\s]+)$")


def by_run(spending: Spending, hrefs: Hrefs) -> Ranking | None:
    if len(spending.runs) < 2:
        return None
    rows = []
    for run in spending.runs[:MOST_ROWS]:
        delegated = run.key in spending.delegated_keys
        name, detail = (run.agent or "Subagent", run_title(run)) if delegated else (run_title(run), "")
        rows.append(_spending(name, detail, hrefs.run(run, view="statistics"), run.totals))
    rows += _others([run.totals for run in spending.runs[MOST_ROWS:]], "run")
    return Ranking("By run and subagent", "each one’s own tokens", _SPENDING, rows)


def by_agent(spending: Spending, hrefs: Hrefs) -> Ranking | None:
    shares = spending.by_agent
    if len(shares) in (1, len(spending.runs)) or not any(share.agent for share in shares):
        return None
    rows = []
    for agent, delegated, runs, totals in shares[:MOST_ROWS]:
        name = agent or ("Unnamed subagents" if delegated else "Main agent")
        rows.append(_spending(name, counted(len(runs), "run"), hrefs.run(runs[0], view="statistics"), totals))
    rows += _others([share.totals for share in shares[MOST_ROWS:]], "agent")
    return Ranking("By kind of agent", "each leads to its largest run", _SPENDING, rows)


def by_model(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    shares, loose, unfinished = measures.by_model, measures.loose_tokens, measures.unfinished_counts
    rows = [
        _spending(share.model or "Unnamed model", "", hrefs.place(share.largest.place), share.totals)
        for share in shares[:MOST_ROWS]
    ]
    rows += _others([share.totals for share in shares[MOST_ROWS:]], "model")
    notes = {
        f"The source states {counted(loose, 'more token')} for whole runs, not for any call.": loose,
        f"Output is a lower bound: {counted(unfinished, 'call')} recorded no final count.": unfinished,
    }
    return Ranking("By model", "each leads to its largest call", _SPENDING, rows, _due(notes)) if rows else None


def by_tool(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    shares = measures.by_tool
    sized = any(share.size for share in shares)

    def row(name: str, href: Address | None, group: Sequence[ToolShare]) -> Row:
        calls, failed = sum(share.calls for share in group), sum(share.failed for share in group)
        size, spent = sum_known(share.size for share in group), sum_known(share.duration for share in group)
        bar = [Segment("tool", (size or 0) if sized else calls)]
        detail = f"{number(failed)} failed" if failed else ""
        return Row(name, detail, href, bar, (compact(size), number(calls), duration(spent)))

    rows = [row(each.tool or "Unnamed tool", hrefs.place(each.largest.place), [each]) for each in shares[:MOST_ROWS]]
    if rest := shares[MOST_ROWS:]:
        rows.append(row(counted(len(rest), "other tool"), None, rest))
    lead = "characters returned to the model" if sized else "number of calls"
    return Ranking("By tool", lead, ("Size", "Calls", "Time"), rows) if rows else None


def time(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    use = measures.time
    if not use or not use.total:
        return None
    rows = []
    for activity, spent in use.spent.items():
        name, colour = _ACTIVITIES[activity]
        href = hrefs.place(spent.call.place) if spent.call else None
        cells = duration(spent.total), percent(spent.total / use.total), duration(spent.longest)
        if spent.total:
            rows.append(Row(name, "", href, [Segment(colour, spent.total)], cells))
    notes = {
        "Calls that overlap count once. Each row leads to its longest stretch.": True,
        f"{duration(use.between_runs)} between runs is left out.": use.between_runs,
        f"The times of {counted(use.inferred_calls, 'call')} are inferred.": use.inferred_calls,
        f"Idle time includes {counted(use.untimed_calls, 'call')} of unknown length.": use.untimed_calls,
    }
    return Ranking("Time", f"{duration(use.total)} in all", ("Total", "Share", "Longest"), rows, _due(notes))


def largest_results(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    rows = [
        _call(call, hrefs, [Segment(_colour(call), call.event.size or 0)], compact(call.event.size))
        for call in measures.largest_results
    ]
    return Ranking("Largest results", "in characters", ("Size",), rows) if rows else None


def cache_misses(measures: Measures, spending: Spending, hrefs: Hrefs) -> Ranking | None:
    rows = []
    for call in measures.cache_misses:
        usage = call.event.usage or Usage()
        bar = token_bar(Usage(input=usage.input, cache_write=usage.cache_write))
        hit_rate = (usage.cache_read or 0) / (usage.context or 1)
        rows.append(_call(call, hrefs, bar, compact(missed(usage)), percent(hit_rate)))
    lead = f"the cache served {percent(spending.cache_hit_rate)} of all input"
    return Ranking("Largest cache misses", lead, ("Missed", "Hit rate"), rows) if rows else None


def slowest(measures: Measures, hrefs: Hrefs) -> Ranking | None:
    rows = [
        _call(call, hrefs, [Segment(_colour(call), call.event.duration or 0)], duration(call.event.duration))
        for call in measures.slowest
    ]
    return Ranking("Slowest calls", "of models and tools", ("Time",), rows) if rows else None


def _call(call: Call, hrefs: Hrefs, bar: list[Segment], *cells: str) -> Row:
    # A step's number means little without its run.
    elsewhere = call.event.kind is Kind.MODEL and call.run.key != hrefs.selected
    detail = f"of {run_title(call.run)}" if elsewhere else _LONG_PATH.sub(r"…\1", call.event.preview)
    failed = "failed" if call.event.status is Status.FAILED else ""
    return Row(event_name(call.event), " · ".join(filter(None, (failed, detail))), hrefs.place(call.place), bar, cells)


def _spending(name: str, detail: str, href: Address | None, totals: Totals) -> Row:
    cells = number(totals.model_calls), compact(totals.tokens)
    return Row(name, detail, href, token_bar(totals.usage), cells, totals)


def _others(rest: list[Totals], noun: str) -> list[Row]:
    return [_spending(counted(len(rest), f"other {noun}"), "", None, Totals.sum(rest))] if rest else []


def _due(notes: Mapping[str, float]) -> str:
    return " ".join(note for note, applies in notes.items() if applies)


def _colour(call: Call) -> str:
    return "failure" if call.event.status is Status.FAILED else "model" if call.event.kind is Kind.MODEL else "tool"
