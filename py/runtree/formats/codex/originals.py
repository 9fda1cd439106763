"""A session's rollout files, put together again from its stored runs."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from runtree.formats.reassembly import Kept, Original, files_of, numbered
from runtree.formats.rollout import FOLLOWED_MARK, unwrap
from runtree.model import Run

# The turns of a file that a revert began are numbered on from the time, in milliseconds.
_FIRST_REVERTED_POSITION = 10**9


def reassemble(session: Sequence[Kept]) -> Iterator[Original]:
    for runs in files_of(session, _file_name):
        # Only the first turn's records say whose file it is.
        if runs[0].run.position == 1 or unwrap(json.loads(runs[0].records()[0])).kind == "session_meta":
            yield Original(runs, numbered(runs, _deleted_turn, FOLLOWED_MARK))


def _file_name(run: Run) -> tuple[str | None, str]:
    return run.thread, run.path.rpartition("/")[2] if run.position > _FIRST_REVERTED_POSITION else ""


def _deleted_turn(turn_id: str) -> Iterator[dict[str, Any]]:
    for kind in ("task_started", "user_message", "task_complete"):
        yield {"type": "event_msg", "payload": {"type": kind, "turn_id": turn_id, "message": turn_id}}
