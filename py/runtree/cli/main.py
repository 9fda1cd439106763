"""The `runtree` command. It imports only the module of the command that is named, so that help comes at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from runtree import __version__

INTERRUPTED = 130

# Each is a module beside this one, with an `add_command`.
COMMANDS = {
    "open": "open the Traces tab in a browser",
    "serve": "run the companion, which finds agents' traces and receives OTLP",
    "record": "run a program and keep its OpenTelemetry traces",
    "tree": "list runs by session, each under the run that launched it",
    "show": "show the findings and steps of a run or a session",
    "search": "find text, tools, files and failures",
    "stats": "count calls, tokens and cost",
    "changes": "list the files that a run or a session changed",
    "compare": "find where two runs part",
    "variants": "group runs by the path that they took",
    "check": "hold runs to rules, for CI",
    "export": "write runs to a file, to keep or to share",
    "send": "send runs to a tracing backend, as OTLP over HTTP",
}


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    parser = _parser(words[0] if words else "")
    arguments, rest = parser.parse_known_args(words)
    if arguments.version:
        print(__version__)
        return 0
    if "run" not in arguments:
        parser.error("name a command")

    from runtree.cli.inputs import CommandError, printable, take_paths

    if unknown := take_paths(arguments, rest):
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe's encoding may lack a trace's letters
    try:
        return int(arguments.run(arguments))
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (CommandError, OSError) as error:
        print(f"runtree: {printable(str(error))}", file=sys.stderr)
        return int(arguments.error_status)


def _parser(named: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="runtree", description="See what an AI agent did, run by run.")
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(error_status=1)
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        if name == named:
            import_module(f"runtree.cli.{name}").add_command(commands)
        else:
            commands.add_parser(name, help=summary)
    return parser
