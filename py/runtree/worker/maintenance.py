"""The jobs that change what is already stored."""

from runtree.jobs.requests import Delete, KeepUp
from runtree.model import Progress
from runtree.store import deletion, upkeep
from runtree.store.runs import Runs
from runtree.worker.job import Job


async def keep_up(_: KeepUp, job: Job[Progress]) -> None:
    async for progress in upkeep.keep_up(job.database):
        job.progress(progress)


async def delete(request: Delete, job: Job[Progress]) -> int:
    database = job.database
    if request.run_key is not None:
        return await deletion.delete_runs(database, await Runs(database).get([request.run_key]))
    if request.session is not None:
        return await deletion.delete_session(database, request.session, job.progress)
    stored = await database.count()
    await deletion.clear(database, holds=True)
    return stored
