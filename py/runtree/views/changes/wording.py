"""What is said of changes, in the same words in the tab and the terminal."""

from runtree.analysis.changes.edits import NoText
from runtree.analysis.changes.replay import ChangedFile, Doubt
from runtree.analysis.changes.sections import Lines
from runtree.views.common.figures import number

DOUBTS = {
    Doubt.CHANGED_OUTSIDE: "also changed outside these edits",
    Doubt.COMMAND: "also changed by a command",
    Doubt.NO_ORIGINAL: "original not recorded",
    Doubt.NO_RESULT: "result not recorded",
}
REASONS = {
    Doubt.CHANGED_OUTSIDE: "An edit found the file other than the last one left it: a command or a person changed it.",
    Doubt.COMMAND: "A command wrote to the file between edits, and what it made of it was not recorded.",
    Doubt.NO_ORIGINAL: "The file’s original text was not recorded.",
    Doubt.NO_RESULT: "The record of an edit does not tell what it made of the file.",
}


def signed(lines: Lines) -> tuple[str, str]:
    """Lines added and removed, as +3 and −1.

    A removal that may fall short ends in a plus sign, or is "?" if unknown.
    """
    added, removed = (number(count) for count in (lines.added, lines.removed))
    if lines.is_short:
        removed = f"{removed}+" if lines.removed else "?"
    return f"+{added}", f"−{removed}"


def fate(file: ChangedFile) -> str:
    if file.final is NoText.ABSENT:
        return "deleted"
    if file.original is NoText.ABSENT:
        return "new"
    return f"moved from {file.moved_from}" if file.moved_from else ""


def warnings(file: ChangedFile) -> list[str]:
    found = [DOUBTS[file.doubt]] if file.doubt else []
    if file.later_command:
        found.append("later changed by a command")
    if any(edit.call.is_abandoned and not edit.is_taken_back for edit in file.edits):
        found.append("abandoned branch")
    return found
