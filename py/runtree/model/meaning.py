"""What a tool call does, in words that know no format."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Action(StrEnum):
    RUN = "run"  # a command
    READ = "read"  # a file, or a page that is already open
    CHANGE = "change"  # one file or several
    SEARCH = "search"  # in files, among their names, or on the web
    FETCH = "fetch"  # an address
    DELEGATE = "delegate"  # work, to another agent
    WAIT = "wait"  # for a command, an agent, a page or the user


class Effect(StrEnum):
    CREATE = "create"  # the file was not there
    EDIT = "edit"  # it was there
    WRITE = "write"  # all of it was written, and the source does not say whether it was there
    DELETE = "delete"


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False  # or else only where `old` is first found


class Change(NamedTuple):
    """What one call asked to be done to one file, as far as it is recorded. Its event's status says if it was done."""

    path: str  # as the source wrote it, so it may be relative to the run's project
    effect: Effect = Effect.EDIT
    before: str | None = None  # the whole file
    after: str | None = None  # the whole file
    replacements: Sequence[Replacement] = ()  # in the order in which they apply
    # The hunks of a unified diff, with no file header. A hunk's `@@` line has numbers only if the source recorded
    # them. Some agents write it for the eye, with tabs as spaces, so the fields above are the surer.
    patch: str = ""
    moved_to: str = ""
