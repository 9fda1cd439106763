"""The search job."""

from runtree.analysis.query import parse
from runtree.jobs.requests import Search
from runtree.model import Hit
from runtree.store.search import find_hits
from runtree.worker.job import Job


async def search_store(request: Search, job: Job[list[Hit]]) -> None:
    async for hits in find_hits(job.database, parse(request.text), request.wanted, request.limit):
        if hits:
            job.deliver(hits)
