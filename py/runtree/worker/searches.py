"""The search job."""

import asyncio
from contextlib import suppress

from runtree.analysis.query import parse
from runtree.jobs.requests import Search
from runtree.model import Hit
from runtree.store.database import Database, StoreError
from runtree.store.search import find_hits
from runtree.store.sketches import PackCache
from runtree.worker.job import Job

_cache = PackCache()
_filling = asyncio.Lock()


async def prepare(database: Database) -> None:
    """Reads the sketches before anyone asks."""
    with suppress(StoreError):  # every job meets the same fault, and tells of it
        async with _filling:
            await _cache.fill(database)


async def search_store(request: Search, job: Job[list[Hit]]) -> None:
    async with _filling:
        pass  # or both would read the same packs
    async for hits in find_hits(job.database, parse(request.text), request.wanted, request.limit, _cache):
        if hits:
            job.deliver(hits)
