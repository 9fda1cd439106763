"""What the client asks of the network. The terminal and the worker each provide it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple

REPLY_LIMIT: Final = 4 * 2**20
TIMEOUT_SECONDS: Final = 30
HIDDEN_REDIRECT: Final = 0  # the status that a browser gives a redirect which it did not follow


@dataclass(frozen=True)
class Request:
    url: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)
    timeout: float | None = TIMEOUT_SECONDS


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes  # no more than REPLY_LIMIT + 1 bytes of it


class UnreachedError(OSError):
    """The request certainly did not arrive."""


# POSTs once, and never follows a redirect. Raises TimeoutError where no reply came in time, and OSError where the
# connection failed. Unless that is an UnreachedError, the request may have arrived.
Transport = Callable[[Request], Awaitable[Reply]]
