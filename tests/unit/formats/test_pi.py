"""Pi's and OpenClaw's sessions."""

import json
import sqlite3
from contextlib import closing
from itertools import permutations

import pytest

from runtree.companion.mirror import Mirror
from runtree.formats import FORMATS
from runtree.model import Action, Change, Flag, Kind, Part, Replacement, Status, Totals, Usage
from runtree.store import versions
from runtree.views.common.names import resume_command, source_name
from tests.generate.pi import Session, specimen, usage, write_database
from tests.laws import assert_same, clean, files_in, keep_up
from tests.library import Library
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples
from tests.unit.formats.rollouts import blocks, check_growth, line_ends, of_kind, problems, read, said, shown
from tests.unit.test_laws import assert_rebuilds

PARENT, CHILD = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"


def test_the_samples_give_the_expected_figures(samples):
    assert sum(run.rewound for run in assert_matches_expected(samples, "pi").runs()) == 1


def test_it_refuses_the_other_samples(samples):
    assert_refuses_other_samples(samples, "pi")


def test_it_refuses_another_agent_that_opens_with_a_session():
    assert read(Session(createdAt=1).turn("a").data) == []


def test_a_run_has_its_task_steps_and_answer():
    session = Session().user("Build it", "a").call("c", command="make")
    [recording] = read(session.result("c", "no rule\n\nCommand exited with code 2", failed=True).answer().data)
    run, (_, model, tool, _) = recording.run, shown(recording)
    assert (run.id, run.session, run.title, run.project, run.status) == ("s:a", "s", "Build it", "/app", Status.DONE)
    assert (run.duration, model.duration, tool.duration) == (3000, 750, 1000)
    assert (tool.action, tool.command, tool.exit_code, tool.error) == (Action.RUN, "make", 2, "Exit code 2: no rule")
    assert said(recording, run.answer_event) == [(Part.ANSWER, "Done")]
    assert Totals.of(recording.events).usage == Usage(20, 10, 200, 40, 0.02)
    assert FORMATS["pi"].resume(run) == ["pi", "--session", "s"]


def test_an_edit_is_a_change_with_its_recorded_patch():
    session = Session().user("Go").call("c", "edit", path="f", edits=[{"oldText": "x", "newText": "y"}])
    [recording] = read(session.result("c", name="edit", details={"patch": "--- f\n+++ f\n@@ -3 +3 @@\n-x\n+y"}).data)
    changes = [block.change for block in blocks(recording, "c") if block.change]
    assert changes == [Change("f", replacements=[Replacement("x", "y")], patch="@@ -3 +3 @@\n-x\n+y")]


@pytest.mark.parametrize(
    ("stop", "status"), [("aborted", Status.INTERRUPTED), ("error", Status.FAILED), ("length", Status.FAILED)]
)
def test_a_call_that_broke_off_counts_and_ends_its_run(stop, status):
    never_ran = {"type": "toolCall", "id": "c", "name": "bash"}
    [recording] = read(Session().user("Go").assistant(never_ran, stop=stop, usage=usage(0, 0, 0, 0, 0)).data)
    _, model, tool = shown(recording)
    assert (recording.run.status, model.status, tool.status) == (status, status, Status.INTERRUPTED)
    assert (Totals.of(recording.events).model_calls, model.usage) == (1, None)


def test_a_retry_recovers_the_run():
    [recording] = read(Session().user("Go").assistant(stop="error", errorMessage="429 Too Many").answer().data)
    failed, retry = of_kind(recording, Kind.MODEL)
    assert (failed.error, recording.run.status) == ("429 Too Many", Status.DONE)
    assert (failed.flags & Flag.RATE_LIMITED, retry.flags & Flag.RETRY) == (Flag.RATE_LIMITED, Flag.RETRY)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        (usage(110, 5, 100, 0, totalTokens=115), Usage(10, 5, 100, 0, 0.01)),
        (usage(cost=0, reasoning=3), Usage(10, 5, 100, 20)),
    ],
)
def test_usage(counts, expected):
    [recording] = read(Session().user("Go").answer(usage=counts).data)
    assert shown(recording)[1].usage == expected


def test_a_count_that_cannot_be_read_is_reported():
    data = Session().user("Go").answer(usage=usage() | {"output": "many"}).data
    assert problems(data) == ["line 3: output is not a count, so it is unknown"]


@pytest.mark.parametrize(
    ("back_to", "rewound", "follows", "after"),
    [
        ("a-answer", ["s:b", "s:c"], "s:a", "a-answer"),
        ("a", ["s:b", "s:c"], "s:a", "a"),
        ("settings", ["s:a", "s:b", "s:c"], None, None),
    ],
)
def test_going_back_gives_up_a_branch(tmp_path, back_to, rewound, follows, after):
    session = Session().entry("model_change", "settings").turn("a").turn("b").turn("c")
    library = Library(session.back_to(back_to).entry("thinking_level_change").turn("d").save(tmp_path))
    assert [run.id for run in library.runs() if run.rewound] == rewound
    last = library.run("s:d")
    assert (last.follows, library.outline(last)[0].history_parent) == (follows, after)
    assert library.stats()["total"]["modelCalls"] == 4


