"""OTLP/HTTP as a client: batches, retries and redirects.

endpoint = Endpoint.parse("http://localhost:4318", ["Authorization: Bearer …"])
delivery = await send(list(write_batches(runs)), endpoint, transport, asyncio.sleep)
"""

import gzip
import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Final
from urllib.parse import urljoin

from runtree.formats.otlp.export import Batch
from runtree.sending.delivery import Delivery
from runtree.sending.endpoint import Endpoint
from runtree.sending.replies import UnconfirmedError, complaint, confirmation, retry_after
from runtree.sending.transport import HIDDEN_REDIRECT, REPLY_LIMIT, Reply, Request, Transport, UnreachedError

ATTEMPTS: Final = 5
LONGEST_WAIT_SECONDS: Final = 120

Sleep = Callable[[float], Awaitable[object]]

_RETRIED = (429, 502, 503, 504)
_FROM_A_GATEWAY = (502, 504)  # which does not know what the receiver behind it did
_REDIRECTS = 3
_MESSAGE_LENGTH = 300
_PERHAPS_TWICE = "a batch was sent again after its answer was lost, so it may have arrived twice"


class _StoppedError(Exception):
    """A failure that trying again would not help."""


class _PassingError(Exception):
    """A failure that trying again may help."""

    def __init__(self, cause: str, pause: float | None = None) -> None:
        super().__init__(cause)
        self.pause = pause  # that the receiver asks for


async def send(
    batches: Sequence[Batch],
    endpoint: Endpoint,
    transport: Transport,
    sleep: Sleep,
    progress: Callable[[Delivery], object] = lambda _: None,
) -> Delivery:
    """Send the batches in order, and stop at the first that cannot be delivered.

    Each report of progress would be true if the sending ended there: a request under way is unconfirmed.
    """
    delivery = Delivery(sum(batch.spans for batch in batches))
    for batch in batches:
        delivery = await _Parcel(batch, endpoint, transport, delivery).deliver(sleep, progress)
        if delivery.error:
            break
    return delivery


@dataclass
class _Parcel:
    """The delivery of one batch, with its retries."""

    batch: Batch
    endpoint: Endpoint
    transport: Transport
    before: Delivery
    was_refused: bool = False
    may_have_arrived: bool = False  # some attempt's fate is unknown, which no later refusal undoes

    async def deliver(self, sleep: Sleep, progress: Callable[[Delivery], object]) -> Delivery:
        for attempt in range(1, ATTEMPTS + 1):
            progress(replace(self.before, unconfirmed=self.batch.spans))
            try:
                return await self._attempt()
            except _StoppedError as error:
                return self._undelivered(error=str(error))
            except _PassingError as error:
                cause, pause = str(error), error.pause
            if pause is not None and pause > LONGEST_WAIT_SECONDS:
                return self._undelivered(error=f"{cause}; it asks for a pause of {pause:.0f} s")
            if attempt < ATTEMPTS:
                seconds = 2 ** (attempt - 1) * random.uniform(0.8, 1.2) if pause is None else pause
                progress(self._undelivered(waiting=f"{cause}; trying again in {seconds:.0f} s"))
                await sleep(seconds)
        return self._undelivered(error=f"{cause} ({ATTEMPTS} attempts)")

    def _undelivered(self, *, error: str = "", waiting: str = "") -> Delivery:
        delivery = replace(self.before, error=error, waiting=waiting)
        if self.may_have_arrived:
            return replace(delivery, unconfirmed=self.batch.spans)
        return replace(delivery, rejected=delivery.rejected + self.batch.spans) if self.was_refused else delivery

    async def _attempt(self) -> Delivery:
        reply = await self._post()
        succeeded, answered = 200 <= reply.status < 300, f"the receiver answered {reply.status}"
        was_in_doubt = self.may_have_arrived
        self.may_have_arrived |= succeeded or reply.status in _FROM_A_GATEWAY
        self.was_refused |= not succeeded
        if len(reply.body) > REPLY_LIMIT:
            raise _StoppedError(f"{answered} with over {REPLY_LIMIT // 2**20} MiB, which was not read")
        if not succeeded:
            cause = ": ".join(filter(None, (answered, self._shown(complaint(reply)))))
            raise _PassingError(cause, retry_after(reply)) if reply.status in _RETRIED else _StoppedError(cause)
        try:
            rejected, message = confirmation(reply)
        except UnconfirmedError as error:
            raise _StoppedError(f"{answered}, but {self._shown(str(error))}") from error
        rejected, before = min(rejected, self.batch.spans), self.before
        counted = replace(
            before, accepted=before.accepted + self.batch.spans - rejected, rejected=before.rejected + rejected
        )
        return counted.warned(self._shown(message), _PERHAPS_TWICE if was_in_doubt else "")

    async def _post(self) -> Reply:
        """Post the batch, following redirects only within the origin that the user named."""
        request = self._request()
        for _ in range(_REDIRECTS + 1):
            reply = await self._exchange(request)
            if reply.status != HIDDEN_REDIRECT and not 300 <= reply.status < 400:
                return reply
            location = reply.headers.get("location", "")
            try:
                target = urljoin(request.url, location)
            except ValueError:
                break
            # The other redirects turn a POST into a GET.
            if reply.status not in (307, 308) or not location or not self.endpoint.shares_origin(target):
                break
            request = replace(request, url=target)
        self.was_refused = True
        where = f" to {self._shown(location.partition('?')[0])}" if location else ""
        raise _StoppedError(f"the receiver redirects{where}, which was not followed; give the final address")

    def _request(self) -> Request:
        endpoint, body = self.endpoint, self.batch.body
        headers = {**endpoint.headers, "content-type": self.batch.content_type}
        if endpoint.is_compressed:
            headers["content-encoding"], body = "gzip", gzip.compress(body)
        return Request(endpoint.url, headers, body, endpoint.timeout)

    async def _exchange(self, request: Request) -> Reply:
        try:
            return await self.transport(request)
        except UnreachedError as error:
            raise _PassingError(f"the receiver was not reached: {self._shown(str(error))}") from error
        except TimeoutError as error:
            # A receiver that is only slow would store each copy.
            self.may_have_arrived = True
            waited = f" in {request.timeout:g} s" if request.timeout else ""
            raise _StoppedError(f"no reply{waited}; the spans may have arrived, so they were not sent again") from error
        except OSError as error:
            self.may_have_arrived = True
            raise _PassingError(f"no reply: {self._shown(str(error) or type(error).__name__)}") from error

    def _shown(self, text: str) -> str:
        """A receiver's text as one short line, with no secrets or control characters.

        Secrets are removed first, since a cut could split one.
        """
        line = " ".join(self.endpoint.without_secrets(text).split())
        shown = "".join(filter(str.isprintable, line[:_MESSAGE_LENGTH]))
        return shown + "…" if len(line) > _MESSAGE_LENGTH else shown
