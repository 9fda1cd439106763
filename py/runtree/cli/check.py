"""`runtree check`: rules for CI."""

import argparse
import math
from collections.abc import Iterator
from contextlib import ExitStack

from runtree.api.checking import Verdict
from runtree.cli.inputs import add_reading_options, named
from runtree.cli.output import Paging, add_page_options, count, print_json, print_sentences
from runtree.views.common.figures import counted

HOLDS, BROKEN, CANNOT_TELL = 0, 1, 2
_RULES = ("max_cost", "max_tokens", "max_steps", "no_loops", "no_failures")


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("check", description="Hold each top-level run, with its subagents, to rules.")
    parser.epilog = "Exits with 0 if all rules hold, 1 if one is broken, and 2 if it cannot tell."
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("names", nargs="+", metavar="PATH[#RUN_ID]", help="a file or a folder, or one run in it")
    rules = parser.add_argument_group("rules")
    rules.add_argument("--max-cost", type=_dollars, metavar="DOLLARS", help="an unknown cost never passes")
    rules.add_argument("--max-tokens", type=count, metavar="N", help="input, output and cached together")
    rules.add_argument("--max-steps", type=count, metavar="N", help="a step is a model call and its tool calls")
    rules.add_argument("--no-loops", action="store_true", help="no call is made again and again")
    rules.add_argument("--no-failures", action="store_true", help="no run or tool call fails, and there is no error")
    rules.add_argument(
        "--like",
        action="append",
        default=[],
        metavar="PATH[#RUN_ID]",
        help="the tool calls are those of this good run, or of any one of several",
    )
    rules.add_argument("--ignore-arguments", action="store_true", help="with --like: compare only tools and outcomes")
    add_reading_options(parser)
    add_page_options(parser, "breaches", 50, bounds_json=False)
    parser.set_defaults(run=lambda arguments: _run(arguments, parser), error_status=CANNOT_TELL)


def _dollars(word: str) -> float:
    try:
        if 0 <= (amount := float(word.removeprefix("$"))) < math.inf:
            return amount
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be an amount of US dollars, such as 0.5")


def _run(arguments: argparse.Namespace, parser: argparse.ArgumentParser) -> int:
    rules = {name: getattr(arguments, name) for name in _RULES}
    if not arguments.like and all(value is None or value is False for value in rules.values()):
        parser.error("name a rule, such as --no-loops or --max-cost 1")
    with ExitStack() as opened:
        library = opened.enter_context(named(arguments, arguments.names))
        # A library of their own, so that two saves of one run stay two runs.
        good = opened.enter_context(named(arguments, arguments.like, is_filtered=False)).roots if arguments.like else []
        verdict = library.check(**rules, like=good, ignore_arguments=arguments.ignore_arguments)
    _print(verdict, Paging.asked(arguments), is_json=arguments.json)
    if verdict.broken:
        return BROKEN
    return HOLDS if verdict else CANNOT_TELL


def _print(verdict: Verdict, page: Paging, *, is_json: bool) -> None:
    lists = {"broken": verdict.broken, "unknown": verdict.unknown}
    every = [(name, breach) for name, breaches in lists.items() for breach in breaches]
    if is_json:
        shown = {name: [breach._asdict() for kind, breach in page.of(every) if kind == name] for name in lists}
        print_json({"holds": bool(verdict), "runs": verdict.runs, **shown, **page.omitted(len(every))})
    else:
        print_sentences(f"{name.upper():8}{breach}" for name, breach in page.of(every))
    page.tell_rest(len(every), is_json=is_json)
    if not is_json:
        print(f"{counted(verdict.runs, 'run')} checked: {', '.join(_outcomes(verdict)) or 'all rules hold'}")


def _outcomes(verdict: Verdict) -> Iterator[str]:
    if verdict.broken:
        yield counted(len(verdict.broken), "breach", "breaches")
    if verdict.unknown:
        yield f"{len(verdict.unknown):,} that cannot be told"
