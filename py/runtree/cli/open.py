"""`runtree open`: the Traces tab, in a browser profile of its own that keeps its data, with the companion."""

import argparse
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from runtree.cli import serve
from runtree.cli.inputs import CommandError
from runtree.packaging import BROWSERS, Browser, SetupError, browsers, chrome, firefox
from runtree.packaging.bundle import extension_folder
from runtree.packaging.identity import tab_address

_OPENERS = {"chrome": chrome.opened, "firefox": firefox.opened}


class _BrowserAndPaths(argparse.Action):
    """Takes the first word as the browser if it names one, and the rest as paths.

    A folder of that name can be given as ./chrome.
    """

    def __call__(self, parser: object, arguments: argparse.Namespace, given: Any, option: object = None) -> None:
        words: Sequence[str] = given
        if words and words[0] in BROWSERS:
            arguments.browser, *words = words
        arguments.paths = [Path(word) for word in words]


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "open",
        help="open the Traces tab in a browser",
        description="Open the Traces tab, print its address once it is ready, and wait until the browser is closed.",
    )
    parser.add_argument(
        "paths",
        nargs="*",
        action=_BrowserAndPaths,
        metavar="[chrome|firefox] PATH",
        help="a browser (default: the first that is installed), and files or folders to import and follow",
    )
    parser.add_argument("--headless", action="store_true", help="show no window")
    parser.add_argument("--path", metavar="PROGRAM", help="the browser's program, if it is not in a usual place")
    parser.add_argument("--p", dest="path", help=argparse.SUPPRESS)  # released scripts may shorten --path so
    parser.add_argument("--no-companion", action="store_true", help="look for no agents' folders, and receive no OTLP")
    serve.add_port_options(parser)
    serve.add_data_option(parser)
    parser.set_defaults(run=run, browser=None)


def run(arguments: argparse.Namespace) -> int:
    # Being told to stop, like Ctrl-C, must take the browser along.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            _open(arguments)
    except (SetupError, CommandError) as error:
        print(f"runtree: {error}", file=sys.stderr)
        return 1
    return 0


def _default_browser(path: str | None) -> Browser:
    if path:
        return "firefox" if "firefox" in Path(path).name.lower() else "chrome"
    return next(filter(browsers.find, BROWSERS), "chrome")


def _open(arguments: argparse.Namespace) -> None:
    # A script written before there was a companion builds arguments that do not speak of it.
    paths, has_companion = getattr(arguments, "paths", []), not getattr(arguments, "no_companion", True)
    if paths and not has_companion:
        raise CommandError("following a PATH needs the companion; leave out --no-companion")
    serve.require_paths(paths)
    browser, data = arguments.browser or _default_browser(arguments.path), arguments.data.resolve()
    program = browsers.executable(arguments.path) if arguments.path else browsers.require(browser)
    profile = data / browser
    profile.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = extension_folder(browser, data)
    with ExitStack() as stack:

        def start_companion() -> str:
            return stack.enter_context(serve.companion(arguments, may_move=True)).pair

        pairing = start_companion if has_companion else None
        with _OPENERS[browser](program, folder, profile, headless=arguments.headless, pairing=pairing) as process:
            print(tab_address(browser), flush=True)
            process.wait()
