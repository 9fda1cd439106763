"""`runtree open`: the Traces tab, in a browser profile of its own that keeps its data."""

import argparse
import signal
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from runtree.packaging import BROWSERS, Browser, SetupError, browsers, chrome, firefox
from runtree.packaging.bundle import extension_folder
from runtree.packaging.identity import tab_address

_OPENERS = {"chrome": chrome.opened, "firefox": firefox.opened}


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "open",
        help="open the Traces tab in a browser",
        description="Open the Traces tab, print its address once it is ready, and wait until the browser is closed.",
    )
    parser.add_argument("browser", nargs="?", choices=BROWSERS, help="default: the first that is installed")
    parser.add_argument("--headless", action="store_true", help="show no window")
    parser.add_argument("--path", metavar="PROGRAM", help="the browser's program, if it is not in a usual place")
    parser.add_argument(
        "--data",
        metavar="FOLDER",
        type=Path,
        default=user_data_path("runtree", appauthor=False),
        help="where the profiles are kept (default: %(default)s)",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    # Being told to stop, like Ctrl-C, must take the browser along.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            browser = arguments.browser or _default_browser(arguments.path)
            _open(browser, arguments.path, arguments.data.resolve(), headless=arguments.headless)
    except SetupError as error:
        print(f"runtree: {error}", file=sys.stderr)
        return 1
    return 0


def _default_browser(path: str | None) -> Browser:
    if path:
        return "firefox" if "firefox" in Path(path).name.lower() else "chrome"
    return next(filter(browsers.find, BROWSERS), "chrome")


def _open(browser: Browser, path: str | None, data: Path, *, headless: bool) -> None:
    program = browsers.executable(path) if path else browsers.require(browser)
    profile = data / browser
    profile.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = extension_folder(browser, data)
    with _OPENERS[browser](program, folder, profile, headless=headless) as process:
        print(tab_address(browser), flush=True)
        process.wait()
