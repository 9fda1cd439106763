"""`runtree tree`: the session tree."""

import argparse
import asyncio
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runtree.analysis.family import Family
from runtree.cli.inputs import imported, printable
from runtree.model import Lineage
from runtree.store.reading import everything

# Beyond this a row gives its depth as a number, so that a long chain does not print a square of spaces.
DEEPEST_INDENT = 40


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("tree", help="list runs by session, each under the run that launched it")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    parser.set_defaults(run=lambda arguments: asyncio.run(_run(arguments.paths, arguments.json)))


def as_json(family: Family) -> dict[str, Any]:
    nodes = family.forest.nodes
    return {
        "runs": [
            {
                "id": run.id,
                "session": run.session,
                "parent": run.parent_id,
                "lineage": nodes[run.key].state,
                "depth": nodes[run.key].depth,
            }
            for run in family.runs
        ]
    }


async def _run(paths: list[Path], wants_json: bool) -> int:
    async with imported(paths) as database:
        family = await everything(database)
    print(json.dumps(as_json(family), indent=2) if wants_json else "\n".join(map(printable, _lines(family))))
    return 0


def _lines(family: Family) -> Iterator[str]:
    for group in family.forest.groups.values():
        yield "No session" if group.session is None else f"Session {group.session}"
        for key in group.keys:
            run, node = family.by_key[key], family.forest.nodes[key]
            indent = "  " * (min(node.depth, DEEPEST_INDENT) + 1)
            notes = [f"depth {node.depth}"] if node.depth > DEEPEST_INDENT else []
            if node.state not in (Lineage.ROOT, Lineage.ATTACHED):
                notes.append(node.state if node.state is Lineage.DUPLICATE_ID else f"{node.state}: {run.parent_id}")
            words = [run.id or "(no id)", run.status, run.title, *(f"[{note}]" for note in notes)]
            yield indent + "  ".join(filter(None, words))
