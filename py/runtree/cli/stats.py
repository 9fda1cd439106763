"""`runtree stats`: calls and tokens, by session and in all."""

import argparse
import asyncio
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runtree.analysis.cost import PRICES_DATE
from runtree.analysis.family import Family
from runtree.analysis.sessions import StatedCost, Summary, stated_cost, summarise
from runtree.cli.inputs import imported, printable
from runtree.model import Totals
from runtree.store.reading import everything
from runtree.views import costs
from runtree.views.figures import cost

HEADINGS = ("Runs", "Model calls", "Tool calls", "Input", "Output", "Cache read", "Cache write", "No usage")
SIGNS = {"~": f"includes estimates, at list prices of {PRICES_DATE}", "+": "leaves out calls whose cost is unknown"}


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("stats", help="count calls and tokens, by session and in all")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    parser.set_defaults(run=lambda arguments: asyncio.run(_run(arguments.paths, arguments.json)))


def as_json(family: Family) -> dict[str, Any]:
    """A sum covers what is known; `usageUnknown` tells how many runs it leaves out."""
    return {
        "total": _as_json(summarise(family.runs)),
        "sessions": [
            {"id": session, **_as_json(summary), "statedCost": stated.dollars if stated else None}
            for session, summary, stated in _sessions(family)
        ],
    }


async def _run(paths: list[Path], wants_json: bool) -> int:
    async with imported(paths) as database:
        family = await everything(database)
    print(json.dumps(as_json(family), indent=2) if wants_json else _table(family))
    return 0


def _sessions(family: Family) -> list[tuple[str | None, Summary, StatedCost | None]]:
    groups = ((group.session, [family.by_key[key] for key in group.keys]) for group in family.forest.groups.values())
    return [(session, summarise(runs), stated_cost(runs)) for session, runs in groups]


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


def _as_json(summary: Summary) -> dict[str, float | None]:
    totals = summary.totals
    return {
        **{name: figure or 0 for name, figure in _figures(summary).items()},
        "failedCalls": totals.failed_calls,
        "cost": None if totals.dollars is None else round(totals.dollars, 9),
        "unpricedCalls": totals.unpriced_calls,
        "lowEstimates": totals.low_estimates,
        "missingSubagents": totals.missing_subagents,
    }


def _table(family: Family) -> str:
    total, sessions = summarise(family.runs), _sessions(family)
    rows = [["Session", *HEADINGS, "Cost", "Missing subagents", "Stated cost"]]
    for name, summary, stated in [*sessions, ("Total", total, None)]:
        figures = ("unknown" if figure is None else f"{figure:,}" for figure in _figures(summary).values())
        dollars = "unknown" if summary.totals.dollars is None else cost(summary.totals)
        asides = str(summary.totals.missing_subagents or ""), costs.stated_amount(stated) if stated else ""
        rows.append([printable(name or "(no session)"), *figures, dollars, *asides])
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    first, *widths = (max(map(len, column)) for column in columns)
    padded = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in zip(*columns, strict=True))
    return "\n".join([*("  ".join(cells).rstrip() for cells in padded), *_legend(total.totals)])


def _legend(totals: Totals) -> Iterator[str]:
    if totals.estimate is not None:
        yield f"~ {SIGNS['~']}"
    if totals.dollars is not None and totals.unpriced_calls:
        yield f"+ {SIGNS['+']}"
    yield from (f"+ {caveat}" for caveat in costs.caveats(totals))
