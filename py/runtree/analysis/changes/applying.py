"""Applying a recorded change to a text. None always means that the change does not fit the text."""

from collections.abc import Sequence

from runtree.analysis.changes.sections import Section, lines_of, recorded
from runtree.model import Change, Replacement


def applied(text: str, change: Change) -> str | None:
    sections = recorded(change.patch)
    patched = _patched(text, sections) if sections else None
    if not change.replacements:
        return text if change.moved_to and not sections else patched
    replaced = _replaced(text, change.replacements)
    if patched is None:
        # Unless the text is on record, hunks that do not fit it show that it has changed since.
        return None if sections and change.before is None else replaced
    if replaced is not None and _bare(lines_of(replaced)) == _bare(lines_of(patched)):
        return replaced
    # The tool did other than it was asked, as when it removes the end of an emptied line. Its hunks tell what it did,
    # but may have spaces for tabs.
    adds_indented = any(line.startswith("+ ") for section in sections for line in section.lines)
    return None if adds_indented and "\n\t" in text else patched


def _replaced(text: str, replacements: Sequence[Replacement]) -> str | None:
    for old, new, everywhere in replacements:
        if old not in text and "\r\n" in text:
            old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
        if old not in text or (text and not old):
            return None
        text = text.replace(old, new, -1 if everywhere else 1)
    return text


def _patched(text: str, sections: Sequence[Section]) -> str | None:
    if all(section.old_start is not None for section in sections):
        return _by_numbers(lines_of(text), sections)
    return _by_context(lines_of(text if text.endswith("\n") or not text else text + "\n"), sections)


def _by_numbers(lines: list[str], sections: Sequence[Section]) -> str | None:
    result: list[str] = []
    at = 0
    for section in sections:
        start, old = section.old_start or 0, section.old
        if not at <= start <= len(lines) or _bare(lines[start : start + len(old)]) != _bare(old):
            return None
        result += lines[at:start]
        at = start
        for line in section.lines:
            if line[0] != "-":
                result.append(line[1:] if line[0] == "+" else lines[at])
            at += line[0] != "+"
    return "".join(result + lines[at:])


def _by_context(lines: list[str], sections: Sequence[Section]) -> str | None:
    """Apply hunks that have no line numbers.

    As in `apply_patch`, each is sought below the last, and one that only adds goes at the end.
    """
    result: list[str] = []
    appended: list[str] = []
    copied = at = 0
    for section in sections:
        if section.heading:
            if (heading := _find(lines, [section.heading + "\n"], at)) is None:
                return None
            at = heading + 1
        if not (old := section.old):
            appended += section.new
            continue
        earliest = max(at, len(lines) - len(old)) if section.is_at_end else at
        if (start := _find(lines, old, earliest)) is None:
            return None
        result += lines[copied:start] + section.new
        copied = at = start + len(old)
    return "".join(result + lines[copied:] + appended)


def _find(lines: list[str], wanted: list[str], start: int) -> int | None:
    """The position of the wanted lines, from `start` on.

    An exact match wins over one that differs in spaces at the ends of lines.
    """
    for trimmed in (lambda line: line.removesuffix("\n"), str.rstrip, str.strip):
        within, sought = ("\n".join(["", *map(trimmed, each), ""]) for each in (lines[start:], wanted))
        if (found := within.find(sought)) >= 0:
            return start + within.count("\n", 0, found)
    return None


def _bare(lines: list[str]) -> list[str]:
    return list(map(str.strip, lines))
