"""One Codex file at a time: its runs, their messages, and how they end."""

from io import BytesIO

import pytest

from runtree import formats
from runtree.formats.source import Source
from runtree.model import Flag, Kind, Part, Status, Totals
from tests.generate.codex import (
    IMAGE,
    answer,
    as_lines,
    call,
    compaction,
    completed,
    count,
    end,
    event,
    item,
    message,
    meta,
    output,
    prompt,
    record,
    start,
    turn,
)
from tests.unit.formats.codex.turns import only_tool, read_turn
from tests.unit.formats.rollouts import of_kind, problems, read, said, shown


@pytest.mark.parametrize(
    "other",
    [
        {"session_id": "s", "ts": 1, "text": "a line of history.jsonl"},
        {"id": "s", "thread_name": "a line of session_index.jsonl", "updated_at": "2026-01-01T00:00:00Z"},
        {"type": "thread.started", "thread_id": "from codex exec --json"},
        {"agentId": "a", "agentType": "a .meta.json", "isSidechain": True, "parentSessionId": "s"},
    ],
)
def test_other_files_of_the_folder_are_no_transcripts(other):
    assert formats.detect(Source("other.jsonl", BytesIO(as_lines(other, other)))) is None


def test_a_turn_is_a_run():
    first, second = read(as_lines(meta("thread"), turn("one", "Fix it", 100), turn("two", "Test it", 200)))
    run = second.run
    assert (run.id, run.session, run.title, run.model, run.project) == ("two", "thread", "Test it", "gpt-5", "/work")
    assert (run.status, run.status_word, run.duration, run.follows) == (Status.DONE, "task_complete", 7000, "one")
    assert said(second, run.task_event) == [(Part.PROMPT, "Test it")]
    assert said(second, run.answer_event) == [(Part.ANSWER, "Done: Test it")]
    assert shown(second)[0].history_parent == first.run.answer_event


def test_a_file_with_no_turn_has_no_run():
    assert read(as_lines(meta("thread"), message("user", "<environment_context>x</environment_context>"))) == []


def test_only_the_first_session_meta_names_the_file():
    recordings = read(as_lines(meta("thread"), turn("one", "A", 100), meta("other"), turn("two", "B", 200)))
    assert [recording.run.session for recording in recordings] == ["thread", "thread"]


def test_without_turn_events_each_typed_message_begins_a_run():
    context = record("turn_context", model="gpt-5")
    work = [context, call("a"), count(100), output("a"), context, count(100), *answer("Done"), count(200)]
    first, second = read(as_lines(meta("thread"), prompt("A"), work, prompt("B"), context, call("b")))
    assert [(each.run.id, each.run.title, each.run.status) for each in (first, second)] == [
        ("thread:1", "A", Status.DONE),
        ("thread:2", "B", Status.RUNNING),
    ]
    assert Totals.of(first.events).model_calls == 2


def test_the_oldest_shape_has_steps_but_no_usage():
    items = [message("user", "<user_instructions>x"), message("user", "A"), call("a"), output("a")]
    items += [message("assistant", "Done"), message("user", "B")]
    header = {"id": "thread", "timestamp": "2025-08-01T00:00:00Z", "instructions": "Be brief"}
    first, second = read(as_lines(header, {"record_type": "state"}, [each["payload"] for each in items]))
    totals = Totals.of(first.events)
    assert (totals.steps, totals.model_calls, totals.tool_calls, totals.tokens) == (2, 0, 1, None)
    assert (first.run.title, first.run.status, first.run.duration, second.run.title) == ("A", Status.DONE, None, "B")


def test_a_prompt_written_ahead_of_its_turn_belongs_to_it():
    [recording] = read(as_lines(meta("thread"), prompt("A"), start("one"), answer("Done"), end()))
    assert (recording.run.id, recording.run.title) == ("one", "A")


def test_a_turn_id_that_is_a_mere_counter_is_not_the_run_id():
    assert read(as_lines(meta("thread"), turn("0", "A", 100)))[0].run.id == "thread:1"


def test_work_outside_any_turn_forms_a_run():
    _, loose = read(as_lines(meta("thread"), turn("one", "A", 100), answer("More"), count(200)))
    assert (loose.run.id, Totals.of(loose.events).model_calls) == ("thread:2", 1)


