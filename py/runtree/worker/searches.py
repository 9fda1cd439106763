"""The search job."""

from runtree.analysis.filters import Filter
from runtree.store.search import search
from runtree.worker.job import Job


async def search_store(job: Job) -> None:
    arguments = job.arguments
    async for hits in search(job.database, arguments["text"], Filter(**arguments["filter"]), arguments["limit"]):
        job.progress(hits)
