"""The search job."""

from runtree.jobs.requests import Search
from runtree.model import Hit
from runtree.store.search import search
from runtree.worker.job import Job


async def search_store(request: Search, job: Job[list[Hit]]) -> None:
    async for hits in search(job.database, request.text, request.wanted, request.limit):
        job.deliver(hits)