def test_text_typed_in_the_middle_stays_in_its_run():
    recording = read_turn(prompt("A"), call("a"), output("a"), count(100), prompt("No, B"), answer("B"), count(200))
    assert [event.preview for event in of_kind(recording, Kind.PROMPT)] == ["A", "No, B"]
    assert recording.run.title == "A"


@pytest.mark.parametrize(
    "text", ["# AGENTS.md instructions for /work", "<environment_context>\n", "<skill>x</skill>", "Of no known shape"]
)
def test_injected_messages_are_notes(text):
    recording = read_turn(message("developer", "Rules"), message("user", text), prompt("A"))
    assert [event.kind for event in shown(recording)] == [Kind.NOTE, Kind.NOTE, Kind.PROMPT]


def test_a_typed_message_is_a_prompt_whatever_it_looks_like():
    assert read_turn(prompt("<my_tag>Hi</my_tag>")).run.title == "<my_tag>Hi</my_tag>"


def test_a_title_leaves_out_what_the_editor_added():
    assert read_turn(prompt("# Context\n## Open tabs: a.py\n## My request for Codex:\nFix it")).run.title == "Fix it"


def test_a_thread_can_be_named():
    assert read_turn(event("thread_name_updated", thread_name="Login bug")).run.session_title == "Login bug"


