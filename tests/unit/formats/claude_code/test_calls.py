"""Model calls, tool calls and what they say."""

import pytest

from runtree.model import Block, Flag, Kind, Part, Status, Totals, Usage
from tests.library import Library
from tests.unit.formats.claude_code.script import Script, content, event, ms, read, text, use

PREVIEW = "<persisted-output>\nToo large. Saved to: /home/me/.claude/projects/p/s/tool-results/out1.txt\n\nFirst lines"
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


def totals(script):
    return Totals.of(script.one().events)


def test_lines_of_one_message_count_once_with_the_largest_output():
    script = Script().user("Go").reply(text("Look"), id="m", output=3).reply(use("c"), id="m", output=3).result("c")
    found = totals(script.reply(use("d"), id="m", output=90, stop="tool_use"))
    assert (found.model_calls, found.tool_calls, found.usage) == (1, 2, Usage(1, 90, 100, 20))


def test_a_block_repeated_under_a_new_uuid_shows_once():
    script = Script().user("Go").reply(text("Look"), use("c"), id="m", uuid="m").reply(text("Look"), use("c"), id="m")
    assert (totals(script).tool_calls, content(script.one(), "m")) == (1, [Block(Part.ANSWER, "Look")])


def test_output_is_a_lower_bound_where_no_stop_reason_was_written():
    recording = Script().user("Go").reply(text("Long"), uuid="cut", output=1).answer(uuid="whole").one()
    assert [each.id for each in recording.events if each.flags & Flag.OUTPUT_LOWER_BOUND] == ["cut"]


def test_of_iterations_only_an_advisor_is_extra():
    iterations = [
        {"type": "message", "input_tokens": 1, "output_tokens": 10},
        {"type": "advisor_message", "model": "opus", "input_tokens": 500, "output_tokens": 40},
    ]
    script = Script().user("Go").answer(usage={"iterations": iterations})
    assert (totals(script).input, totals(script).output) == (501, 50)
    assert [each.name for each in script.one().events if each.flags & Flag.SIDE_CALL] == ["opus"]


def test_a_subagents_usage_in_its_parents_file_is_not_counted():
    usage = {"input_tokens": 7000, "output_tokens": 7000}
    embedded = {"type": "agent_progress", "agentId": "x", "message": {"type": "assistant", "message": {"usage": usage}}}
    script = Script().user("Go").call("c", "Task").chain("progress", parentToolUseID="c", data=embedded)
    assert totals(script.result("c", toolUseResult={"usage": usage, "totalTokens": 14000})).usage == Usage(
        1, 10, 100, 20
    )


def test_a_synthetic_message_is_no_call():
    assert totals(Script().user("Go").answer("No response requested.", model="<synthetic>")).model_calls == 0


def test_unreadable_numbers_and_dates_are_unknown_and_reported():
    script = (
        Script().user("Go").answer(uuid="m", usage={"input_tokens": "many", "output_tokens": "12"}, timestamp="noon")
    )
    [recording], source = read(script.data)
    assert (event(recording, "m").usage, event(recording, "m").ended_at) == (Usage(None, 12, 100, 20), None)
    assert source.problems == [
        "line 2: the timestamp is not a date, so it is unknown",
        "line 2: input_tokens is not a count, so it is unknown",
    ]


@pytest.mark.parametrize(
    ("name", "problems"),
    [("output_tokens", ["line 2: output_tokens is not a count, so it is unknown"]), ("cache_read_input_tokens", [])],
)
def test_a_null_count_is_reported_unless_it_is_optional(name, problems):
    assert read(Script().user("Go").answer(usage={name: None}).data)[1].problems == problems


def test_an_unknown_record_is_reported_only_if_it_holds_a_message():
    script = Script().user("Go").aside("novelty", message="Hello").answer(type="response")
    assert read(script.data)[1].problems == ["line 3: a message of an unknown type is not counted"]


def test_a_call_left_open_by_a_failed_run_is_interrupted():
    recording = Script().user("Go").call("c").answer("Overloaded", isApiErrorMessage=True).one()
    assert (recording.run.status, event(recording, "c").status) == (Status.FAILED, Status.INTERRUPTED)


def test_parallel_calls_share_a_span_parent_and_follow_each_other():
    script = Script().user("Go").reply(use("c"), id="m", uuid="m").reply(use("d"), id="m")
    script.result("d", "second").result("c", "first", parentUuid="m")
    recording = script.answer(uuid="end").one()
    rows = [(each.id, each.step, each.span_parent, each.history_parent) for each in recording.events[2:]]
    assert rows == [("c", 1, "m", "m"), ("d", 1, "m", "c"), ("end", 2, None, "d")]
    times = [(each.started_at, each.ended_at) for each in recording.events[1:]]
    assert times == [(ms(1), ms(3)), (ms(2), ms(5)), (ms(3), ms(4)), (ms(5), ms(6))]
    assert all(each.flags & Flag.TIME_INFERRED for each in recording.events[1:])
    assert content(recording, "c")[-1] == Block(Part.RESULT, "first")


