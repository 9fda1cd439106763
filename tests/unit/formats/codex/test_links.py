"""Codex files together, in the store: subagents, forks and copied history."""

import json
import random
from itertools import permutations

import pytest

from runtree.model import Kind, Status
from tests.generate.codex import (
    answer,
    as_lines,
    call,
    child_meta,
    completed,
    count,
    end,
    event,
    item,
    meta,
    output,
    prompt,
    spawn,
    start,
    turn,
    uuid7,
)
from tests.library import Library
from tests.unit.formats.rollouts import figures

ROOT, FIRST, SECOND = uuid7(0), uuid7(1), uuid7(20)
CHILD, CHILD_TURN = uuid7(100), uuid7(101)
FORK, FORK_TURN = uuid7(200), uuid7(201)
HISTORY = [*turn(FIRST, "A", 100), *turn(SECOND, "B", 200, spawn("call", CHILD))]


@pytest.fixture
def write(tmp_path):
    def write(name, *parts, **options):
        path = tmp_path / f"rollout-{name}.jsonl"
        path.write_bytes(as_lines(*parts, **options))
        return path

    return write


def in_every_order(*paths):
    """A library for each order in which the files can come, each in an import of its own."""
    for order in permutations(paths):
        library = Library()
        for path in order:
            library.add(path)
        yield library


def place(library, run_id):
    [row] = [row for row in library.tree() if row["id"] == run_id]
    return row["session"], row["parent"], row["lineage"]


def calls(library):
    return {session["id"]: session["modelCalls"] for session in library.stats()["sessions"]}


@pytest.mark.parametrize(
    "tie",
    [
        [output("call", json.dumps({"agent_id": CHILD, "nickname": "Ada"}))],
        [event("collab_agent_spawn_end", call_id="call", new_thread_id=CHILD)],
        [event("sub_agent_activity", kind="started", event_id="call", agent_thread_id=CHILD)],
        [completed("SubAgentActivity", kind="started", id="call", agent_thread_id=CHILD)],
        [output("call", json.dumps({"task_name": "/root/scout"}))],
    ],
)
def test_a_child_is_tied_to_its_call_in_each_versions_way(write, tie):
    follow_up = [
        call("again", "followup_task"),
        event("sub_agent_activity", kind="interacted", event_id="again", agent_thread_id=CHILD),
    ]
    spawning = turn(FIRST, "A", 100, [call("call", "spawn_agent"), *tie])
    parent = write("parent", meta(ROOT), spawning, turn(SECOND, "B", 200, follow_up))
    turns = [*turn(CHILD_TURN, "C", 100), *turn("later", "D", 200)]
    child = write("child", child_meta(CHILD, ROOT, "/root/scout"), turns, start=100)
    for library in in_every_order(parent, child):
        for run_id in (CHILD_TURN, "later"):
            assert place(library, run_id) == (ROOT, FIRST, "attached")
            assert (library.run(run_id).spawn_event, library.run(run_id).agent) == ("call", "Ada (explorer)")
        assert calls(library) == {ROOT: 4}
        assert Kind.SPAWN not in [event.kind for event in library.outline(library.run(SECOND))]


def test_a_task_from_another_agent_is_the_prompt(write):
    task = item("agent_message", author="/root", content=[{"type": "encrypted_content", "encrypted_content": "x"}])
    library = Library(write("child", child_meta(CHILD, ROOT, "/root/scout"), start(CHILD_TURN), task))
    run = library.run(CHILD_TURN)
    [prompt_event] = [event for event in library.outline(run) if event.id == run.task_event]
    assert (run.title, prompt_event.preview) == ("/root/scout", "[encrypted]")


def test_a_failed_spawn_is_a_failed_tool_call(write):
    library = Library(write("parent", meta(ROOT), turn(FIRST, "A", 100, [call("a", "spawn_agent"), output("a", "No")])))
    [failed] = [event for event in library.outline(library.run(FIRST)) if event.is_tool_call]
    assert (failed.kind, failed.status, failed.error) == (Kind.TOOL, Status.FAILED, "No")


