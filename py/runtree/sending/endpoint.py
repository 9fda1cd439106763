"""Where spans are sent, and with which headers. A header's value is a secret: no message here ever holds one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from runtree.sending.transport import TIMEOUT_SECONDS

TRACES_PATH = "/v1/traces"

_DEFAULT_PORTS = {"http": 80, "https": 443}
_URL = re.compile(r"[!-~]+")
_HOST = re.compile(r"[\w.:-]+", re.ASCII)  # never *, which would ask for permission to reach every host
_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*[:=]\s*([ -~]*?)\s*", re.ASCII)
_OUR_HEADERS = {"content-type", "content-length", "content-encoding", "transfer-encoding", "host"}
_BROWSERS_OWN = re.compile(
    r"(?:proxy|sec|access-control-request)-.*|accept-(?:charset|encoding)|(?:set-)?cookie2?"
    r"|connection|date|dnt|expect|keep-alive|origin|referer|te|trailer|upgrade|via"
)
# Shorter words of a value, such as "Bearer", are no secret, and hiding them would garble a message.
_SHORTEST_SECRET_WORD = 7


class EndpointError(ValueError):
    """An address or a header cannot be used."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float | None = TIMEOUT_SECONDS  # None waits without end
    is_compressed: bool = False

    @classmethod
    def parse(cls, url: str, header_lines: Iterable[str] = (), *, bare_path: str = TRACES_PATH) -> Self:
        """Parse the address and the header lines that a person typed.

        A line is `Name: value` or `Name=value`; of two with one name the later wins.
        """
        url = url.strip()
        if not _URL.fullmatch(url) or _origin(url) is None:
            raise EndpointError("the endpoint must be an http or https address, such as http://localhost:4318")
        parts = urlsplit(url)
        if parts.username is not None:
            raise EndpointError("the endpoint must not hold a user name or password; put them in a header")
        path = bare_path if parts.path in ("", "/") else parts.path
        lines = (line for line in header_lines if line.strip())
        headers = dict(_header(line, number) for number, line in enumerate(lines, 1))
        return cls(parts._replace(path=path, fragment="").geturl(), headers)

    @property
    def host_pattern(self) -> str:
        """The match pattern for which the extension asks permission. Such a pattern names no port."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{re.sub(r':[0-9]*$', '', parts.netloc.lower())}/*"

    def check_for_browser(self) -> None:
        """Raise EndpointError for a header that a browser would silently drop."""
        if name := next(filter(_BROWSERS_OWN.fullmatch, self.headers), None):
            raise EndpointError(f"a browser does not let a page set the header {name}; `runtree send` can")

    def shares_origin(self, url: str) -> bool:
        return bool(_URL.fullmatch(url)) and _origin(url) == _origin(self.url)

    def without_secrets(self, text: str) -> str:
        """Hide the header values in a text, since receivers quote the credential that they refuse."""
        values = [value for value in self.headers.values() if value]
        words = [word for value in values for word in value.split() if len(word) >= _SHORTEST_SECRET_WORD]
        for secret in sorted(values + words, key=len, reverse=True):
            text = text.replace(secret, "[hidden]")
        return text


def header_lines_of(variable: str) -> list[str]:
    """The headers in a value of OTEL_EXPORTER_OTLP_HEADERS: `name=value` pairs, percent-encoded, between commas."""
    return [unquote(pair) for pair in variable.split(",")]


def _header(line: str, number: int) -> tuple[str, str]:
    match = _HEADER.fullmatch(line)
    if not match:
        raise EndpointError(f"header {number} is not of the form “Name: value”, in ASCII on one line")
    name = match[1].lower()
    if name in _OUR_HEADERS:
        raise EndpointError(f"header {number}: {name} is set by Runtree")
    return name, match[2]


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(parts.hostname or ""):
        return None
    return parts.scheme, parts.hostname or "", port or _DEFAULT_PORTS[parts.scheme]
