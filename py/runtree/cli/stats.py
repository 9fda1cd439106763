"""`runtree stats`: calls and tokens, by session and in all."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from runtree.analysis import projects
from runtree.analysis.cost import PRICES_DATE
from runtree.analysis.family import Family
from runtree.analysis.sessions import StatedCost, Summary, stated_cost, summarise
from runtree.api import Library, grouping
from runtree.cli.inputs import add_reading_options, chosen
from runtree.cli.output import Paging, add_page_options, print_json, print_lines
from runtree.cli.tables import print_table
from runtree.model import Totals
from runtree.views.common import costs
from runtree.views.common.figures import cost

HEADINGS = ("Runs", "Model calls", "Tool calls", "Input", "Output", "Cache read", "Cache write", "No usage")
SIGNS = {"~": f"includes estimates, at list prices of {PRICES_DATE}", "+": "leaves out calls whose cost is unknown"}


class _TotalsRow(NamedTuple):
    name: str | None
    summary: Summary
    stated: StatedCost | None = None


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("stats", description="Count calls, tokens and cost, by session and in all.")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    parser.add_argument("--by", choices=grouping.GROUPINGS, help="a row for each of these, not for each session")
    add_reading_options(parser)
    add_page_options(parser, "rows", 1000, bounds_json=False)
    parser.set_defaults(run=_run)


def as_json(family: Family) -> dict[str, Any]:
    """What `runtree stats --json` prints. A sum covers what is known; `usageUnknown` counts the runs left out."""
    groups = ((group.session, [family.by_key[key] for key in group.keys]) for group in family.forest.groups.values())
    return _as_json(
        summarise(family.runs), [_TotalsRow(name, summarise(runs), stated_cost(runs)) for name, runs in groups]
    )


def summary_json(summary: Summary) -> dict[str, float | None]:
    totals = summary.totals
    return {
        **{name: figure or 0 for name, figure in _figures(summary).items()},
        "failedCalls": totals.failed_calls,
        "cost": dollars_json(totals),
        "unpricedCalls": totals.unpriced_calls,
        "lowEstimates": totals.low_estimates,
        "missingSubagents": totals.missing_subagents,
    }


def dollars_json(totals: Totals) -> float | None:
    return None if totals.dollars is None else round(totals.dollars, 9)


def _run(arguments: argparse.Namespace) -> int:
    page, by = Paging.asked(arguments), arguments.by
    with chosen(arguments) as library:
        total, sessions = library.summary(), _sessions(library)
        rows = (
            [_TotalsRow(*group) for group in grouping.groups(library.store, library.sessions, by)] if by else sessions
        )
    if arguments.json:
        groups = {"groups": [{"key": row.name, **summary_json(row.summary)} for row in page.of(rows)]} if by else {}
        print_json(_as_json(total, sessions if by else page.of(sessions)) | groups | page.omitted(len(rows)))
    elif by == "tool":
        print_table(_tool_table([*page.of(rows), _TotalsRow("Total", total)]))
        print_lines(costs.caveats(Totals(missing_subagents=total.totals.missing_subagents)))
    else:
        shown = page.of(_labelled(rows) if by == "project" else rows)
        print_table(_table(by or "session", [*shown, _TotalsRow("Total", total)]), foremost="Cost")
        print_lines(_legend(total.totals))
    page.tell_rest(len(rows), is_json=arguments.json)
    return 0


def _sessions(library: Library) -> list[_TotalsRow]:
    return [
        _TotalsRow(each.id, each.summary(), stated_cost([run.record for run in each.runs])) for each in library.sessions
    ]


def _labelled(rows: Sequence[_TotalsRow]) -> list[_TotalsRow]:
    labels = projects.labels(row.name for row in rows if row.name)
    return [row._replace(name=labels.get(row.name or "")) for row in rows]


def _figures(summary: Summary) -> dict[str, int | None]:
    totals = summary.totals
    return {
        "runs": summary.runs,
        "modelCalls": totals.model_calls,
        "toolCalls": totals.tool_calls,
        "input": totals.input,
        "output": totals.output,
        "cacheRead": totals.cache_read,
        "cacheWrite": totals.cache_write,
        "usageUnknown": summary.usage_unknown,
    }


def _as_json(total: Summary, sessions: Sequence[_TotalsRow]) -> dict[str, Any]:
    return {
        "total": summary_json(total),
        "sessions": [
            {"id": session, **summary_json(summary), "statedCost": stated.dollars if stated else None}
            for session, summary, stated in sessions
        ],
    }


def _table(noun: str, rows: Sequence[_TotalsRow]) -> Iterator[list[str]]:
    yield [noun.capitalize(), *HEADINGS, "Cost", "Missing subagents", "Stated cost"]
    for name, summary, stated in rows:
        figures = ("unknown" if figure is None else f"{figure:,}" for figure in _figures(summary).values())
        dollars = "unknown" if summary.totals.dollars is None else cost(summary.totals)
        asides = str(summary.totals.missing_subagents or ""), costs.stated_amount(stated) if stated else ""
        yield [name or f"(no {noun})", *figures, dollars, *asides]


def _tool_table(rows: Sequence[_TotalsRow]) -> Iterator[list[str]]:
    yield ["Tool", "Runs", "Calls", "Failed"]
    for name, (runs, totals, _), _ in rows:
        yield [name or "(no name)", f"{runs:,}", f"{totals.tool_calls:,}", f"{totals.failed_calls:,}"]


def _legend(totals: Totals) -> Iterator[str]:
    if totals.estimate is not None:
        yield f"~ {SIGNS['~']}"
    if totals.dollars is not None and totals.unpriced_calls:
        yield f"+ {SIGNS['+']}"
    yield from (f"+ {caveat}" for caveat in costs.caveats(totals))