def test_a_branch_summary_belongs_to_the_new_branch():
    session = Session().turn("a").turn("b").back_to("a-answer").entry("branch_summary", "sum", summary="Tried b")
    *_, last = read(session.turn("c").data)
    assert (last.run.title, last.run.follows) == ("Do c", "s:a")
    assert [event.history_parent for event in last.events] == ["a-answer", "sum", "c"]


def test_a_compaction_keeps_from_its_first_entry_and_counts_its_request():
    session = Session().turn("a").turn("b").turn("c")
    session.entry("compaction", summary="So far", firstKeptEntryId="b-answer", tokensBefore=900, usage=usage())
    *_, last = read(session.data)
    [compaction] = of_kind(last, Kind.COMPACTION)
    assert (compaction.kept, compaction.tokens_before) == (["b-answer", "c", "c-answer"], 900)
    totals = Totals.of(last.events)
    assert (last.run.status, totals.model_calls, totals.steps) == (Status.DONE, 2, 1)


def test_usage_outside_the_conversation_counts_and_does_not_lengthen_its_run():
    session = Session().turn("a").entry("usage", "u", model="m", usage=usage(read=900))
    session.records[-1]["kind"] = "cache_warm"
    [run] = clean({"s.jsonl": session.data}).runs()
    assert (run.totals.model_calls, run.totals.cache_read, run.duration, run.status) == (1, 1000, 1000, Status.DONE)


def test_a_system_message_gives_instructions_and_tools():
    message = {
        "role": "system",
        "content": "",
        "sections": {"a": "Be brief", "b": None},
        "toolsAdded": [{"name": "ls"}],
    }
    session = Session().entry("message", "m", message=message).turn("a")
    [recording] = read(session.data)
    assert (Part.CONTEXT, "Be brief") in said(recording, "m")
    assert FORMATS["pi"].setup(session.records[1]).tools == {"ls": "offered"}
    assert of_kind(recording, Kind.UNKNOWN) == []


def test_the_first_version_has_no_ids():
    session = Session().turn("a").turn("b").entry("compaction", summary="So far", firstKeptEntryIndex=3)
    for record in session.records[1:]:
        del record["id"], record["parentId"]
    first, second = read(session.data)
    assert (first.run.id, second.run.follows) == ("s:1", "s:1")
    assert second.events[-1].kept == [event.id for event in second.events[:2]]


def test_a_fork_counts_what_it_copied_once(tmp_path):
    origin = Session().turn("a")
    for order in permutations([origin.save(tmp_path), origin.fork("fork").turn("b").save(tmp_path)]):
        library = Library()
        for path in order:
            library.add(path)
        assert {each["id"]: each["modelCalls"] for each in library.stats()["sessions"]} == {"s": 1, "fork": 1}
        assert (library.run("fork:a").is_copy, library.run("fork:b").parent_id) == (True, "s:a")


def test_openclaw_finds_a_subagent_through_its_index(tmp_path):
    key = "agent:main:subagent:x"
    parent = Session(PARENT).user("Go", "a").call("c", "sessions_spawn", task="Look")
    parent.result("c", name="sessions_spawn", details={"childSessionKey": key}).save(tmp_path, f"{PARENT}.jsonl")
    child = Session(CHILD, 10).user("Look", "b")
    child.save(tmp_path, f"{CHILD}.jsonl")
    (tmp_path / "sessions.json").write_text(json.dumps({key: {"sessionId": CHILD, "label": "scout", "token": "x"}}))
    library = Library(tmp_path)
    (tmp_path / "sessions.json").unlink()
    library.add(child.answer().save(tmp_path, f"{CHILD}.jsonl"))
    run = library.run(f"{CHILD}:b")
    assert (run.session, run.parent_id, run.spawn_event, run.agent) == (PARENT, f"{PARENT}:a", "c", "scout")
    assert (run.status, source_name(run.source), resume_command(run)) == (Status.DONE, "OpenClaw", "")
    assert b"token" not in library.full_runs([run])[0].records[0]


def test_openclaw_s_database_gives_the_runs_of_its_archived_files(tmp_path):
    first, second = Session(PARENT).turn("é").turn("b"), Session(CHILD).turn("c").turn("d")
    library = Library(write_database(tmp_path / "openclaw-agent.sqlite", first, second))
    assert (library.report.added, library.report.problems) == (4, [])
    assert library.add(first.save(tmp_path, f"{PARENT}.jsonl.reset.1")).unchanged == 2
    assert {run.source for run in library.runs()} == {"openclaw"}