def test_a_grandchild_joins_the_top_session(write):
    parent = write("parent", meta(ROOT), HISTORY)
    child = write("child", child_meta(CHILD, ROOT), turn(CHILD_TURN, "C", 100, spawn("inner", "leaf")), start=100)
    leaf = write("leaf", child_meta("leaf", CHILD), turn("deep", "D", 100), start=110)
    for library in in_every_order(parent, child, leaf):
        assert place(library, "deep") == (ROOT, CHILD_TURN, "attached")
        assert calls(library) == {ROOT: 4}


@pytest.mark.parametrize(("fields", "session"), [({}, "middle"), ({"session_id": ROOT}, ROOT)])
def test_an_orphan_is_in_the_session_that_it_names(write, fields, session):
    library = Library(write("child", child_meta(CHILD, "middle", **fields), turn(CHILD_TURN, "C", 100)))
    assert place(library, CHILD_TURN) == (session, "middle", "missing-parent")


@pytest.mark.parametrize(("subagent", "name"), [("review", "review"), ({"other": "guardian"}, "guardian")])
def test_a_subagent_with_no_call_goes_under_the_turn_in_which_it_began(write, subagent, name):
    parent = write("parent", meta(ROOT), HISTORY, turn("third", "C", 300))
    reviewer = meta(uuid7(12), source={"subagent": subagent}, parent_thread_id=ROOT)
    for library in in_every_order(parent, write("review", reviewer, turn("review", "R", 100), start=12)):
        assert place(library, "review") == (ROOT, SECOND, "attached")
        assert (library.run("review").spawn_event, library.run("review").agent) == (None, name)


@pytest.fixture
def origin(write):
    return write("origin", meta(ROOT), HISTORY)


@pytest.fixture
def fork(write):
    return write("fork", meta(FORK, forked_from_id=ROOT), meta(ROOT), HISTORY, turn(FORK_TURN, "F", 300), start=200)


def test_a_fork_is_a_linked_session_that_steals_no_child(write, origin, fork):
    child = write("child", child_meta(CHILD, ROOT), turn(CHILD_TURN, "C", 100), start=300)
    for library in in_every_order(origin, fork, child):
        assert place(library, FORK_TURN) == (FORK, SECOND, "cross-session-parent")
        assert place(library, CHILD_TURN) == (ROOT, SECOND, "attached")
        assert calls(library) == {ROOT: 3, FORK: 1}
        assert [run.is_copy for run in library.runs() if run.session == FORK] == [True, True, False]
        assert "duplicate-id" not in [row["lineage"] for row in library.tree()]
    assert place(Library(fork, child), CHILD_TURN) == (ROOT, ROOT, "missing-parent")


def test_a_fork_alone_tells_what_it_copied(fork, tmp_path):
    assert calls(Library(fork)) == {FORK: 1}
    resaved = tmp_path / "utf-16.jsonl"
    resaved.write_text(fork.read_text(), "utf-16")
    assert calls(Library(resaved)) == {FORK: 1}


def test_deleting_the_origin_hands_its_usage_to_the_fork(origin, fork):
    library = Library(origin, fork)
    before = figures(library.stats()["total"])
    library.delete(library.run(FIRST), library.run(SECOND))
    assert (calls(library), figures(library.stats()["total"])) == ({FORK: 3}, before)


def test_two_copies_of_one_turn_share_what_the_origin_leaves(write):
    """The first copy was made earlier in the turn, so it holds only some of its calls."""
    early = [*start(FIRST), *prompt("A"), call("a"), count(100), output("a")]
    late = [*early, call("b"), count(200), output("b")]
    library = Library(
        write("origin", meta(ROOT), late),
        write("early", meta(CHILD, forked_from_id=ROOT), meta(ROOT), early, turn(CHILD_TURN, "C", 150), start=100),
        write("late", meta(FORK, forked_from_id=ROOT), meta(ROOT), late, turn(FORK_TURN, "F", 300), start=200),
    )
    before = figures(library.stats()["total"])
    library.delete(library.run(FIRST))
    assert figures(library.stats()["total"]) == before


