"""Putting a file together again from its stored runs, so that a newer reader can read it with no source at hand.

A format's `reassemble` is given the stored runs of one session, and yields the files that they came from. The store
reads each, and replaces a stored run only where the new runs hold all of its records.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from runtree.formats.values import as_record
from runtree.model import Run

_PLACEHOLDER = "runtree-placeholder"
_PLACEHOLDER_START = as_record({_PLACEHOLDER: True}).removesuffix(b"}")


class Kept(NamedTuple):
    """A stored run. Its records are read when asked for, because a session may not fit in memory."""

    run: Run
    marks: Sequence[int]
    records: Callable[[], list[bytes]]
    is_outdated: bool = True  # or else it is needed only as the context of others


class Original(NamedTuple):
    """A file as it was. Its side files come from `Format.side_files`."""

    runs: Sequence[Kept]  # in about the order in which a reader yields them
    lines: Iterable[bytes]

    @property
    def path(self) -> str:
        return self.runs[-1].run.path


def placeholder(record: dict[str, Any]) -> bytes:
    """A line that stands in for a run that the user deleted. Whatever run it is read into is thrown away."""
    return as_record({_PLACEHOLDER: True, **record})


def is_placeholder(record: bytes) -> bool:
    return record.startswith(_PLACEHOLDER_START)


def by_thread(session: Sequence[Kept]) -> Iterator[Original]:
    """The files of a format that has one for each thread, and whose runs hold its lines in order."""
    for runs in files_of(session, lambda run: run.thread or run.identity):
        yield Original(runs, (record for kept in runs for record in kept.records()))


def numbered(
    runs: Sequence[Kept], stand_in: Callable[[str], Iterable[dict[str, Any]]], followed_mark: int
) -> Iterator[bytes]:
    """The lines of a file whose runs' positions count up by one. `stand_in` gives the records of a run with an id."""
    position = runs[0].run.position
    for kept in runs:
        while (position := position + 1) <= kept.run.position:
            is_nearest = position == kept.run.position
            yield from map(placeholder, stand_in((is_nearest and kept.run.follows) or f"deleted-{position}"))
        yield from kept.records()
    if followed_mark in runs[-1].marks:
        yield from map(placeholder, stand_in(f"deleted-{position}"))


def files_of(session: Iterable[Kept], name_of: Callable[[Run], Hashable]) -> Iterator[list[Kept]]:
    """The runs of each file, in order. Runs that claim one place in it came from different versions of the file."""
    for runs in grouped(session, name_of):
        runs.sort(key=lambda kept: (kept.run.position, -len(kept.marks), kept.run.key))
        yield from _versions(runs)


def grouped(session: Iterable[Kept], name_of: Callable[[Run], Hashable]) -> list[list[Kept]]:
    groups: dict[Hashable, list[Kept]] = defaultdict(list)
    for kept in session:
        groups[name_of(kept.run)].append(kept)
    return list(groups.values())


def _versions(runs: list[Kept]) -> list[list[Kept]]:
    """Sort runs into the versions of their file.

    The first has the fullest copy of each run. Each other begins with the runs that it shares with an earlier.
    """
    versions: list[list[Kept]] = []
    home: dict[str | None, list[Kept]] = {}  # by run id
    seen: set[str] = set()
    for kept in runs:
        run = kept.run
        version = home.get(run.follows) if run.follows else None
        version = version or (versions[0] if versions else None)
        if version is None or version[-1].run.position == run.position or run.identity in seen:
            shared = (each for each in version or () if each.run.position < run.position)
            versions.append(version := [each for each in shared if each.run.identity != run.identity])
        version.append(kept)
        home.setdefault(run.recorded_id, version)
        seen.add(run.identity)
    return versions
