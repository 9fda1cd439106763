"""The commands of build.py, which runs this module inside .venv. Each builds first."""

import argparse
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from runtree.cli import open as open_command
from runtree.cli.extension import BROWSERS, CHECKOUT, SetupError, browsers, pins
from runtree.cli.extension.build import build, pack, store_zip
from runtree.cli.extension.cache import cached
from runtree.cli.extension.downloads import node_tool, run

Command = Sequence[str | Path]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 build.py", description="Build the extension into dist, and then:")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    open_command.add_command(commands)
    test = commands.add_parser("test", help="run lint, types, unit tests and both browser suites")
    test.add_argument("--backend", action="store_true", help="instead, test sending to a real tracing backend")
    commands.add_parser("bench", add_help=False, help="run the benchmarks; further arguments go to them")
    arguments, rest = parser.parse_known_args()
    if rest and arguments.command != "bench":
        parser.error(f"unrecognized arguments: {shlex.join(rest)}")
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
        case "test" if arguments.backend:
            return _run_all({"backend": [_tool("pytest"), "tests/backend"]})
        case "test":
            _require_browsers()
            return _run_all(_checks())
        case "bench":
            _require_browsers()
            return subprocess.call([sys.executable, "-m", "tests.benchmarks", *rest], cwd=CHECKOUT)
    print("Built dist/chrome, dist/firefox and a zip of each.")
    return 0


def _require_browsers() -> None:
    for browser in BROWSERS:
        browsers.install_if_missing(browser)
        browsers.require(browser)


def _checks() -> dict[str, Command]:
    return {
        "ruff check": [_tool("ruff"), "check"],
        "ruff format": [_tool("ruff"), "format", "--check"],
        "mypy": [_tool("mypy")],
        "import-linter": [_tool("lint-imports")],
        "addons-linter": [node_tool("node"), _addons_linter(), store_zip(CHECKOUT, "firefox")],
        "pytest": [_tool("pytest")],
    }


def _run_all(checks: dict[str, Command]) -> int:
    """A failed check does not stop the others, so that one run shows everything that is wrong."""
    failed = []
    for name, command in checks.items():
        print(f"\n== {name}", flush=True)
        if subprocess.call(command, cwd=CHECKOUT):
            failed.append(name)
    print(f"\nFailed: {', '.join(failed)}" if failed else "\nAll checks passed.")
    return 1 if failed else 0


def _tool(name: str) -> Path:
    return Path(sysconfig.get_path("scripts"), name)


def _addons_linter() -> Path:
    def install(folder: Path) -> None:
        package = f"addons-linter@{pins.ADDONS_LINTER_VERSION}"
        run(node_tool("npm"), "install", "--prefix", folder, "--ignore-scripts", "--no-audit", package, cwd=folder)

    return (
        cached(f"addons-linter-{pins.ADDONS_LINTER_VERSION}", install) / "node_modules/addons-linter/bin/addons-linter"
    )


if __name__ == "__main__":
    sys.exit(main())
