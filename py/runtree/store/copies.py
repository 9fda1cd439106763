"""Comparing a newly read run with the stored copies that have its identity."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from runtree.model import Recording, Run
from runtree.model.recording import SIDE_MARK
from runtree.store import layout, versions
from runtree.store.plans import Outcome


class Copy(NamedTuple):
    run: Run
    marks: Counter[int]  # counted, because a record that comes again, such as an earlier title, is a new fact


def judge(recording: Recording, copies: Sequence[Copy]) -> tuple[Outcome, Copy | None]:
    """Whether a run is new, an update or unchanged, and the stored copy that it matches.

    An equal copy is the best match, then one that the new run extends, then one that is richer.
    """
    if not copies:
        return Outcome.ADDED, None
    marks = Counter(layout.marks(recording))
    own = _without_side_files(marks)
    made_by = recording.run.versions if recording.is_restored else versions.current(recording.run.source)
    # Marks of two readers cannot be compared. A copy of other versions is compared once it has been rebuilt.
    alike = [(copy, _without_side_files(copy.marks)) for copy in copies if copy.run.versions == made_by]
    if recording.run.revision and alike and all(copy.marks != marks or copy.run.not_rebuilt for copy, _ in alike):
        # A run that is rewritten in place conflicts with no copy of itself. The later state stands.
        copy = alike[0][0]
        return Outcome.UNCHANGED if list(recording.run.revision) < list(copy.run.revision) else Outcome.UPDATED, copy
    if equal := next((copy for copy, its in alike if own == its), None):
        is_mended = equal.run.not_rebuilt and not recording.run.not_rebuilt
        return Outcome.UNCHANGED if marks <= equal.marks and not is_mended else Outcome.UPDATED, equal
    if extended := next((copy for copy, its in alike if own > its), None):
        return Outcome.UPDATED, extended
    if richer := next((copy for copy, its in alike if own < its), None):
        return Outcome.UNCHANGED, richer
    for copy in copies:
        if copy.run.damage:
            return Outcome.UPDATED, copy
        if copy.run.not_rebuilt:  # it has an older reader's marks, so only their number tells
            is_whole = own.total() >= _without_side_files(copy.marks).total()
            return Outcome.UPDATED if is_whole else Outcome.UNCHANGED, copy
    return Outcome.ADDED, None


def _without_side_files(marks: Counter[int]) -> Counter[int]:
    return Counter({mark: times for mark, times in marks.items() if mark < SIDE_MARK})
