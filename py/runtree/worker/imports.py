"""The jobs that write to the store."""

from collections.abc import Sequence
from dataclasses import replace

from runtree.formats import example
from runtree.formats.files import File
from runtree.jobs.requests import FinishLinking, ImportExample, ImportFiles
from runtree.model import Report
from runtree.store.importer import Importer
from runtree.store.linker import link
from runtree.worker.files import as_files
from runtree.worker.job import Job


async def import_files(request: ImportFiles, job: Job[Report]) -> Report:
    files = as_files(job.attachment, job.host.scope)
    if request.changed is None:
        return await _import(job, files)
    changed = set(request.changed)
    unchanged = [file for file in files if file.path not in changed]
    return await _import(job, [file for file in files if file.path in changed], unchanged)


async def import_example(_: ImportExample, job: Job[Report]) -> Report:
    return await _import(job, example.files())


async def finish_linking(_: FinishLinking, job: Job[None]) -> None:
    async with job.database.exclusive():
        await link(job.database)


async def _import(job: Job[Report], files: list[File], beside: Sequence[File] = ()) -> Report:
    def tell(report: Report) -> None:
        job.progress(replace(report, problems=[], other_files=[]))

    importer = Importer(job.database, tell, job.load_libraries)
    job.cancel = importer.cancel
    return await importer.run(files, beside)
