"""The other sessions that changed a file."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from runtree.analysis.changes.calls import is_own_call
from runtree.analysis.changes.paths import full_path
from runtree.model import Action, Event, Run, Status


class OtherSessions(NamedTuple):
    runs: Sequence[Run]  # of each session, the newest run that changed the file; newest first
    searched: int | None = None  # how many runs were looked at, where that is not all


def paths_changed(run: Run, outline: Iterable[Event]) -> set[str]:
    """The full paths of the files that a run changed.

    No content is read, so a file whose edits cancel out is among them.
    """
    made = (event for event in outline if event.action is Action.CHANGE and event.status is Status.DONE)
    return {full_path(path, run.project) for event in made if is_own_call(event) for path in event.paths}