def test_a_subagent_in_openclaw_s_database_is_under_its_call(tmp_path, monkeypatch):
    key = "agent:main:subagent:x"
    parent = Session(PARENT).user("Go", "a").call("c", "sessions_spawn", task="Look")
    parent.result("c", name="sessions_spawn", details={"childSessionKey": key}).answer()
    child = Session(CHILD, 10).turn("b").turn("d")
    path = write_database(tmp_path / "openclaw-agent.sqlite", parent, child, keys={PARENT: "main", CHILD: key})
    mirror = Mirror(path, tmp_path / "mirrors")
    mirror.refresh()
    for files in ({path.name: path.read_bytes()}, files_in(mirror.folder)):
        places = [(run.session, run.parent_id, run.spawn_event, run.agent) for run in clean(files).runs()]
        assert places == [(PARENT, None, None, ""), *[(PARENT, f"{PARENT}:a", "c", "scout")] * 2]
        assert_rebuilds(files, monkeypatch)


def test_a_wrapped_call_is_the_tool_that_it_names_and_a_subagent_s_title_is_its_task(tmp_path):
    key = "agent:main:subagent:x"
    wrapped = {"tool": {"name": "sessions_spawn"}, "result": {"details": {"childSessionKey": key}}}
    arguments = {"id": "openclaw:core:sessions_spawn", "args": {"task": "Look"}}
    parent = Session(PARENT).user("Go")
    parent.assistant({"type": "toolCall", "id": "c", "name": "tool_call", "arguments": arguments}, stop="toolUse")
    parent.result("c", json.dumps(wrapped), name="tool_call")
    child = Session(CHILD, 10).user("[Subagent Context] Help.\n\n[Subagent Task]\n\nLook").answer()
    library = Library(write_database(tmp_path / "openclaw-agent.sqlite", parent, child, keys={CHILD: key}))
    top, run = library.runs()
    assert (run.title, run.parent_id, run.spawn_event) == ("Look", top.id, "c")
    assert [event.name for event in library.outline(top) if event.is_tool_call] == ["sessions_spawn"]


@pytest.mark.parametrize(("packed", "cause"), [(b"no zstd", "damaged zstd"), (None, "no longer in the table")])
def test_a_long_event_is_unpacked_and_a_lost_one_is_reported(tmp_path, packed, cause):
    session = Session(PARENT).user("Long " * 500, "a").answer().turn("b")
    path = write_database(tmp_path / "openclaw-agent.sqlite", session)
    assert_same(Library(path), clean({Library(path).runs()[0].path: session.data}))
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("update transcript_events set event_json = null, event_zstd = ? where seq = 4", [packed])
    [problem] = Library(path).report.problems
    assert problem.cause.startswith(f"row 4 of session {PARENT}: ")
    assert cause in problem.cause


def test_the_companion_hands_out_only_new_rows_of_transcripts(tmp_path):
    session, library, path = Session(PARENT), Library(), tmp_path / "openclaw-agent.sqlite"
    mirror, before = Mirror(path, tmp_path / "mirrors"), b""
    for name in "abcd":
        write_database(path, session.back_to("a-answer").turn(name) if name == "d" else session.turn(name))
        [log] = mirror.refresh()
        data = (mirror.folder / log).read_bytes()
        assert (data.startswith(before), b"hunter2" in data) == (True, False)
        assert library.add(mirror.folder).added == 1
        before = data
    assert library.tree() == Library(path).tree()
    assert [run.rewound for run in library.runs()] == [False, True, True, False]


@pytest.mark.parametrize("deleted", ["s:a", "s:b", "fork:a", "fork:c"])
def test_a_tree_and_its_fork_are_rebuilt_without_a_deleted_run(deleted, monkeypatch):
    origin = Session().turn("a").turn("b").back_to("a-answer").turn("c")
    files = {"s.jsonl": origin.data, "fork.jsonl": origin.fork("fork").turn("d").data}

    def without_deleted():
        library = clean(files)
        library.delete(library.run(deleted))
        return library

    def shape(library):
        return [(run.id, run.follows, run.rewound, run.totals, run.project, run.not_rebuilt) for run in library.runs()]

    with monkeypatch.context() as older:
        older.setattr(versions, "DERIVATION", 0)
        library = without_deleted()
    assert keep_up(library)
    assert shape(library) == shape(without_deleted())


def test_growth(samples):
    data = b"".join(json.dumps(record).encode() + b"\n" for record in specimen())
    check_growth(data, line_ends(data))
    for path in (samples / "pi").rglob("*.jsonl"):
        check_growth(path.read_bytes(), line_ends(path.read_bytes())[:16])
