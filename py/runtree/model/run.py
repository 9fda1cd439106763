"""The small record from which the tree and all session totals are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtree.model.annotation import NO_ANNOTATIONS, Annotations
from runtree.model.attributes import Attributes
from runtree.model.event import Status
from runtree.model.totals import Totals

NO_TOTALS = Totals()


class Offer(NamedTuple):
    """A key under which a run can be found by a child or a fork."""

    key: str
    event: str | None = None  # the spawning call
    once: bool = False  # a weak key, such as the prompt's text: it serves only a call that has no child yet


class Links(NamedTuple):
    """What a reader knows of a run's relatives in other files. Linking settles it, whatever the import order.

    Keys are global, so a reader gives them a prefix of its own. Where several runs offer a key, an original wins over
    a copy, and then the latest to start before the run that wants it.
    """

    session: str | None = None  # the session that the file names; a child moves to its parent's
    id: str | None = None  # the id that the file names; a copy gets another, so that it is no duplicate
    offers: Sequence[Offer] = ()
    wants: Sequence[str] = ()  # keys of the spawn that launched this run, best first
    orphan_of: str | None = None  # the parent to name if no want is met, never a run's id; None leaves it a root
    aliases: Sequence[tuple[str, str]] = ()  # whoever wants the first key also wants the second
    forks: Sequence[str] = ()  # keys of the run, in another session, that this one carries on from
    copy_rank: int = 0  # of runs that hold the same call, the lowest rank is the original
    completed_by: str = ""  # the file or session that holds its spawn, in words for an orphan's row


class Versions(NamedTuple):
    """The versions of the code that derived a run from its records. The defaults are those of runs that name none."""

    reader: int = 1
    prices: str = ""
    derivation: int = 1


FIRST_VERSIONS = Versions()


@dataclass(slots=True)
class Run:
    source: str  # the name of its format
    identity: str  # the same for every copy of this run, however much it has grown
    id: str | None = None
    session: str | None = None
    parent_id: str | None = None
    parent_session: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    status: Status = Status.UNKNOWN
    status_word: str = ""  # the source's own
    title: str = ""  # one short line; empty where the source recorded no text
    session_title: str = ""  # the newest run that has one names the session
    agent: str = ""  # a subagent's type or name
    model: str = ""
    project: str = ""  # the working directory, site or service
    path: str = ""  # of the file that it came from
    task_event: str | None = None
    answer_event: str | None = None
    spawn_event: str | None = None  # the parent's call that launched it

    # Its place in the message history. A thread is one agent's conversation: a session's main one, or a subagent's.
    thread: str | None = None
    position: int = 0  # grows in the order in which the thread's runs were written
    follows: str | None = None  # the id, as the file names it, of the run before it on its branch
    branch_point: str | None = None  # equal on runs of a thread that are alternatives to each other
    rewinds: Sequence[str] = ()  # ids of runs that the source says were taken back

    links: Links | None = None
    pool: str | None = None  # runs of one pool are read again together when more of their records arrive
    totals_stated: bool = False  # the reader set `totals` from the source, because the events do not tell them all

    # Set on import, and by linking.
    key: str = ""  # the store's own; ids are not unique
    event_count: int = 0
    records_digest: int = 0  # so that equal run records mean equal outlines
    totals: Totals = NO_TOTALS  # its own work: nothing delegated, nothing inherited
    inherited: Totals | None = None
    inheritance_digest: int = 0  # of which calls are inherited, so that linking sees a change without the outline
    is_copy: bool = False  # all of its work is inherited
    had_original: bool = False  # what it says it copied has been in the store, so it takes over if that is deleted
    rewound: bool = False  # on an abandoned branch
    prices_date: str = ""  # of the table behind its estimate
    damage: str = ""  # why its stored record could not be read; such a run has only a key

    spawns: Sequence[str] = ()  # ids of its own calls that launched a child; set with `totals`
    session_cost: float | None = None  # what the source says that the whole session had cost by the end of this run
    session_cost_is_low: bool = False  # the source says that it could not price every call
    awaits_top: bool = False  # what it ran inside is absent, and is written only when it ends
    score: str = ""  # as an evaluation graded it
    # Of a run that its source rewrites in place: of two copies, the greater is the later.
    revision: Sequence[float] = ()

    # Kept by the store.
    versions: Versions = FIRST_VERSIONS
    not_rebuilt: str = ""  # why it is still as an older reader made it
    former_names: Sequence[str] = ()  # ids, keys, identities and sessions under which its records were once stored
    met_want: str | None = None  # the key by which its spawn was found

    score_value: float | None = None  # where the score is a number, or stands for one
    task_key: str = ""  # equal on every attempt at one task of an evaluation, whatever the model or the trial
    attributes: Attributes = ()  # short ones, of its own span and then of its resource

    # Put on a run that is read to be shown. They are never stored with it.
    annotations: Annotations = NO_ANNOTATIONS

    repository: str = ""  # its name, where the source records one
    deed: str = ""  # what it did, in a line, where the title is too short to tell; set on import
    looped: bool = False  # set with `totals`
    # Ids of rewound runs, as in `follows`, whose events flagged AFTER_REWIND come just before this one. Oldest first.
    detours: Sequence[str] = ()

    @property
    def duration(self) -> float | None:
        if self.started_at is None or self.ended_at is None:
            return None
        return max(self.ended_at - self.started_at, 0)

    @property
    def recorded_id(self) -> str | None:
        return self.links.id if self.links else self.id

    @property
    def named_session(self) -> str | None:
        """The session that its file names."""
        return self.links.session if self.links else self.session

    @property
    def has_failures(self) -> bool:
        return self.status is Status.FAILED or bool(self.totals.failed_calls or self.totals.errors)
