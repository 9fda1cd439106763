"""Codex's tool calls: their parents, times, failures and content."""

import json

import pytest

from runtree.model import Flag, Kind, Part, Status, Totals
from tests.generate.codex import (
    answer,
    call,
    completed,
    count,
    end,
    event,
    item,
    output,
    prompt,
)
from tests.unit.formats.codex.turns import only_tool, read_turn, seconds
from tests.unit.formats.rollouts import blocks, of_kind, said, shown


@pytest.mark.parametrize("count_comes_first", [True, False])
def test_parallel_calls_have_one_span_parent_and_a_history_parent_each(count_comes_first):
    results = [output("a"), output("b")]
    batch = [count(100), *results] if count_comes_first else [*results, count(100)]
    asked, model, first, second, last = shown(
        read_turn(prompt("Go"), call("a"), call("b"), batch, answer("B"), count(200))
    )
    assert [event.span_parent for event in (model, first, second)] == [None, model.id, model.id]
    assert [event.history_parent for event in (model, first, second, last)] == [asked.id, model.id, "a", "b"]
    assert [event.step for event in (model, first, second, last)] == [1, 1, 1, 2]
    assert seconds(model) == (4, 6)
    assert last.started_at == second.ended_at
    assert second.started_at < first.ended_at
    assert model.flags & Flag.TIME_INFERRED
    assert first.flags & Flag.SPAN_PARENT_INFERRED


@pytest.mark.parametrize(
    ("text", "status", "error"),
    [
        (
            "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\nno such file\n",
            "failed",
            "Exit code 2: no such file",
        ),
        ("Exit code: 1\nWall time: 1 seconds\nOutput:\n", "failed", "Exit code 1"),
        (json.dumps({"output": "boom", "metadata": {"exit_code": 127}}), "failed", "Exit code 127: boom"),
        ([{"type": "input_text", "text": "Script failed\nOutput:"}, {"text": "oops"}], "failed", "Script failed: oops"),
        ("apply_patch verification failed: no file", "failed", "apply_patch verification failed: no file"),
        ("Wall time: 3.0 seconds\naborted by user", "interrupted", ""),
        ("Exit code: 0\nOutput:\nExit code: 1\nProcess exited with code 1", "done", ""),
        (json.dumps({"output": "Exit code: 1", "metadata": {"exit_code": 0}}), "done", ""),
        ("a log\nExit code: 1", "done", ""),
    ],
)
def test_failure_is_read_from_the_header_of_an_output(text, status, error):
    tool = only_tool(call("a"), output("a", text))
    assert (tool.status, tool.error) == (status, error)


