"""OpenTelemetry's exporter variables. The one for traces wins over the general one, and an empty one is unset."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from runtree.formats.otlp.export import JSON, PROTOBUF
from runtree.formats.values import as_count
from runtree.sending.endpoint import TRACES_PATH, Endpoint, EndpointError, header_lines_of
from runtree.sending.transport import TIMEOUT_SECONDS

GENERAL, FOR_TRACES = "OTEL_EXPORTER_OTLP_", "OTEL_EXPORTER_OTLP_TRACES_"

T = TypeVar("T")

_PROTOCOLS = {"http/protobuf": PROTOBUF, "http/json": JSON}
_COMPRESSIONS = {"none": False, "gzip": True}
_LONGEST_TIMEOUT_MS = 2**31 - 1


class Variable(NamedTuple):
    name: str
    value: str


@dataclass(frozen=True)
class Environment:
    """Reads the exporter's settings from the variables.

    Each method raises EndpointError, with the variable's name, for a value that cannot be obeyed.
    """

    variables: Mapping[str, str]

    def get(self, setting: str) -> Variable | None:
        names = (FOR_TRACES + setting, GENERAL + setting)
        found = (Variable(name, self.variables.get(name, "").strip()) for name in names)
        return next((each for each in found if each.value), None)

    def endpoint(self, url: str | None, header_lines: Iterable[str]) -> Endpoint:
        """The endpoint to send to. A given address and given headers win over the variables."""
        given = Endpoint.parse(url, header_lines) if url else self._named_endpoint(header_lines)
        return replace(
            given,
            headers={**self._headers(given.url), **given.headers},
            timeout=self._timeout(),
            is_compressed=self._choice("COMPRESSION", _COMPRESSIONS, False),
        )

    def content_type(self, *, has_own_endpoint: bool) -> str:
        """The encoding to send in.

        A variable that asks for gRPC is meant for its own endpoint, and says nothing of another.
        """
        protocol = self.get("PROTOCOL")
        if has_own_endpoint and protocol and protocol.value.lower() == "grpc":
            return PROTOBUF
        return self._choice("PROTOCOL", _PROTOCOLS, PROTOBUF)

    def _named_endpoint(self, header_lines: Iterable[str]) -> Endpoint:
        name, url = self.get("ENDPOINT") or (FOR_TRACES + "ENDPOINT", "")
        if not name.startswith(FOR_TRACES):  # the general one is a base for every signal
            base, mark, query = url.partition("?")
            url = base.rstrip("/") + TRACES_PATH + mark + query
        try:
            url = Endpoint.parse(url, bare_path="/").url
        except EndpointError as error:
            raise EndpointError(f"{name}: {error}") from error
        return Endpoint.parse(url, header_lines, bare_path="/")

    def _headers(self, url: str) -> Mapping[str, str]:
        name, value = self.get("HEADERS") or ("", "")
        try:
            return Endpoint.parse(url, header_lines_of(value)).headers
        except EndpointError as error:
            raise EndpointError(f"{name}: {error}") from error

    def _timeout(self) -> float | None:
        if not (variable := self.get("TIMEOUT")):
            return TIMEOUT_SECONDS
        if (milliseconds := as_count(variable.value)) is None:
            raise EndpointError(f"{variable.name} must be a number of milliseconds, or 0 for no limit")
        return min(milliseconds, _LONGEST_TIMEOUT_MS) / 1000 or None

    def _choice(self, setting: str, meanings: Mapping[str, T], default: T) -> T:
        if not (variable := self.get(setting)):
            return default
        if variable.value.lower() not in meanings:
            raise EndpointError(f"{variable.name} is {variable.value!r}, and Runtree can do {' or '.join(meanings)}")
        return meanings[variable.value.lower()]
