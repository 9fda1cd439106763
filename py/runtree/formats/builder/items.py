"""What a format decodes a record into. Whatever the source does not record is left at its default."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Final, NamedTuple

from runtree.formats.source import Line
from runtree.formats.usage import Counts
from runtree.model import Block, Change, Kind, Status

ROOT: Final = ""  # the parent of a record that begins the history
NO_COUNTS: Final = Counts()


@dataclass(slots=True)
class Item:
    text: str = ""
    _: KW_ONLY
    # Items of one kind and one id make one event. Without an id, an event is known by its record.
    id: str | None = None
    name: str = ""  # of a tool or a model, or the source's word for anything else
    blocks: Sequence[Block] = ()  # content after the text, such as images
    echo: bool = False  # it repeats another item of its event, and is shown only if that is missing
    started: float | None = None  # only as recorded: the builder infers the rest from the times of records
    ended: float | None = None
    within: str | None = None  # the id of the item that is recorded as its span parent
    status: Status = Status.DONE
    error: str = ""  # why it failed, if its text does not say
    counts: Counts = NO_COUNTS  # from a `UsageRule`; of several for one event, the last holds
    flags: int = 0


@dataclass(slots=True, kw_only=True)
class Prompt(Item):
    """What a person, or the launching agent, said."""

    begins_run: bool = True  # or else it was typed during one
    title: str = ""  # for the run, where the text holds more than was typed


@dataclass(slots=True, kw_only=True)
class Request(Item):
    """A model call that is not counted until a `Response` follows. Its text is a streamed piece of the answer."""

    continues: bool = False  # it is more of the last call, even if that has been answered


@dataclass(slots=True, kw_only=True)
class Response(Item):
    """A model call, or a part of one. With `Flag.SIDE_CALL` it is outside the conversation, and no step."""

    thinking: str = ""
    stop: str = ""  # the provider's word for why it stopped; one such as `length` fails the call
    continues: bool = False  # it is more of the last call, and adds to it without answering it


@dataclass(slots=True, kw_only=True)
class Call(Item):
    """A tool call of the last model call. A later record of the same call repeats only its id."""

    arguments: object = None
    child: str | None = None  # the id of the thread that it launched


@dataclass(slots=True, kw_only=True)
class Result(Item):
    """A tool's result. It answers the call that has its id, before or after it, or with no id the oldest open call."""

    exit_code: int | None = None  # any but 0 fails the call
    child: str | None = None
    # Adds what the result records to a change that its call asked for.
    amend: Callable[[Change], Change] | None = None


@dataclass(slots=True, kw_only=True)
class Compaction(Item):
    """The history was rewritten. Its text is the summary."""

    tokens_before: int | None = None
    tokens_after: int | None = None
    kept_from: str | None = None  # the id of the first record that stays in the context, with all after it


@dataclass(slots=True, kw_only=True)
class Note(Item):
    """Anything else that is worth a row. With the status INTERRUPTED, it is the user's stopping the run."""

    kind: Kind = Kind.NOTE  # or MARK, SPAN, IMAGE or UNKNOWN
    is_step: bool = False  # the agent acted with no model, and the calls that follow are this note's


@dataclass(slots=True, kw_only=True)
class Failure(Item):
    """An error. It fails the request that is waiting, if there is one, and the run, if no work follows."""


@dataclass(slots=True, kw_only=True)
class Start(Item):
    """A run begins here, and a prompt that comes before any work is its task."""

    run: str | None = None  # its id, which must be unique in the world


@dataclass(slots=True, kw_only=True)
class End(Item):
    """The run has ended, with this status. Its name is the source's word for that."""


@dataclass(slots=True, kw_only=True)
class Rewind(Item):
    to: str  # the id of the first record that leaves the history


@dataclass(slots=True, kw_only=True)
class About(Item):
    """Facts about the run that holds this record."""

    model: str = ""  # of later calls that name none, in later runs too
    project: str = ""
    title: str = ""
    session_title: str = ""
    agent: str = ""
    score: str = ""
    score_value: float | None = None
    task_key: str = ""
    session_cost: float | None = None
    spawned_by: str | None = None  # of a subagent inside its parent's file: the id of the call


def on_line(number: int) -> str:
    """The id of a record that has none of its own."""
    return f"line {number}"


def mark(name: str, text: str = "") -> Note:
    """Bookkeeping, shown only on request."""
    return Note(text, name=name, kind=Kind.MARK)


def unknown(name: object) -> Note:
    """A record that the format has no rule for."""
    return Note(name=str(name), kind=Kind.UNKNOWN)


@dataclass(slots=True)
class Entry:
    """One record, decoded. An entry with the id of an earlier one in its run is that record rewritten, and wins."""

    items: list[Item]
    time: object = None  # as the source wrote it; taken for when the record's work ended
    id: str | None = None  # unique within the thread
    parent: str | None = None  # the id of the record that it follows, or ROOT; None leaves that to the order
    agent: str | None = None  # the subagent whose record it is, where subagents are written in their parent's file
    key: str | None = None  # equal on every copy of the record, in any file, so that its calls count once
    is_copy: bool = False  # the source says that it repeats another session's work


class Thread(NamedTuple):
    """One agent's conversation, as a file or a part of one names it."""

    id: str  # unique in the world
    session: str = ""  # if not its id, or its parent's
    project: str = ""
    model: str = ""
    started_at: float | None = None  # for runs whose records have no time
    is_complete: bool = False  # it cannot be running, so a run that breaks off has an unknown status
    copies_until: float | None = None  # of a fork: records older than this are copies
    side_lines: Sequence[Line] = ()  # what was taken from side files; they are decoded, and kept with the first run

    # Of a subagent. It is matched by the call, else by a `child` that names it, else by its first prompt.
    agent: str = ""
    parent: str | None = None  # the id of its parent's thread
    call: str | None = None
    known_as: str | None = None  # what a `child` calls it, if not by its id
