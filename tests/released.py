"""The released version, or any other commit, taken from git's history and run for real."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from runtree.packaging import CHECKOUT
from runtree.packaging.cache import cached

COMMIT = "004032f"

_BUILDING = """
import importlib, pathlib
here = pathlib.Path.cwd()
package = "runtree.packaging" if (here / "py/runtree/packaging").is_dir() else "runtree.cli.extension"
build = importlib.import_module(f"{package}.build")
"""
_TABLES = _BUILDING + "build.write_price_table(here); build.write_token_table(here)"
_BUILD = _BUILDING + "build.build(here)"


def checkout(commit=COMMIT):
    """Its files, with the tables that its build writes."""

    def unpack(folder):
        archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True, check=False)
        if archive.returncode:
            pytest.skip(f"this checkout's history lacks the commit {commit}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        _run(folder, _TABLES)

    return cached(f"released-{commit}", unpack)


def extension(browser, commit=COMMIT):
    def build(folder):
        shutil.copytree(checkout(commit), folder, dirs_exist_ok=True)
        _run(folder, _BUILD)

    return cached(f"released-{commit}-built", build) / "dist" / browser


def run(script, *arguments):
    """What a script prints when the released `runtree` and `tests` are the ones that it imports."""
    return _run(checkout(), script, *arguments)


def _run(folder, script, *arguments):
    environment = os.environ | {"PYTHONPATH": str(folder / "py")}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout
