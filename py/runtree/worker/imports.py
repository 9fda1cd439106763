"""The jobs that import."""

from collections.abc import Sequence
from dataclasses import replace

from runtree.formats import example
from runtree.formats.files import File
from runtree.jobs.requests import ImportExample, ImportFiles
from runtree.model import Report
from runtree.store.importer import Importer
from runtree.store.shares import Reader
from runtree.store.tidying import tidy_if_due
from runtree.worker.files import as_files
from runtree.worker.job import Job
from runtree.worker.readers import readers_for


async def import_files(request: ImportFiles, job: Job[Report]) -> Report:
    files = as_files(job.attachment, job.host.scope, are_all_wanted=request.changed is None)
    if request.changed is None:
        with readers_for(job) as readers:
            return await _import(job, files, readers=readers)
    changed = set(request.changed)
    unchanged = [file for file in files if file.path not in changed]
    return await _import(job, [file for file in files if file.path in changed], unchanged, is_following=True)


async def import_example(_: ImportExample, job: Job[Report]) -> Report:
    return await _import(job, example.files())


async def _import(
    job: Job[Report],
    files: list[File],
    beside: Sequence[File] = (),
    *,
    is_following: bool = False,
    readers: Sequence[Reader] = (),
) -> Report:
    def tell(report: Report) -> None:
        job.progress(replace(report, problems=[], other_files=[]))

    importer = Importer(job.database, tell, job.load_libraries, is_following=is_following)
    job.cancel = importer.cancel
    await tidy_if_due(job.database)
    return await importer.run(files, beside, readers)
