"""The `runtree` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from runtree.cli import changes, compare, export, record, send, serve, stats, tree
from runtree.cli import open as open_command
from runtree.cli.inputs import CommandError, printable, take_paths

COMMANDS = [open_command, serve, record, tree, stats, changes, compare, export, send]


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="runtree", description="See what an AI agent did, run by run.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    for command in COMMANDS:
        command.add_command(commands)
    arguments, rest = parser.parse_known_args(words)
    if unknown := take_paths(arguments, rest):
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if arguments.version:
        print(version("runtree"))
        return 0
    if "run" not in arguments:
        parser.error("name a command")
    try:
        return int(arguments.run(arguments))
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (CommandError, OSError) as error:
        print(f"runtree: {printable(str(error))}", file=sys.stderr)
        return 1
