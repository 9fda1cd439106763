"""The jobs that write to the store."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from runtree.formats import example
from runtree.formats.files import File
from runtree.model import Report
from runtree.store.importer import Importer
from runtree.store.linker import link
from runtree.worker.files import as_files
from runtree.worker.job import Job

PROGRESS_SECONDS = 0.1


async def import_files(job: Job) -> object:
    """Where the arguments name the files that have changed, the others serve only as their side files."""
    files = as_files(job.attachment, job.host.scope)
    if "changed" not in job.arguments:
        return await _import(job, files)
    changed = set(job.arguments["changed"])
    unchanged = [file for file in files if file.path not in changed]
    return await _import(job, [file for file in files if file.path in changed], unchanged)


async def import_example(job: Job) -> object:
    return await _import(job, example.files())


async def finish_linking(job: Job) -> None:
    """For an import that was cut off before it had linked what it stored."""
    async with job.database.exclusive():
        await link(job.database)


async def _import(job: Job, files: list[File], beside: Sequence[File] = ()) -> object:
    told_at = 0.0

    def tell(report: Report) -> None:
        nonlocal told_at
        if time.monotonic() - told_at > PROGRESS_SECONDS:
            told_at = time.monotonic()
            job.progress(asdict(replace(report, problems=[], other_files=[])))

    async def load_libraries() -> None:
        await job.host.loadLibraries()

    importer = Importer(job.database, tell, load_libraries)
    job.cancel = importer.cancel
    return asdict(await importer.run(files, beside))
