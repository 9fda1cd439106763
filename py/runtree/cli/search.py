"""`runtree search`: the tab's search."""

import argparse
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from runtree.api.results import Hit
from runtree.cli.inputs import add_reading_options, chosen
from runtree.cli.output import Entry, Paging, add_page_options, print_entries, print_json, warn
from runtree.views.common.names import run_title


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("search", description="Find text in titles, prompts, answers, arguments and results.")
    parser.epilog = "Put -- before a query that begins with a dash."
    parser.add_argument("--json", action="store_true", help="print JSON")
    terms = 'words, "a phrase", -word, tool:NAME, file:PATH, model:NAME, is:failed, attribute=value'
    parser.add_argument("query", metavar="QUERY", help=terms)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    add_reading_options(parser)
    add_page_options(parser, "hits", 50)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    page = Paging.asked(arguments)
    with chosen(arguments) as library:
        # One more than is shown tells whether there are more.
        hits = library.search(arguments.query, None if page.end is None else page.end + 1)
    if arguments.json:
        print_json({"hits": list(map(_as_json, page.of(hits))), "more": page.end is not None and len(hits) > page.end})
    elif hits:
        print_entries(_entries(page.of(hits)))
    else:
        warn("nothing was found")
    page.tell_rest(len(hits), is_json=arguments.json, is_counted=False)
    return 0


def _as_json(hit: Hit) -> dict[str, object]:
    run, event = hit.run, hit.event
    place = {"run": run.id, "session": run.session_id, "event": event and event.id, "step": event and event.step}
    return place | {"label": hit.label, "excerpt": hit.excerpt, "path": run.path}


def _entries(hits: Sequence[Hit]) -> Iterator[Entry]:
    """The hits as lines, under each run's name as `runtree show` takes it."""
    for run, its_hits in groupby(hits, lambda hit: hit.run):
        yield Entry(f"{run.path}#{run.id}" if run.id else run.path, f"  {run_title(run.record)}")
        for hit in its_hits:
            step = f"step {hit.event.step}  " if hit.event and hit.event.step else ""
            yield Entry(f"  {step}{hit.label}: ", " ".join(hit.excerpt.split()))
