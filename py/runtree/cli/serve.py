"""`runtree serve`: the companion alone, for the extension in the user's own browser."""

import argparse
import json
import signal
import sys
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from runtree.cli.inputs import CommandError, printable

if TYPE_CHECKING:
    from runtree.companion.service import Running

HTTP_PORT, GRPC_PORT = 4318, 4317
_PORTS = range(65536)

_READY = """The companion is running. Ctrl-C stops it.

  Pairing code     {pair}
  OTLP over HTTP   {otlp}
  OTLP over gRPC   {grpc}
  Received traces  {received}

In the Traces tab choose ⋯, then Companion, and paste the code. That is needed once."""


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "serve",
        help="run the companion, which finds agents' traces and receives OTLP",
        description="Run the companion until it is stopped, and print the code that pairs a Traces tab with it.",
    )
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="a file or folder to import and follow")
    parser.add_argument("--json", action="store_true", help="once it is ready, print one line of JSON")
    parser.add_argument("--revoke", action="store_true", help="instead, unpair every tab and end")
    add_port_options(parser)
    add_data_option(parser)
    parser.set_defaults(run=run)


def add_port_options(parser: argparse.ArgumentParser) -> None:
    ports = [("--port", HTTP_PORT, "the tab, and OTLP over HTTP"), ("--grpc-port", GRPC_PORT, "OTLP over gRPC")]
    for flag, default, use in ports:
        explanation = f"for {use}; 0 is any free one (default: {default})"
        parser.add_argument(flag, metavar="N", type=_port, default=default, help=explanation)


def add_data_option(parser: argparse.ArgumentParser) -> None:
    explanation = "where profiles, pairing and received traces are kept (default: %(default)s)"
    parser.add_argument("--data", metavar="FOLDER", type=Path, default=default_data(), help=explanation)


def default_data() -> Path:
    return user_data_path("runtree", appauthor=False)


def run(arguments: argparse.Namespace) -> int:
    if arguments.revoke:
        from runtree.companion.pairing import Pairing

        Pairing(arguments.data).revoke()
        print("Every tab is unpaired. The next `runtree serve` prints a new code.")
        return 0
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    require_paths(arguments.paths)
    with suppress(KeyboardInterrupt), companion(arguments, may_move=False) as running:
        print(json.dumps(asdict(running)) if arguments.json else _READY.format(**asdict(running)), flush=True)
        while True:
            time.sleep(3600)  # the one way to wait that Ctrl-C ends on every system
    return 0


def require_paths(paths: list[Path]) -> None:
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise CommandError(f"{path}: no such file or folder")


def companion(arguments: argparse.Namespace, *, may_move: bool) -> "AbstractContextManager[Running]":
    from runtree.companion import service

    ports = arguments.port, arguments.grpc_port
    return service.companion(arguments.data.resolve(), arguments.paths, ports, tell, may_move=may_move)


def tell(text: str) -> None:
    print(f"runtree: {printable(text)}", file=sys.stderr, flush=True)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) not in _PORTS:
        raise argparse.ArgumentTypeError(f"{text} is not a port")
    return int(text)
