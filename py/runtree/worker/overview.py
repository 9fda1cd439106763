"""The overview's job."""

import asyncio
from functools import cache
from typing import Any

from runtree.analysis.overview.answers import Answer
from runtree.analysis.overview.slices import DAY_MS, Zone
from runtree.jobs.requests import SumUp
from runtree.store.overview import queries, refreshing
from runtree.store.overview.sessions import Recent
from runtree.worker.job import Job

PARTIAL_ANSWER_SECONDS = 1.5


class Summing:
    def __init__(self) -> None:
        # It outlives the job that began it. Cancelling it while it waits for the store's lock would never free that.
        self._refreshing: asyncio.Future[None] | None = None
        self._memory: queries.Memory = {}
        self._recent = Recent()

    async def __call__(self, request: SumUp, job: Job[Answer]) -> Answer:
        database, zone = job.database, zone_of(job.host.scope)
        while True:
            if await refreshing.is_stale(database, zone):
                await self._refresh(request, job, zone)
            found = await queries.ask(database, request.question, zone, self._memory)
            if not await refreshing.is_stale(database, zone):
                return found
            job.deliver(found)

    async def _refresh(self, request: SumUp, job: Job[Answer], zone: Zone) -> None:
        if self._refreshing is None or self._refreshing.done():
            self._refreshing = asyncio.ensure_future(refreshing.refresh(job.database, zone, self._recent))
        work = self._refreshing
        while (await asyncio.wait([work], timeout=PARTIAL_ANSWER_SECONDS))[1]:
            job.deliver(await queries.ask(job.database, request.question, zone, self._memory))
        work.result()


def zone_of(scope: Any) -> Zone:
    @cache
    def offset_at(time: float) -> float:
        return float(scope.Date.new(float(time)).getTimezoneOffset()) * -60_000

    def offset_ms(time: float) -> float:
        """The time zone's offset at a time.

        Each call to JavaScript costs, so the exact time is asked about only on a day when the clocks change.
        """
        midnight = time // DAY_MS * DAY_MS
        return offset_at(midnight if offset_at(midnight) == offset_at(midnight + DAY_MS) else time)

    return Zone(scope.Intl.DateTimeFormat.new().resolvedOptions().timeZone, offset_ms)
