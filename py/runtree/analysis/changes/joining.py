"""One diff out of the numbered hunks of several edits, for a file of which only those hunks are known."""

import re
from collections import deque
from collections.abc import Sequence
from itertools import groupby

from runtree.analysis.changes.edits import Edit, NoText, or_empty
from runtree.analysis.changes.replay import ChangedFile
from runtree.analysis.changes.sections import Section, lines_of

MOST_LINES = 1_000_000

_INDENT = re.compile(r"^(?:\t| {2})", re.MULTILINE)

# Every line of the original and of the result, after its sign. None is a line of the original that no hunk has shown.
Marked = list[str | None]


def is_joinable(file: ChangedFile) -> bool:
    """Whether each edit's hunks are recorded exactly, and with line numbers."""
    partial = [edit for edit in file.edits if not edit.is_whole]
    sections = [section for edit in partial for section in edit.sections]
    is_numbered = all(section.old_start is not None and section.old_start < MOST_LINES for section in sections)
    return is_numbered and all(edit.change.patch or edit.change.moved_to for edit in partial) and _keeps_tabs(partial)


def joined(file: ChangedFile) -> list[Section] | None:
    """One diff of all the edits of a joinable file.

    None if they contradict each other, because something else changed it in between.
    """
    original = lines_of(or_empty(file.original))
    marked: Marked | None = [f" {line}" for line in original]
    for edit in file.edits:
        if marked is not None and not edit.is_taken_back:
            marked = _with_edit(marked, edit.sections)
    if marked is None:
        return None
    old_length = sum(line is None or line[0] != "+" for line in marked)
    return _sections(marked) if file.original is NoText.UNKNOWN or old_length == len(original) else None


def _keeps_tabs(edits: Sequence[Edit]) -> bool:
    """Whether the recorded hunks can be trusted for indentation.

    Those recorded beside the real arguments are for display, and show tabs as spaces.
    """
    asked = [text for edit in edits for old, new, _ in edit.change.replacements for text in (old, new)]
    asked += [edit.change.after for edit in edits if edit.change.after]
    indents = {indent for text in asked for indent in _INDENT.findall(text)}
    if not asked or indents:
        return "\t" not in indents
    return not any(_INDENT.match(line[1:]) for edit in edits for section in edit.sections for line in section.lines)


def _with_edit(marked: Marked, sections: Sequence[Section]) -> Marked | None:
    waiting = deque(marked)
    result: Marked = []

    def next_line() -> str | None:
        while waiting and (waiting[0] or "").startswith("-"):
            result.append(waiting.popleft())
        return waiting.popleft() if waiting else None

    at = 0
    for section in sections:
        start = section.old_start or 0
        if start < at:
            return None
        for _ in range(start - at):
            result.append(next_line())
        at = start + len(section.old)
        for line in section.lines:
            sign, text = line[0], line[1:]
            held = line if sign == "+" else next_line() or f" {text}"
            if held[1:] != text:
                return None
            if sign != "-":
                result.append(held)
            elif held[0] == " ":
                result.append(line)
    return [*result, *waiting]


def _sections(marked: Marked) -> list[Section]:
    found = []
    old = new = 0
    for _, group in groupby(marked, key=bool):
        stretch = list(group)
        section = Section([line or " " for line in stretch], old, new)
        if section.old != section.new:
            found.append(section)
        old, new = old + len(section.old), new + len(section.new)
    return found
