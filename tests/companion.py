"""A real `runtree serve` on free ports, with a scratch HOME, and a client that talks to it as the tab does."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from runtree.formats import FORMATS
from runtree.model.companion import Key, News, Role
from runtree.packaging import CHECKOUT

RUNTREE = [sys.executable, "-c", "from runtree.cli.main import main; raise SystemExit(main())"]
FREE_PORTS = ["--port", "0", "--grpc-port", "0"]
PATIENCE_SECONDS = 60


def environment(home):
    """Nothing in it leads out of `home`, or to somebody's backend."""
    moving = {name for known in FORMATS.values() for each in known.location.homes for name in each.moved_by}
    moving |= {"APPDATA", "LOCALAPPDATA"}
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "OTEL_"))}
    kept = {name: value for name, value in kept.items() if name not in moving}
    return kept | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PYTHONPATH": f"{CHECKOUT / 'py'}{os.pathsep}{CHECKOUT}",
    }


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


class Served:
    def __init__(self, process, home):
        self.process, self.home = process, home
        ready = json.loads(process.stdout.readline())
        self.otlp, self.grpc, self.pair = ready["otlp"], ready["grpc"], ready["pair"]
        self.received = Path(ready["received"])
        self.port, self.code = Key.parse(self.pair)
        self._token = None

    @property
    def token(self):
        self._token = self._token or self.post("/api/pair", Authorization=f"Bearer {self.code}").json()
        return self._token

    def post(self, path, body=b"", method="POST", **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
            response = connection.getresponse()
            return Reply(response.status, dict(response.headers), response.read())
        finally:
            connection.close()

    def call(self, name, **arguments):
        return self.post(f"/api/{name}", json.dumps(arguments), Authorization=f"Bearer {self.token}")

    def news(self, cursor=""):
        return News.from_json(self.call("news", cursor=cursor).json())

    def roles(self):
        """Of every listed file, by its name."""
        return {Path(file.path).name: file.role for file in self.news().files}

    def wait_for(self, name, role=Role.TRACE):
        eventually(lambda: self.roles().get(name, Role.GONE) is role)

    def read(self, path, start=0, size=2**20):
        return self.call("read", path=str(path), start=start, size=size)


@contextmanager
def serving(home, *words, variables=()):
    """`words` may name other ports. What it says on standard error is in `home / "errors"`."""
    home.mkdir(parents=True, exist_ok=True)
    command = [*RUNTREE, "serve", "--json", *FREE_PORTS, *map(str, words)]
    with (
        (home / "errors").open("a") as errors,
        subprocess.Popen(
            command, env=environment(home) | dict(variables), stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        try:
            yield Served(process, home)
        finally:
            process.terminate()


def record_refunds(home):
    """The folder into which `runtree record` has put the twelve runs of tests/refund_agent.py."""
    command = [*RUNTREE, "record", "-o", str(home / "traces"), "--", sys.executable, "-m", "tests.refund_agent"]
    subprocess.run(command, env=environment(home), check=True, capture_output=True)
    return home / "traces"
