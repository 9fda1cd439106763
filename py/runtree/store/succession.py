"""Matching stored runs with the runs that a newer reader makes of their records."""

import zlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from runtree.formats.reassembly import Kept, is_placeholder
from runtree.model import Recording, Run, Status
from runtree.store import keys


class _Old(NamedTuple):
    run: Run
    records: Counter[int]  # checksums, in order


class Succession(NamedTuple):
    """Stored runs, and the new runs that replace them. The new hold every record of the old."""

    old: list[Run]
    new: list[Recording]

    @property
    def is_sound(self) -> bool:
        """Whether the new runs can be trusted.

        One that was known to be over seems to go on if the run after it has been deleted.
        """
        was_running = any(run.status is Status.RUNNING for run in self.old)
        return was_running or len(self.new) != len(self.old) or self.new[-1].run.status is not Status.RUNNING


def successions(stored: Sequence[Kept], recordings: Iterable[Recording]) -> Iterator[Succession]:
    """Match stored runs with new ones, in groups as small as the two ways of dividing the records allow.

    A stored run that is in none has lost some.
    """
    coming = (_Old(kept.run, _checksums(kept.records())) for kept in stored)
    waiting = deque[_Old]()
    old: list[_Old] = []
    new: list[Recording] = []
    surplus = Counter[int]()
    for recording in recordings:
        if any(map(is_placeholder, recording.records)):
            continue
        new.append(recording)
        surplus += _checksums(recording.records)
        while surplus and _has_next(waiting, coming) and _holds(surplus, waiting[0].records):
            surplus -= waiting[0].records
            old.append(waiting.popleft())
        if not surplus:
            yield _paired(old, new)
            old, new = [], []
    yield from _out_of_order([*old, *waiting, *coming], new)


def _paired(old: Sequence[_Old], new: list[Recording]) -> Succession:
    """Hands on to the new runs what the store knew of the old: chiefly the names that addresses may hold."""
    by_identity = {each.run.identity: each for each in new}
    for run, records in old:
        first = next(iter(records))
        holders = (each for each in new if first in map(zlib.crc32, each.records))
        heir = (by_identity.get(run.identity) or next(holders)).run
        heir.path = heir.path or run.path
        heir.had_original |= run.had_original
        _hand_on_names(run, heir)
    for each in new:
        each.run.path = each.run.path or old[-1].run.path
    return Succession([each.run for each in old], new)


def of_pool(stored: Sequence[Kept], recordings: list[Recording]) -> Iterator[Succession]:
    """The succession of a pool, which is replaced whole. Its reader drops exact repeats."""
    old = [_Old(kept.run, _checksums(kept.records())) for kept in stored]
    held = {zlib.crc32(record) for each in recordings for record in each.records}
    if all(held.issuperset(each.records) for each in old):
        yield _paired(old, recordings)


def _out_of_order(old: list[_Old], new: list[Recording]) -> Iterator[Succession]:
    """Match the runs that are left at the end: all together, or else run by run where nothing has moved."""
    records = [_checksums(each.records) for each in new]
    if old and _holds(_sum(records), _sum(each.records for each in old)):
        yield _paired(old, new)
        return
    by_identity = {each.run.identity: each for each in old}
    for recording, its_records in zip(new, records, strict=True):
        if (same := by_identity.pop(recording.run.identity, None)) and same.records == its_records:
            yield _paired([same], [recording])


def hand_on_within_pool(gone: Sequence[Recording], new: Iterable[Recording]) -> None:
    """Give the names of vanished runs to those that now hold their records, so that old addresses still work.

    This happens when a trace's top arrives, and takes in the run that stood for it.
    """
    heirs = {record: each.run for each in new for record in each.records}
    for old in gone:
        if heir := next(filter(None, map(heirs.get, old.records)), None):
            _hand_on_names(old.run, heir)


def _hand_on_names(old: Run, heir: Run) -> None:
    heir.former_names = list(dict.fromkeys([*heir.former_names, *old.former_names, *_lost_names(old, heir)]))


def _lost_names(old: Run, heir: Run) -> Iterator[str]:
    if old.id is not None and old.recorded_id != heir.recorded_id:
        yield old.id
    if keys.identity_of(old) != keys.identity_of(heir):
        yield keys.identity_of(old)
    if old.key.rpartition("-")[0] != keys.run_key(heir, 0).rpartition("-")[0]:
        yield old.key
    if old.named_session is not None and old.named_session != heir.named_session:
        yield keys.session_name(old.named_session)


def _has_next(waiting: deque[_Old], coming: Iterator[_Old]) -> bool:
    if not waiting and (following := next(coming, None)):
        waiting.append(following)
    return bool(waiting)


def _holds(whole: Counter[int], part: Counter[int]) -> bool:
    return all(whole[checksum] >= times for checksum, times in part.items())


def _sum(parts: Iterable[Counter[int]]) -> Counter[int]:
    return Counter(checksum for part in parts for checksum in part.elements())


def _checksums(records: Iterable[bytes]) -> Counter[int]:
    return Counter(map(zlib.crc32, records))
