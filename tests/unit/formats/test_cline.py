"""Task folders of Cline and Roo Code, and Cline's session files."""

import json

import pytest

from runtree.formats import FORMATS
from runtree.model import Kind, Part, Replacement, Status
from tests.generate.cline import Task, session
from tests.laws import as_file, assert_same, clean
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples
from tests.unit.test_laws import assert_rebuilds

READ = {"tool": "readFile", "path": "f"}
MAKE = "<execute_command>\n<command>make</command>\n</execute_command>"
FAILED = "[execute_command for 'make'] Result:\nCommand executed in terminal. Exit code: 2\nno rule"


def calls_in(files):
    """Each tool call of the first run, with its content."""
    library = clean(files)
    run = library.runs()[0]
    return [(event, library.content(run, event)) for event in library.outline(run) if event.is_tool_call]


def results(blocks):
    return [block.text for block in blocks if block.part is Part.RESULT]


def test_the_samples(samples):
    assert_matches_expected(samples, "cline")
    assert_refuses_other_samples(samples, "cline")


def test_a_task_has_its_model_project_and_answer():
    library = clean(Task().request().finish().ask("resume_completed_task").files())
    [run] = library.runs()
    assert (run.session, run.title, run.model, run.project, run.status) == ("t", "Do it", "gpt-5", "/app", Status.DONE)
    [answer] = [event for event in library.outline(run) if event.id == run.answer_event]
    assert (answer.preview, run.totals.cost, FORMATS["cline"].resume(run)) == ("Done", 0.5, None)


@pytest.mark.parametrize("join", ["time", "index", "order", "no history"])
def test_a_call_that_both_files_tell_of_is_one_call(join):
    def index(number):
        return {"conversationHistoryIndex": number} if join == "index" else {}

    task = Task().request(**index(-1)).saw("user", "Do it").ask("command", "make").say("command_output", "no")
    task.saw("assistant", MAKE).request(FAILED, **index(1)).saw("user", FAILED)
    if join != "time":
        task.history = [{"role": each["role"], "content": each["content"]} for each in task.history]
    if join == "no history":
        task.history = []
    [(call, blocks)] = calls_in(task.files())
    assert (call.name, call.command, call.exit_code, call.status) == ("execute_command", "make", 2, Status.FAILED)
    assert results(blocks)[-1].endswith("no rule")


def test_native_calls_are_paired_by_their_ids():
    made = [{"type": "tool_use", "id": name, "name": "read_file", "input": {"path": name}} for name in "ab"]
    answers = [{"type": "tool_result", "tool_use_id": name, "content": name.upper()} for name in "ba"]
    task = Task().request().ask("tool", READ).ask("tool", READ).saw("assistant", made).request().saw("user", answers)
    assert [(call.paths, results(blocks)) for call, blocks in calls_in(task.files())] == [
        (["a"], ["A"]),
        (["b"], ["B"]),
    ]


@pytest.mark.parametrize(
    "diff",
    [
        "<<<<<<< SEARCH\n:start_line:3\n-------\nx\n=======\ny\n>>>>>>> REPLACE",
        "------- SEARCH\nx\n=======\ny\n+++++++ REPLACE",
    ],
)
def test_a_diff_is_a_change(diff):
    task = Task().request().ask("tool", {"tool": "appliedDiff", "path": "f", "diff": diff})
    [(_, blocks)] = calls_in(task.files())
    assert [block.change.replacements for block in blocks if block.change] == [[Replacement("x\n", "y\n")]]


@pytest.mark.parametrize(("last", "expected"), [(100, 80), (3, 103)])
def test_one_call_shows_that_cached_tokens_are_apart_in_the_whole_task(last, expected):
    assert clean(Task().request().request(tokens=last).files()).counts()["input"] == expected


def test_feedback_begins_a_run_unless_it_answers_a_call():
    task = Task().request().ask("tool", READ).say("user_feedback", "Careful").request().ask("tool", READ)
    task.second += 86_400
    first, second = clean(task.ask("resume_task").say("user_feedback", "Go on").request().files()).runs()
    assert (first.status, first.duration, first.totals.model_calls) == (Status.INTERRUPTED, 5000, 2)
    assert (second.title, second.status, second.totals.tool_calls) == ("Go on", Status.RUNNING, 0)


def test_a_request_that_failed_fails_its_run():
    [run] = clean(Task().say("api_req_started", {}).ask("api_req_failed", "429").files()).runs()
    assert (run.status, run.totals.model_calls) == (Status.FAILED, 0)


def test_an_answer_without_tokens_is_a_call_of_unknown_usage():
    totals = clean(Task().say("api_req_started", {}).say("text", "Well").finish().files()).runs()[0].totals
    assert (totals.model_calls, totals.tokens) == (1, None)


def test_condensing_costs_dollars_and_is_no_call():
    task = Task().request().say("condense_context", contextCondense={"summary": "So far", "cost": 0.25})
    totals = clean(task.files()).runs()[0].totals
    assert (totals.model_calls, totals.compactions, totals.cost) == (1, 1, 0.75)


@pytest.mark.parametrize("about", [{}, {"childIds": ["k"]}])
def test_a_subtask_sits_under_its_call(about, monkeypatch):
    parent = Task().request().ask("tool", {"tool": "newTask", "content": "Other words" if about else "Look"})
    child = Task("Look", second=5).request().ask("tool", {"tool": "finishTask"})
    files = parent.files(**about) | child.files("k", parentTaskId="t")
    library = clean(files)
    first, second = library.runs()
    [spawn] = [event.id for event in library.outline(first) if event.kind is Kind.SPAWN]
    assert (second.session, second.parent_id, second.spawn_event, second.status) == ("t", first.id, spawn, Status.DONE)
    assert_rebuilds(files, monkeypatch)


def test_a_task_that_is_rewritten_as_it_goes_ends_as_a_clean_import():
    task, library = Task(), clean({})
    steps = [task.request, lambda: task.ask("command", "make"), lambda: task.saw("assistant", MAKE), task.request]
    for step in [*steps, task.finish, lambda: task.say("user_feedback", "More"), task.request]:
        library.add_files([as_file(*each) for each in step().files().items()])
        assert_same(library, clean(task.files()))


def test_a_session_file_and_its_subagent():
    documents = {
        "s/s.messages.json": session(tool="spawn_agent"),
        "s/k.messages.json": session("k", task="Look", agent="subagent", origin={"parentThreadId": "s"}),
    }
    files = {path: json.dumps(document).encode() for path, document in documents.items()}
    parent, child = clean(files).runs()
    assert (child.parent_id, child.status, child.totals.usage[:5]) == (parent.id, Status.DONE, (80, 10, 120, 0, 1.0))
    assert FORMATS["cline"].resume(parent) == ["cline", "--id", "s"]
    [(call, _)] = calls_in({"s.messages.json": json.dumps(session()).encode()})
    assert (call.command, call.exit_code, call.status) == ("make", 2, Status.FAILED)
