"""`runtree stats`: calls and tokens, by session and in all."""

import argparse
import asyncio
import json
from pathlib import Path
from typing import Any

from runtree.analysis.cost import PRICES_DATE
from runtree.analysis.family import Family
from runtree.analysis.sessions import Summary, summarise
from runtree.cli.inputs import imported, printable
from runtree.store.reading import everything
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

    def known(summary: Summary) -> dict[str, int]:
        return {name: figure or 0 for name, figure in _figures(summary).items()}

    return {
        "total": known(summarise(family.runs)),
        "sessions": [{"id": session, **known(summary)} for session, summary in _sessions(family)],
    }


async def _run(paths: list[Path], wants_json: bool) -> int:
    async with imported(paths) as database:
        family = await everything(database)
    print(json.dumps(as_json(family), indent=2) if wants_json else _table(family))
    return 0


def _sessions(family: Family) -> list[tuple[str | None, Summary]]:
    groups = family.forest.groups.values()
    return [(group.session, summarise([family.by_key[key] for key in group.keys])) for group in groups]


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


def _table(family: Family) -> str:
    total = summarise(family.runs)
    rows = [["Session", *HEADINGS, "Cost"]]
    for name, summary in [*_sessions(family), ("Total", total)]:
        figures = ("unknown" if figure is None else f"{figure:,}" for figure in _figures(summary).values())
        dollars = "unknown" if summary.totals.dollars is None else cost(summary.totals)
        rows.append([printable(name or "(no session)"), *figures, dollars])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
    return "\n".join([*lines, *(f"{sign} {meaning}" for sign, meaning in SIGNS.items() if sign in cost(total.totals))])
