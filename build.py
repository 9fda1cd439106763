"""Sets up .venv, then builds, opens, tests or benchmarks the extension."""

import os
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
VENV = CHECKOUT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up() -> None:
    """Installs the project and its tools, unless that was done for this very pyproject.toml in this very place."""
    wanted = bytes(CHECKOUT) + b"\n" + (CHECKOUT / "pyproject.toml").read_bytes()
    installed = VENV / "installed"
    if installed.exists() and installed.read_bytes() == wanted:
        return
    print("Setting up .venv", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[dev]"], cwd=CHECKOUT):
        sys.exit("pip could not install the project's tools; its message is above.")
    installed.write_bytes(wanted)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before anything has checked the version)
        sys.exit("Runtree needs Python 3.11 or later.")
    set_up()
    command = [str(PYTHON), "-m", "runtree.cli.tasks", *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    # Taking this process's place lets signals reach the task.
    os.execv(PYTHON, command)
