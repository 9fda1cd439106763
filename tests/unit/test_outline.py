import asyncio

import pytest

from runtree.analysis.changes.calls import EditOrCommand
from runtree.analysis.outline import commands
from runtree.analysis.outline.turns import turns_of
from runtree.analysis.spans import SpanTree
from runtree.model import Action, Run
from runtree.store.bodies import Bodies
from runtree.store.turns import work_in
from runtree.views.address import Address, Hrefs
from runtree.views.outline.table import table
from tests.library import Library
from tests.unit.changes.editing import Editing
from tests.unit.families import family, run, tool


def ran(command, output="", exit_code=0):
    return EditOrCommand(
        Run("test", "run"), tool("call", action=Action.RUN, command=command, exit_code=exit_code), (), output
    )


@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        (ran("cd app && uv run pytest -q", exit_code=1), "fail"),
        (ran("CI=1 npm run test:unit"), "pass"),
        (ran("mix test 2>&1 | tail -5", "297 tests, 11 failures"), "fail"),
        (ran("mix test 2>&1 | tail -5", "297 tests, 0 failures"), "pass"),
        (ran("go test ./... | tail", "ok  \ta\t1s\n--- FAIL: TestB"), "fail"),
        (ran("mise exec -- go test ./a", '{"output": "ok  \\ta\\t1s\\n"}', None), "pass"),
        (ran("pytest && ruff check", "3 passed in 1s\nFound 1 error.", 1), "pass"),
        (ran("pytest | head -1", "collecting"), "unknown"),
        (ran("grep -rn 'pytest; go test' . && test -f a", "1 failed"), None),
    ],
)
def test_a_verdict_comes_from_the_exit_code_unless_that_is_another_commands(call, verdict):
    found = commands.tests_in([call])
    assert (found and found.last.verdict) == verdict


def test_tests_are_fixed_only_if_the_command_that_failed_passes():
    failing = ran("pytest a", exit_code=1)
    assert commands.tests_in([failing, ran("pytest a | tail", "1 passed")]).is_fixed
    assert not commands.tests_in([failing, ran("pytest b")]).is_fixed
    assert commands.tests_in([ran("pytest a"), failing]).last.verdict == "fail"


def test_a_commit_is_one_that_git_reported():
    calls = [ran("git -C a commit -m 'x'", "[main (root-commit) 7c1e90b] Start"), ran("git commit -q -m x")]
    calls += [ran("git commit -m x", "nothing to commit", 1), ran("cat log", "[main 1234567] Old")]
    assert [commit[1:] for commit in commands.commits(calls)] == [("7c1e90b", "Start"), ("", "")]


def test_a_turn_holds_its_subagents_and_the_timeline_holds_every_turn():
    session = family(run("a", tool("x")), run("child", parent="a"), run("compactor", agent="compaction"), run("d"))
    assert [(turn.number, len(turn.runs)) for turn in turns_of(session)] == [(1, 2), (None, 1), (2, 1)]
    rows = [(each.id, event and event.id, depth) for each, event, depth in SpanTree(session, of_session=True).rows]
    assert rows == [("a", None, 0), ("a", "x", 1), ("child", None, 1), ("compactor", None, 0), ("d", None, 0)]


def test_a_row_tells_what_its_turn_did(tmp_path):
    script = Editing().turn("first").user("Fix it").bash("pytest", "Exit code 1", failed=True).create("a", "1\n2\n")
    script.bash("pytest").bash("git commit -am Fix", "[main 7c1e90b] Fix").answer("It was the zone")
    library = Library(script.save(tmp_path))
    session = library.everything()
    turns = turns_of(session)
    works = {turn.run.key: asyncio.run(work_in(Bodies(library.database), session, turn)) for turn in turns}
    text = table(turns, works, {turns[1].run.key}, Hrefs(Address(), session.forest), more=0).striptags()
    assert "2 ✓ Fix it It was the zone 1 file +2 −0 tests fail → pass commit 7c1e90b cache break 5" in text