@pytest.mark.parametrize(
    ("typed", "thought", "told"),
    [
        (event("user_message", message="A"), event("agent_reasoning", text="Hm"), event("agent_message", message="B")),
        (
            completed("UserMessage", content=[{"type": "text", "text": "A"}]),
            completed("Reasoning", summary_text=["Hm"]),
            completed("AgentMessage", content=[{"type": "Text", "text": "B"}]),
        ),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_text_that_is_stored_twice_is_shown_once(typed, thought, told, order):
    reasoning = item("reasoning", summary=[{"text": "Hm"}], encrypted_content="secret")
    pairs = [message("user", "A"), typed], [reasoning, thought], [message("assistant", "B"), told]
    recording = read_turn(*(pair[::order] for pair in pairs), count(100))
    assert [said(recording, event) for event in shown(recording)] == [
        [(Part.PROMPT, "A")],
        [(Part.THINKING, "Hm"), (Part.ANSWER, "B")],
    ]
    assert list(filter(None, recording.texts)) == ["A", "Hm\nB"]


def test_images_are_blocks_and_are_not_searched():
    picture = {"type": "input_image", "image_url": IMAGE}
    wrapped = [{"type": "input_text", "text": "<image name=[Image #1]>"}, picture, {"text": "</image>"}]
    asked = [message("user", "What is it?", *wrapped), event("user_message", message="What is it?")]
    recording = read_turn(asked, call("a", "view_image"), output("a", [picture]))
    assert said(recording, recording.run.task_event) == [(Part.PROMPT, "What is it?"), (Part.IMAGE, IMAGE)]
    assert (Part.IMAGE, IMAGE) in said(recording, "a")
    assert "base64" not in "".join(recording.texts)


def test_an_image_address_stays_text():
    recording = read_turn(message("user", "A", {"type": "input_image", "image_url": "https://example.com/a.png"}))
    assert Part.IMAGE not in dict(said(recording, recording.run.task_event))


def test_an_unknown_record_keeps_a_row():
    assert [event.name for event in of_kind(read_turn(record("novelty"), event("surprise")), Kind.UNKNOWN)] == [
        "novelty",
        "surprise",
    ]


@pytest.mark.parametrize(
    ("ending", "status", "word", "call_status"),
    [
        ([end(turn_id="a review ends under another id")], "done", "task_complete", "unknown"),
        ([output("a", "Exit code: 1"), end()], "done", "task_complete", "failed"),
        ([event("turn_aborted", reason="replaced")], "interrupted", "replaced", "interrupted"),
        ([end(error={"message": "Boom"})], "failed", "error", "interrupted"),
        ([event("error", message="Boom"), end()], "failed", "error", "interrupted"),
        ([event("error", message="Boom")], "failed", "error", "interrupted"),
        ([event("error", message="Boom"), output("a"), *answer("B"), end()], "done", "task_complete", "done"),
        ([output("a"), *answer("B", phase="final_answer")], "done", "", "done"),
        ([], "running", "", "running"),
        (start("next"), "interrupted", "", "interrupted"),
    ],
)
def test_status_is_how_the_turn_ended(ending, status, word, call_status):
    recording = read(as_lines(meta("thread"), start("turn"), prompt("A"), call("a"), count(100), ending))[0]
    assert (recording.run.status, recording.run.status_word) == (status, word)
    assert of_kind(recording, Kind.TOOL)[0].status == call_status
    assert (recording.run.ended_at is None) == (status == "running")


def test_an_answer_may_be_in_the_end_event_alone():
    recording = read_turn(prompt("A"), end(last_agent_message="B"))
    assert said(recording, recording.run.answer_event) == [(Part.ANSWER, "B")]


def test_rate_limits_and_retries_are_flagged():
    reached = event("token_count", info=None, rate_limits={"rate_limit_reached_type": "primary"})
    error = {"message": "Come back later", "codex_error_info": "usage_limit_exceeded"}
    retry = event("stream_error", message="Reconnecting 1/5")
    retried, limited, failed = shown(read_turn(retry, reached, reached, event("error", **error), end(error=error)))
    assert (retried.flags & Flag.RETRY, retried.flags & Flag.RATE_LIMITED) == (Flag.RETRY, 0)
    assert limited.flags & failed.flags & Flag.RATE_LIMITED
    assert (failed.kind, failed.error) == (Kind.ERROR, "Come back later")


def test_a_rollback_makes_a_branch():
    compacting = [*start("squeeze"), *compaction(200, 30), end()]
    turns = [*turn("one", "A", 100), *turn("two", "B", 200), *compacting, event("thread_rolled_back", num_turns=1)]
    one, two, squeeze, three = read(as_lines(meta("thread"), turns, turn("three", "C", 300)))
    assert squeeze.run.rewinds == ["two", "squeeze"]
    assert (three.run.follows, shown(three)[0].history_parent) == ("one", one.run.answer_event)
    assert three.run.branch_point == two.run.branch_point != one.run.branch_point


def test_broken_lines_are_reported_and_the_rest_is_kept():
    lines = as_lines(meta("thread"), turn("one", "A", 100), turn("two", "B", 200)).splitlines(keepends=True)
    data = b"".join([*lines[:3], b"{broken\n", *lines[3:-1], lines[-1][:30]])
    assert [recording.run.status for recording in read(data)] == [Status.DONE, Status.RUNNING]
    assert [problem.split()[1].rstrip(":") for problem in problems(data)] == ["4", "18"]


def test_a_file_with_a_broken_first_line_is_named_by_its_path():
    thread = "01900000-0000-7000-8000-000000000001"
    [recording] = read(b"{broken\n" + as_lines(turn("one", "A", 100)), f"rollout-2026-01-01T00-00-00-{thread}.jsonl")
    assert recording.run.session == thread


def test_an_unreadable_count_or_date_is_reported():
    bad = count(100)
    bad["payload"]["info"]["last_token_usage"]["output_tokens"] = "many"
    data = as_lines(meta("thread"), start("one"), bad, end() | {"timestamp": "noon"})
    assert problems(data) == [
        "line 4: output_tokens is not a count, so it is unknown",
        "line 5: its timestamp is not a date",
    ]
    assert Totals.of(read(data)[0].events).output is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [("input_tokens", ["line 4: input_tokens is not a count, so it is unknown"]), ("cached_input_tokens", [])],
)
def test_a_null_count_is_reported_unless_it_is_optional(name, expected):
    partial = count(100)
    partial["payload"]["info"]["last_token_usage"][name] = None
    assert problems(as_lines(meta("thread"), start("one"), partial, end())) == expected


def test_an_unknown_record_is_reported_only_if_it_would_have_counted():
    renamed = [call("a"), count(100)]
    for each in renamed:
        each["payload"]["type"] = "renamed"
    data = as_lines(meta("thread"), start("one"), event("novelty"), *renamed, end())
    assert problems(data) == [f"line {at}: a call or token count of an unknown type is not counted" for at in (5, 6)]


def test_a_line_of_13_megabytes():
    assert only_tool(call("a"), output("a", "x" * 13_000_000)).size == 13_000_000


@pytest.mark.parametrize(("thread", "words"), [("abc-1", ["codex", "resume", "abc-1"]), ("--yolo", None)])
def test_the_resume_command(thread, words):
    [recording] = read(as_lines(meta(thread), turn("one", "A", 100)))
    assert formats.FORMATS["codex"].resume(recording.run) == words
