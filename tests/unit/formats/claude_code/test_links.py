"""Subagents and forks, through a real import in every order."""

from itertools import permutations

import pytest

from runtree.model import Kind
from tests.library import Library
from tests.unit.formats.claude_code.script import Script, notification, text, use


def imported(*files):
    """One import of all the files. Separate imports, in any order, must come to the same."""
    folder = next(parent for parent in files[0].parents if all(parent in file.parents for file in files))
    together = Library(folder)
    for order in permutations(files):
        library = Library()
        for file in order:
            library.add(file)
        assert (library.tree(), library.stats()) == (together.tree(), together.stats())
    return together


def spawn_of(library, agent):
    run = library.run(agent)
    return run.parent_id, run.spawn_event


def states(library):
    return {row["id"]: row["lineage"] for row in library.tree()}


def calls(library):
    return {session["id"]: session["modelCalls"] for session in library.stats()["sessions"]}


def two_spawns():
    return Script().user("Go", "a").reply(use("other", "Agent", prompt="Rest"), use("c", "Agent", prompt="Look"))


def child(agent="x", prompt="Reworded", **fields):
    return Script(agent=agent, second=2, **fields).user(prompt).answer()


@pytest.mark.parametrize(
    "clue",
    [
        lambda script: script.result("c", toolUseResult={"agentId": "x"}),
        lambda script: script.chain("progress", parentToolUseID="c", data={"type": "agent_progress", "agentId": "x"}),
        lambda script: script.result("c", [text("It said agentId: y"), text("agentId: x (to resume)")]),
        lambda script: script.result("c", "Launched").answer().user(notification("x", "c")),
        lambda script: script.chain(
            "attachment",
            attachment={"type": "queued_command", "commandMode": "task-notification", "prompt": notification("x", "c")},
        ),
    ],
)
def test_each_clue_in_the_parents_file_links_a_subagent(tmp_path, clue):
    library = imported(clue(two_spawns()).save(tmp_path), child().save(tmp_path))
    assert (spawn_of(library, "x"), states(library)["x"], list(calls(library))) == (("a", "c"), "attached", ["s"])


def test_the_sidecar_links_and_names_a_subagent(tmp_path):
    two_spawns().save(tmp_path)
    child(prompt="Rest").save(tmp_path, meta={"toolUseId": "c", "agentType": "Explore", "description": "Find it"})
    library = Library(tmp_path)
    run = library.run("x")
    assert (run.spawn_event, run.agent, run.title) == ("c", "Explore", "Find it")
    assert b"Find it" in library.full_runs([run])[0].records[-1]


def test_a_broken_sidecar_is_reported_and_the_subagent_is_kept(tmp_path):
    child().save(tmp_path).with_suffix(".meta.json").write_text("{")
    library = Library(tmp_path)
    assert library.run("x").totals.model_calls == 1
    assert any(problem.cause.startswith("agent-x.meta.json: ") for problem in library.report.problems)


def test_a_prompt_serves_each_call_once_and_a_failed_call_last(tmp_path):
    script = Script().user("Go", "a").reply(*(use(call, "Task", prompt="Look") for call in ("failed", "c", "d")))
    main = script.result("failed", "Overloaded", failed=True).save(tmp_path)
    later = Script(agent="y", second=3).user("Look").answer()
    library = imported(
        main, child(prompt="Look").save(tmp_path, "agent-x.jsonl"), later.save(tmp_path, "agent-y.jsonl")
    )
    assert [spawn_of(library, agent) for agent in "xy"] == [("a", "c"), ("a", "d")]


def test_a_prompt_links_nothing_in_another_session(tmp_path):
    library = imported(two_spawns().save(tmp_path), child(prompt="Look", session="t").save(tmp_path))
    assert (states(library)["x"], calls(library)) == ("missing-parent", {"s": 1, "t": 1})


def test_inline_sidechains_are_told_apart_by_their_parents(tmp_path):
    script = two_spawns()
    main, side = script.last, {"isSidechain": True}
    script.user("Look", "x", parentUuid=None, **side).user("Rest", "y", parentUuid=None, **side)
    script.answer(parentUuid="x", output=1, **side).answer(parentUuid="y", output=2, **side)
    library = Library(script.result("c", parentUuid=main).result("other").answer().turn("b").save(tmp_path))
    assert [spawn_of(library, agent) for agent in "xy"] == [("a", "c"), ("a", "other")]
    assert [(run.id, run.totals.output) for run in library.runs()] == [("a", 20), ("x", 1), ("y", 2), ("b", 10)]


def test_subagents_nest(tmp_path):
    main = two_spawns().result("c", toolUseResult={"agentId": "x"})
    middle = Script(agent="x").user("Look").call("d", "Agent").result("d", toolUseResult={"agentId": "y"})
    imported(main.save(tmp_path), middle.save(tmp_path), child("y").save(tmp_path))
    child("z").save(tmp_path, meta={"parentAgentId": "y", "spawnDepth": 3})
    assert [(row["id"], row["depth"]) for row in Library(tmp_path).tree()] == [("a", 0), ("x", 1), ("y", 2), ("z", 3)]


def test_a_workflow_launches_every_agent_in_its_folder(tmp_path):
    Script().user("Go", "a").call("w", "Workflow").result("w", toolUseResult={"runId": "wf_1"}).save(tmp_path)
    for agent in "xy":
        child(agent).save(tmp_path, f"s/subagents/workflows/wf_1/agent-{agent}.jsonl")
    library = Library(tmp_path)
    assert [spawn_of(library, agent) for agent in "xy"] == [("a", "w"), ("a", "w")]


