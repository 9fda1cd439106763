"""What tool calls do, in the words that every format shares."""

import json

import pytest

from runtree.analysis.masking.runs import without_content
from runtree.formats import atif, otlp
from runtree.formats.meanings import COMMAND_LENGTH, COMMON_TOOLS, describe_action, meaning_of
from runtree.model import Action, Change, Effect, Event, Kind, Replacement
from tests.generate import codex
from tests.generate import otlp as spans
from tests.library import Library
from tests.unit.formats.claude_code import script as claude
from tests.unit.formats.codex.turns import read_turn
from tests.unit.formats.rollouts import blocks, read

PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n*** Move to: z.py\n@@\n-old\n+'new'\n"
    "*** Add File: b.py\n+hi\n*** Delete File: c.py\n*** End Patch"
)
PATCHED = [
    Change("a.py", patch="@@\n-old\n+'new'\n", moved_to="z.py"),
    Change("b.py", Effect.CREATE, after="hi\n", patch="+hi\n"),
    Change("c.py", Effect.DELETE),
]


def meaning(event):
    return event.action, list(event.paths), event.command, event.exit_code


def changes(recording, event):
    return [block.change for block in blocks(recording, event) if block.change]


def script(text, *inside):
    request = codex.item("custom_tool_call", name="exec", call_id="a", input=text)
    return read_turn(request, *inside, codex.item("custom_tool_call_output", call_id="a", output="Script completed"))


@pytest.mark.parametrize(
    ("name", "arguments", "action", "paths", "command"),
    [
        ("execute_bash", {"command": "make\nmake test"}, Action.RUN, [], "make\nmake test"),
        ("shell", {"command": ["bash", "-lc", "ls -l"]}, Action.RUN, [], "ls -l"),
        ("shell", {"command": ["cat", "a b"]}, Action.RUN, [], "cat 'a b'"),
        ("Bash", "x" * 900, Action.RUN, [], "x" * (COMMAND_LENGTH - 1) + "…"),
        ("ReadFile", {"path": "a.py"}, Action.READ, ["a.py"], ""),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, Action.READ, ["a.py"], ""),
        ("str_replace_editor", {"command": "create", "path": "a", "file_text": ""}, Action.CHANGE, ["a"], ""),
        ("apply_patch", {"patchText": PATCH}, Action.CHANGE, ["a.py", "z.py", "b.py", "c.py"], ""),
        ("bash", {"command": f"cat <<EOF\n{PATCH}\nEOF"}, Action.RUN, [], f"cat <<EOF\n{PATCH}\nEOF"),
        ("grep", {"pattern": "x", "path": "src"}, Action.SEARCH, ["src"], ""),
        ("web-fetch", {"url": "https://a.example"}, Action.FETCH, [], ""),
        ("transfer_to_agent", {}, Action.DELEGATE, [], ""),
        ("sleep", None, Action.WAIT, [], ""),
        ("get_weather", {"path": "a", "command": "b"}, None, [], ""),
    ],
)
def test_common_tools(name, arguments, action, paths, command):
    event = Event("a", Kind.TOOL, name)
    describe_action(event, COMMON_TOOLS, arguments)
    assert meaning(event) == (action, paths, command, None)


@pytest.mark.parametrize(
    ("result", "code"),
    [
        ({"content": "Exit code 2\nno", "failed": True}, 2),
        ({"content": "Permission denied", "failed": True}, None),
        ({"content": "Exit code 2", "toolUseResult": {"stdout": "Exit code 2"}}, 0),
        ({"toolUseResult": {"stdout": "", "returnCodeInterpretation": "No matches found"}}, None),
        ({"toolUseResult": {"stdout": "", "backgroundTaskId": "b1"}}, None),
        ({}, None),
    ],
)
def test_claude_code_has_an_exit_code_only_where_its_result_tells(result, code):
    recording = claude.Script().user("Go").call("c", command="make").result("c", **result).one()
    assert meaning(claude.event(recording, "c")) == (Action.RUN, [], "make", code)


def test_a_claude_code_edit_has_the_original_and_the_recorded_patch():
    hunk = {"oldStart": 2, "oldLines": 1, "newStart": 2, "newLines": 1, "lines": ["-b", "+mine"]}
    details = {"originalFile": "a\nb\n", "structuredPatch": [hunk], "userModified": True, "newString": "mine"}
    asked = {"file_path": "/app/f", "old_string": "b", "new_string": "c", "replace_all": True}
    recording = claude.Script().user("Go").call("c", "Edit", **asked).result("c", toolUseResult=details).one()
    assert meaning(claude.event(recording, "c")) == (Action.CHANGE, ["/app/f"], "", None)
    replaced = [Replacement("b", "mine", everywhere=True)]
    assert changes(recording, "c") == [
        Change("/app/f", before="a\nb\n", replacements=replaced, patch="@@ -2,1 +2,1 @@\n-b\n+mine")
    ]


@pytest.mark.parametrize(
    ("result", "effect", "before"),
    [
        ({"toolUseResult": {"type": "create"}}, Effect.CREATE, None),
        ({"content": "File created successfully at: f"}, Effect.CREATE, None),
        ({"toolUseResult": {"type": "update", "originalFile": "was"}}, Effect.EDIT, "was"),
        ({"content": "The file f has been updated."}, Effect.EDIT, None),
        ({}, Effect.WRITE, None),
    ],
)
def test_a_claude_code_write_says_whether_the_file_was_there(result, effect, before):
    recording = claude.Script().user("Go").call("c", "Write", file_path="f", content="is").result("c", **result).one()
    assert changes(recording, "c") == [Change("f", effect, before, "is")]


