"""The job that makes a backup."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import asdict
from typing import Any

from runtree.store.backup import Tally, back_up
from runtree.worker.job import Job

PIECE_BYTES = 8 * 2**20
PROGRESS_SECONDS = 0.1


async def make_backup(job: Job) -> object:
    """Hands the file to the page in pieces, as Blobs, and keeps none of it."""
    tally, piece, told_at = Tally(), bytearray(), 0.0
    # Cancelling the task while it waits for the store's lock would leave that lock held for good.
    cancelled = asyncio.Event()
    job.cancel = cancelled.set
    async with aclosing(back_up(job.database, tally)) as stream:
        async for data in stream:
            if cancelled.is_set():
                return None
            piece += data
            if len(piece) >= PIECE_BYTES:
                job.progress([tally.written, tally.total], await _blob(job.host.scope, piece))
                piece.clear()
            elif time.monotonic() - told_at > PROGRESS_SECONDS:
                told_at = time.monotonic()
                job.progress([tally.written, tally.total])
    job.progress([tally.written, tally.total], await _blob(job.host.scope, piece))
    return asdict(tally)


async def _blob(scope: Any, data: bytearray) -> Any:
    array = scope.Uint8Array.new(len(data))
    array.assign(data)
    # Firefox may keep a response's Blob in a temporary file; a constructed one always stays in memory.
    return await scope.Response.new(array).blob()
