"""The jobs that take runs out of the store: to a file, or to a tracing backend."""

import asyncio
import time
from dataclasses import asdict
from functools import partial

from runtree.formats.otlp.endpoint import Endpoint
from runtree.formats.otlp.export import write_batches
from runtree.formats.otlp.sending import send
from runtree.model import FullRun, Run
from runtree.store.database import StoreError
from runtree.store.reading import each_full_run, lineage_of
from runtree.store.runs import Runs
from runtree.views.export.dialog import Scope
from runtree.views.export.preparation import Masked, file_name, prepare
from runtree.views.export.targets import TARGETS, Options
from runtree.worker.job import Job
from runtree.worker.transport import as_array, post

PROGRESS_SECONDS = 0.1
PART_BYTES = 2**20


class _Pace:
    """Now and then, tells the page how far the work is, and lets in its message to cancel."""

    def __init__(self, job: Job) -> None:
        self._job, self._told_at = job, 0.0

    async def __call__(self, stage: str, done: int = 0, total: int = 0) -> None:
        if time.monotonic() - self._told_at > PROGRESS_SECONDS:
            self._job.progress({"stage": stage, "done": done, "total": total})
            await asyncio.sleep(0)
            self._told_at = time.monotonic()


async def export(job: Job) -> object:
    """The file goes to the page as the attachment of the last progress message."""
    target, options, pace = TARGETS[job.arguments["target"]], Options(*job.arguments["options"]), _Pace(job)
    runs, masked = await _prepared(job, options, pace)
    try:
        chunks = target.write(runs, options)
    except ModuleNotFoundError:
        await job.host.loadLibraries()
        chunks = target.write(runs, options)

    scope = job.host.scope
    parts, waiting = scope.Array.new(), bytearray()
    for chunk in chunks:
        waiting += chunk
        if len(waiting) > PART_BYTES:
            parts.push(scope.Blob.new(scope.Array.of(as_array(scope, waiting))))
            waiting.clear()
        await pace("Writing")
    parts.push(as_array(scope, waiting))
    job.progress({"stage": "Writing"}, scope.Blob.new(parts))
    named = runs[0].run.session if job.arguments["scope"] == Scope.SESSION else runs[0].run.id
    return {"runs": len(runs), "masked": masked, "file_name": file_name(named, target, options)}


async def send_spans(job: Job) -> object:
    arguments, pace = job.arguments, _Pace(job)
    options = Options(*arguments["options"])
    runs, masked = await _prepared(job, options, pace)
    await job.host.loadLibraries()
    batches = []
    for batch in write_batches(
        runs, content=options.content, call_spans=options.call_spans, content_type=arguments["content_type"]
    ):
        batches.append(batch)
        await pace("Writing")
    endpoint = Endpoint(arguments["url"], arguments["headers"])
    job.progress({"masked": masked})
    delivery = await send(
        batches,
        endpoint,
        partial(post, job.host.scope),
        asyncio.sleep,
        lambda delivery: job.progress({"delivery": asdict(delivery)}),
    )
    return {"runs": len(runs), "masked": masked, "delivery": asdict(delivery)}


async def _prepared(job: Job, options: Options, pace: _Pace) -> tuple[list[FullRun], list[Masked]]:
    chosen, runs = await _chosen(job), []
    async for full in each_full_run(job.database, chosen, with_content=options.content):
        runs.append(full)
        await pace("Reading", len(runs), len(chosen))
    return await prepare(runs, options, pace)


async def _chosen(job: Job) -> list[Run]:
    """From the store, so it does not matter how much of the session the page has loaded."""
    stored, scope = Runs(job.database), Scope(job.arguments["scope"])
    found = await stored.get([job.arguments["key"]])
    if not found:
        raise StoreError("This run is no longer stored. It may have been deleted in another tab.")
    [run] = found
    if scope is Scope.RUN or run.session is None:
        return found
    session = await stored.of_session(run.session)
    if scope is Scope.SESSION:
        return session
    family = {node.key for node in (await lineage_of(job.database, session)).family(run.key)}
    return [each for each in session if each.key in family]
