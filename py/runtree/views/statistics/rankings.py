"""What each ranking of the Statistics view says. Each is None where it would say nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from runtree.analysis.family import Family
from runtree.analysis.statistics import breakdowns
from runtree.analysis.statistics.calls import Call, Calls
from runtree.analysis.statistics.summary import Summary
from runtree.analysis.statistics.time_use import Activity, time_use
from runtree.model import Flag, Kind, Status, Totals, Usage
from runtree.model.totals import sum_known
from runtree.views.address import Address, Hrefs
from runtree.views.figures import compact, counted, duration, number, percent
from runtree.views.names import event_name, run_title
from runtree.views.statistics.bars import MOST_ROWS, Ranking, Row, Segment, token_bar

_ACTIVITIES = {
    Activity.MODELS: ("In models", "model"),
    Activity.TOOLS: ("In tools", "tool"),
    Activity.BOTH: ("In both at once", "input"),
    Activity.IDLE: ("Idle", "idle"),
}
_SPENDING = ("Calls", "Tokens", "Cost")
# Rows are cut at their end, which is where paths differ.
_LONG_PATH = re.compile(r"^/\S{12,}(/[^/\s]+/[^/\s]+)$")


def by_run(summary: Summary, hrefs: Hrefs) -> Ranking | None:
    if len(summary.runs) < 2:
        return None
    rows = []
    for run in summary.runs[:MOST_ROWS]:
        delegated = run.key in summary.delegated_keys
        name, detail = (run.agent or "Subagent", run_title(run)) if delegated else (run_title(run), "")
        rows.append(_spending(name, detail, hrefs.run(run), run.totals))
    rows += _others([run.totals for run in summary.runs[MOST_ROWS:]], "run")
    return Ranking("By run and subagent", "each one’s own tokens", _SPENDING, rows)


def by_agent(summary: Summary, hrefs: Hrefs) -> Ranking | None:
    shares = summary.by_agent
    if len(shares) in (1, len(summary.runs)) or not any(share.agent for share in shares):
        return None
    rows = []
    for share in shares[:MOST_ROWS]:
        name = share.agent or ("Unnamed subagents" if share.delegated else "Main agent")
        rows.append(_spending(name, counted(len(share.runs), "run"), hrefs.run(share.runs[0]), share.totals))
    rows += _others([share.totals for share in shares[MOST_ROWS:]], "agent")
    return Ranking("By kind of agent", "each leads to its largest run", _SPENDING, rows)


@dataclass
class CallRankings:
    family: Family
    calls: Calls
    hrefs: Hrefs

    def by_model(self, summary: Summary) -> Ranking | None:
        shares = breakdowns.by_model(self.calls)
        if not shares:
            return None
        rows = [
            _spending(share.model or "Unnamed model", "", self._href(share.largest), share.totals)
            for share in shares[:MOST_ROWS]
        ]
        rows += _others([share.totals for share in shares[MOST_ROWS:]], "model")
        stated = sum(run.totals.tokens or 0 for run in summary.runs if run.key in self.family.outlines)
        loose = stated - sum(share.totals.tokens or 0 for share in shares)
        unfinished = sum(1 for call in self.calls.models if call.event.flags & Flag.OUTPUT_LOWER_BOUND)
        notes = [
            f"The source states {counted(loose, 'more token')} for whole runs, not for any call." * (loose > 0),
            f"Output is a lower bound: {counted(unfinished, 'call')} recorded no final count." * bool(unfinished),
        ]
        return Ranking("By model", "each leads to its largest call", _SPENDING, rows, notes)

    def by_tool(self) -> Ranking | None:
        shares = breakdowns.by_tool(self.calls)
        if not shares:
            return None
        sized = any(share.size for share in shares)

        def row(name: str, href: Address | None, group: Sequence[breakdowns.ToolShare]) -> Row:
            calls, failed = sum(share.calls for share in group), sum(share.failed for share in group)
            size, time = sum_known(share.size for share in group), sum_known(share.duration for share in group)
            bar = [Segment("tool", (size or 0) if sized else calls)]
            detail = f"{number(failed)} failed" if failed else ""
            return Row(name, detail, href, bar, (number(calls), duration(time), compact(size)))

        rows = [row(share.tool or "Unnamed tool", self._href(share.largest), [share]) for share in shares[:MOST_ROWS]]
        if rest := shares[MOST_ROWS:]:
            rows.append(row(counted(len(rest), "other tool"), None, rest))
        lead = "characters returned to the model" if sized else "number of calls"
        return Ranking("By tool", lead, ("Calls", "Time", "Size"), rows)

    def largest_results(self) -> Ranking | None:
        rows = [
            self._row(call, [Segment(_colour(call), call.event.size or 0)], compact(call.event.size))
            for call in breakdowns.largest_results(self.calls, MOST_ROWS)
        ]
        lead = f"in characters, of {counted(len(self.calls.tools), 'tool call')}"
        return Ranking("Largest results", lead, ("Size",), rows) if rows else None

    def cache_misses(self, summary: Summary) -> Ranking | None:
        rows = []
        for call in breakdowns.cache_misses(self.calls, MOST_ROWS):
            usage = call.event.usage or Usage()
            bar = token_bar(Usage(input=usage.input, cache_write=usage.cache_write))
            hit_rate = (usage.cache_read or 0) / (usage.context or 1)
            rows.append(self._row(call, bar, percent(hit_rate), compact(breakdowns.missed(usage))))
        lead = f"the cache served {percent(summary.cache_hit_rate)} of all input"
        return Ranking("Largest cache misses", lead, ("Hit rate", "Missed"), rows) if rows else None

    def time(self) -> Ranking | None:
        use = time_use(self.family, self.calls)
        if not use or not use.total:
            return None
        rows = []
        for activity, spent in use.spent.items():
            name, colour = _ACTIVITIES[activity]
            href = self._href(spent.call) if spent.call else None
            cells = duration(spent.total), percent(spent.total / use.total), duration(spent.longest)
            if spent.total:
                rows.append(Row(name, "", href, [Segment(colour, spent.total)], cells))
        notes = [
            "Calls that overlap count once. Each row leads to its longest stretch.",
            f"{duration(use.between_runs)} between runs is left out." * bool(use.between_runs),
            f"The times of {counted(use.inferred_calls, 'call')} are inferred." * bool(use.inferred_calls),
            f"Idle time includes {counted(use.untimed_calls, 'call')} of unknown length." * bool(use.untimed_calls),
        ]
        return Ranking("Time", f"{duration(use.total)} in all", ("Total", "Share", "Longest"), rows, notes)

    def slowest(self) -> Ranking | None:
        rows = [
            self._row(call, [Segment(_colour(call), call.event.duration or 0)], duration(call.event.duration))
            for call in breakdowns.slowest(self.calls, MOST_ROWS)
        ]
        lead = f"of {counted(len(self.calls.models) + len(self.calls.working_tools), 'model or tool call')}"
        return Ranking("Slowest calls", lead, ("Time",), rows) if rows else None

    def _href(self, call: Call) -> Address:
        return self.hrefs.place(call.place)

    def _row(self, call: Call, bar: list[Segment], *cells: str) -> Row:
        # A step's number means little without its run.
        elsewhere = call.event.kind is Kind.MODEL and call.run.key != self.hrefs.selected
        detail = f"of {run_title(call.run)}" if elsewhere else _LONG_PATH.sub(r"…\1", call.event.preview)
        failed = "failed" if call.event.status is Status.FAILED else ""
        return Row(event_name(call.event), " · ".join(filter(None, (failed, detail))), self._href(call), bar, cells)


def _spending(name: str, detail: str, href: Address | None, totals: Totals) -> Row:
    cells = number(totals.model_calls), compact(totals.tokens)
    return Row(name, detail, href, token_bar(totals.usage), cells, totals)


def _others(rest: list[Totals], noun: str) -> list[Row]:
    return [_spending(counted(len(rest), f"other {noun}"), "", None, Totals.sum(rest))] if rest else []


def _colour(call: Call) -> str:
    return "failure" if call.event.status is Status.FAILED else "model" if call.event.kind is Kind.MODEL else "tool"
