"""The current releases of other makers' programs, installed into the cache from their own packages."""

import json
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from runtree.packaging.cache import cached, fingerprint
from runtree.packaging.downloads import node_tool
from tests.isolation import ISOLATED, SYSTEM_PATH

# The build is content with an older Node.js than these programs are.
NODE = "node@24"
_COMMANDS = "node_modules/.bin"


class Installed(NamedTuple):
    releases: list[str]
    """The packages that were asked for, each with its version."""
    folders: list[Path]
    """Where its commands are."""


def from_npm(package):
    npm = node_tool("npm")
    release = f"{package}@{_output(npm, 'view', package, 'version')}"
    install_into = [npm, "install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"]
    node = cached(f"real-{NODE}", lambda folder: _output(*install_into, folder, NODE)) / _COMMANDS

    def install(folder):
        _output(*install_into, folder, "--ignore-scripts", release)
        # An install script may start the program, so it runs isolated too.
        with TemporaryDirectory() as home:
            environment = {"HOME": home, "PATH": f"{node}:{SYSTEM_PATH}", "npm_config_offline": "true"}
            _output(*ISOLATED, npm, "rebuild", "--prefix", folder, package, env=environment)

    return Installed([release], [cached(f"real-{release.lstrip('@').replace('/', '-')}", install) / _COMMANDS, node])


def from_pypi(*packages):
    report = _output(*_pip(sys.executable), "--dry-run", "--ignore-installed", "--no-deps", "--report=-", *packages)
    current = [(each["metadata"]["name"], each["metadata"]["version"]) for each in json.loads(report)["install"]]

    def install(folder):
        venv.create(folder, with_pip=True, symlinks=True)
        _output(*_pip(folder / "bin/python"), "--no-compile", *packages)

    folder = cached(f"real-{current[0][0]}-{fingerprint([repr((sys.version, packages, current)).encode()])}", install)
    # One package may have held another back.
    listed = json.loads(_output(folder / "bin/python", "-m", "pip", "list", "--format=json"))
    releases = [f"{each['name']} {each['version']}" for each in listed if each["name"] in dict(current)]
    return Installed(releases, [folder / "bin"])


def _pip(python):
    return [python, "-m", "pip", "install", "--quiet"]


def _output(*command, env=None):
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
