"""Gemini CLI's chat recordings."""

import json
from itertools import permutations

import pytest

from runtree.model import Change, Effect, Kind, Status, Totals
from tests.generate.gemini import CONTEXT, Chat
from tests.laws import as_file, assert_same, clean
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples
from tests.unit.formats.rollouts import blocks, of_kind, read
from tests.unit.test_laws import assert_rebuilds

PATH = "p/chats/session-1.jsonl"
FAILED_COMMAND = "<untrusted_context>\nOutput: no\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>"


def test_the_samples(samples):
    totals = [(run.rewound, run.totals.compactions) for run in assert_matches_expected(samples, "gemini-cli").runs()]
    assert list(map(sum, zip(*totals, strict=True))) == [1, 1]
    assert_refuses_other_samples(samples, "gemini-cli")


def test_a_message_that_is_written_again_counts_once():
    chat = Chat().history(CONTEXT).user("Build").call("c", output=FAILED_COMMAND)
    [recording] = read(chat.answer().data)
    run, [tool], totals = recording.run, of_kind(recording, Kind.TOOL), Totals.of(recording.events)
    assert (run.title, run.project, run.status) == ("Build", "/app", Status.DONE)
    assert (tool.command, tool.exit_code, tool.status, tool.duration) == ("make", 2, Status.FAILED, 1000)
    assert tool.error == "Exit code 2: no"
    assert (totals.model_calls, totals.usage[:4]) == (2, (82, 14, 120, None))


@pytest.mark.parametrize(
    ("shown", "effect", "before"),
    [
        ({"originalContent": "x"}, Effect.EDIT, "x"),
        ({"originalContent": None}, Effect.CREATE, None),
        ({}, Effect.WRITE, None),
    ],
)
def test_a_write_has_what_was_shown_of_the_file_before(shown, effect, before):
    shown = shown | {"newContent": "y"}
    chat = Chat().user("Go").call("c", "write_file", args={"file_path": "f", "content": "y"}, resultDisplay=shown)
    changes = [block.change for block in blocks(read(chat.data)[0], "c") if block.change]
    assert changes == [Change("f", effect, before, "y")]


@pytest.mark.parametrize(
    ("chat", "status"),
    [
        (Chat().user("Go").message("error", "[API Error: 400]").message("info", "Press F12"), Status.FAILED),
        (Chat().user("Go").message("info", "Request cancelled."), Status.INTERRUPTED),
        (Chat().user("Go").call("c", status="cancelled"), Status.INTERRUPTED),
        (Chat().user("Go").call("c", status="error"), Status.RUNNING),
        (Chat().user("Go", "a").add({"$rewindTo": "a"}), Status.INTERRUPTED),
        (Chat().user("Go", "a").add({"$rewindTo": "a"}).message("error", "[API Error: 400]"), Status.FAILED),
        (Chat().user("Go").call("c", "complete_task").add({"$patch": {"updates": []}}), Status.DONE),
        (Chat().user("Go").call("c").user("System: Potential loop detected.").answer(), Status.DONE),
    ],
)
def test_how_a_run_ends(chat, status):
    assert [each.run.status for each in read(chat.data)] == [status]


def test_a_call_that_is_written_before_it_ends_is_running():
    [recording] = read(Chat().user("Go").call("c", status="scheduled", result=None).data)
    assert [tool.status for tool in of_kind(recording, Kind.TOOL)] == [Status.RUNNING]


def test_a_summary_without_its_tag_is_told_by_the_reply_and_a_person_may_type_the_tag():
    chat = Chat().turn("a").user("<state_snapshot>?").answer().compact_by_patch("Do a", "Done", summary="So far")
    runs = [(run.title, run.totals.compactions) for run in clean({PATH: chat.turn("b").data}).runs()]
    assert runs == [("Do a", 0), ("<state_snapshot>?", 0), ("So far", 1), ("Do b", 0)]


@pytest.mark.parametrize(
    "chat",
    [
        Chat().turn("a").turn("b").compact("Do b", "Done").compact("Do b", "Done"),
        Chat().turn("a").turn("b").compact_by_patch("Do b", "Done"),
    ],
)
def test_a_compaction_counts_once_and_its_copies_stand_for_the_originals(chat):
    library = clean({PATH: chat.add({"$rewindTo": "copy-2"}).turn("c").data})
    [compaction] = [event for event in library.outline(library.run("s:b")) if event.kind is Kind.COMPACTION]
    assert (compaction.kept, library.counts()["modelCalls"]) == (["b", "b-answer"], 3)
    assert [(run.id, run.rewound) for run in library.runs()] == [("s:a", False), ("s:b", True), ("s:c", False)]


def test_a_subagent_sits_under_its_call(monkeypatch):
    files = {
        PATH: Chat().user("Go", "a").call("c", "invoke_agent", agentId="k").data,
        "p/chats/s/k.jsonl": Chat("k", "subagent", second=2).turn("b").add({"$set": {"summary": "Its result"}}).data,
        "p/.project_root": b"/app\n",
    }
    child = clean(files).run("k:b")
    assert (child.session, child.parent_id, child.spawn_event, child.project) == ("s", "s:a", "c", "/app")
    assert child.session_title == ""
    assert_rebuilds(files, monkeypatch)


def test_the_log_of_a_resumed_document_replaces_it():
    chat = Chat().turn("a").turn("b")
    document = (PATH.removesuffix("l"), json.dumps(chat.document, indent=2).encode())
    chat.records.insert(2, {"$set": {"lastUpdated": chat.records[1]["timestamp"]}})
    log = (PATH, chat.history("Do a", "Done").turn("c").data)
    for order in permutations([document, log]):
        library = clean({})
        for file in order:
            library.add_files([as_file(*file)])
        assert_same(library, clean(dict([log])))
