import json
import random
from itertools import permutations

import pytest

import runtree
from runtree.model import Flag, Kind, Part, Status, Totals, Usage
from runtree.views.changes import wording
from runtree.views.changes.diffs import pieces_of
from tests.generate.codex import as_lines, item
from tests.generate.harness import (
    event,
    finished,
    meta,
    model,
    output,
    repair,
    request,
    span,
    start,
    started,
    succeeded,
    timing,
)
from tests.library import Library
from tests.unit.formats.rollouts import blocks, figures, of_kind, read, said, shown

READ_A, READ_B = ("a", "read", {"path": "a.txt"}), ("b", "read", {"path": "b.txt"})
TASK = ("call", "task", {"description": "Survey", "prompt": "Look"})


def read_run(*parts):
    [recording] = read(as_lines(meta("session"), start("run"), *parts))
    return recording


def test_a_run_has_its_task_answer_and_own_usage():
    recording = read_run(model("Done"), succeeded())
    run = recording.run
    assert (run.source, run.id, run.session, run.title, run.model) == ("harness", "run", "session", "Go", "mock")
    assert (run.status, run.status_word, run.duration) == (Status.DONE, "run_succeeded", 7000)
    assert said(recording, run.task_event) == [(Part.PROMPT, "Task:\nGo")]
    assert said(recording, run.answer_event) == [
        (Part.CONTEXT, "Be brief"),
        (Part.CONTEXT, "Task:\nGo"),
        (Part.ANSWER, "Done"),
    ]
    assert Totals.of(recording.events).usage == Usage(60, 10, 40, 0)


def test_a_title_is_the_task_alone():
    [recording] = read(as_lines(meta("session"), start("run", "Fix it\n\nGoal:\nGreen tests\n\nContext:\nCI")))
    assert recording.run.title == "Fix it"


def test_an_unknown_count_is_not_zero():
    unmetered = [*request(), event("model_completed", usage={"tokenUsage": None})]
    first, second = of_kind(read_run(model(cached=None), unmetered), Kind.MODEL)
    assert (first.usage.input, first.usage.cache_read, second.usage) == (100, None, None)


def test_parallel_calls_count_once_under_the_model_call_with_their_own_times():
    batch = [started("a", span=span("sa", "run")), started("b", span=span("sb", "run"))]
    batch += [finished("b", timing=timing(3, 4)), finished("a", "text", timing=timing(2, 9)), output("a"), output("b")]
    recording = read_run(model("", READ_A, READ_B), batch)
    _, asking, first, second = shown(recording)
    assert [(call.span_parent, call.history_parent) for call in (first, second)] == [
        (asking.id, asking.id),
        (asking.id, "a"),
    ]
    assert [call.duration for call in (asking, first, second)] == [1000, 7000, 1000]
    assert first.flags & Flag.SPAN_PARENT_INFERRED
    assert not asking.flags & (Flag.SPAN_PARENT_INFERRED | Flag.TIME_INFERRED)
    assert said(recording, first) == [(Part.ARGUMENTS, '{"path": "a.txt"}'), (Part.RESULT, "text")]


def test_any_other_recorded_parent_stands():
    batch = [finished("a", span=span("sa", "gone")), finished("b", span=span("sb", "sa"))]
    first, second = of_kind(read_run(model("", READ_A, READ_B), batch), Kind.TOOL)
    assert first.flags & Flag.PARENT_ABSENT
    assert (second.span_parent, second.flags & Flag.SPAN_PARENT_INFERRED) == ("a", 0)


def test_a_file_from_before_tracing_is_timed_by_its_lines():
    [tool] = of_kind(read_run(model("", READ_A), started("a"), finished("a", timing=None), output("a")), Kind.TOOL)
    assert (tool.duration, bool(tool.flags & Flag.TIME_INFERRED)) == (1000, True)


def test_a_denied_task_never_started_and_fails_no_run():
    denial = finished("call", isError=True, result={"error": {"message": "Not allowed"}})
    approval = event("approval_resolved", toolCallId="call", resolution={"type": "denied"})
    recording = read_run(model("", TASK), approval, denial, model("Done"), succeeded())
    [tool] = of_kind(recording, Kind.TOOL)
    assert (tool.status, tool.error, tool.duration) == (Status.FAILED, "Not allowed", 1000)
    assert (Part.NOTE, "denied") in said(recording, tool)
    assert recording.run.status is Status.DONE


def test_a_call_id_that_comes_again_is_another_call():
    step = [*model("", READ_A), finished("a"), output("a")]
    assert [call.step for call in of_kind(read_run(step, step), Kind.TOOL)] == [1, 2]


def test_an_edit_has_its_text_before_and_after():
    recording = read_run(model("", ("a", "edit", {"path": "a.py", "edits": [{"oldText": "x", "newText": "y"}]})))
    assert [block[:4] for block in blocks(recording, "a")[1:]] == [(Part.EDIT, "y", "a.py", "x")]


