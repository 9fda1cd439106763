"""Where files come from, which of those the user has added, and keeping the index true to them."""

import asyncio
import json
import os
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from runtree.companion import private, spool
from runtree.companion.index import Index, IndexEntry
from runtree.companion.mirrors import Mirrors
from runtree.companion.places import Found, WatchedRoot, agents_places, look_at
from runtree.formats.location import Location
from runtree.model.companion import RECEIVED, Listed, Role, TraceOrigin

PORTION = 100  # files judged by their content at a time, newest first, so that the tab need not wait for the last


class _Stamp(NamedTuple):
    size: int = 0
    modified: float = 0
    inode: int = 0


class Origins:
    def __init__(self, data: Path, received: Path, named: Iterable[Path]) -> None:
        self.index = Index()
        self._mirrors = Mirrors(self.index, data / "companion" / "rows")
        self._file = data / "companion" / "agents.json"
        self._own = {str(path): [WatchedRoot(path, str(path))] for path in map(Path.resolve, named)}
        self.asked = set(self._own)  # the origins that the user asked for, until they are listed
        self._own[RECEIVED] = [WatchedRoot(received, RECEIVED, Location(traces=(spool.PATTERN,)))]
        self._agents = agents_places()
        self._added = self._remembered() | set(self._own)
        self._sizes: dict[str, tuple[int, int]] = {}  # of the agents that are not added
        self._judged: dict[Path, _Stamp] = {}  # so that a file is judged again only once it has changed
        self._turn = asyncio.Lock()

    def places(self) -> list[WatchedRoot]:
        """The folders of the added origins. A file that lies in two belongs to the first."""
        return [place for origin, places in self._all().items() if origin in self._added for place in places]

    def describe(self) -> list[TraceOrigin]:
        files, sizes = Counter[str](), Counter[str]()
        for file in self.index.present():
            if file.role is Role.TRACE:
                files[file.origin] += 1
                sizes[file.origin] += file.size
        described = []
        for origin in self._all():
            label = "OTLP receiver" if origin == RECEIVED else origin
            if origin in self._added:
                described.append(TraceOrigin(origin, label, True, files[origin], sizes[origin]))
            else:
                described.append(TraceOrigin(origin, label, False, *self._sizes.get(origin, (0, 0))))
        return described

    async def discover(self) -> None:
        """Notice an agent that has begun to keep traces."""
        agents = await asyncio.to_thread(agents_places)
        if agents != self._agents:
            self._agents = agents
            await self.measure()
            self.index.announce()

    async def measure(self) -> None:
        """Count the files and bytes of each agent that is not added. Nothing else is learnt of those."""
        for agent, places in self._agents.items():
            if agent not in self._added:
                self._sizes[agent] = await asyncio.to_thread(_size_of, places)

    async def add(self, origins: Collection[str]) -> None:
        """Add origins and list their files. Adding one again asks for all its files again."""
        known = self._all().keys() & origins
        self._added |= known
        self.asked |= known
        self.index.announce()
        self._remember(self._remembered() | (known & self._agents.keys()))
        await self.look([place.root for origin in known for place in self._all()[origin]])

    async def remove(self, origin: str) -> None:
        if origin != RECEIVED:
            async with self._turn:
                self._added.discard(origin)
                self.asked.discard(origin)
                self._own.pop(origin, None)
                self._remember(self._remembered() - {origin})
                await self.measure()
                self._forget(file for file in self.index.present() if file.origin == origin)
                self.index.announce()
            await self.look([place.root for place in self.places()])  # another origin may hold the same files

    async def look(self, paths: Collection[Path]) -> None:
        """Bring the index up to date with what is at and under these paths."""
        async with self._turn:
            asked = {place.origin for place in self.places() if place.root in paths} & self.asked
            found = await asyncio.to_thread(_look_at_all, paths)
            self._drop_missing(paths, found)
            due = sorted(found, key=lambda path: _stamp(found[path]).modified, reverse=True)
            # Judging by name is quick, and the tab does best to hear of traces and their side files at once.
            size = PORTION if any(place.location is None for place in self.places()) else max(len(due), 1)
            for start in range(0, len(due), size):
                portion = {path: found[path] for path in due[start : start + size]}
                for entry in await asyncio.to_thread(self._judge, portion, asked):
                    self.index.put(entry)
                    if entry.listed.role is Role.DATABASE:
                        self._mirrors.note(entry.listed)
            await self._mirrors.refresh()
            if asked:
                self.asked -= asked
                self.index.announce()

    def _drop_missing(self, paths: Collection[Path], found: Found) -> None:
        """Forget the files that lay under a changed folder and are no longer there."""
        folders = [path for path in paths if not isinstance(found.get(path), os.stat_result)]
        if beginnings := tuple(f"{folder.as_posix()}/" for folder in folders):
            there = {path.as_posix() for path in found}
            inside = (file for file in self.index.present() if file.path.startswith(beginnings))
            # A database's threads lie inside it.
            self._forget(file for file in inside if there.isdisjoint((file.path, file.path.rpartition("/")[0])))

    def _judge(self, files: Found, asked: set[str]) -> list[IndexEntry]:
        """The index entries for those of the files that are new or have changed."""
        places, entries = self.places(), []
        for path, found in files.items():
            holders = [place for place in places if path.is_relative_to(place.root)]
            is_asked, stamp = any(place.origin in asked for place in holders), _stamp(found)
            if not holders or (self._judged.get(path) == stamp and not is_asked):
                continue
            self._judged[path] = stamp
            if isinstance(found, OSError):
                del self._judged[path]  # files come and go without end
            old, (origin, role, cause) = self.index.get(path.as_posix()), _verdict(holders, path, found)
            if role is not Role.GONE:
                is_asked = is_asked or bool(old and old.is_asked)
                listed = Listed(path.as_posix(), origin, role, stamp.size, stamp.modified, is_asked, cause)
                entries.append(IndexEntry(listed, stamp.inode))
            elif old:
                entries.append(IndexEntry(Listed(old.path, old.origin, Role.GONE)))
        return entries

    def _forget(self, files: Iterable[Listed]) -> None:
        for file in list(files):
            self._judged.pop(Path(file.path), None)
            self.index.put(IndexEntry(Listed(file.path, file.origin, Role.GONE)))

    def _all(self) -> dict[str, list[WatchedRoot]]:
        return self._agents | self._own

    def _remembered(self) -> set[str]:
        try:
            return set(json.loads(self._file.read_bytes()))
        except FileNotFoundError:
            return set()
        except (ValueError, TypeError) as error:
            raise OSError(f"{self._file}: it is damaged; delete it, and add the agents again") from error

    def _remember(self, agents: set[str]) -> None:
        private.write(self._file, json.dumps(sorted(agents)).encode())


def _stamp(found: os.stat_result | OSError) -> _Stamp:
    if isinstance(found, OSError):
        return _Stamp()
    return _Stamp(found.st_size, found.st_mtime * 1000, found.st_ino)


def _verdict(holders: list[WatchedRoot], path: Path, found: os.stat_result | OSError) -> tuple[str, Role, str]:
    """The first origin that wants the file, with the file's role and any cause."""
    for place in holders:
        role, cause = place.judge(path, found)
        if role is not Role.GONE:
            return place.origin, role, cause
    return "", Role.GONE, ""


def _look_at_all(paths: Iterable[Path]) -> Found:
    return {path: found for top in paths for path, found in look_at(top).items()}


def _size_of(places: list[WatchedRoot]) -> tuple[int, int]:
    """How many traces these folders hold, and how many bytes."""
    sizes = {
        path: _stamp(found).size
        for place in places
        for path, found in look_at(place.root).items()
        if place.judge(path, found)[0] in (Role.TRACE, Role.DATABASE)
    }
    return len(sizes), sum(sizes.values())
