"""Changes as a patch that `git apply` takes. Git refuses a whole patch for one bad file, so those are left out."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from runtree.analysis.changes.edits import NoText
from runtree.analysis.changes.files import Changes
from runtree.analysis.changes.joining import is_joinable, joined
from runtree.analysis.changes.paths import is_rooted
from runtree.analysis.changes.replay import ChangedFile
from runtree.analysis.changes.sections import Section

_SURROGATE = re.compile("[\ud800-\udfff]")
_REFUSED = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:\Z|[/\\:])|\A\.?\Z|[\0\ud800-\udfff]", re.IGNORECASE)
_PLAIN = re.compile(r"[\w./+@-]*", re.ASCII)


class Remark(StrEnum):
    """Why a file is left out of a patch, or what to beware of in it."""

    OUTSIDE = "left out: it is outside the project"
    REFUSED = "left out: git takes no such path"
    UNRECORDED = "left out: too little of it was recorded"
    CONTRADICTED = "left out: something else changed it between edits"
    WITH_OTHERS = "includes what else changed it between edits"
    CHANGED_LATER = "is as its last edit left it, and a command changed it later"
    JOINED = "joined from the hunks of its edits, and applies only if nothing else changed it between them"


class Patch(NamedTuple):
    text: str  # empty if no file is in it
    files: int
    remarks: list[tuple[str, Remark]]  # by path


def patch_of(changes: Changes) -> Patch:
    diffs, remarks = [], []
    for file in changes.files:
        diff, remark = _diff(file, changes.project)
        if diff:
            diffs.append(diff)
        if remark:
            remarks.append((file.path, remark))
        if diff and file.later_command:
            remarks.append((file.path, Remark.CHANGED_LATER))
    preface = [f"# {_quoted(path)}: {remark}\n" for path, remark in remarks if diffs]
    # An agent that writes half a character to a file leaves the replacement character there.
    return Patch(_SURROGATE.sub("\ufffd", "".join(preface + diffs)), len(diffs), remarks)


def _diff(file: ChangedFile, project: str) -> tuple[str, Remark | None]:
    # With no project to be relative to, a path is taken from the root.
    old, new = (path if project else path.lstrip("/") for path in (file.moved_from or file.path, file.path))
    if any(is_rooted(path) or path.partition("/")[0] == ".." for path in (old, new)):
        return "", Remark.OUTSIDE
    if _REFUSED.search(old) or _REFUSED.search(new):
        return "", Remark.REFUSED
    if NoText.UNKNOWN not in (file.original, file.final):
        return "".join(_lines(file, old, new, file.net)), None if file.is_exact else Remark.WITH_OTHERS
    if not is_joinable(file):
        return "", Remark.UNRECORDED
    sections = joined(file)
    if sections is None or (file.final is NoText.ABSENT and any(each.new or each.old_start for each in sections)):
        return "", Remark.CONTRADICTED
    return "".join(_lines(file, old, new, sections)), Remark.JOINED


def _lines(file: ChangedFile, old: str, new: str, sections: Sequence[Section]) -> Iterator[str]:
    is_created, is_deleted = file.original is NoText.ABSENT, file.final is NoText.ABSENT
    old, new = (new if is_created else old), (old if is_deleted else new)
    if is_created == is_deleted and not sections and (is_created or old == new):
        return
    a, b = _quoted(f"a/{old}"), _quoted(f"b/{new}")
    yield f"diff --git {a} {b}\n"
    if is_created or is_deleted:
        yield f"{'new' if is_created else 'deleted'} file mode 100644\n"
    elif old != new:
        yield f"rename from {_quoted(old)}\nrename to {_quoted(new)}\n"
    if sections:
        yield f"--- {'/dev/null' if is_created else a}\n+++ {'/dev/null' if is_deleted else b}\n"
    for section in sections:
        yield f"@@ -{_span(section.old_start, section.old)} +{_span(section.new_start, section.new)} @@\n"
        for line in section.lines:
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _span(start: int | None, lines: list[str]) -> str:
    return f"{(start or 0) + bool(lines)},{len(lines)}"


def _quoted(path: str) -> str:
    """Quote a path as git does, so that no name can end its line or pass for a part of the patch."""
    if _PLAIN.fullmatch(path):
        return path
    codes = path.encode(errors="replace")
    letters = (chr(code) if 32 <= code < 127 and code not in b'"\\' else f"\\{code:03o}" for code in codes)
    return f'"{"".join(letters)}"'