def test_a_subagent_that_replays_its_parent_counts_only_its_own_work(write, origin):
    handover = [*HISTORY[:-6], call("call", "spawn_agent"), output("call", "You are the newly spawned agent.")]
    own = turn(CHILD_TURN, "C", 200, [count(100)])
    child = write("child", child_meta(CHILD, ROOT, forked_from_id=ROOT), meta(ROOT), handover, own, start=100)
    assert calls(Library(child)) == {ROOT: 1}
    assert not any(run.inherited and run.inherited.failed_calls for run in Library(child).runs())
    for library in in_every_order(origin, child):
        assert place(library, CHILD_TURN) == (ROOT, SECOND, "attached")
        assert (calls(library), library.stats()["total"]["toolCalls"]) == ({ROOT: 3}, 1)


def test_a_subagent_that_names_an_origin_may_replay_nothing(write):
    parent = write("parent", meta(ROOT), count(100), count(200))
    child = write("child", child_meta(CHILD, ROOT, forked_from_id=ROOT), meta(ROOT), count(90), count(180), start=100)
    for library in in_every_order(parent, child):
        assert calls(library) == {ROOT: 4}


def test_a_copy_that_was_written_without_its_counts_is_no_unknown_usage(write, origin):
    copied = [*start(FIRST), *prompt("A"), call("a"), output("a")]
    child = write("child", child_meta(CHILD, ROOT, forked_from_id=ROOT), meta(ROOT), copied, turn(CHILD_TURN, "C", 200))
    library = Library(origin, child)
    assert (sum(run.is_copy for run in library.runs()), library.counts()["usageUnknown"]) == (1, 0)


def test_copied_items_ahead_of_the_first_own_turn_are_not_counted(write):
    copied = [*prompt("A"), call("a"), output("a"), *answer("B"), count(100)]
    library = Library(write("fork", meta(FORK, forked_from_id=ROOT), copied, turn(FORK_TURN, "F", 200)))
    assert (calls(library), library.stats()["total"]["toolCalls"]) == ({FORK: 1}, 0)


def test_a_stated_ordinal_ends_the_copies_even_within_a_turn(write):
    header = child_meta("child", ROOT, forked_from_id=ROOT, subagent_history_start_ordinal=6)
    copied = [*start("theirs"), *prompt("A"), count(100)]
    library = Library(write("child", header, copied, meta("child"), turn("own", "C", 200), first_ordinal=0))
    assert [(run.recorded_id, run.is_copy) for run in library.runs()] == [("theirs", True), ("own", False)]


@pytest.mark.parametrize(
    ("history", "own"),
    [
        ([*turn("one", "A", 100), *turn("two", "B", 200)], turn("three", "C", 300)),
        ([*prompt("A"), *answer("A"), count(100), *prompt("B"), count(200)], [*prompt("C"), count(300)]),
        ([count(100), count(200)], [count(300)]),
    ],
    ids=["ids that tell no time", "no turn events", "counts alone"],
)
def test_the_origin_tells_what_a_fork_cannot(write, history, own):
    origin = write("origin", meta(ROOT), history, start=900)
    fork = write("fork", meta(FORK, forked_from_id=ROOT), meta(ROOT), history, own, start=200)
    for library in in_every_order(origin, fork):
        assert calls(library) == {ROOT: 2, FORK: 1}
        assert [row["lineage"] for row in library.tree() if row["session"] == FORK][-1] == "cross-session-parent"


def test_equal_counts_in_unrelated_threads_are_different_calls(write):
    paths = [write(name, meta(name), turn("same", "A", 100), prompt("B"), count(200)) for name in ("one", "two")]
    assert calls(Library(*paths)) == {"one": 2, "two": 2}


