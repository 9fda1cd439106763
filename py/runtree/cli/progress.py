"""A bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from runtree.api.loading import OnProgress
from runtree.cli.output import console

PATIENCE = 0.3  # seconds


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.progress import Progress

    bar = Progress(console=console(sys.stderr), transient=True, redirect_stdout=False, redirect_stderr=False)
    due, task = time.monotonic() + PATIENCE, bar.add_task("", total=None)

    def report(stage: str, done: int, total: int) -> None:
        bar.update(task, description=stage, completed=min(done, total), total=total or None)
        if time.monotonic() > due:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
