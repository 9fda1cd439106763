"""Real sessions, against totals that were worked out apart from this reader."""

import json
import random

import pytest

from runtree.analysis.branches import alternatives
from runtree.cli.inputs import files_at
from runtree.model import Kind
from tests.library import Library


@pytest.fixture(scope="module")
def expected(samples):
    return json.loads((samples / "claude-code/expected.json").read_text())


@pytest.fixture(scope="module", params=["together", "forwards", "backwards", "shuffled"])
def library(samples, request):
    """All the files in one import, or each in an import of its own."""
    files = sorted(files_at([samples / "claude-code/projects"]), key=lambda file: file.path)
    if request.param == "backwards":
        files.reverse()
    elif request.param == "shuffled":
        random.Random(1).shuffle(files)
    library = Library()
    for batch in [files] if request.param == "together" else [[file] for file in files]:
        assert not library.add_files(batch).problems
    return library


def test_totals_match_in_all_and_by_session(library, expected):
    def figures(found):
        return {name: found[name] for name in expected["total"]}

    stats = library.stats()
    assert figures(stats["total"]) == expected["total"]
    assert {each["id"]: figures(each) for each in stats["sessions"]} == {
        each["sessionId"]: each["withSubagents"] for each in expected["sessions"] if each["own"]["modelCalls"]
    }


def test_each_subagent_is_under_its_spawning_call(library, expected):
    runs = library.runs()
    for session in expected["sessions"]:
        agents = [run for run in runs if run.session == session["sessionId"] and run.agent]
        assert len(agents) == session["subagentCount"]
        for wanted in session["subagents"]:
            [run] = [
                run
                for run in agents
                if run.spawn_event == wanted["spawnToolCallId"] and wanted["agentId"] in (None, run.id)
            ]
            assert (run.totals.output, run.totals.cache_read) == (wanted["own"]["output"], wanted["own"]["cacheRead"])
    assert {row["lineage"] for row in library.tree()} == {"root", "attached", "cross-session-parent"}


def test_prompts_forks_compactions_and_copies_match(library, expected):
    runs = library.runs()
    for session in expected["sessions"]:
        turns = [run for run in runs if run.session == session["sessionId"] and not run.agent]
        own = [run for run in turns if run.inherited is None]
        assert sum(run.branch_point is not None for run in own) == session["prompts"]
        assert len(alternatives(own)) == session["forkPoints"]
        assert sum(run.totals.compactions for run in turns) == session["compactions"]
        assert sum(run.inherited.output or 0 for run in turns if run.inherited) == session["copied"]["output"]
        assert {run.parent_session for run in turns} - {None} == {session["copiedFrom"]} - {None}
        spawns = {event.id for run in turns for event in library.outline(run) if event.kind is Kind.SPAWN}
        assert spawns >= {each["spawnToolCallId"] for each in session["subagentsWithoutFile"]}