def test_a_skill_is_a_spawn_only_if_it_names_an_agent():
    script = Script().user("Go").call("c", "Skill").result("c").call("d", "Skill")
    events = script.result("d", toolUseResult={"agentId": "x"}).one().events
    assert [each.kind for each in events if each.is_tool_call] == [Kind.TOOL, Kind.SPAWN]


def test_a_background_agent_outlives_its_run_and_stays_under_its_first_call(tmp_path):
    launched = {"status": "async_launched", "agentId": "x"}
    main = two_spawns().result("c", toolUseResult=launched).answer().user(notification("x", "c"), "n").answer()
    main.user("Again", "b").call("resume", "Agent").result("resume", toolUseResult=launched)
    library = imported(
        main.save(tmp_path), child().user("More").answer(timestamp="2026-01-06T00:00:00Z").save(tmp_path)
    )
    assert spawn_of(library, "x") == ("a", "c")
    assert library.run("x").ended_at > library.run("b").ended_at


@pytest.mark.parametrize(
    ("script", "errand"),
    [
        (child(prompt="Warmup"), "warm-up"),
        (Script(agent="x").answer("Ready"), "warm-up"),
        (Script(agent="acompact-1").user("Summarise", parentUuid="a-answer").answer(), "compaction"),
    ],
)
def test_agents_with_no_spawning_call_are_roots_that_cost_tokens(tmp_path, script, errand):
    library = imported(Script().turn("a").save(tmp_path), script.save(tmp_path))
    assert (states(library)[script.agent], library.run(script.agent).agent, calls(library)) == (
        "root",
        errand,
        {"s": 2},
    )


def test_a_side_file_that_repeats_its_parents_message_adds_nothing_for_it(tmp_path):
    side = Script(agent="aside_question-1").answer(id="a", requestId="another").user("By the way").answer()
    library = imported(Script(sessionKind="bg").turn("a").save(tmp_path), side.save(tmp_path))
    assert [library.run(name).totals.model_calls for name in ("a", "aside_question-1")] == [1, 1]


def with_new_uuids(script):
    for record in script.records:
        record["forkedFrom"] = {"sessionId": "s", "messageUuid": record["uuid"]}
        record["uuid"] += "'"
        record["parentUuid"] = record["parentUuid"] and record["parentUuid"] + "'"
    script.last += "'"
    return script


@pytest.mark.parametrize(
    ("fork", "original_goes_on"),
    [
        (lambda old: Script("t").copy(old), True),
        (lambda old: Script("t").copy(old, sessionId="t"), False),
        (lambda old: Script("t").copy(old, sessionId="t", sessionKind="bg"), True),
        (lambda old: with_new_uuids(Script("t").copy(old, sessionId="t")), True),
    ],
    ids=["resume", "fork-session", "background", "sdk"],
)
def test_a_fork_inherits_its_copies_and_links_to_its_origin(tmp_path, fork, original_goes_on):
    original = Script().turn("a").turn("b")
    copy = fork(original).turn("c").save(tmp_path)
    if original_goes_on:
        original.second = 1000
        original.turn("d")
    library = imported(original.save(tmp_path), copy)
    assert calls(library) == {"s": 2 + original_goes_on, "t": 1}
    assert (library.run("c").parent_id, states(library)["c"]) == ("b", "cross-session-parent")
    assert "duplicate-id" not in states(library).values()
    assert [run.is_copy for run in library.runs() if run.session == "t"] == [True, True, False]
    assert calls(Library(copy)) == {"t": 3}


def test_a_subagent_stays_with_the_original_of_a_fork(tmp_path):
    original = two_spawns().result("c", toolUseResult={"agentId": "x"}).answer()
    fork = Script("t").copy(original).turn("b")
    library = imported(original.save(tmp_path), fork.save(tmp_path), child().save(tmp_path))
    assert (spawn_of(library, "x"), calls(library)) == (("a", "c"), {"s": 3, "t": 1})


def test_a_resume_that_repeats_an_inline_subagent_counts_it_once(tmp_path):
    original = two_spawns()
    main = original.last
    original.user("Look", "x", parentUuid=None, isSidechain=True).answer(isSidechain=True).result("c", parentUuid=main)
    library = imported(original.save(tmp_path), Script("t").copy(original).turn("b").save(tmp_path))
    assert (spawn_of(library, "x"), calls(library)) == (("a", "c"), {"s": 2, "t": 1})
    assert [row["depth"] for row in library.tree() if row["session"] == "t"] == [0, 1, 0]


@pytest.mark.parametrize("named_by_old_file", [True, False])
def test_a_session_that_carries_on_without_copies_links_back(tmp_path, named_by_old_file):
    old = Script().turn("a").turn("b")
    if named_by_old_file:
        old.aside("continued-in", continuedInSessionId="t")
    new = Script("t", second=50).turn("c", parentUuid=None if named_by_old_file else "b-answer").turn("d")
    library = imported(old.save(tmp_path), new.save(tmp_path))
    assert [(run.parent_id, run.parent_session) for run in map(library.run, "cd")] == [("b", "s"), (None, None)]


def test_a_gateways_message_id_may_recur_in_another_session(tmp_path):
    scripts = [Script(session).turn(f"{session}1") for session in "st"]
    for script in scripts:
        script.records[-1]["message"]["id"] = "msg_1"
    assert calls(imported(*(script.save(tmp_path) for script in scripts))) == {"s": 1, "t": 1}