@pytest.mark.parametrize(
    "report",
    [
        event("exec_command_end", call_id="a", exit_code=3),
        event("patch_apply_end", call_id="a", success=False, stderr="conflict"),
        event("mcp_tool_call_end", call_id="a", result={"Err": "down"}),
        event("mcp_tool_call_end", call_id="a", result={"Ok": {"isError": True, "content": [{"text": "no"}]}}),
        completed("CommandExecution", id="a", status="declined"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_failure_is_read_from_an_end_event(report, order):
    tool = only_tool(call("a"), [report, output("a")][::order])
    assert tool.status is Status.FAILED
    assert tool.error


def test_a_recorded_duration_times_the_call():
    ended = event("exec_command_end", call_id="a", exit_code=0, duration={"secs": 0, "nanos": 250_000_000})
    assert seconds(only_tool(call("a"), ended, output("a"))) == (5.75, 6)


def test_a_cut_output_says_so():
    assert only_tool(call("a"), output("a", "start…900 tokens truncated…end")).flags & Flag.TRUNCATED


def test_arguments_give_the_preview_and_the_digest():
    tool = only_tool(call("a", "shell", command=["bash", "-lc", "ls -l"], workdir="/"))
    assert tool.preview == "ls -l"
    assert tool.digest == only_tool(call("b", "shell", workdir="/", command=["bash", "-lc", "ls -l"])).digest
    assert tool.digest != only_tool(call("a", "shell", command=["ls"])).digest


def test_a_web_search_needs_no_output_and_no_id():
    search = item("web_search_call", status="completed", action={"type": "search", "query": "uuid v7"})
    first, second = of_kind(read_turn(search, search, end()), Kind.TOOL)
    assert (first.name, first.preview, first.status) == ("web_search", "uuid v7", Status.DONE)
    assert first.call_key != second.call_key


def test_a_script_is_one_call_with_its_commands_inside():
    script = item("custom_tool_call", name="exec", call_id="a", input='await tools.exec_command({cmd: "make test"})')
    command = completed("CommandExecution", id="exec-1", command=["make", "test"], exit_code=2, aggregated_output="no")
    recording = read_turn(script, command, item("custom_tool_call_output", call_id="a", output="Script completed"))
    [tool], [span] = of_kind(recording, Kind.TOOL), of_kind(recording, Kind.SPAN)
    assert (tool.preview, tool.status, Totals.of(recording.events).tool_calls) == ("make test", Status.DONE, 1)
    assert (span.span_parent, span.preview, span.error) == ("a", "make test", "Exit code 2: no")


PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** Add File: b.py\n+hi\n*** End Patch"


@pytest.mark.parametrize(
    "request_",
    [
        item("custom_tool_call", name="apply_patch", call_id="a", input=PATCH),
        call("a", "apply_patch", input=PATCH),
        call("a", "shell", command=["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF"]),
    ],
)
def test_a_patch_gives_a_block_for_each_file(request_):
    recording = read_turn(request_)
    patches = [(block.label, block.text) for block in blocks(recording, "a") if block.part is Part.PATCH]
    assert patches == [("a.py", "@@\n-old\n+new\n"), ("b.py", "+hi\n")]
    assert of_kind(recording, Kind.TOOL)[0].preview == "a.py, b.py"


def test_an_output_whose_call_is_lost_is_shown_but_not_counted():
    recording = read_turn(output("lost", "text"))
    assert said(recording, shown(recording)[0]) == [(Part.RESULT, "text")]
    assert Totals.of(recording.events).tool_calls == 0


def script_call(source, *printed):
    blocks = [{"type": "input_text", "text": text} for text in ("Script completed\nWall time 1\nOutput:\n", *printed)]
    request = item("custom_tool_call", name="exec", call_id="a", input=source)
    return only_tool(request, item("custom_tool_call_output", call_id="a", output=blocks))


FAILED = {"chunk_id": "1f", "exit_code": 2, "output": "building\nno such target\n"}
PASSED = FAILED | {"exit_code": 0, "output": '{"exit_code": 1}'}


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("text(r)", [json.dumps(PASSED), json.dumps(FAILED, indent=2)]),
        ("text(all)", [json.dumps([{"value": PASSED}, {"value": FAILED}])]),
        ("text(lines)", [f"{json.dumps(PASSED)}\n{json.dumps(FAILED)}"]),
        ("text(title + r)", [f"### make\n{json.dumps(FAILED, indent=2)}"]),
        (
            "text({exit_code: r.exit_code, output: r.output})",
            [json.dumps({"exit_code": 2, "output": "no such target"})],
        ),
    ],
)
def test_a_script_fails_with_a_command_whose_result_it_prints(source, printed):
    tool = script_call(source, *printed)
    assert (tool.status, tool.error) == (Status.FAILED, "Exit code 2: no such target")


@pytest.mark.parametrize("printed", [json.dumps(PASSED), '{"exit_code": 1, "output": ""}', 'x = {"exit_code": 1}'])
def test_what_a_command_printed_does_not_fail_its_script(printed):
    assert script_call("text(r.output)", printed).status is Status.DONE


def test_an_output_written_before_its_call_is_that_calls():
    ended = event("exec_command_end", call_id="a", exit_code=1, stderr="denied")
    assert only_tool(output("a"), call("a")).status is Status.DONE
    assert only_tool(ended, output("a"), call("a")).error == "Exit code 1: denied"
