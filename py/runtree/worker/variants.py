"""The jobs that group runs by their path."""

from runtree.analysis.variants.answers import Answer, Offer
from runtree.jobs.requests import FindVariants, OfferComparisons
from runtree.store.variants import offers, queries
from runtree.worker.job import Job
from runtree.worker.overview import zone_of


async def find(request: FindVariants, job: Job[tuple[int, int]]) -> Answer:
    zone = zone_of(job.host.scope)
    return await queries.ask(job.database, request.question, zone.offset_ms, lambda *counts: job.progress(counts))


async def offer(request: OfferComparisons, job: Job[None]) -> list[Offer]:
    return await offers.offers_for(job.database, request.key, request.parent_key)
