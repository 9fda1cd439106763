"""What the user wrote about a session, a run or an event. It is never derived, and is stored apart from runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Annotation:
    """A star, a name, tags and a note. It is falsy when it has none of them."""

    is_starred: bool = False
    name: str = ""  # shown in place of the title
    tags: tuple[str, ...] = ()  # case-folded, sorted, and without spaces
    note: str = ""

    def __bool__(self) -> bool:
        return bool(self.is_starred or self.name or self.tags or self.note)


BLANK = Annotation()


class About(StrEnum):
    SESSION = "session"
    RUN = "run"
    EVENT = "event"


class Anchor(NamedTuple):
    """What an annotation is about, with enough to find that again once its records are part of another run."""

    about: About
    source: str
    identity: str  # of the run; for a session, of one of its runs
    event: str = ""  # the one that it is about, or else one near the start of the run
    session: str | None = None
    thread: str | None = None
    pool: str | None = None

    @property
    def subject(self) -> tuple[str | None, ...]:
        """Identifies what is annotated: it is equal on all anchors of one session, one run or one event."""
        if self.about is About.SESSION:
            return self.about, self.session
        return self.about, self.source, self.identity, self.event if self.about is About.EVENT else ""


class StoredAnnotation(NamedTuple):
    """An annotation as it is stored and backed up."""

    anchor: Anchor
    annotation: Annotation
    seen_in: str = ""  # the state of the run when it was last known to hold the event


@dataclass(frozen=True, slots=True)
class Annotations:
    """The annotations of one run, of its session and of its events."""

    own: Annotation = BLANK
    session: Annotation = BLANK
    events: Mapping[str, str] = field(default_factory=dict, hash=False)  # notes, by the event's id

    @property
    def tags(self) -> tuple[str, ...]:
        """The run's tags and its session's, sorted."""
        return tuple(sorted({*self.own.tags, *self.session.tags}))

    @property
    def notes(self) -> list[str]:
        """The notes on the run and on its events."""
        return [*filter(None, [self.own.note]), *self.events.values()]


NO_ANNOTATIONS = Annotations()
