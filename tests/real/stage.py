"""Runs one program beside the scripted model, in a network namespace that has nothing but loopback.

This needs Linux, with util-linux and iproute2. What the model was asked, and what it served, are left in the folder.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from runtree.packaging import CHECKOUT
from tests.isolation import ISOLATED, SYSTEM_PATH
from tests.real.model import Unrecorded, serving
from tests.real.programs import BEFORE, FILE, PROGRAMS, variables

PATIENCE_SECONDS = 600
# Whatever the program leaves running ends with it.
_ENDING_TOGETHER = ["unshare", "--pid", "--mount-proc", "--kill-child"]


def perform(name, installed, folder):
    """Returns the served replies. The program's HOME is `home` in the folder, and it works in `project`."""
    for each in ("home", "project", "tmp"):
        (folder / each).mkdir()
    (folder / "project" / FILE).write_text(BEFORE)
    environment = {
        "PATH": os.pathsep.join([*map(str, installed.folders), SYSTEM_PATH]),
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
    }
    command = [*ISOLATED, *_ENDING_TOGETHER, sys.executable, "-m", "tests.real.stage", name, folder]
    environment["PYTHONPATH"] = os.pathsep.join([str(CHECKOUT / "py"), str(CHECKOUT)])
    done = subprocess.run(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        cwd=folder / "project",
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    assert done.returncode == 0, f"{name} did not finish its script; see its output, and {folder}"
    return json.loads((folder / "served.json").read_text())


def _inside(name, folder):
    program = PROGRAMS[name]
    with serving(program.steps, program.substeps) as server:
        os.environ.update(variables(server.url))
        try:
            for command in program.commands(folder / "home", server):
                subprocess.run(command, check=True)
        finally:
            (folder / "requests.json").write_text(json.dumps(server.requests, indent=1))
    recorded = [reply for reply in server.replies if not isinstance(reply.said, Unrecorded)]
    served = [reply.tokens | {"tool": reply.call and reply.call.name} for reply in recorded]
    (folder / "served.json").write_text(json.dumps(served))
    if any(server.steps.values()) or len(server.requests) != len(server.replies):
        sys.exit(f"{len(server.requests)} requests had {len(server.replies)} replies, and left these: {server.steps}")


if __name__ == "__main__":
    _inside(sys.argv[1], Path(sys.argv[2]))
