"""A session's files, put together again from its stored runs."""

from collections.abc import Iterator, Sequence
from typing import Any

from runtree.formats.reassembly import Kept, Original, files_of, numbered
from runtree.formats.rollout import FOLLOWED_MARK


def reassemble(session: Sequence[Kept]) -> Iterator[Original]:
    for runs in files_of(session, lambda run: run.thread):
        # Only the first run's records say whose file it is.
        if runs[0].run.position == 1:
            yield Original(runs, numbered(runs, _deleted_run, FOLLOWED_MARK))


def _deleted_run(run_id: str) -> Iterator[dict[str, Any]]:
    for kind in ("run_started", "run_succeeded"):
        yield {"type": "agent_event", "payload": {"type": kind, "runId": run_id}}
