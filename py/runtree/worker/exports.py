"""The jobs that take runs out of the store: to a file, or to a tracing backend."""

import asyncio
from functools import partial

from runtree.formats.otlp.export import write_batches
from runtree.jobs.requests import Clip, Export, Send
from runtree.model import FullRun, Run
from runtree.sending.client import send
from runtree.sending.delivery import Delivery
from runtree.sending.endpoint import Endpoint
from runtree.store.database import Database, StoreError
from runtree.store.reading import each_full_run, full_runs, lineage_of
from runtree.store.runs import Runs
from runtree.views.export.clip import clip
from runtree.views.export.dialog import ExportProgress, ExportScope
from runtree.views.export.preparation import file_name, notices, prepare
from runtree.views.export.targets import TARGETS
from runtree.worker.job import Job
from runtree.worker.transport import as_array, post

PART_BYTES = 2**20


async def export(request: Export, job: Job[ExportProgress]) -> ExportProgress:
    target, options, progress = TARGETS[request.target], request.options, ExportProgress()
    runs = await _prepared(request, job, progress)
    try:
        chunks = target.write(runs, options)
    except ModuleNotFoundError:
        await job.load_libraries()
        chunks = target.write(runs, options)

    scope = job.host.scope
    parts, waiting = scope.Array.new(), bytearray()
    for chunk in chunks:
        waiting += chunk
        if len(waiting) > PART_BYTES:
            parts.push(scope.Blob.new(scope.Array.of(as_array(scope, waiting))))
            waiting.clear()
        await job.pause(progress.at("Writing"))
    parts.push(as_array(scope, waiting))
    job.deliver(progress.at("Writing"), scope.Blob.new(parts))
    named = runs[0].run.session if request.scope is ExportScope.SESSION else runs[0].run.id
    progress.file_name = file_name(named, target, options)
    return progress


async def make_clip(request: Clip, job: Job[None]) -> str:
    [full] = await full_runs(job.database, [await _stored(job.database, request.key)])
    return clip(full, request.event, request.headline, request.detail)


async def send_spans(request: Send, job: Job[ExportProgress]) -> ExportProgress:
    options, progress = request.options, ExportProgress()
    runs = await _prepared(request, job, progress)
    await job.load_libraries()
    batches = []
    for batch in write_batches(
        runs, content=options.content, call_spans=options.call_spans, content_type=request.content_type
    ):
        batches.append(batch)
        await job.pause(progress.at("Writing"))

    def tell(delivery: Delivery) -> None:
        progress.delivery = delivery
        job.deliver(progress)

    job.deliver(progress)
    endpoint = Endpoint(request.url, request.headers)
    progress.delivery = await send(batches, endpoint, partial(post, job.host.scope), asyncio.sleep, tell)
    return progress


async def _prepared(request: Export | Send, job: Job[ExportProgress], progress: ExportProgress) -> list[FullRun]:
    async def pace(stage: str, done: int = 0, total: int = 0) -> None:
        await job.pause(progress.at(stage, done, total))

    chosen, runs = await _chosen(request, job.database), []
    async for full in each_full_run(job.database, chosen, with_content=request.options.content):
        runs.append(full)
        await pace("Reading", len(runs), len(chosen))
    runs, progress.masked = await prepare(runs, request.options, pace)
    progress.runs, progress.notices = len(runs), notices(runs, request.options)
    return runs


async def _stored(database: Database, key: str) -> Run:
    if found := await Runs(database).get([key]):
        return found[0]
    raise StoreError("This run is no longer stored. It may have been deleted in another tab.")


async def _chosen(request: Export | Send, database: Database) -> list[Run]:
    """The runs in a request's scope. They come from the store, so it does not matter how much the page has loaded."""
    stored, scope = Runs(database), request.scope
    run = await _stored(database, request.key)
    if scope is ExportScope.RUN or run.session is None:
        return [run]
    session = await stored.of_session(run.session)
    if scope is ExportScope.SESSION:
        return session
    family = {node.key for node in (await lineage_of(database, session)).family(run.key)}
    return [each for each in session if each.key in family]
