"""A session's files, put together again from its stored runs."""

import json
from collections.abc import Iterator, Sequence

from runtree.formats.claude_code.origin import SIDECAR_START, is_named_for_session
from runtree.formats.claude_code.transcript import FOLLOWED
from runtree.formats.reassembly import Kept, Original, files_of, placeholder
from runtree.model import Run


def reassemble(session: Sequence[Kept]) -> Iterator[Original]:
    main_paths = {kept.run.path for kept in session if _is_turn(kept.run)}

    def file_name(run: Run) -> tuple[str | None, str]:
        """Identifies the file that a run came from.

        A main file may have been imported under several paths. Subagents were once written inside it.
        """
        is_main = run.path in main_paths or is_named_for_session(run.path)
        return run.links and run.links.session, "" if is_main else run.path

    for runs in files_of(session, file_name):
        yield Original(runs, _lines(runs))


def _is_turn(run: Run) -> bool:
    return run.links is not None and run.thread == run.links.session


def _lines(runs: Sequence[Kept]) -> Iterator[bytes]:
    """The lines of a file.

    Each turn is put back on the line where it began, since a record with no uuid is known by its line number.
    """
    written, present = 0, {kept.run.recorded_id for kept in runs}
    for kept in runs:
        lines = [record for record in kept.records() if not record.startswith(SIDECAR_START)]
        run, before = kept.run, []
        if _is_turn(run) and run.follows and run.follows not in present:
            present.add(run.follows)
            before = [_deleted_turn(run.follows)]
        if _is_turn(run) and (before or written or json.loads(lines[0]).get("type") == "user"):
            before += [b"{}" if before else b""] * (run.position - 1 - written - len(before))
        yield from (*before, *lines)
        written += len(before) + len(lines)
    if FOLLOWED in runs[-1].marks:
        yield _deleted_turn("deleted")


def _deleted_turn(run_id: str) -> bytes:
    return placeholder({"type": "user", "uuid": run_id, "message": {"content": run_id}})
