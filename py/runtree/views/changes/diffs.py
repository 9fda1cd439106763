"""A file's diff as rows to draw: one net diff, or its edits one by one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runtree.analysis.changes.blame import makers
from runtree.analysis.changes.edits import Edit, NoText
from runtree.analysis.changes.replay import ChangedFile
from runtree.analysis.changes.sections import Section
from runtree.model import Effect

_STYLES = {"+": "added", "-": "removed", " ": ""}
_SIGNS = {"+": "+", "-": "−", " ": ""}


class DiffLine(NamedTuple):
    number: int | None  # in the old file if the line was removed, or else in the new
    sign: str
    style: str
    text: str
    note: str


class DiffHunk(NamedTuple):
    """A hunk, under the edits that made it."""

    heading: str
    edits: Sequence[Edit]
    rows: list[DiffLine]


def pieces_of(file: ChangedFile) -> list[DiffHunk]:
    if file.is_exact:
        found = [_piece(section, edits) for section, edits in zip(file.net, makers(file), strict=True)]
        return found or [DiffHunk("The file is empty", file.edits, [])]
    return [piece for number, edit in enumerate(file.edits, 1) for piece in _of_edit(edit, f"Edit {number}")]


def first_rows(pieces: Sequence[DiffHunk], most: int) -> tuple[list[DiffHunk], int]:
    """The pieces cut to `most` rows in all, and how many rows that leaves out."""
    shown, room = [], most
    for piece in pieces:
        if room > 0:
            shown.append(piece._replace(rows=piece.rows[:room]))
        room -= len(piece.rows)
    return shown, max(-room, 0)


def _of_edit(edit: Edit, name: str) -> Iterator[DiffHunk]:
    is_written = edit.change.effect is Effect.WRITE
    facts = {
        "deletes the file": edit.after is NoText.ABSENT,
        "writes the whole file, which may have been there": edit.before is NoText.UNKNOWN and is_written,
        "moves the file": edit.change.moved_to,
        "replaces every occurrence": any(each.everywhere for each in edit.change.replacements),
        "not recorded in full": edit.lines.is_short,
        "taken back by a rewind": edit.is_taken_back,
    }
    label = ", ".join([name, *(fact for fact, holds in facts.items() if holds)])
    for section in edit.sections or [Section([])]:
        piece = _piece(section, [edit])
        yield piece._replace(heading=f"{label} {piece.heading}")


def _piece(section: Section, edits: Sequence[Edit]) -> DiffHunk:
    place = "" if section.new_start is None else f"@@ {section.new_start + 1} @@"
    return DiffHunk(f"{place} {section.heading}".strip(), edits, list(_rows(section)))


def _rows(section: Section) -> Iterator[DiffLine]:
    old, new = section.old_start or 0, section.new_start or 0
    # Where line ends are mixed they may be all that differs, so they are named.
    is_mixed = len({line.endswith("\r\n") for line in section.lines if line.endswith("\n")}) > 1
    for line in section.lines:
        sign = line[0]
        old += sign != "+"
        new += sign != "-"
        number = old if sign == "-" else new
        note = "CRLF" * (is_mixed and line.endswith("\r\n")) if line.endswith("\n") else "no line end"
        text = line[1:].removesuffix("\n").removesuffix("\r")
        yield DiffLine(None if section.old_start is None else number, _SIGNS[sign], _STYLES[sign], text, note)
