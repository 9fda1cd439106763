"""agentsview on the same generated sessions, with a scratch home, in a network namespace that has only loopback.

`measure` runs this module again inside the namespace. That needs Linux, with util-linux and iproute2.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

from runtree.packaging.cache import cached

VERSION = "0.46.1"
PORT = 8080
PATIENCE_SECONDS = 120


def measure(folder, needle):
    """Milliseconds to import, and to search if there is a needle. The folder is Claude Code's, or has one of each."""
    is_mixed = (folder / "codex").is_dir()
    [program] = cached(f"bench/agentsview-{VERSION}", _install).glob("lib/*/site-packages/agentsview/bin/agentsview")
    program.chmod(0o755)
    with tempfile.TemporaryDirectory(prefix="agentsview-") as home:
        environment = {
            "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin",
            "PYTHONPATH": os.pathsep.join(sys.path),
            "HOME": home,
            "CLAUDE_PROJECTS_DIR": str(folder / "claude" if is_mixed else folder),
            **({"CODEX_SESSIONS_DIR": str(folder / "codex")} if is_mixed else {}),
            "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
            "AGENTSVIEW_TELEMETRY_ENABLED": "0",
            "DO_NOT_TRACK": "1",
        }
        isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        command = [*isolated, sys.executable, "-m", __name__, program, folder, needle]
        return json.loads(subprocess.check_output(command, env=environment, cwd=home))


def _install(folder):
    venv.create(folder, with_pip=True, symlinks=True)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", f"agentsview=={VERSION}"], check=True)


def _time_import(program, folder):
    start = time.perf_counter()
    said = subprocess.check_output([program, "sync"], env=os.environ | {"AGENTSVIEW_NO_DAEMON": "1"}, text=True)
    elapsed = time.perf_counter() - start
    transcripts = len(list(Path(folder).rglob("*.jsonl")))
    assert f" {transcripts} sessions synced" in said, said
    return elapsed * 1000


def _time_search(program, needle):
    command = [program, "serve", "--no-browser", "--no-update-check", "--no-sync", f"--port={PORT}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            _wait_for(server)
            start = time.perf_counter()
            found = _get(f"search/content?pattern={needle.lower()}&include_one_shot=true&include_children=true")
            elapsed = time.perf_counter() - start
        finally:
            server.terminate()
    assert [needle in match["snippet"] for match in found["matches"]] == [True], found
    return elapsed * 1000


def _wait_for(server):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return _get("stats")
        except URLError:
            time.sleep(0.1)
    raise TimeoutError("agentsview's server did not come up")


def _get(path):
    with urlopen(f"http://127.0.0.1:{PORT}/api/v1/{path}", timeout=PATIENCE_SECONDS) as response:
        return json.load(response)


if __name__ == "__main__":
    program, folder, needle = sys.argv[1:]
    times = {"import": _time_import(program, folder)}
    print(json.dumps(times | ({"search": _time_search(program, needle)} if needle else {})))