@pytest.mark.parametrize(
    "literal",
    [
        json.dumps(PATCH),
        f"`{PATCH}`",
        f"String.raw`{PATCH}`",
        "'" + PATCH.replace("\n", r"\n").replace("'", r"\'") + "'",
    ],
)
def test_a_patch_is_found_in_a_codex_script(literal):
    recording = script(f"// it's short\nconst patch = {literal};\ntext(await tools.apply_patch(patch));")
    assert changes(recording, "a") == PATCHED


def test_a_patch_is_found_in_a_codex_command():
    command = f"apply_patch <<'EOF'\n{PATCH}\nEOF"
    assert changes(read_turn(codex.call("a", "shell", command=["bash", "-lc", command])), "a") == PATCHED
    assert changes(script(f"await tools.exec_command({{cmd: {json.dumps(command)}}})"), "a") == PATCHED


def test_a_patch_with_a_span_of_its_own_is_told_once_and_with_line_numbers():
    reported = {"/a.py": {"type": "update", "unified_diff": "@@ -7 +7 @@\n-old\n+new\n", "move_path": None}}
    ended = codex.event("patch_apply_end", call_id="inner", success=True, changes=reported)
    recording = script(f"await tools.apply_patch({json.dumps(PATCH)})", ended)
    [span] = [event for event in recording.events if event.action]
    assert (span.span_parent, meaning(span)) == ("a", (Action.CHANGE, ["/a.py"], "", None))
    told = [change for event in recording.events for change in changes(recording, event)]
    assert told == [Change("/a.py", patch="@@ -7 +7 @@\n-old\n+new\n")]


@pytest.mark.parametrize(
    ("text", "action", "command"),
    [
        ("""await tools.exec_command({cmd: "a"}); await tools.exec_command({"cmd": 'b'})""", Action.RUN, "a\nb"),
        ('await tools.write_stdin({session_id: 1, chars: ""})', Action.WAIT, ""),
        ('await tools.write_stdin({session_id: 1, chars: "y\\n"})', None, ""),
        ("await tools.mcp__github_merge({})", None, ""),
    ],
)
def test_a_codex_script_does_what_its_tools_do(text, action, command):
    [tool] = [event for event in script(text).events if event.is_tool_call]
    assert (tool.action, tool.command) == (action, command)


@pytest.mark.parametrize(("header", "code"), [("Exit code: 0", 0), ("Exit code: 3", 3), ("Process running", None)])
def test_a_codex_command_has_its_exit_code(header, code):
    recording = read_turn(codex.call("a", "exec_command", cmd="make"), codex.output("a", f"{header}\nOutput:\n"))
    assert [meaning(event) for event in recording.events if event.action] == [(Action.RUN, [], "make", code)]


def test_a_harness_command_has_its_exit_code():
    printed = "Command: make\nWorkdir: .\nExit code: 2 (5ms)\n\nstdout:\nWorkdir: .\nExit code: 9 (1ms)"
    payloads = [
        {"type": "run_started", "runId": "r"},
        {"type": "tool_started", "toolCallId": "c", "toolName": "shell", "argumentsJson": '{"command": "make"}'},
        {"type": "tool_finished", "toolCallId": "c", "toolName": "shell", "modelOutput": printed},
    ]
    [recording] = read("\n".join(json.dumps({"type": "agent_event", "payload": each}) for each in payloads).encode())
    assert (meaning(recording.events[-1]), recording.events[-1].status) == ((Action.RUN, [], "make", 2), "failed")


def test_spans_and_trajectories_use_the_common_names():
    asked = {"path": "f", "old_str": "a", "new_str": "b"}
    step = {"source": "agent", "tool_calls": [{"function_name": "edit_file", "arguments": asked}]}
    trajectory = {"schema_version": "ATIF-v1.7", "steps": [step]}
    for document in (trajectory, spans.request([spans.agent(1), spans.tool(2, 1, name="edit_file", arguments=asked)])):
        [recording] = read(json.dumps(document).encode())
        [tool] = [event for event in recording.events if event.action]
        assert changes(recording, tool) == [Change("f", replacements=[Replacement("a", "b")])]


@pytest.mark.parametrize("write", [atif.write, lambda runs: otlp.write_json(runs, content=True)])
def test_meanings_outlive_the_store_and_an_export_with_content(tmp_path, write):
    session = claude.Script().user("Go").call("c", command="make").result("c", "Exit code 2", failed=True)
    [full] = Library(session.call("d", "Read", file_path="f").result("d").save(tmp_path)).full_runs()
    (tmp_path / "out.json").write_bytes(b"".join(write([full])))
    [again] = Library(tmp_path / "out.json").full_runs()
    expected = [(Action.RUN, [], "make", 2), (Action.READ, ["f"], "", None)]
    assert [meaning(event) for event in again.events if event.action] == expected
    assert not any(event.command or event.paths for event in without_content(full).events)


def test_an_unlisted_tool_waits_if_its_name_says_so():
    waiting = ["mcp__playwright__browser_wait_for", "waitUntilReady", "mcp__ci__poll_job", "mcp__time__sleep"]
    others = ["create_poll", "join_waitlist", "get_sleep_data", "pollen_count"]
    assert [name for name in waiting + others if meaning_of(COMMON_TOOLS, name, {}).action is Action.WAIT] == waiting
