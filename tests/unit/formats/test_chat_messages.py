"""Plain message lists, and the trajectories of mini-swe-agent, SWE-agent and tau-bench."""

import json

import pytest

from runtree.formats import FORMATS
from runtree.model import Action, Kind, Part, Status
from tests.generate.chat_messages import assistant, call, mini, result, specimen, tau, user
from tests.laws import as_file, assert_same, clean
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples
from tests.unit.test_backup import assert_survives

HELLO = [user("Hi"), assistant("Hello")]


def imported(document, name="chat.json"):
    library = clean({name: json.dumps(document).encode()})
    assert library.report.problems == []
    return library


def calls(full):
    pairs = zip(full.events, full.contents, strict=True)
    return [
        (event.name, event.status, "".join(block.text for block in blocks if block.part is Part.RESULT))
        for event, blocks in pairs
        if event.kind is Kind.TOOL
    ]


def test_the_real_samples(samples):
    assert_matches_expected(samples, "chat-messages", is_thread=lambda run, wanted: run.path.endswith(wanted["file"]))
    assert_refuses_other_samples(samples, "chat-messages")


@pytest.mark.parametrize(
    "document",
    [
        [{"role": "admin", "content": "x"}],
        [{"role": "user", "name": "Ann"}, {"role": "assistant", "name": "Bo"}],
        [{"type": "phone_call"}],
        {"messages": [user("A prompt alone")]},
    ],
)
def test_other_json_is_left_alone(document):
    assert imported(document).report.other_files == ["chat.json"]


def test_clines_list_of_messages_is_left_to_its_reader():
    library = imported({"version": 1, "updated_at": "", "sessionId": "s", "messages": HELLO})
    assert [run.source for run in library.runs()] == ["cline"]


def test_all_three_dialects():
    first, second = imported(specimen()).full_runs()
    assert calls(first) == [("bash", Status.FAILED, "No"), ("edit", Status.DONE, "Ok")]
    assert (first.run.totals.model_calls, first.run.totals.input, first.run.totals.dollars) == (3, 40, 0.1)
    assert (calls(second), second.run.totals.model_calls) == ([("read", Status.DONE, "Text")], 1)
    assert (second.run.status, second.run.totals.tokens) == (Status.DONE, None)


def test_a_fenced_block_in_a_chat_is_no_call_but_a_call_without_an_id_is():
    old = assistant(function_call={"name": "bash", "arguments": "{oops"})
    messages = [
        user("A"),
        user("B"),
        assistant("```bash\nls\n```"),
        user("C"),
        old,
        {"role": "function", "content": "Ok"},
    ]
    assert [calls(full) for full in imported(messages).full_runs()] == [[], [("bash", Status.DONE, "Ok")]]


def test_a_list_that_grows_by_repeating_itself_ends_as_a_clean_import():
    library, again = clean({}), [assistant(None, call("c", command="ls")), result("c", "Same")]
    for times in (1, 3, 2, 3):
        data = json.dumps(mini([user("Do"), *again * times], model_stats={"api_calls": times})).encode()
        library.add_files([as_file("a.traj.json", data)])
    assert_same(library, clean({"a.traj.json": data}))
    assert [(run.totals.tool_calls, run.status) for run in library.runs()] == [(3, Status.RUNNING)]


def test_turns_without_times_keep_their_order():
    messages = [message for number in range(12) for message in (user(str(number)), assistant("Yes"))]
    assert [run.title for run in imported(messages).runs()] == list(map(str, range(12)))


def test_files_of_one_name_are_different_sessions():
    files = {f"{said}/traj.json": json.dumps([user("Hi"), assistant(said)]).encode() for said in "ab"}
    assert len({run.session for run in clean(files).runs()}) == 2


def test_a_command_that_fails_in_silence_is_the_same_after_a_backup():
    work = [assistant("```bash\ngrep x y\n```"), user("<returncode>1</returncode>\n<output>\n</output>")]
    library = imported(mini([user("Please solve this issue: Fix it"), *work]))
    assert [each.error for each in library.outline(library.runs()[0]) if each.is_tool_call] == ["Exit code 1"]
    assert_survives(library)