def test_a_fork_may_point_at_its_history(write):
    origin = write("origin", meta(ROOT), HISTORY, first_ordinal=0)
    base = {"thread_id": ROOT, "end_ordinal_exclusive": 9}
    own = turn(FORK_TURN, "F", 200, [count(100)])
    fork = write("fork", meta(FORK, forked_from_id=ROOT, history_base=base), own, start=200, first_ordinal=9)
    for library in in_every_order(origin, fork):
        assert place(library, FORK_TURN) == (FORK, FIRST, "cross-session-parent")
        assert calls(library) == {ROOT: 2, FORK: 1}


@pytest.mark.parametrize("name", [f"{ROOT}_{FORK}", "renamed"])
def test_a_revert_is_a_branch_of_the_same_thread_in_another_file(write, name):
    before = write(ROOT, meta(ROOT), HISTORY, first_ordinal=0)
    header = meta(ROOT, history_base={"thread_id": ROOT, "end_ordinal_exclusive": 9})
    after = write(name, header, turn(FORK_TURN, "F", 200), start=200, first_ordinal=9)
    for library in in_every_order(before, after):
        assert [(run.id, run.rewound) for run in library.runs()] == [(FIRST, False), (SECOND, True), (FORK_TURN, False)]
        assert (calls(library), place(library, FORK_TURN)) == ({ROOT: 3}, (ROOT, None, "root"))


def test_a_turn_that_was_rolled_back_is_marked_and_still_counts(write):
    rollback = event("thread_rolled_back", num_turns=1)
    library = Library(write("thread", meta(ROOT), HISTORY, rollback, turn("third", "C", 300)))
    assert ([run.rewound for run in library.runs()], calls(library)) == ([False, True, False], {ROOT: 3})


def test_an_archived_copy_of_a_thread_adds_nothing(write, origin):
    library = Library(origin, write("archived", meta(ROOT), HISTORY))
    assert (len(library.runs()), calls(library)) == (2, {ROOT: 2})


def test_a_growing_file_updates_its_runs(write):
    records = [meta(ROOT), *HISTORY[:-1], *start("third"), *prompt("C"), end()]
    library = Library()
    for size in range(2, len(records) + 1):
        library.add(write("thread", records[:size]))
    assert [run.status for run in library.runs()] == [Status.DONE, Status.INTERRUPTED, Status.DONE]
    assert library.stats() == Library(write("thread", records)).stats()


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_the_samples_give_the_expected_figures(samples, seed):
    folder = samples / "codex"
    expected = json.loads((folder / "expected.json").read_text())
    if seed is None:
        library = Library(folder)
    else:
        library, paths = Library(), sorted(folder.rglob("*.jsonl"))
        for path in random.Random(seed).sample(paths, len(paths)):
            library.add(path)
    assert not library.report.problems

    totals = {each["sessionId"]: each["withSubagents"] for each in expected["sessions"]}
    totals |= {each["parentSessionId"]: each["withSubagents"] for each in expected["subagentsWithoutParent"]}
    assert {session["id"]: figures(session) for session in library.stats()["sessions"]} == totals
    assert figures(library.stats()["total"]) == expected["total"]

    runs, lineage = library.runs(), {row["id"]: row["lineage"] for row in library.tree()}
    for thread in expected["sessions"] + expected["subagentsWithoutParent"]:
        own = [run for run in runs if run.thread == thread["sessionId"]]
        assert sum(run.totals.compactions for run in own) == thread["compactions"]
        assert sum(run.inherited.model_calls for run in own if run.inherited) == thread["copied"]["modelCalls"]
        assert sum(run.inherited.tool_calls for run in own if run.inherited) == thread["copied"]["toolCalls"]
        offered = {offer.event for run in own for offer in run.links.offers}
        assert offered.issuperset(each["spawnToolCallId"] for each in thread["subagentsWithoutFile"])
        for child in thread["subagents"]:
            [run] = [run for run in runs if run.thread == child["sessionId"]]
            assert (lineage[run.id], run.spawn_event) == ("attached", child["spawnToolCallId"])
            assert library.run(run.parent_id).thread == thread["sessionId"]
