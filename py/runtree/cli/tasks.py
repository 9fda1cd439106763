"""The commands of build.py, which runs this module inside .venv. All but formatting and the quick test build first."""

import argparse
import shlex
import subprocess
import sys

from runtree.cli import open as open_command
from runtree.cli.inputs import take_paths
from runtree.packaging import BROWSERS, CHECKOUT, SetupError, browsers, checks
from runtree.packaging.build import build, pack


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 build.py", description="Build the extension into dist, and then:")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    open_command.add_command(commands)
    test = commands.add_parser("test", help="run lint, types, unit tests and both browser suites")
    test.add_argument("--quick", action="store_true", help="only lint, types and the quicker unit tests")
    test.add_argument("--backend", action="store_true", help="instead, test sending to a real tracing backend")
    test.add_argument("--real", action="store_true", help="instead, install real agents and read what they write")
    commands.add_parser("format", help="format the Python, JavaScript, CSS and templates in place")
    commands.add_parser("bench", add_help=False, help="run the benchmarks; further arguments go to them")
    arguments, rest = parser.parse_known_args()
    if arguments.command != "bench" and take_paths(arguments, rest):
        parser.error(f"unrecognized arguments: {shlex.join(rest)}")
    if arguments.command == "test" and arguments.quick:
        return checks.run_all(checks.quick())
    if arguments.command == "format":
        return checks.run_all(checks.formatting())
    try:
        build(CHECKOUT)
        pack(CHECKOUT)
        return _perform(arguments, rest)
    except SetupError as error:
        print(error, file=sys.stderr)
        return 1


def _perform(arguments: argparse.Namespace, rest: list[str]) -> int:
    match arguments.command:
        case "open":
            if not arguments.path and (arguments.browser or not any(map(browsers.find, BROWSERS))):
                browsers.install_if_missing(arguments.browser or "chrome")
            return open_command.run(arguments)
        case "test" if arguments.backend or arguments.real:
            suites = [f"tests/{name}" for name in ("backend", "real") if getattr(arguments, name)]
            return subprocess.call([sys.executable, "-m", "pytest", *suites], cwd=CHECKOUT)
        case "test":
            _require_browsers()
            return checks.run_all(checks.everything())
        case "bench":
            _require_browsers()
            return subprocess.call([sys.executable, "-m", "tests.benchmarks", *rest], cwd=CHECKOUT)
    print("Built dist/chrome, dist/firefox and a zip of each.")
    return 0


def _require_browsers() -> None:
    for browser in BROWSERS:
        browsers.install_if_missing(browser)
        browsers.require(browser)


if __name__ == "__main__":
    sys.exit(main())
