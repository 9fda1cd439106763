"""`runtree tree`: the session tree."""

import argparse
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from runtree import api
from runtree.analysis.family import Family
from runtree.analysis.lineage import group_of
from runtree.api import Library
from runtree.cli.inputs import add_reading_options, chosen
from runtree.cli.output import Entry, Paging, add_page_options, print_entries, print_json
from runtree.cli.stats import dollars_json
from runtree.model import Lineage, Run

# Beyond this a row gives its depth as a number, so that a long chain does not print a square of spaces.
DEEPEST_INDENT = 40
MOST_RUNS = 1000


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("tree", description="List runs by session, each under the run that launched it.")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    add_reading_options(parser)
    add_page_options(parser, "runs", MOST_RUNS, bounds_json=False)
    parser.set_defaults(run=_run)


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
                "title": run.title,
                "status": run.status,
                "source": run.source,
                "cost": dollars_json(run.totals),
            }
            for run in family.runs
        ]
    }


def _run(arguments: argparse.Namespace) -> int:
    page = Paging.asked(arguments)
    with chosen(arguments) as library:
        runs, matches = _with_ancestors(library), {run.record.key for run in library.runs}
        shown = Family(page.of(runs), library.family().forest)
    if arguments.json:
        found = as_json(shown)
        for run, row in zip(shown.runs, found["runs"], strict=True):
            row |= {} if run.key in matches else {"matches": False}
        print_json(found | page.omitted(len(runs)))
    else:
        print_entries(_entries(shown, matches))
    page.tell_rest(len(runs), is_json=arguments.json)
    return 0


def _with_ancestors(library: Library) -> Sequence[Run]:
    """The library's runs and their ancestors, so that a filter never makes an orphan."""
    kept = set()
    for run in library.runs:
        above: api.Run | None = run
        while above and above not in kept:
            kept.add(above)
            above = above.parent
    return library.only(kept).family().runs


def _entries(family: Family, matches: set[str]) -> Iterator[Entry]:
    for group, runs in groupby(family.runs, group_of):
        session = family.forest.groups[group].session
        yield Entry("No session" if session is None else f"Session {session}", "")
        for run in runs:
            node = family.forest.nodes[run.key]
            indent = "  " * (min(node.depth, DEEPEST_INDENT) + 1)
            notes = [f"depth {node.depth}"] if node.depth > DEEPEST_INDENT else []
            if node.state not in (Lineage.ROOT, Lineage.ATTACHED):
                notes.append(node.state if node.state is Lineage.DUPLICATE_ID else f"{node.state}: {run.parent_id}")
            if run.key not in matches:
                notes.append("only its subagent matches")
            title = run.annotations.own.name or run.title
            head = f"{indent}{run.id or '(no id)'}  {run.status}"
            yield Entry(head, title and f"  {title}", "".join(f"  [{note}]" for note in notes))
