"""What the real programs write, read by Runtree and set against what the scripted model served them."""

import re
from pathlib import Path

import pytest

from runtree.formats import FORMATS, databases
from runtree.formats.outline import text_of
from runtree.model import Action, Kind, Part, Status
from tests.laws import assert_same, clean, piecemeal
from tests.library import Library
from tests.real.model import TASK
from tests.real.programs import AFTER, ANSWER, FILE, FOLLOW_UP, LAST_ANSWER, PROGRAMS, TRACES
from tests.real.stage import perform
from tests.unit.test_laws import assert_rebuilds

# The first run installs several gigabytes.
pytestmark = pytest.mark.timeout(1800)


class Performance:
    def __init__(self, name, folder):
        self.program, installed = PROGRAMS[name], PROGRAMS[name].install()
        self.releases, self.served = installed.releases, perform(name, installed, folder)
        assert (folder / "project" / FILE).read_text() == AFTER
        self.paths = _traces(self.program.format, folder / "home")
        self.library = Library(*self.paths)
        # Without copied turns, and the runs in which a framework only wraps an agent.
        self.runs = [full for full in self.library.full_runs() if full.run.totals.model_calls]
        self.turns = [full.run for full in self.runs if full.run.parent_id == self.runs[0].run.parent_id]


def _traces(format_name, home):
    """Only the files that the companion would find."""
    location = FORMATS[format_name].location
    if not location.homes:
        return sorted((home / TRACES).iterdir())
    folders = [folder for each in location.homes for folder in home.glob(each.on("linux", {}).removeprefix("~/"))]
    found = (path.as_posix() for folder in folders for path in sorted(folder.rglob("*")))
    return [Path(path) for path in found if location.holds_trace(path.removesuffix(databases.WAL))]


@pytest.fixture(scope="module", params=PROGRAMS)
def performed(request, tmp_path_factory):
    return Performance(request.param, tmp_path_factory.mktemp(request.param))


def test_calls_and_tokens_are_those_served(performed, capsys):
    with capsys.disabled():
        print("", ", ".join(performed.releases), end=" ")

    def served(name):
        return sum(reply[name] for reply in performed.served)

    runs = performed.library.runs()
    parents = {run.parent_id for run in runs}
    assert performed.library.report.problems == []
    assert performed.library.counts() == {
        "runs": len(runs),
        "modelCalls": len(performed.served),
        "toolCalls": sum(reply["tool"] is not None for reply in performed.served),
        "input": served("fresh"),
        "cacheRead": served("cached"),
        "cacheWrite": 0,
        "output": served("spoken") + served("thought"),
        "usageUnknown": sum(not (run.totals.model_calls or run.is_copy or run.id in parents) for run in runs),
    }


def test_the_runs_tell_what_happened(performed):
    top = performed.runs[0]
    contents = {event.id: blocks for event, blocks in zip(top.events, top.contents, strict=True)}
    read, failed, changed = [event for event in top.events if event.is_tool_call][:3]
    assert [call.status for call in (read, failed, changed)] == [Status.DONE, Status.FAILED, Status.DONE]
    # The OpenAI Agents SDK keeps the cause to itself.
    assert re.search("absent.txt|No such file|redacted", text_of(contents[failed.id], Part.RESULT, Part.ERROR))
    assert (changed.action, [Path(path).name for path in changed.paths]) == (Action.CHANGE, [FILE])
    assert text_of(contents[top.run.answer_event], Part.ANSWER) == ANSWER
    assert TASK in top.run.title
    assert {(full.run.session, full.run.status) for full in performed.runs} == {(top.run.session, Status.DONE)}
    assert [event.name for full in performed.runs for event in full.events if event.kind is Kind.UNKNOWN] == []


def test_a_compaction_is_no_run(performed):
    turns = performed.turns
    is_resumed = LAST_ANSWER in performed.program.steps
    assert [FOLLOW_UP in run.title for run in turns] == [False, True][: 1 + is_resumed]
    assert any(run.totals.compactions for run in turns) == is_resumed


def test_the_files_keep_the_laws_of_the_store(performed, monkeypatch):
    files = {path.as_posix(): path.read_bytes() for path in performed.paths}
    # A database is not written from front to back.
    if not any(data.startswith(databases.MAGIC) for data in files.values()):
        assert_same(piecemeal(files, seed=0), clean(files))
    assert_rebuilds(files, monkeypatch)


def test_a_subagent_is_under_its_call(performed):
    top, steps = performed.runs[0], performed.program.substeps
    spawns = [(top.run.id, event.id, len(steps)) for event in top.events if event.kind is Kind.SPAWN]
    children = [full.run for full in performed.runs if full.run not in performed.turns]
    assert [(run.parent_id, run.spawn_event, run.totals.model_calls) for run in children] == spawns
    assert len(children) == bool(steps)
