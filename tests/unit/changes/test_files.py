import json

import pytest

from runtree.analysis.changes.blame import makers
from runtree.analysis.changes.patch import Remark, patch_of
from runtree.analysis.changes.replay import Doubt
from runtree.analysis.changes.shell import changed_paths
from runtree.cli.main import main
from runtree.model import Change, Effect, Replacement
from tests.generate import codex
from tests.unit.changes.editing import Editing, after_git_apply, changes_at, made

LONG = "".join(f"line {at}.\n" for at in range(20))


def summary(changes):
    return {file.path: (*file.lines[:2], len(file.edits), file.doubt) for file in changes.files}


def test_failed_edits_change_nothing_and_undone_ones_cancel_out(tmp_path):
    script = Editing().user("Go").edit("a", "1\n", "1", "2").edit("a", "2\n", "2", "1")
    script.edit("b", None, "x", "y", failed=True).create("c", "x\ny\n").edit("c", None, "y", "z").answer()
    changes = changes_at(script.save(tmp_path))
    assert summary(changes) == {"c": (2, 0, 2, None)}
    assert ([file.path for file in changes.undone], len(changes.unmade)) == (["a"], 1)


def test_each_hunk_names_the_steps_that_made_it(tmp_path):
    second = LONG.replace("line 1.", "one")
    script = Editing().user("Go").edit("a", LONG, "line 1.", "one").edit("a", second, "line 18.\n", "")
    [file] = changes_at(script.edit("a", None, "line 2.", "two").save(tmp_path)).files
    assert [[edit.call.event.step for edit in edits] for edits in makers(file)] == [[1, 3], [2]]


def test_a_file_is_exact_or_says_why_not(tmp_path):
    script = Editing().user("Go").edit("hand", "1\n", "1", "2").edit("hand", "2\n3\n", "3", "4")
    script.create("sed", "1\n2\n").bash("sed -i s/1/9/ sed").edit("sed", None, "2", "3").edit("unseen", None, "a", "b")
    script.create("read", "1\n").bash("cat read > /dev/null").edit("read", None, "1", "2").bash("rm -f read")
    changes = changes_at(script.save(tmp_path))
    assert summary(changes) == {
        "hand": (2, 2, 2, Doubt.CHANGED_OUTSIDE),
        "read": (1, 0, 2, None),
        "sed": (3, 1, 2, Doubt.COMMAND),
        "unseen": (1, 1, 1, Doubt.NO_ORIGINAL),
    }
    assert [file.path for file in changes.files if file.later_command] == ["read"]
    assert ("read", Remark.CHANGED_LATER) in patch_of(changes).remarks


def test_abandoned_edits_are_marked_and_cancel_out_if_the_rewind_restored_the_file(tmp_path):
    script = Editing().turn("first").user("One way").edit("a", "1\n", "1", "2\n2").create("left", "x\n").answer()
    script.user("Another", parentUuid="first-answer").edit("a", "1\n", "1", "3").answer()
    changes = changes_at(script.save(tmp_path))
    assert summary(changes) == {"a": (1, 1, 2, None), "left": (1, 0, 1, None)}
    assert [[edit.call.is_abandoned for edit in file.edits] for file in changes.files] == [[True, False], [True]]


def test_hunks_win_where_the_tool_did_other_than_it_was_asked():
    emptied = Change("a", before="\ta\nb\n", replacements=[Replacement("b", "")], patch="@@ -1,2 +1,1 @@\n   a\n-b")
    assert made(emptied).files[0].final == "\ta\n"


def test_an_unrecorded_original_is_not_counted_as_empty():
    assert made(Change("a", Effect.WRITE, after="x\n")).lines == (1, 0, True)


def test_patches_with_no_line_numbers_apply_by_their_context(tmp_path):
    def patch(call, body):
        text = f"*** Begin Patch\n{body}*** End Patch"
        return [codex.call(call, "apply_patch", input=text), codex.output(call)]

    work = patch("1", "*** Add File: a\n+def f\n+ x\n+def g\n+ x\n")
    work += patch("2", "*** Update File: /work/a\n*** Move to: b\n@@ def g\n- x\n+ y\n")
    (tmp_path / "r.jsonl").write_bytes(codex.as_lines(codex.meta("t"), codex.turn("turn", "Go", 100, work)))
    [file] = changes_at(tmp_path).files
    assert (file.path, file.final, file.is_exact) == ("b", "def f\n x\ndef g\n y\n", True)


@pytest.mark.parametrize(
    ("command", "path", "is_changed"),
    [
        ("cat > 'a b' <<'EOF'\nrm x\nEOF", "a b", True),
        ("cat > a <<'EOF'\nrm x\nEOF", "x", False),
        ("X=1 mise exec -- gofmt -s -w x 2>&1 | tail", "x", True),
        ('echo "a; rm x" && sed -n 1p x', "x", False),
        ("cp x y", "x", False),
    ],
)
def test_commands_that_name_what_they_change(command, path, is_changed):
    assert (path in changed_paths(command)) is is_changed


def test_the_command_covers_a_session_with_its_subagents_or_one_run(tmp_path, capsys):
    file = Editing().user("Go", "one").create("a", "1\n").answer().user("More", "two").create("b", "").save(tmp_path)
    Editing(agent="helper", second=50).user("Help").edit("a", None, "1", "2\r").save(tmp_path)

    def printed(*words):
        assert main(["changes", *words]) == 0
        return capsys.readouterr().out

    assert after_git_apply({}, printed("--patch", str(file))) == {"a": "2\r\n", "b": ""}
    [entry] = json.loads(printed("--json", f"{file}#one"))["files"]
    assert entry.items() >= {"path": "a", "added": 1, "removed": 0, "edits": 1, "exact": True}.items()
    assert "+1      −0   2 edits  a  [new]" in printed(str(file))
