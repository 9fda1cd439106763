"""The job that makes a backup."""

import asyncio
from contextlib import aclosing
from typing import Any

from runtree.jobs.requests import BackUp
from runtree.store.backup import Tally, back_up
from runtree.worker.job import Job

PIECE_BYTES = 8 * 2**20


async def make_backup(_: BackUp, job: Job[Tally]) -> Tally:
    """Hands the file to the page in pieces, as Blobs, and keeps none of it."""
    tally, piece = Tally(), bytearray()
    # Cancelling the task while it waits for the store's lock would leave that lock held for good.
    cancelled = asyncio.Event()
    job.cancel = cancelled.set
    async with aclosing(back_up(job.database, tally)) as stream:
        async for data in stream:
            if cancelled.is_set():
                raise asyncio.CancelledError
            piece += data
            if len(piece) >= PIECE_BYTES:
                job.deliver(tally, await _blob(job.host.scope, piece))
                piece.clear()
            else:
                job.progress(tally)
    job.deliver(tally, await _blob(job.host.scope, piece))
    return tally


async def _blob(scope: Any, data: bytearray) -> Any:
    array = scope.Uint8Array.new(len(data))
    array.assign(data)
    # Firefox may keep a response's Blob in a temporary file; a constructed one always stays in memory.
    return await scope.Response.new(array).blob()
