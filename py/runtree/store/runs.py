"""Bounded queries over run records."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from dataclasses import replace
from heapq import merge
from itertools import islice

from runtree.analysis.filters import Facets, Filter
from runtree.analysis.lineage import Holder
from runtree.analysis.waiting import under_way
from runtree.model import Run, Status
from runtree.store import codec, keys
from runtree.store.database import END, Database, Range, Table
from runtree.store.keys import Index

PAGE = 1000
KEYS_AT_ONCE = 10_000
# So many are decoded, or looked up, without a pause. More would make the page stall.
AT_ONCE = 400
DECODED_AT_ONCE = 100
MOST_FACETS = 20_000


class Runs:
    def __init__(self, database: Database, decode: Callable[[str, bytes], Run] = codec.decode_run) -> None:
        self._database, self._decode = database, decode

    async def count(self) -> int:
        return await self._database.count()

    async def count_session(self, session_token: str) -> int:
        return await self._database.count(keys.prefix(Index.SESSION, session_token))

    async def get(self, run_keys: Iterable[str]) -> list[Run]:
        """The runs with these keys. Any that is no longer stored is left out."""
        wanted = list(run_keys)
        stored = await self._database.get(Table.RUNS, wanted) if wanted else []
        found = []
        for number, (key, value) in enumerate(zip(wanted, stored, strict=True), 1):
            if value is not None:
                found.append(self._decode(key, value))
            if number % DECODED_AT_ONCE == 0:
                await asyncio.sleep(0)
        return found

    async def newest_keys(self, after: str, limit: int, last: str = "") -> list[str]:
        return await self._database.keys(Table.RUNS, Range(after, last + END, limit))

    async def session_keys(self, cursors: Sequence[tuple[str, str]], limit: int) -> list[list[str]]:
        """For each session token, the keys that come after the given one, oldest first."""
        return await self._database.find(
            [
                Range.under(keys.prefix(Index.SESSION, session_token), limit, after and keys.session_tail(after))
                for session_token, after in cursors
            ]
        )

    async def lookup(self, index: Index, values: Sequence[str], limit: int) -> list[list[str]]:
        """For each value, the keys of the newest runs that have it."""
        ranges = [Range.under(keys.prefix(index, keys.token(value)), limit) for value in values]
        found = []
        for start in range(0, len(ranges), AT_ONCE):
            found += await self._database.find(ranges[start : start + AT_ONCE])
        return found

    async def lookup_all(self, index: Index, values: Sequence[str]) -> list[list[str]]:
        found = await self.lookup(index, values, PAGE)
        for value, run_keys in zip(values, found, strict=True):
            page = run_keys
            while len(page) == PAGE:
                [page] = await self._database.find([Range.under(keys.prefix(index, keys.token(value)), PAGE, page[-1])])
                run_keys += page
        return found

    async def named(self, run_id: str, key: str) -> str | None:
        """The key of the run that an address names, or named before its records were divided anew.

        Of several runs with one id it is the oldest, unless the key names another.
        """
        holders = await self._having(Index.ID, run_id)
        if key in holders or (key and key.isascii() and not run_id and await self.get([key])):
            return key
        found = await self._having(Index.FORMER, key) or holders or await self._having(Index.FORMER, run_id)
        return min(found, key=keys.session_tail, default=None)

    async def first_of(self, session: str) -> str | None:
        """The key of a session's oldest run, also where the session has become part of another."""
        [found] = await self.session_keys([(keys.token(session), "")], 1)
        found = found or await self._having(Index.FORMER, keys.session_name(session))
        return found[0] if found else None

    async def _having(self, index: Index, value: str) -> list[str]:
        return (await self.lookup_all(index, [value]))[0] if value else []

    async def holders(self, ids: Collection[str], loaded: dict[str, Run]) -> dict[str, list[Holder]]:
        """What lineage must know of the whole store: whether each id is absent, held once, or repeated."""
        found = dict(zip(ids, await self.lookup(Index.ID, list(ids), 2), strict=True))
        others = {
            run.key: run for run in await self.get({key for each in found.values() for key in each} - loaded.keys())
        }
        return {
            run_id: [Holder(key, run.session) for key in run_keys if (run := loaded.get(key) or others.get(key))]
            for run_id, run_keys in found.items()
        }

    async def under_way(self, runs: Iterable[Run]) -> Collection[str]:
        """The keys of the runs that await the top of these runs' traces, judged by all that is stored of each."""
        awaiting = {run.key: run for run in runs if run.awaits_top}
        pools = {awaiting[key].pool or "" for key in under_way(awaiting.values())}
        found = await self.lookup_all(Index.POOL, list(pools))
        return under_way(await self.get(key for each in found for key in each))

    async def resolved(self, wanted: Filter) -> Filter:
        """The filter, told which runs are under way just now. No index can hold that."""
        if not wanted.status:
            return wanted
        [awaiting] = await self.lookup_all(Index.AWAITING, [""])
        return replace(wanted, under_way=tuple(sorted(await self.under_way(await self.get(awaiting)))))

    async def facets(self) -> list[Facets]:
        """Each combination of facets that some stored run has."""
        return [Facets(*json.loads(each)) for each in await self._database.branches(f"{Index.FACETS}\t", MOST_FACETS)]

    async def matching_keys(self, wanted: Filter, after: str, limit: int) -> list[str]:
        """The keys of the runs that a filter may admit, newest first.

        One that is under way, or not yet indexed by a facet, may turn out not to match.
        """
        # Keys count time backwards, so the latest time allowed gives the lowest key.
        lowest = max(after, "" if wanted.before is None else keys.time_key(wanted.before - 1))
        highest = keys.time_key(max(wanted.since or 1, 1)) + END if wanted.since or wanted.before else END
        prefixes = [
            keys.prefix(Index.FACETS, keys.facets_token(each))
            for each in await self.facets()
            if wanted.admits_facets(each)
        ]
        if lowest >= highest:
            return []
        ranges = [Range(prefix + lowest, prefix + highest, limit) for prefix in prefixes]
        pages = await self._database.find(ranges) if ranges else []
        running = [key for key in wanted.under_way if wanted.status == Status.RUNNING and lowest < key < highest]
        return list(islice(dict.fromkeys(merge(running, *pages)), limit))

    async def of_session(self, session: str) -> list[Run]:
        return await self.of_session_token(keys.token(session))

    async def of_session_token(self, session_token: str) -> list[Run]:
        [run_keys] = await self.keys_of_sessions([session_token])
        return [run for at in range(0, len(run_keys), PAGE) for run in await self.get(run_keys[at : at + PAGE])]

    async def keys_of_sessions(self, session_tokens: Sequence[str]) -> list[list[str]]:
        """For each session, the keys of all its runs, oldest first."""
        found = await self.session_keys([(token, "") for token in session_tokens], KEYS_AT_ONCE)
        for token, run_keys in zip(session_tokens, found, strict=True):
            page = run_keys
            while len(page) == KEYS_AT_ONCE:
                [page] = await self.session_keys([(token, page[-1])], KEYS_AT_ONCE)
                run_keys += page
        return found

    async def pages(self, wanted: Filter | None = None) -> AsyncIterator[list[Run]]:
        """Every run, or every one that a filter admits, newest first."""
        after = ""
        while page := await (self.matching_keys(wanted, after, PAGE) if wanted else self.newest_keys(after, PAGE)):
            yield [run for run in await self.get(page) if not wanted or wanted.admits(run)]
            after = page[-1]
