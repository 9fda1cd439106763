"""The worker's entry: it runs the jobs that the page asks for."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from runtree.jobs import requests
from runtree.jobs.messages import Message, Request, Word
from runtree.model import quick_json
from runtree.store.database import StoreError
from runtree.store.indexeddb import IndexedDatabase
from runtree.worker import backups, exports, imports, maintenance, overview, readers, searches, variants
from runtree.worker.companion import jobs as companion
from runtree.worker.job import Job

JOBS: dict[type, Callable[[Any, Job[Any]], Awaitable[object]]] = {
    requests.ImportFiles: imports.import_files,
    requests.ImportExample: imports.import_example,
    requests.ReadShare: readers.ShareReading(),
    requests.KeepUp: maintenance.keep_up,
    requests.Delete: maintenance.delete,
    requests.BackUp: backups.make_backup,
    requests.Search: searches.search_store,
    requests.SumUp: overview.Summing(),
    requests.FindVariants: variants.find,
    requests.OfferComparisons: variants.offer,
    requests.Export: exports.export,
    requests.Clip: exports.make_clip,
    requests.Send: exports.send_spans,
    requests.Pair: companion.pair,
    requests.FollowCompanion: companion.follow,
    requests.ChooseOrigins: companion.choose_origins,
}


def start(host: Any) -> Callable[[Any], None]:
    quick_json.quicken()
    database = IndexedDatabase(host.database)
    opened = asyncio.ensure_future(database.open())
    running: dict[int, Job[Any]] = {}
    if not host.scope.name:  # a reader never searches
        opened.add_done_callback(lambda _: asyncio.ensure_future(searches.prepare(database)))

    async def run(request: Request[Any, Any], job: Job[Any]) -> None:
        try:
            await asyncio.shield(opened)
            job.tell(Word.DONE, await JOBS[type(request)](request, job))
        except StoreError as error:
            job.tell(Word.REFUSED, str(error))
        except Exception:  # noqa: BLE001 (the page shows it)
            job.tell(Word.CRASHED, traceback.format_exc())

    def finish(job: Job[Any], task: "asyncio.Future[None]") -> None:
        del running[job.id]
        if task.cancelled():
            job.tell(Word.CANCELLED)

    def handle(data: Any) -> None:
        text, attachment = data
        message = Message.parse(text)
        if message.word is Word.START:
            job = running[message.job] = Job(message.job, attachment, database, host)
            task = asyncio.ensure_future(run(message.read_request(), job))
            task.add_done_callback(lambda _: finish(job, task))
            job.cancel = task.cancel
        elif message.job in running:
            running[message.job].cancel()

    return handle
