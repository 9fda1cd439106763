"""What `build.py test` runs, side by side."""

import os
import re
import subprocess
import sysconfig
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from runtree.packaging import CHECKOUT, pins
from runtree.packaging.build import store_zip
from runtree.packaging.cache import cached
from runtree.packaging.downloads import node_tool, npm_package, run

Command = Sequence[str | Path]


@dataclass(frozen=True)
class _Outcome:
    name: str
    passed: bool
    seconds: float
    output: str

    def report(self) -> str:
        if not self.passed:
            return f"\n== {self.name}: FAILED in {self.seconds:.0f} s\n{self.output}\n"
        # Of a check that passes, only pytest's last line is news. addons-linter warns for pages about vendor code.
        counts = "".join(f" ({each})" for each in re.findall(r"^(\d+ passed.*) in ", self.output, re.MULTILINE))
        return f"== {self.name}: passed in {self.seconds:.0f} s{counts}"


def everything() -> dict[str, Command]:
    """All the checks, longest first. A core that comes free takes the next, so all finish at about the same time."""
    return {
        "Firefox tests": _pytest("tests/browser", "-k", "firefox"),
        # Not `-k chrome`: a test that names neither browser must run too.
        "Chrome tests": _pytest("tests/browser", "-k", "not firefox"),
        **_unit_tests(),
        "addons-linter": [node_tool("node"), _addons_linter(), store_zip(CHECKOUT, "firefox")],
        **_static_checks(),
    }


def quick() -> dict[str, Command]:
    """The checks that need no browser, no real samples and no generated cases."""
    return _unit_tests("-m", "not slow and not hypothesis") | _static_checks()


def _unit_tests(*options: str) -> dict[str, Command]:
    """The unit tests, in two halves for two cores."""
    return {
        "unit tests": _pytest("tests/unit", "--ignore=tests/unit/formats", *options),
        "unit tests of formats": _pytest("tests/unit/formats", *options),
    }


def _static_checks() -> dict[str, Command]:
    return {
        "mypy": [_tool("mypy")],
        "import-linter": [_tool("lint-imports"), "--no-logo"],
        "ruff check": [_tool("ruff"), "check"],
        "ruff format": [_tool("ruff"), "format", "--check"],
        **{name: [*command, "--check"] for name, command in _formatters().items()},
    }


def _formatters() -> dict[str, Command]:
    """For all but Python. djhtml only indents, since other space in a template would show on the page."""
    prettier: Command = [node_tool("node"), npm_package(pins.PRETTIER) / "bin/prettier.cjs", "--print-width=120"]
    return {
        "prettier": [*prettier, "static/**/*.{js,css}", "py/**/*.mjs", "tests/benchmarks/*.js"],
        "djhtml": [_tool("djhtml"), "--tabwidth=2", "py/runtree/views"],
    }


def formatting() -> dict[str, Command]:
    """The commands that rewrite files, so that the checks of format pass."""
    prettier, djhtml = _formatters().values()
    return {"ruff format": [_tool("ruff"), "format"], "prettier": [*prettier, "--write"], "djhtml": djhtml}


def _pytest(*arguments: str) -> Command:
    return [_tool("pytest"), "--quiet", *arguments]


def run_all(checks: dict[str, Command]) -> int:
    """Run the checks, and return an exit status. One that fails does not stop the others."""
    print(f"Running {', '.join(checks)}. Each is reported when it ends.", flush=True)
    failed = []
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for future in as_completed([pool.submit(_perform, *check) for check in checks.items()]):
            outcome = future.result()
            print(outcome.report(), flush=True)
            if not outcome.passed:
                failed.append(outcome.name)
    finally:
        pool.shutdown(cancel_futures=True)  # After Ctrl-C, the checks that are waiting must not start.
    print(f"\nFailed: {', '.join(failed)}" if failed else "\nAll checks passed.")
    return 1 if failed else 0


def _perform(name: str, command: Command) -> _Outcome:
    start = time.monotonic()
    result = subprocess.run(command, cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    output = result.stdout.decode(errors="replace").strip()
    return _Outcome(name, result.returncode == 0, time.monotonic() - start, output)


def _tool(name: str) -> Path:
    return Path(sysconfig.get_path("scripts"), name)


def _addons_linter() -> Path:
    def install(folder: Path) -> None:
        package = f"addons-linter@{pins.ADDONS_LINTER_VERSION}"
        run(node_tool("npm"), "install", "--prefix", folder, "--ignore-scripts", "--no-audit", package, cwd=folder)

    folder = cached(f"addons-linter-{pins.ADDONS_LINTER_VERSION}", install)
    return folder / "node_modules/addons-linter/bin/addons-linter"