def test_a_write_is_not_passed_off_as_a_new_file(tmp_path):
    written = [model("", ("a", "write", {"path": "a.py", "content": "x\n"})), finished("a")]
    header = "@@ writes the whole file; whether it was there before was not recorded @@"
    assert (Part.PATCH, f"{header}\n+x") in [block[:2] for block in blocks(read_run(*written), "a")]
    (tmp_path / "s.jsonl").write_bytes(as_lines(meta("s"), start("s"), *written))
    [file] = runtree.load(tmp_path).changes().files
    assert (file.is_exact, wording.fate(file), wording.signed(file.lines)) == (False, "", ("+1", "−?"))
    assert "may have been there" in pieces_of(file)[0].heading


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ([event("run_failed", error="429 Too Many Requests")], Status.FAILED),
        ([event("run_failed", error="Run aborted by the client.")], Status.INTERRUPTED),
        ([event("run_cancelled", reason="Stopped")], Status.INTERRUPTED),
        (start("next"), Status.INTERRUPTED),
        ([], Status.RUNNING),
    ],
)
def test_a_request_with_no_answer_ends_as_its_run_did_and_is_not_counted(ending, status):
    recording = read(as_lines(meta("session"), start("run"), request(), event("assistant_delta", delta="Hal"), ending))[
        0
    ]
    [call] = of_kind(recording, Kind.MODEL)
    assert recording.run.status is call.status is status
    assert (Totals.of(recording.events).model_calls, call.preview[:3]) == (0, "Hal")
    assert bool(call.flags & Flag.RATE_LIMITED) == (status is Status.FAILED)


def test_a_fatal_tool_error_is_an_error_event():
    recording = read_run(model("", READ_A), started("a"), event("run_failed", error="Disk full"))
    assert [(event.status, event.error) for event in shown(recording)[2:]] == [
        ("interrupted", ""),
        ("failed", "Disk full"),
    ]


def test_a_compaction_keeps_the_system_message_and_the_latest_prompts():
    before = {"inputTokens": 9000, "totalTokens": 9010}
    compacting = [
        item("compaction_summary", content="So far"),
        event("history_compacted", tokenUsageBeforeCompaction=before),
    ]
    opening = [*start("one", "x" * 20_000), item("message", role="system", content="Be brief"), succeeded()]
    first, second = read(as_lines(meta("session"), opening, start("two"), compacting, model(prompt_tokens=300)))
    [compaction] = of_kind(second, Kind.COMPACTION)
    assert (compaction.tokens_before, compaction.tokens_after, compaction.preview) == (9010, 300, "So far")
    assert compaction.kept == [of_kind(first, Kind.NOTE)[0].id, second.run.task_event]
    assert Totals.of(second.events).model_calls == 1


def test_a_resume_answers_the_call_of_the_run_before_it():
    crashed = [*start("one"), *model("", READ_A), started("a")]
    first, second = read(as_lines(meta("session"), crashed, start("two"), repair("a"), model("Done"), succeeded()))
    [tool] = of_kind(first, Kind.TOOL)
    assert (tool.status, tool.ended_at, bool(tool.flags & Flag.REPAIRED)) == (Status.INTERRUPTED, None, True)
    assert "SESSION_RESUME_INTERRUPTED" in said(first, tool)[-1][1]
    assert (of_kind(second, Kind.TOOL), second.run.follows, shown(second)[0].history_parent) == ([], "one", "a")


@pytest.mark.parametrize("tie", ["call", "span", "agent"])
def test_each_link_alone_ties_a_child_to_its_call_at_any_depth(tmp_path, tie):
    def write(agent, parent, child):
        header = meta(agent, parent, "call" if tie == "call" else None)
        spawning = [*model("", TASK), started("call", span=span(f"{agent}-task", agent))]
        spawning.append(finished("call", subagentSessionId=child if tie == "agent" else None))
        opening = start(agent, parent_span=f"{parent}-task" if parent and tie == "span" else None)
        (tmp_path / f"{agent}.jsonl").write_bytes(as_lines(header, opening, spawning if child else [], succeeded()))
        return tmp_path / f"{agent}.jsonl"

    for order in permutations(
        [write("top", None, "child"), write("child", "top", "leaf"), write("leaf", "child", None)]
    ):
        library = Library()
        for path in order:
            library.add(path)
        assert [(row["id"], row["session"], row["depth"]) for row in library.tree()] == [
            ("top", "top", 0),
            ("child", "top", 1),
            ("leaf", "top", 2),
        ]
        leaf = library.run("leaf")
        assert (leaf.spawn_event, leaf.agent, leaf.title) == ("call", "scout", "Survey")


def test_a_child_whose_call_is_absent_is_no_child_of_the_first_run(tmp_path):
    """The session that the child names has the id of its first run."""
    (tmp_path / "top.jsonl").write_bytes(as_lines(meta("top"), start("top"), succeeded()))
    (tmp_path / "child.jsonl").write_bytes(as_lines(meta("child", "top", "call"), start("child")))
    assert {row["id"]: row["lineage"] for row in Library(tmp_path).tree()} == {"top": "root", "child": "missing-parent"}


def test_the_folder_tells_the_session_of_a_deep_orphan():
    path = "rollout-2026-01-01T00-00-00-000Z-top/subagents/agent-child/subagents/agent-leaf.jsonl"
    assert read(as_lines(meta("leaf", "child", "call"), start("leaf")), path)[0].run.session == "top"


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_the_sample_gives_the_expected_figures(samples, seed):
    folder = samples / "harness"
    expected = json.loads((folder / "expected.json").read_text())
    if seed is None:
        library = Library(folder)
    else:
        library, paths = Library(), sorted(folder.rglob("*.jsonl"))
        for path in random.Random(seed).sample(paths, len(paths)):
            library.add(path)
    assert not library.report.problems
    [session] = library.stats()["sessions"]
    assert figures(session) == figures(library.stats()["total"]) == expected["total"]
    assert session["runs"] == expected["runs"]
    assert sum(run.totals.compactions for run in library.runs()) == expected["compactions"]
    assert [row["depth"] for row in library.tree()] == [0, 1, 2, 0, 1, 0]
    for path in folder.rglob("*.meta.json"):
        about = json.loads(path.read_text())
        assert library.run(path.name[len("agent-") : -len(".meta.json")]).spawn_event == about["toolCallId"]
