"""Inspect AI's logs."""

import json

import pytest

from runtree.model import Flag, Kind, Part, Status
from tests.generate.inspect_ai import TASK, archive, event, log, model, sample, specimen, tool
from tests.laws import as_file, assert_same, clean
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples


def imported(*samples):
    library = clean({"log.json": json.dumps(log(*samples)).encode()})
    assert library.report.problems == []
    return library


def rows(full, kind):
    return [(event, blocks) for event, blocks in zip(full.events, full.contents, strict=True) if event.kind is kind]


def test_the_real_samples(samples):
    def is_thread(run, wanted):
        return run.path.endswith(wanted["file"]) and run.thread.startswith(wanted["session_id"])

    library = assert_matches_expected(samples, "inspect-ai", is_thread=is_thread)
    assert all(run.score and run.status is Status.DONE for run in library.runs())
    assert_refuses_other_samples(samples, "inspect-ai")


def test_a_subagent_sits_under_its_call_and_a_grader_is_no_step():
    top, helper = imported(*specimen()["samples"]).full_runs()
    [(call, blocks)] = rows(top, Kind.SPAWN)
    assert (helper.run.parent_id, helper.run.spawn_event) == (top.run.id, call.id)
    assert (helper.run.agent, helper.run.title, helper.run.status) == ("helper", "Count", Status.DONE)
    assert (call.span_parent, blocks[-1].text) == ("main", "Two")
    assert [(event.step, event.span_parent) for event, _ in rows(top, Kind.MODEL)] == [
        (1, "main"),
        (2, "main"),
        (None, "judge"),
    ]
    assert rows(top, Kind.PROMPT)[0][0].span_parent == "main"
    assert [blocks[0].text for _, blocks in rows(top, Kind.NOTE)] == ["Be brief", "C"]
    assert [event.preview for event in top.events if event.id == top.run.answer_event] == ["2"]
    assert (len(rows(top, Kind.PROMPT)), len(rows(top, Kind.COMPACTION)), top.run.totals.model_calls) == (1, 1, 3)


def test_zstd_entries_of_several_frames_and_a_damaged_one():
    whole = archive(log(sample([model()]), sample([model()], 2)))
    assert clean({"a.eval": whole}).counts()["modelCalls"] == 2
    at = whole.index(b"samples/1") + 60
    library = clean({"a.eval": whole[:at] + b"oops" + whole[at + 4 :]})
    assert [run.task_key for run in library.runs()] == ["sums:2"]
    assert library.report.problems[0].cause.startswith("samples/1_epoch_1.json: could not be unpacked")
    assert clean({"a.eval": whole[:-30]}).report.problems[0].cause.startswith("could not be unpacked")


def test_a_log_that_grows_is_retried_or_is_unpacked_counts_each_sample_once():
    first, second = sample([model()]), sample([model()], 2)
    retry = archive(log(first, second, created="2026-01-02T00:00:00Z"))
    library = clean({"b.eval": retry})
    library.add_files([as_file("a.eval", archive(log(first))), as_file("c/samples/1.json", json.dumps(first).encode())])
    assert library.report.problems == []
    assert_same(library, clean({"b.eval": retry}))


@pytest.mark.parametrize(
    ("scores", "shown", "value"),
    [
        ({"a": "P"}, "P", 0.5),
        ({"a": 0.0}, "0", 0),
        ({"a": True}, "True", 1),
        ({"a": "I", "b": 0.25}, "I (a), 0.25 (b)", 0),
        ({"a": {"x": 1}}, "1 (x)", None),
        ({}, "", None),
    ],
)
def test_scores(scores, shown, value):
    graded = {name: {"value": each} for name, each in scores.items()}
    runs = imported(*(sample([model()], epoch=epoch, scores=graded) for epoch in (1, 2))).runs()
    assert [(run.score, run.score_value, run.task_key) for run in runs] == [(shown, value, "sums:1")] * 2


@pytest.mark.parametrize(
    ("total", "figures"), [(110, (60, 40, 10)), (150, (100, 40, 10)), (115, (60, 40, 15)), (155, (100, 40, 15))]
)
def test_the_total_tells_what_each_count_includes(total, figures):
    usage = {"input_tokens": 100, "output_tokens": 10, "input_tokens_cache_read": 40, "reasoning_tokens": 5}
    counts = imported(sample([model(usage=usage | {"total_tokens": total}), model(cache="read")])).counts()
    assert (counts["input"], counts["cacheRead"], counts["output"], counts["modelCalls"]) == (*figures, 1)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ({"error": {"message": "ValueError()"}}, Status.FAILED),
        ({"error": {"message": "CancelledError()"}}, Status.INTERRUPTED),
        ({"limit": {"type": "token"}}, Status.FAILED),
        ({}, Status.DONE),
    ],
)
def test_how_a_sample_ends(ending, status):
    [run] = imported(sample([model(calls=["a"]), tool("a", error={"message": "No"})], score="I", **ending)).runs()
    assert (run.status, run.totals.failed_calls) == (status, 1)


def test_a_bridged_agents_results_come_from_its_next_pooled_request():
    pool = [TASK, {"role": "assistant"}, {"role": "tool", "tool_call_id": "a", "content": "Found"}]
    events = [model(calls=["a"], heard=(), input_refs=[[0, 1]]), model(heard=(), input_refs=[[0, 3]])]
    [full] = imported(sample(events, events_data={"messages": pool})).full_runs()
    [(call, blocks)] = rows(full, Kind.TOOL)
    assert (call.status, blocks[-1][:2], len(rows(full, Kind.PROMPT))) == (Status.DONE, (Part.RESULT, "Found"), 1)


def test_old_logs_nest_by_order_and_inside_tools():
    begin, end = (event("step", action=action, name="solve") for action in ("begin", "end"))
    events = [
        begin,
        model(calls=["a", "b"]),
        tool("a", events=[model()]),
        tool("b", agent="critic", events=[model()]),
        end,
    ]
    top, critic = imported(sample(events)).full_runs()
    [(step, _)] = rows(top, Kind.SPAN)
    assert step.duration == 4000
    assert [(event.span_parent, bool(event.flags & Flag.SIDE_CALL)) for event, _ in rows(top, Kind.MODEL)] == [
        (step.id, False),
        ("a", True),
    ]
    assert (critic.run.spawn_event, critic.run.status, critic.run.agent) == ("b", Status.DONE, "critic")


def test_a_sample_without_events_is_told_by_its_messages_and_an_empty_log_says_why():
    [run] = imported(sample([], messages=[TASK, {"role": "assistant", "content": "2"}])).runs()
    assert (run.totals.model_calls, run.totals.tokens) == (1, None)
    report = clean({"a.json": json.dumps(log() | {"error": {"message": "No key"}}).encode()}).report
    assert report.problems[0].cause == "the log holds no samples; the evaluation failed with No key"