def test_each_way_that_a_tool_call_ends():
    script = Script().user("Go").reply(use("good"), use("bad"), use("refused"), use("lost")).result("good")
    script.result("bad", "<tool_use_error>No such file</tool_use_error>", failed=True)
    recording = script.result("refused", "The user doesn't want to proceed", failed=True).answer().one()
    statuses = [each.status for each in recording.events if each.is_tool_call]
    assert statuses == [Status.DONE, Status.FAILED, Status.INTERRUPTED, Status.UNKNOWN]
    assert event(recording, "bad").error == "No such file"


def test_a_result_without_its_call_is_shown_but_not_counted():
    recording = Script().user("Go").result("gone", "found").one()
    assert Totals.of(recording.events).tool_calls == 0
    assert content(recording, recording.events[1].id) == [Block(Part.RESULT, "found")]


def test_a_gateway_may_use_one_tool_id_again():
    recording = Script().user("Go").call("0").result("0", "first").call("0").result("0", "second").one()
    tools = [each for each in recording.events if each.is_tool_call]
    assert [content(recording, each.id)[-1].text for each in tools] == ["first", "second"]


def test_a_retry_and_the_error_that_ends_a_run():
    error = {"status": 429, "error": {"type": "error", "error": {"message": "Slow down"}}}
    script = Script().user("Go").chain("system", "retry", subtype="api_error", error=error, retryAttempt=1)
    recording = script.answer("API Error: 500", uuid="end", model="<synthetic>", isApiErrorMessage=True).one()
    retry, end = event(recording, "retry"), event(recording, "end")
    assert (retry.flags, retry.error) == (Flag.RETRY | Flag.RATE_LIMITED, "429 Slow down")
    assert (end.kind, end.error, end.flags) == (Kind.ERROR, "API Error: 500", 0)


@pytest.mark.parametrize(
    ("tool", "arguments", "edits"),
    [
        ("Edit", {"old_string": "a", "new_string": "b"}, [("a", "b")]),
        (
            "MultiEdit",
            {"edits": [{"old_string": "a", "new_string": "b"}, {"old_string": "c"}]},
            [("a", "b"), ("c", "")],
        ),
        ("Write", {"content": "new"}, [("old", "new")]),
    ],
)
def test_edits_are_decoded(tool, arguments, edits):
    script = Script().user("Go").call("c", tool, file_path="a.py", **arguments)
    blocks = content(script.result("c", toolUseResult={"originalFile": "old"}).one(), "c")
    assert [block[:4] for block in blocks[1:-1]] == [(Part.EDIT, after, "a.py", before) for before, after in edits]


def test_images_are_shown_and_not_searched():
    recording = Script().user([IMAGE, text("Why?")], "a").call("c").result("c", [IMAGE]).one()
    assert content(recording, "a")[-1] == content(recording, "c")[-1] == Block(Part.IMAGE, "data:image/png;base64,AAAA")
    assert "AAAA" not in "".join(recording.texts)


def test_search_finds_what_was_said_but_no_field_names():
    script = Script().user("needle1").reply({"type": "thinking", "thinking": "needle2"}, text("needle3"))
    texts = script.call("c", command="needle4").result("c", [text("needle5")]).one().texts
    assert " ".join(texts).split() == [f"needle{number}" for number in range(1, 6)]


@pytest.mark.parametrize("path", ["s.jsonl", "s/subagents/agent-x.jsonl", "s/subagents/workflows/w/agent-x.jsonl"])
def test_the_whole_output_stands_behind_a_preview(tmp_path, path):
    Script(agent="x" if "agent" in path else None).user("Go").call("c").result("c", PREVIEW).save(tmp_path, path)
    library = Library(tmp_path)
    assert library.outline(library.runs()[0])[-1].flags & Flag.TRUNCATED

    (tmp_path / "s/tool-results").mkdir(parents=True)
    (tmp_path / "s/tool-results/out1.txt").write_text("Every line")
    library.add(tmp_path)
    [run] = library.runs()
    tool = library.outline(run)[-1]
    assert not tool.flags & Flag.TRUNCATED
    assert [block.text for block in library.content(run, tool)[1:]] == ["Every line", PREVIEW]
