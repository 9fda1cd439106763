"""The worker's entry: it runs the jobs that the page names. Arguments and results cross as JSON."""

import asyncio
import json
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from runtree.store.database import StoreError
from runtree.store.indexeddb import IndexedDatabase
from runtree.worker import backups, exports, imports, searches
from runtree.worker.job import Job

JOBS: dict[str, Callable[[Job], Awaitable[object]]] = {
    "import": imports.import_files,
    "example": imports.import_example,
    "link": imports.finish_linking,
    "backup": backups.make_backup,
    "search": searches.search_store,
    "export": exports.export,
    "send": exports.send_spans,
}


def start(host: Any) -> Callable[[Any], None]:
    database = IndexedDatabase(host.database)
    opened = asyncio.ensure_future(database.open())
    running: dict[int, Job] = {}

    async def run(name: str, job: Job) -> None:
        try:
            await asyncio.shield(opened)
            job.tell("done", await JOBS[name](job))
        except StoreError as error:
            job.tell("refused", str(error))
        except Exception:  # noqa: BLE001 (the page shows it)
            job.tell("crashed", traceback.format_exc())

    def finish(job: Job, task: "asyncio.Future[None]") -> None:
        del running[job.id]
        if task.cancelled():
            job.tell("cancelled", None)

    def handle(data: Any) -> None:
        text, attachment = data
        message = json.loads(text)
        if message["job"] != "cancel":
            job = running[message["id"]] = Job(message["id"], message["arguments"], attachment, database, host)
            task = asyncio.ensure_future(run(message["job"], job))
            task.add_done_callback(lambda _: finish(job, task))
            job.cancel = task.cancel
        elif message["id"] in running:
            running[message["id"]].cancel()

    return handle
