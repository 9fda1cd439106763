"""Which edits made each hunk of a net diff."""

from runtree.analysis.changes.edits import Edit, or_empty
from runtree.analysis.changes.replay import ChangedFile
from runtree.analysis.changes.sections import Section, lines_of
from runtree.analysis.diff import common_stretches


def makers(file: ChangedFile) -> list[list[Edit]]:
    """For each section of an exact file's net diff, the edits that wrote its new lines or removed its old ones."""
    edits = [edit for edit in file.edits if not edit.is_taken_back]
    lines = lines_of(or_empty(file.original))
    # For each line of the file as it stands: its place in the original, and the edit that wrote it. One is None.
    sources: list[tuple[int | None, int | None]] = [(at, None) for at in range(len(lines))]
    removers: dict[int | None, int] = {}
    for number, edit in enumerate(edits):
        after = lines_of(or_empty(edit.after))
        kept: list[tuple[int | None, int | None]] = []
        at = 0
        for start_old, start_new, length in common_stretches(lines, after):
            removers |= {place: number for place, _ in sources[at:start_old]}
            kept += [(None, number)] * (start_new - len(kept)) + sources[start_old : start_old + length]
            at = start_old + length
        lines, sources = after, kept
    writers = [writer for _, writer in sources]
    # Among equal lines the net diff may pair others than the edits did, and then it could be any of them.
    return [[edits[number] for number in _numbers(section, removers, writers)] or edits for section in file.net]


def _numbers(section: Section, removers: dict[int | None, int], writers: list[int | None]) -> list[int]:
    found: set[int | None] = set()
    old, new = section.old_start or 0, section.new_start or 0
    for line in section.lines:
        if line[0] != " ":
            found.add(writers[new] if line[0] == "+" else removers.get(old))
        old += line[0] != "+"
        new += line[0] != "-"
    return sorted(number for number in found if number is not None)
