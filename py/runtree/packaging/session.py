"""What opening the tab needs in either browser: a process that ends with ours, and patience."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from runtree.packaging import SetupError

T = TypeVar("T")
# Starts the companion, and returns its pairing code. It is called once the browser runs, which so inherits none of the
# companion's sockets, and is not forked from a process with threads.
Pairing = Callable[[], str] | None

PATIENCE_SECONDS = 60
# Evaluated in the tab: true once it is ready, the cause if it has failed, and false until then.
TAB_STATE = """(state => state === "failed" ? document.getElementById("failure").textContent : state === "ready")(
    document.documentElement?.dataset.state)"""


@contextmanager
def running(command: Sequence[str], profile: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a browser, with its chatter in a log beside the profile, and ends it on leaving."""
    log = profile.with_name(f"{profile.name}.log")
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
    try:
        yield process
    except (EOFError, ConnectionError) as error:
        raise SetupError(
            f"{command[0]} stopped before the tab was ready. It may be open already on {profile}, "
            f"or have no screen to show on. Its log is {log}."
        ) from error
    finally:
        process.terminate()
        process.wait()


def wait_for_tab(evaluate: Callable[[str], object], pairing: Pairing = None) -> None:
    code = pairing() if pairing else None
    state = wait_until(lambda: evaluate(TAB_STATE), "the tab to be ready")
    if state is not True:
        raise SetupError(str(state))
    if code:
        # Not in the address, which the browser's history and its command line would keep.
        evaluate(f'document.dispatchEvent(new CustomEvent("pair", {{detail: {json.dumps(code)}}}))')


def wait_until(condition: Callable[[], T | None], what: str) -> T:
    """Poll a condition until its value is true, and return that value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise SetupError(f"Gave up after waiting {PATIENCE_SECONDS} s for {what}.")
        time.sleep(0.02)
    return value
