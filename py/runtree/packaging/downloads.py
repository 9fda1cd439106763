"""Fetches pinned packages with npm and pip, so that the user's own registry settings apply."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from runtree.packaging import SetupError
from runtree.packaging.cache import cached
from runtree.packaging.files import Files, read_folder, write_folder
from runtree.packaging.pins import PYODIDE_PLATFORM, PYODIDE_PYTHON, Pin


def npm_package(pin: Pin) -> Path:
    """The folder that holds the package's files."""

    def fetch(folder: Path) -> None:
        run(node_tool("npm"), "pack", f"{pin.name}@{pin.version}", cwd=folder)
        with tarfile.open(verified(folder, pin)) as archive:
            files = {member.name: file.read() for member in archive if (file := archive.extractfile(member))}
        write_folder(folder, files)

    return cached(_cache_name(pin), fetch) / "package"


def wheel(pin: Pin) -> Files:
    """A wheel's files, without native code."""
    files = _wheel(pin, "3.11", "manylinux2014_x86_64", "manylinux_2_28_x86_64")
    return {name: data for name, data in files.items() if not name.endswith((".so", ".c", ".pyi"))}


def webassembly_wheel(pin: Pin) -> Files:
    return _wheel(pin, PYODIDE_PYTHON, PYODIDE_PLATFORM)


def _wheel(pin: Pin, python: str, *platforms: str) -> Files:
    def fetch(folder: Path) -> None:
        download = (sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:")
        # The hash picks the file among those that these platforms allow, whichever machine this is.
        requirement = folder / "requirement.txt"
        requirement.write_text(f"{pin.name}=={pin.version} --hash=sha256:{pin.sha256}")
        allowed = (f"--python-version={python}", *(f"--platform={each}" for each in platforms))
        run(*download, *allowed, "--requirement", requirement, cwd=folder)
        requirement.unlink()
        with zipfile.ZipFile(verified(folder, pin)) as archive:
            archive.extractall(folder / "package")

    return read_folder(cached(_cache_name(pin), fetch) / "package")


def verified(folder: Path, pin: Pin) -> Path:
    """The one file in the folder, provided that it is the pinned one."""
    (download,) = folder.iterdir()
    found = hashlib.sha256(download.read_bytes()).hexdigest()
    if found != pin.sha256:
        raise SetupError(f"{download.name}: its SHA-256 is {found}, but {pin.sha256} is pinned")
    return download


def node_tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise SetupError(f"{name} was not found. Building the extension needs Node.js 20 or later, with npm.")
    return path


def run(*command: str | Path, cwd: Path) -> str:
    """Runs a tool and returns its output, which the user sees only if it fails."""
    result = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    output = result.stdout.decode(errors="replace")
    if result.returncode:
        raise SetupError(f"{' '.join(map(str, command))} failed:\n{output}")
    return output


def _cache_name(pin: Pin) -> str:
    return f"{pin.name.replace('/', '-')}-{pin.version}-{pin.sha256[:16]}"
