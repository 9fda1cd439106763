"""What the companion and the tab say to each other. See docs/reference/companion.md."""

import hmac
import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self

from runtree.model.report import Problem

RECEIVED = "received"  # the id of the origin that holds what the OTLP receiver took in

_KEY = re.compile(r"([0-9]{1,5})-([0-9a-f]{32})")
_LAST_PORT = 65535


class Key(NamedTuple):
    """A port on this computer, and the secret that opens it: a pairing code, or the token that it is exchanged for."""

    port: int
    secret: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        found = _KEY.fullmatch(text.strip())
        return cls(int(found[1]), found[2]) if found and 0 < int(found[1]) <= _LAST_PORT else None

    def __str__(self) -> str:
        return f"{self.port}-{self.secret}"

    def proof(self, speaker: str, challenge: str) -> str:
        """An answer to a challenge that shows that the speaker knows the secret, without revealing it."""
        return hmac.digest(self.secret.encode(), ascii((speaker, self.port, challenge)).encode(), "sha256").hex()


class Role(StrEnum):
    TRACE = "trace"
    SIDE = "side"  # read only when a trace's reader asks for it
    DATABASE = "database"  # never handed out; each of its threads is listed as a trace inside it
    SKIPPED = "skipped"  # not handed out, for a cause that the user is told
    GONE = "gone"


class Listed(NamedTuple):
    path: str  # absolute, with forward slashes
    origin: str
    role: Role
    size: int = 0
    modified: float = 0
    is_asked: bool = False  # the user asked for it just now, so even its deleted runs are wanted
    cause: str = ""


@dataclass(frozen=True)
class TraceOrigin:
    """Where files come from: an agent's folders, a path on the command line, or the receiver."""

    id: str
    label: str
    is_added: bool
    files: int
    size: int


@dataclass(frozen=True)
class News:
    cursor: str  # to ask for what happens next
    origins: list[TraceOrigin] = field(default_factory=list)
    files: list[Listed] = field(default_factory=list)  # those of added origins that changed since the cursor given
    warnings: list[str] = field(default_factory=list)
    is_listing: bool = False  # more files that the user asked for are about to follow

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        """Read the companion's answer.

        The codec is not used, since checking thousands of files would delay the import.
        """
        files = [Listed(path, origin, Role(role), *rest) for path, origin, role, *rest in value["files"]]
        origins = [TraceOrigin(**each) for each in value["origins"]]
        return cls(value["cursor"], origins, files, value["warnings"], value["is_listing"])


class Connection(StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    GONE = "gone"
    REFUSED = "refused"  # something answers on the port, but does not share this tab's token


@dataclass(frozen=True)
class Headway:
    files: int
    files_done: int
    share_done: float
    seconds_left: float | None


@dataclass(frozen=True)
class CompanionState:
    """The state of the companion and of its imports, as the worker reports it to the page."""

    link: Connection = Connection.CONNECTING
    origins: list[TraceOrigin] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # the first few
    problem_count: int = 0
    progress: Headway | None = None  # only while there is enough to do to speak of
    is_asked: bool = False  # the user is waiting for what they asked for
    stored: int = 0  # grows whenever a run is added or updated
