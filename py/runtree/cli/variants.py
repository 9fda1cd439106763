"""`runtree variants`: runs grouped by the path that they took."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from runtree.api import Variant
from runtree.cli.inputs import add_reading_options, chosen
from runtree.cli.output import Paging, add_page_options, print_json, print_lines, warn
from runtree.views.common import figures
from runtree.views.variants import wording

MOST_NAMED = 3  # of a variant's runs
MOST_SIDES = 8


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("variants", description="Group the top-level runs by the tool calls that they made.")
    parser.epilog = "In a path, * marks a step that differs from the commonest, and − one that is skipped."
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--ignore-arguments", action="store_true", help="compare only tools and outcomes")
    parser.add_argument("--split", default="", metavar="KEY", help="count by model, day or any attribute's name")
    parser.add_argument("--task", metavar="RUN_ID", help="only the runs that have this one's task")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    add_reading_options(parser)
    add_page_options(parser, "variants", 20, bounds_json=False)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    page = Paging.asked(arguments)
    with chosen(arguments) as library:
        task = None if arguments.task is None else library.run(arguments.task)
        found = library.variants(task, ignore_arguments=arguments.ignore_arguments, split=arguments.split)
    if found and all(list(variant.sides) == [None] for variant in found):
        warn(f"no run has a value for {arguments.split}")
    if arguments.json:
        print_json({"variants": list(map(_as_json, page.of(found))), **page.omitted(len(found))})
    else:
        print_lines(_lines(found, page, arguments.split))
    page.tell_rest(len(found), is_json=arguments.json)
    return 0


def _as_json(variant: Variant) -> dict[str, object]:
    return {
        "runs": [run.id for run in variant.runs],
        "firstDivergence": variant.first_divergence,
        "turn": variant.turn,
        "attempts": variant.attempts,
        "difference": variant.difference or None,
        "path": variant.path,
        "outcomes": variant.outcomes,
        "scores": variant.scores,
        "meanScore": variant.mean_score,
        "medianCost": variant.median_cost,
        "medianTime": variant.record.time.value,
        "sides": [{"key": key, "attempts": count} for key, count in variant.sides.items()],
    }


def _lines(found: Sequence[Variant], page: Paging, split: str) -> Iterator[str]:
    noun = "conversation" if any(len(variant.runs) > variant.attempts for variant in found) else "run"
    total = figures.counted(sum(variant.attempts for variant in found), noun)
    yield f"{total} took {figures.counted(len(found), 'path')}."
    for variant in page.of(found):
        row, parting = variant.record, variant.record.difference
        told = [variant.difference, wording.where(parting), wording.later(parting)] if parting else []
        told = told or [wording.baseline([each.record for each in found])]
        yield ""
        yield f"{figures.counted(variant.attempts, noun)}: {' · '.join(filter(None, told))}"
        yield f"  {variant.path}"
        facts = [f"{count:,} {status}" for status, count in row.outcomes]
        facts += [f"score {wording.score(row)}"] if row.scores else []
        facts.append(f"median cost {wording.cost(row.cost)} {wording.left_out(row.cost, row.count)}".strip())
        facts.append(f"median time {figures.duration(row.time.value)} {wording.left_out(row.time, row.count)}".strip())
        yield f"  {' · '.join(facts)}"
        if split:
            sides = sorted(variant.sides.items(), key=lambda side: -side[1])
            counts = [f"{count:,} × {key or 'none'}" for key, count in sides]
            yield f"  {split}: {_some(counts, MOST_SIDES)}"
        yield f"  {_some([run.id or 'no id' for run in variant.runs], MOST_NAMED)}"


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more (see --json)" if len(names) > most else "")
