"""The folders that the companion may read, and which of the files in them it hands out."""

import glob
import os
import stat
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from io import FileIO
from pathlib import Path

from runtree import formats
from runtree.formats.databases import is_database
from runtree.formats.files import File, expand, open_source
from runtree.formats.limits import InputError
from runtree.formats.location import Location
from runtree.model.companion import Role

Found = dict[Path, os.stat_result | OSError]

_PACKED_DATABASE = "it holds a database, which may hold sign-in secrets; unpack it first"
_LINK = "a link is not followed; name its target on the command line"


@dataclass(frozen=True)
class WatchedRoot:
    root: Path  # a folder, or a file that was named; with no link in it
    origin: str
    # None where the user named it. Any file may lie there, so each is told by its content.
    location: Location | None = field(default=None, compare=False)

    def judge(self, path: Path, found: os.stat_result | OSError) -> tuple[Role, str]:
        """A file's role, and the cause if it is skipped.

        A file that has nothing to do with traces is GONE, and so is never named.
        """
        if isinstance(found, OSError):
            is_gone = isinstance(found, FileNotFoundError | NotADirectoryError)
            return (Role.GONE, "") if is_gone else (Role.SKIPPED, f"could not be read: {found.strerror}")
        if stat.S_ISLNK(found.st_mode):
            could_matter = not self.location or os.path.isdir(path) or self.location.holds_trace(path.as_posix())  # noqa: PTH112 (never raises)
            return (Role.SKIPPED, _LINK) if could_matter else (Role.GONE, "")
        if not stat.S_ISREG(found.st_mode):
            return Role.GONE, ""
        if self.location:
            return _by_name(self.location, path.relative_to(self.root.parent).as_posix()), ""
        return self._by_content(path, found)

    def _by_content(self, path: Path, found: os.stat_result) -> tuple[Role, str]:
        is_named = path == self.root
        if not is_named and any(known.location.holds_side_file(path.as_posix()) for known in formats.FORMATS.values()):
            return Role.SIDE, ""
        if _is_named_as_database(path.as_posix()):
            return Role.DATABASE, ""
        try:
            if verdict := _role_of(File(path.as_posix(), found.st_size, 0, partial(FileIO, path), local=str(path))):
                return verdict
        except InputError:
            # The cause may quote the file, which is not known to be a trace.
            return Role.SKIPPED, "empty, damaged or unreadable; `runtree tree` on it says which"
        return (Role.SKIPPED, "not a trace in any known format") if is_named else (Role.GONE, "")


def _by_name(location: Location, path: str) -> Role:
    if location.holds_trace(path):
        return Role.DATABASE if _is_named_as_database(path) else Role.TRACE
    return Role.SIDE if location.holds_side_file(path) else Role.GONE


def _is_named_as_database(path: str) -> bool:
    return any(known.tables.is_named_so(path) for known in formats.FORMATS.values() if known.tables)


def _role_of(file: File) -> tuple[Role, str] | None:
    """A file's role by its content, with any cause. None if it holds no trace."""
    holds_trace = holds_database = False
    for each in expand([file], on_error=lambda *_: None):  # a zip that cannot be opened is no trace
        with open_source(each) as source:
            holds_database |= is_database(source)
            holds_trace = holds_trace or formats.detect(source) is not None
            if holds_trace and holds_database:
                return (Role.DATABASE, "") if source.local else (Role.SKIPPED, _PACKED_DATABASE)
    return (Role.TRACE, "") if holds_trace else None


def agents_places() -> dict[str, list[WatchedRoot]]:
    """The agents' trace folders that exist on this computer, by agent."""
    places: dict[str, list[WatchedRoot]] = defaultdict(list)
    for known in formats.FORMATS.values():
        for home in known.location.homes:
            agent = home.agent or known.label
            folder = os.path.expanduser(home.on(sys.platform, os.environ))  # noqa: PTH111 (a pattern, not a path)
            pattern = "*".join(map(glob.escape, folder.split("*")))
            roots = [Path(each).resolve() for each in sorted(glob.glob(f"{pattern}/"))]  # noqa: PTH207 (it is absolute)
            places[agent] += [WatchedRoot(root, agent, known.location) for root in roots]
    return {agent: found for agent, found in places.items() if found}


def look_at(path: Path) -> Found:
    """The status of every file at or under a path. No link is followed."""
    return dict(_walk(path)) if os.path.realpath(path.parent) == str(path.parent) else {}


def _walk(top: Path) -> Iterator[tuple[Path, os.stat_result | OSError]]:
    waiting = [top]
    while waiting:
        path = waiting.pop()
        try:
            found = path.lstat()
            if stat.S_ISDIR(found.st_mode):
                waiting += path.iterdir()
            else:
                yield path, found
        except OSError as error:
            yield path, error
