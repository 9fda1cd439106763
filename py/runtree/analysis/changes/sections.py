"""The hunks of a diff, whether computed from two texts or read from what an agent recorded."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from runtree.analysis.diff import hunks
from runtree.model import Replacement

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NUMBERED = re.compile(r"@@ -(\d{1,9})(?:,(\d+))? \+(\d{1,9})(?:,(\d+))? @@(.*)")
_END_OF_FILE = "*** End of File"


class Lines(NamedTuple):
    """How many lines were added and removed."""

    added: int = 0
    removed: int = 0
    is_short: bool = False  # there may be more, which were not recorded

    @classmethod
    def sum(cls, parts: Iterable[Self]) -> Self:
        added, removed, short = zip(cls(), *parts, strict=True)
        return cls(sum(added), sum(removed), any(short))


class Section(NamedTuple):
    lines: list[str]  # each after its sign, and with its line end if it has one
    old_start: int | None = None  # how many lines lie above it, if that is known
    new_start: int | None = None
    heading: str = ""  # a line somewhere above it, such as the first of its function
    is_at_end: bool = False

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]


def counted(sections: Sequence[Section]) -> Lines:
    signs = [line[0] for section in sections for line in section.lines]
    return Lines(signs.count("+"), signs.count("-"))


def lines_of(text: str) -> list[str]:
    """Split a text into lines, with their ends. As in git, and unlike in `splitlines`, only a line feed ends one."""
    return _LINE.findall(text)


def between(before: str, after: str) -> list[Section]:
    old = lines_of(before)
    found, heading, searched = [], "", 0
    for hunk in hunks(old, lines_of(after)):
        heading = next((line for line in reversed(old[searched : hunk.old.start]) if line[0].isalpha()), heading)
        searched = hunk.old.start
        found.append(Section(hunk.lines, hunk.old.start, hunk.new.start, heading.strip()))
    return found


def of_replacement(replacement: Replacement) -> list[Section]:
    """The hunks of a replacement. They have no line numbers, and may begin and end within a line."""
    old, new, _ = replacement
    end = "" if all(text.endswith("\n") for text in (old, new) if text) else "\n"
    return [Section(hunk.lines) for hunk in hunks(lines_of(old + end), lines_of(new + end))]


def recorded(patch: str) -> list[Section]:
    """Parse a `Change.patch`. A section with no lines only names a heading, below which the next is to be found."""
    found: list[Section] = []
    for line in patch.rstrip("\n").split("\n") if patch else ():
        if line.startswith("@@"):
            found.append(_opened_by(line))
            continue
        found = found or [Section([])]
        lines = found[-1].lines
        if line == _END_OF_FILE:
            found[-1] = found[-1]._replace(is_at_end=True)
        elif line.startswith("\\") and lines:
            lines[-1] = lines[-1].removesuffix("\n")
        elif line[:1] in " +-":
            lines.append(f"{line or ' '}\n")
    return found


def _opened_by(header: str) -> Section:
    numbers = _NUMBERED.match(header)
    if numbers is None:
        return Section([], heading=header.removeprefix("@@").strip())
    # A side with no lines is numbered by the line above it.
    old, new = (max(int(numbers[at]) - (numbers[at + 1] != "0"), 0) for at in (1, 3))
    return Section([], old, new, numbers[5].strip())
