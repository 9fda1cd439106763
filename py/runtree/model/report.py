"""How an import is going, and how it went."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Problem(NamedTuple):
    path: str
    cause: str
    whole_file: bool = True  # or else only some record of it
    is_bug: bool = False  # of Runtree's, and no fault of the file


class Progress(NamedTuple):
    """How many runs a job has done, and of how many."""

    done: int
    total: int


@dataclass
class Report:
    files: int = 0
    files_done: int = 0
    size: int = 0
    size_done: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    other_files: list[str] = field(default_factory=list)  # that are not traces
    problems: list[Problem] = field(default_factory=list)
    cancelled: bool = False
    stopped_by: str = ""  # a failure of the store, which no later file could get past
    annotations: int = 0  # that a backup held
    empty_files: list[str] = field(default_factory=list)  # traces that hold no conversation
