"""A real Arize Phoenix, in a network namespace that has nothing but loopback.

Its gRPC port binds every interface whatever it is told, so it must not share the machine's network. Clients join it
there through `nsenter`. This needs Linux, with util-linux and iproute2.
"""

import json
import os
import signal
import subprocess
import sys
import time
import venv
from contextlib import contextmanager, suppress

from runtree.packaging.cache import cached, fingerprint
from tests.isolation import ISOLATED, SYSTEM_PATH

REQUIREMENTS = ("arize-phoenix==20.26.1", "opentelemetry-sdk<1.46", "opentelemetry-instrumentation>=0.60b0")
URL = "http://127.0.0.1:6006"
PATIENCE_SECONDS = 180

_GET = "import sys, urllib.request; sys.stdout.buffer.write(urllib.request.urlopen(sys.argv[1], timeout=30).read())"
_RUNTREE = "import sys; from runtree.cli.main import main; sys.exit(main())"


class Phoenix:
    def __init__(self, process, environment, log):
        self._process, self._log = process, log
        self._environment = environment | {"PYTHONPATH": os.pathsep.join(sys.path)}

    def send(self, *words):
        return self._python(_RUNTREE, "send", "--endpoint", URL, *words)

    def spans(self, session_trace, count):
        """A trace's spans by name. Phoenix stores them some time after it has accepted them."""

        def stored():
            answer = self._python(_GET, f"{URL}/v1/projects/default/spans?limit=1000")
            spans = json.loads(answer.stdout)["data"] if answer.returncode == 0 else []
            found = [span for span in spans if span["context"]["trace_id"] == session_trace]
            return len(found) >= count and found

        return self._wait_for(stored, f"{count} spans")

    def wait_until_ready(self):
        ours = os.readlink("/proc/self/ns/net")  # noqa: PTH115 (a namespace's name, not a path)
        self._wait_for(lambda: os.readlink(f"/proc/{self._process.pid}/ns/net") != ours, "its namespace")  # noqa: PTH115
        self._wait_for(lambda: self._python(_GET, f"{URL}/healthz").returncode == 0, "its server")

    def _python(self, script, *words):
        enter = ["nsenter", f"--target={self._process.pid}", "--user", "--net", "--preserve-credentials"]
        command = [*enter, sys.executable, "-c", script, *words]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True, check=False)

    def _wait_for(self, look, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            if found := look():
                return found
            time.sleep(1)
        raise AssertionError(f"Phoenix did not come up with {what}:\n{self._log.read_text()[-3000:]}")


@contextmanager
def running(home):
    python = cached(f"phoenix-{fingerprint(map(str.encode, (sys.version, *REQUIREMENTS)))}", _install) / "bin/python"
    environment = {
        "PATH": SYSTEM_PATH,
        "HOME": str(home),
        "PHOENIX_WORKING_DIR": str(home),
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    }
    command, log = [*ISOLATED, python, "-m", "phoenix.server.main", "serve"], home / "phoenix.log"
    with (
        log.open("w") as out,
        subprocess.Popen(command, env=environment, cwd=home, stdout=out, stderr=out, start_new_session=True) as process,
    ):
        try:
            phoenix = Phoenix(process, environment, log)
            phoenix.wait_until_ready()
            yield phoenix
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _install(folder):
    venv.create(folder, with_pip=True, symlinks=True)
    subprocess.run(
        [folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", *REQUIREMENTS], check=True
    )
