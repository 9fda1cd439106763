"""Patches, as the real `git apply` takes them."""

from difflib import unified_diff

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.changes.blame import makers
from runtree.analysis.changes.patch import Remark, patch_of
from runtree.analysis.changes.sections import lines_of
from runtree.model import Change, Effect, Replacement
from tests.unit.changes.editing import after_git_apply, made

PATHS = ["a.py", "d/with space ", 'q"uo\\te', "tab\tand\n+++ b/evil", "-é🌳", "d/b/dev/null", "$(x) #*"]
PIECES = ["a\n", "b\n", "c\r\n", "\n", "\t x \n", "-- a/x\n", "@@ -1 +1 @@\n", "\\ No\n", "d", "\r", "\f\u2028", "é\0"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def random_change(draw, files):
    """Makes it to `files`, and records as much as an agent would."""
    path = draw(st.sampled_from(PATHS))
    before, verb = files.get(path), draw(st.sampled_from(["replace", "replace", "write", "delete", "move"]))
    if before is None or verb == "write" or (verb == "replace" and not before):
        files[path] = draw(TEXTS)
        return Change(path, Effect.CREATE if before is None else Effect.EDIT, before, files[path])
    if verb == "delete":
        return Change(path, Effect.DELETE, files.pop(path))
    if verb == "move":
        target = draw(st.sampled_from(PATHS)) + str(draw(st.integers(0, 9)))
        files[target] = files.pop(path)
        return Change(path, before=before, moved_to=target)
    start = draw(st.integers(0, len(before) - 1))
    edit = Replacement(before[start : start + draw(st.integers(1, 9))], draw(TEXTS)[:9], draw(st.booleans()))
    files[path] = before.replace(edit.old, edit.new, -1 if edit.everywhere else 1)
    return Change(f"/app/./{path}", before=before, replacements=[edit])


@given(st.dictionaries(st.sampled_from(PATHS), TEXTS, min_size=3), st.integers(1, 12), st.data())
def test_the_patch_reproduces_random_edits(originals, count, data):
    files = dict(originals)
    changes = made(*(random_change(data.draw, files) for _ in range(count)))
    patch = patch_of(changes)
    assert after_git_apply(originals, patch.text) == files
    assert not patch.remarks
    differing = {path for path in {*files, *originals} if files.get(path) != originals.get(path)}
    assert {file.path for file in changes.files} == differing
    for file in changes.files:
        growth = len(lines_of(files.get(file.path, ""))) - len(lines_of(originals.get(file.path, "")))
        assert file.lines.added - file.lines.removed == growth
        assert all(makers(file))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=8))
def test_hunks_with_no_original_are_joined(splices):
    original = lines = [f"line {at}\n" for at in range(30)]
    changes = []
    for number, (at, removed, added) in enumerate(splices):
        after = [*lines[:at], *(f"new {number} {each}\n" for each in range(added)), *lines[at + removed :]]
        if hunks := "".join(list(unified_diff(lines, after, n=1))[2:]):
            changes.append(Change("a", patch=hunks))
        lines = after
    moved = Change("a", moved_to="b c")
    patch = patch_of(made(*changes, moved))
    assert after_git_apply({"a": "".join(original)}, patch.text) == {"b c": "".join(lines)}
    assert patch.remarks == [("b c", Remark.JOINED)]


@pytest.mark.parametrize(
    ("changes", "remark"),
    [
        *(([Change(path, Effect.CREATE, after="x")], Remark.OUTSIDE) for path in ("../x", "/application/x", "~/x")),
        *(([Change(path, Effect.CREATE, after="x")], Remark.REFUSED) for path in (".git/hooks/x", "a/.GIT/x", "a\0")),
        ([Change("x", replacements=[Replacement("a", "b")])], Remark.UNRECORDED),
        ([Change("x", Effect.WRITE, after="b")], Remark.UNRECORDED),
        ([Change("x", Effect.DELETE)], Remark.UNRECORDED),
        ([Change("x", patch="@@\n-a\n+b\n")], Remark.UNRECORDED),
        ([Change("x", replacements=[Replacement("\ta", "\tb")], patch="@@ -1 +1 @@\n-  a\n+  b")], Remark.UNRECORDED),
        ([Change("x", patch="@@ -1 +1 @@\n-a\n+b"), Change("x", patch="@@ -1 +1 @@\n-c\n+d")], Remark.CONTRADICTED),
    ],
)
def test_a_file_that_git_would_refuse_is_left_out_and_named(changes, remark):
    patch = patch_of(made(*changes, Change("good", Effect.CREATE, after="\ud800")))
    assert [each for _, each in patch.remarks] == [remark]
    assert after_git_apply({}, patch.text) == {"good": "\ufffd"}


def test_windows_paths_are_relative_to_the_project():
    changes = made(Change("c:\\app\\src\\a.py", Effect.CREATE, after="x"), project="C:\\app")
    assert after_git_apply({}, patch_of(changes).text) == {"src/a.py": "x"}