def test_mini_swe_agent_with_commands_in_its_text():
    lost = user("Try again", extra={"interrupt_type": "FormatError"})
    work = [
        assistant("```bash\nmake\n```"),
        user("<returncode>2</returncode>\n<output>\nNo rule\n</output>"),
        lost,
        assistant("Hm"),
        user("One block!"),
    ]
    library = imported(mini([user("Please solve this issue: Fix it"), *work], exit_status="LimitsExceeded"))
    [full] = library.full_runs()
    assert (full.run.title, full.run.status, full.run.status_word) == ("Fix it", Status.FAILED, "LimitsExceeded")
    assert [(each.action, each.command, each.exit_code) for each in full.events if each.is_tool_call] == [
        (Action.RUN, "make", 2)
    ]
    assert [each.error for each in full.events if each.is_tool_call] == ["Exit code 2: No rule"]
    assert (full.run.totals.model_calls, full.run.task_key) == (3, "a__b-1")
    assert FORMATS["chat-messages"].setup(json.loads(full.records[0])).settings == {"temperature": 0.5}


def test_swe_agents_steps_count_once_wherever_the_history_lacks_them():
    steps = [
        {"action": action, "response": "So", "observation": f"Did {action}"} for action in ("bad(", "open a", "submit")
    ]
    history = [assistant("Shown", is_demo=True), user("Fix"), assistant("So", action="open a\n"), user("File a")]
    info = {"exit_status": "submitted", "model_stats": {"instance_cost": 0.5, "tokens_sent": 9}}
    [full] = imported({"history": history, "trajectory": steps, "info": info}, "a-1.traj").full_runs()
    assert [(name, said) for name, _, said in calls(full)] == [
        ("bash", "Did bad("),
        ("open", "File a"),
        ("submit", "Did submit"),
    ]
    run = full.run
    assert (run.totals.model_calls, run.totals.tokens, run.session_cost, run.status) == (3, None, 0.5, Status.DONE)


def test_swe_agents_edit_takes_its_file_from_the_result():
    shown = result("c", "Replaced.\n[File: /a/b.py (9 lines total)]\n1:y", message_type="observation")
    [full] = imported([user("Fix"), assistant(None, call("c", "edit", search="x", replace="y")), shown]).full_runs()
    [change] = [block.change for blocks in full.contents for block in blocks if block.change]
    assert (change.path, change.replacements[0][:2]) == ("/a/b.py", ("x", "y"))


def test_tau_benchs_trials_share_a_task_and_each_has_its_reward():
    messages = [user("Hi"), assistant(None, call("c", "find")), result("c", "Error: no user"), user("###STOP###")]
    runs = sorted(imported([tau(0, 0.0, messages), tau(1, 1.0, messages)]).runs(), key=lambda run: run.score)
    assert [(run.score, run.score_value, run.totals.failed_calls) for run in runs] == [("0", 0, 1), ("1", 1, 1)]
    assert runs[0].task_key == runs[1].task_key != ""
    assert runs[0].session != runs[1].session


def test_a_line_without_a_list_is_reported():
    lines = "\n".join(map(json.dumps, [{"messages": HELLO}, {"other": 1}, {"messages": HELLO}]))
    library = clean({"tuning.jsonl": lines.encode()})
    assert len(library.runs()) == 2
    assert [each.cause for each in library.report.problems] == [
        "record 2: it holds no list of messages with a model's reply"
    ]


def test_a_message_of_an_unknown_role_is_reported():
    messages = [*HELLO, {"role": "User", "content": "More"}, assistant("Yes")]
    [problem] = clean({"chat.json": json.dumps(messages).encode()}).report.problems
    assert problem.cause.endswith("a message of an unknown type is not counted")


def test_a_cost_that_is_no_number_is_reported():
    reply = assistant("Hello") | {"usage": {"prompt_tokens": 9, "completion_tokens": 1, "cost": "n/a"}}
    library = clean({"chat.json": json.dumps([user("Hi"), reply]).encode()})
    [problem], [run] = library.report.problems, library.runs()
    assert problem.cause.endswith("cost is not a number, so it is unknown")
    assert (run.totals.input, run.totals.cost) == (9, None)
