"""`runtree.load`."""

import asyncio
import subprocess
import sys

import pytest

import runtree
from runtree.formats import example


@pytest.fixture
def folder(tmp_path):
    for file in example.files():
        (tmp_path / file.path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file.path).write_bytes(file.open().read())
    return tmp_path


def test_runs_form_a_tree_whose_totals_add_up(folder):
    with runtree.load(folder) as library:
        parent = next(run for run in library.roots if run.children)
        assert {child.parent for child in parent.children} == {parent}
        assert parent.totals_with_subagents.model_calls > parent.totals.model_calls
        assert [run for session in library.sessions for run in session.runs] == library.runs
        for rows in (library.rows(), library.event_rows()):
            assert sum(row["tokens"] or 0 for row in rows) == library.totals.tokens
            assert sum(row["cost"] or 0 for row in rows) == pytest.approx(library.totals.cost)
    with pytest.raises(runtree.RuntreeError, match="closed"):
        parent.changes()


def test_it_works_inside_a_running_loop(folder):
    async def cell():
        return [(call.name, call.arguments, call.result) for call in runtree.load(folder).runs[0].tool_calls]

    calls = asyncio.run(cell())
    assert calls and calls == [(e.name, e.arguments, e.result) for e in runtree.load(folder).runs[0].tool_calls]


def test_skipped_files_are_data_and_no_run_is_one_error(folder):
    notes = folder / "notes.txt"
    notes.write_text("hello")
    assert runtree.load(folder).skipped == [(notes.as_posix(), "not a trace in any known format", True, True)]
    with pytest.raises(runtree.NoRunsError, match=r"notes\.txt: not a trace") as raised:
        runtree.load(notes)
    assert [each.path for each in raised.value.skipped] == [notes.as_posix()]
    with pytest.raises(runtree.NoRunsError, match="no such file"):
        runtree.load(folder, folder / "absent")


def test_importing_the_package_imports_nothing_of_ours():
    script = "import sys, runtree; print([name for name in sys.modules if name.startswith('runtree.')])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
