"""OTLP/HTTP as a client: retries, redirects and partial success. The network and the waiting are passed in.

endpoint = Endpoint.parse("http://localhost:4318", ["Authorization: Bearer …"])
delivery = await send(list(write_batches(runs)), endpoint, transport, asyncio.sleep)
"""

import json
import random
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from typing import Final, NamedTuple
from urllib.parse import urljoin

from runtree.formats.otlp.endpoint import Endpoint
from runtree.formats.otlp.export import JSON, PROTOBUF, Batch
from runtree.formats.values import as_count, as_dict, as_text

ATTEMPTS: Final = 5
REPLY_LIMIT: Final = 4 * 2**20
TIMEOUT_SECONDS: Final = 30
LONGEST_WAIT_SECONDS: Final = 120
HIDDEN_REDIRECT: Final = 0  # the status that a browser gives a redirect which it did not follow

_RETRIED = (429, 502, 503, 504)
_REDIRECTS = 3
_MESSAGE_LENGTH = 300


@dataclass(frozen=True)
class Request:
    url: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes  # no more than REPLY_LIMIT + 1 bytes of it


# POSTs once, and never follows a redirect. Raises OSError where no reply came within TIMEOUT_SECONDS.
Transport = Callable[[Request], Awaitable[Reply]]
Sleep = Callable[[float], Awaitable[object]]


@dataclass(frozen=True)
class Delivery:
    """How far a sending has come, in spans. Its texts are fit to show."""

    total: int
    accepted: int = 0
    rejected: int = 0
    warnings: tuple[str, ...] = ()
    waiting: str = ""  # why the next attempt has to wait
    error: str = ""  # why it stopped early

    @property
    def unsent(self) -> int:
        return self.total - self.accepted - self.rejected

    @property
    def summary(self) -> str:
        rest = {"rejected": self.rejected, "not sent": self.unsent}
        accepted = f"{self.accepted:,} of {self.total:,} spans accepted"
        return ", ".join([accepted, *(f"{count:,} {fate}" for fate, count in rest.items() if count)])


class _StoppedError(Exception):
    """Trying again would not help."""


async def send(
    batches: Sequence[Batch],
    endpoint: Endpoint,
    transport: Transport,
    sleep: Sleep,
    progress: Callable[[Delivery], object] = lambda _: None,
) -> Delivery:
    """Send the batches in order, and stop at the first that cannot be delivered."""
    delivery = Delivery(sum(batch.spans for batch in batches))

    async def wait(seconds: float, cause: str) -> None:
        progress(replace(delivery, waiting=f"{cause}; trying again in {seconds:.0f} s"))
        await sleep(seconds)

    progress(delivery)
    for batch in batches:
        try:
            reply = await _deliver(batch, endpoint, transport, wait)
        except _StoppedError as error:
            return replace(delivery, error=str(error))
        rejected, message = _read(reply, batch)
        rejected, warning = min(rejected, batch.spans), _fit_to_show(message, endpoint)
        delivery = replace(
            delivery,
            accepted=delivery.accepted + batch.spans - rejected,
            rejected=delivery.rejected + rejected,
            warnings=delivery.warnings + ((warning,) if warning and warning not in delivery.warnings else ()),
        )
        progress(delivery)
    return delivery


async def _deliver(
    batch: Batch, endpoint: Endpoint, transport: Transport, wait: Callable[[float, str], Awaitable[None]]
) -> Reply:
    for attempt in range(1, ATTEMPTS + 1):
        asked = None
        try:
            reply = await _post(batch, endpoint, transport)
        except OSError as error:
            cause = f"no reply: {_fit_to_show(str(error) or type(error).__name__, endpoint)}"
        else:
            if 200 <= reply.status < 300:
                return reply
            message = _fit_to_show(_read(reply, batch)[1], endpoint)
            cause = f"the receiver answered {reply.status}{f': {message}' if message else ''}"
            if reply.status not in _RETRIED:
                raise _StoppedError(cause)
            asked = _retry_after(reply)
        if asked is not None and asked > LONGEST_WAIT_SECONDS:
            raise _StoppedError(f"{cause}; it asks for a pause of {asked:.0f} s")
        if attempt < ATTEMPTS:
            await wait(2 ** (attempt - 1) * random.uniform(0.8, 1.2) if asked is None else asked, cause)
    raise _StoppedError(f"{cause} ({ATTEMPTS} attempts)")


async def _post(batch: Batch, endpoint: Endpoint, transport: Transport) -> Reply:
    """Neither the headers nor the spans ever go to an origin that the user did not name."""
    request = Request(endpoint.url, {**endpoint.headers, "content-type": batch.content_type}, batch.body)
    for _ in range(_REDIRECTS + 1):
        reply = await transport(request)
        if reply.status != HIDDEN_REDIRECT and not 300 <= reply.status < 400:
            return reply
        location = reply.headers.get("location", "")
        try:
            target = urljoin(request.url, location)
        except ValueError:
            break
        # The other redirects turn a POST into a GET.
        if reply.status not in (307, 308) or not location or not endpoint.shares_origin(target):
            break
        request = replace(request, url=target)
    where = f" to {_fit_to_show(location.partition('?')[0], endpoint)}" if location else ""
    raise _StoppedError(f"the receiver redirects{where}, which was not followed; give the final address")


def _read(reply: Reply, batch: Batch) -> tuple[int, str]:
    """How many spans were rejected, and the receiver's message."""
    succeeded = reply.status < 300
    if len(reply.body) > REPLY_LIMIT:
        return 0, f"the reply is over {REPLY_LIMIT // 2**20} MiB and was not read"
    if not reply.body:
        return 0, ""
    # Some receivers answer protobuf with JSON, and proxies answer with plain text.
    content_type = reply.headers.get("content-type", batch.content_type).partition(";")[0].strip().lower()
    try:
        if content_type == PROTOBUF:
            from runtree.formats.otlp.messages import decode_reply

            rejected, message = decode_reply(reply.body, succeeded)
            return max(rejected, 0), message
        if content_type == JSON:
            return _read_json(reply.body, succeeded)
    except (ValueError, RecursionError):
        return 0, "the reply could not be read"
    if succeeded:
        return 0, f"the reply is {content_type}, not OTLP; check the endpoint's path"
    return 0, reply.body.decode(errors="replace")


def _read_json(body: bytes, succeeded: bool) -> tuple[int, str]:
    document = as_dict(json.loads(body))
    if not succeeded:
        return 0, as_text(document.get("message")) or json.dumps(document, ensure_ascii=False)
    partial = as_dict(document.get("partialSuccess"))
    return as_count(partial.get("rejectedSpans")) or 0, as_text(partial.get("errorMessage"))


def _retry_after(reply: Reply) -> float | None:
    value = reply.headers.get("retry-after", "")
    try:
        date = parsedate_tz(value)
        return max(mktime_tz(date) - time.time(), 0) if date else as_count(value)
    except (ValueError, OverflowError):
        return None


def _fit_to_show(text: str, endpoint: Endpoint) -> str:
    """One short line with no secret and nothing that steers a terminal. Secrets go first: a cut could split one."""
    line = " ".join(endpoint.without_secrets(text).split())
    shown = "".join(filter(str.isprintable, line[:_MESSAGE_LENGTH]))
    return shown + "…" if len(line) > _MESSAGE_LENGTH else shown
