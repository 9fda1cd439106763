"""A total says so when a subagent that was launched is not there."""

import pytest

from runtree.analysis.compare.figures import overall
from runtree.analysis.family import Family
from runtree.analysis.sessions import summarise
from runtree.analysis.spawns import missing_subagents
from runtree.analysis.statistics.spending import spending_of
from runtree.analysis.tree import branches
from runtree.model import Links, Run
from tests.generate import codex
from tests.library import Library
from tests.unit.formats.claude_code.script import Script


def launching(*agents):
    script = Script().user("Look around", "turn")
    for number, agent in enumerate(agents):
        script.call(f"call{number}", "Agent", prompt=f"Task {number}")
        script.result(f"call{number}", toolUseResult={"agentId": agent})
    return script.answer(model="claude-haiku-4-5")


def subagent(agent):
    return Script(agent=agent, second=2).user("Work").answer()


def missing(library):
    return library.stats()["total"]["missingSubagents"]


def test_the_count_follows_imports_and_deletes(tmp_path):
    library = Library(launching("a", "b").save(tmp_path))
    assert missing(library) == 2
    library.add(subagent("a").save(tmp_path))
    assert missing(library) == 1
    library.add(subagent("b").save(tmp_path))
    assert missing(library) == 0
    library.delete(library.run("a"))
    assert missing(library) == 1


def test_a_call_that_launched_nothing_misses_nothing(tmp_path):
    script = Script().user("Look around")
    script.call("bad", "Agent").result("bad", "<tool_use_error>No prompt</tool_use_error>", failed=True)
    script.call("denied", "Agent", prompt="Go").result("denied", "The user doesn't want to proceed", failed=True)
    script.call("again", "Agent", resume="old").result("again", toolUseResult={"agentId": "old"})
    script.call("skill", "Skill").result("skill")
    assert missing(Library(script.answer().save(tmp_path))) == 0


def test_an_agent_that_two_calls_name_is_missing_once(tmp_path):
    assert missing(Library(launching("a", "a").save(tmp_path))) == 1


def test_a_fork_does_not_miss_the_subagents_of_what_it_copied(tmp_path):
    original = launching("a")
    fork = Script("fork").copy(original, sessionId="fork", sessionKind="bg").turn("own")
    sessions = Library(original.save(tmp_path), fork.save(tmp_path)).stats()["sessions"]
    assert {each["id"]: each["missingSubagents"] for each in sessions} == {"s": 1, "fork": 0}


def test_a_child_of_several_turns_and_a_review_stand_for_no_other_spawn(tmp_path):
    spawns = [*codex.spawn("first", "here"), *codex.spawn("second", "absent")]
    review = codex.meta("review", source={"subagent": "review"}, parent_thread_id="top")
    files = {
        "top": [codex.meta("top"), codex.turn("one", "A", 100, spawns)],
        "here": [codex.child_meta("here", "top"), codex.turn("two", "B", 100), codex.turn("three", "C", 200)],
        "review": [review, codex.turn("four", "D", 100)],
    }
    for name, records in files.items():
        (tmp_path / f"{name}.jsonl").write_bytes(codex.as_lines(*records))
    assert missing(Library(tmp_path)) == 1


@pytest.mark.parametrize(
    ("about", "count"),
    [({}, 1), ({"spawn_event": "x"}, 1), ({"links": Links(wants=["key"])}, 2), ({"parent_session": "other"}, 2)],
)
def test_a_child_whose_source_names_no_call_stands_for_one(about, count):
    parent = Run("any", "p", "p", key="p", spawns=["x", "y"])
    child = Run("any", "c", "c", parent_id="p", key="c", **about)
    assert missing_subagents([parent], [child]) == {"p": count}


def test_every_total_of_the_run_knows(tmp_path):
    library = Library(launching("a", "b").save(tmp_path), subagent("a").save(tmp_path))
    top = library.run("turn")
    family = library.family(top)
    spending = spending_of(family, top.key)
    assert [each.missing_subagents for each in (spending.total, spending.delegated, spending.own)] == [1, 1, 0]
    assert summarise(family.runs).totals.missing_subagents == 1
    assert branches(family.forest, list(family.by_key), family.by_key)[top.key].missing_subagents == 1
    assert {figure.name for figure in overall(family, family) if figure.a.partial} >= {"tokens", "cost"}


def test_a_child_that_a_filter_leaves_out_is_not_missing(tmp_path):
    library = Library(launching("a").save(tmp_path), subagent("a").save(tmp_path))
    filtered = Family([library.run("turn")], library.everything().forest)
    assert spending_of(filtered, relatives=library.runs()).total.missing_subagents == 0
