"""Where runs begin and end, and how they stand to each other within a file."""

import json
from io import BytesIO

import pytest

from runtree.formats import detect, limits
from runtree.formats.claude_code import FORMAT
from runtree.formats.source import InputError, Source
from runtree.model import Flag, Kind, Part, Run, Status, Totals
from tests.library import Library
from tests.unit.formats.claude_code.script import Script, at, content, event, ms, notification, read, text

SESSION = "0b9e1c52-7f0e-4c59-9d55-1f0c3b7a6e21"


def ids(recordings):
    return [each.run.id for each in recordings]


def test_each_prompt_starts_a_run_that_follows_the_last():
    first, second = Script().turn("a").turn("b").read()
    run = second.run
    assert (run.id, run.session, run.follows, run.parent_id) == ("b", "s", "a", None)
    assert (run.title, run.model, run.project) == ("Do b", "sonnet", "/app")
    assert (run.task_event, run.answer_event, second.events[0].history_parent) == ("b", "b-answer", "a-answer")
    assert first.run.position < run.position


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        ("<command-name>/model</command-name>", {}),
        ("<local-command-stdout>Set</local-command-stdout>", {}),
        ("<bash-input>ls</bash-input>", {}),
        ("[Request interrupted by user]", {}),
        ("A skill's instructions", {"isMeta": True}),
        ("What happened so far", {"isCompactSummary": True}),
    ],
)
def test_what_is_no_prompt_starts_no_run(words, fields):
    assert ids(Script().turn("a").user(words, **fields).read()) == ["a"]


@pytest.mark.parametrize(
    ("said", "title"),
    [
        (
            "<command-message>x</command-message><command-name>/fix</command-name><command-args>it</command-args>",
            "/fix it",
        ),
        ([text("<ide_opened_file>a.py</ide_opened_file>"), text("Why <b>?")], "Why <b>?"),
        ("<ide_selection>x = 1</ide_selection>Explain", "Explain"),
        (notification("agent1", "call"), "agent1 finished"),
    ],
)
def test_a_title_is_what_was_typed(said, title):
    assert Script().turn("a").user(said).read()[1].run.title == title


def test_text_typed_mid_run_stays_in_that_run():
    typed = {"type": "queued_command", "commandMode": "prompt", "prompt": "Use tabs"}
    recording = Script().user("Go", "a").call("c").result("c").chain("attachment", "q", attachment=typed).answer().one()
    assert (event(recording, "q").kind, recording.run.task_event) == (Kind.PROMPT, "a")
    assert [(block.part, block.text) for block in content(recording, "q")] == [(Part.PROMPT, "Use tabs")]


def test_a_run_spans_its_prompt_to_its_last_work():
    script = Script().chain("attachment", attachment={"type": "hook_success"}).turn("a")
    run = script.chain("system", subtype="away_summary", timestamp=at(9000)).one().run
    assert (run.started_at, run.ended_at) == (ms(2), ms(3))


def test_work_before_any_prompt_is_a_run():
    assert ids(Script().answer(uuid="work", parentUuid="elsewhere").turn("a").read()) == ["work", "a"]


def test_a_file_with_no_conversation_is_ours_and_yields_nothing():
    script = Script().aside("summary", summary="Old", leafUuid="x").user("<command-name>/clear</command-name>")
    assert detect(Source("s.jsonl", BytesIO(script.data))) is FORMAT
    assert script.read() == []


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("agent-a.meta.json", b'{"agentType": "Explore", "description": "Look"}'),
        ("journal.jsonl", b'{"type": "started", "agentId": "a"}\n{"type": "result", "agentId": "a"}\n'),
        ("history.jsonl", b'{"display": "Go", "timestamp": 1, "sessionId": "s"}\n' * 2),
        ("tool-results/out.txt", b"3 passed"),
        ("tool-results/out.txt", Script().turn("a").data),
    ],
)
def test_sidecars_and_journals_are_no_transcripts(path, data):
    assert not FORMAT.recognises(Source(path, BytesIO(data)))


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        (lambda script: script.answer(), Status.DONE),
        (lambda script: script.reply(text("No stop reason was written")), Status.DONE),
        (lambda script: script.call("c").result("c", failed=True).answer(), Status.DONE),
        (lambda script: script.call("c").result("c").chain("system", subtype="turn_duration"), Status.DONE),
        (lambda script: script, Status.RUNNING),
        (lambda script: script.reply({"type": "thinking", "thinking": "Hm"}), Status.RUNNING),
        (lambda script: script.call("c").result("c", failed=True), Status.RUNNING),
        (lambda script: script.call("c").turn("next"), Status.INTERRUPTED),
        (lambda script: script.call("c").user([text("[Request interrupted by user]")]), Status.INTERRUPTED),
        (lambda script: script.reply(text("Cut"), stop="max_tokens"), Status.FAILED),
        (lambda script: script.reply(text("API Error"), model="<synthetic>", isApiErrorMessage=True), Status.FAILED),
        (lambda script: script.reply(text("API Error"), isApiErrorMessage=True).answer(), Status.DONE),
    ],
)
def test_status_is_how_the_run_ended(ending, status):
    assert ending(Script().user("Go")).read()[0].run.status is status


def test_the_session_is_the_files_name_or_else_its_last_record():
    script = Script("new").copy(Script("old").turn("a")).turn("b")
    assert {each.run.session for each in script.read(f"{SESSION}.jsonl")} == {SESSION}
    assert {each.run.session for each in script.read("renamed.jsonl")} == {"new"}


def test_the_users_title_outranks_the_models_and_a_summary_must_be_of_this_file():
    script = Script().aside("summary", summary="Another file", leafUuid="far")
    script.aside("summary", summary="Old", leafUuid="b-answer").turn("a").turn("b")
    script.turn("c").aside("ai-title", aiTitle="First").aside("ai-title", aiTitle="Second")
    script.turn("d").aside("custom-title", customTitle="Mine").turn("e").aside("ai-title", aiTitle="Third")
    assert [each.run.session_title for each in script.read()] == ["", "Old", "Second", "Mine", "Mine"]


def rewound(script, folder):
    return [run.id for run in Library(script.save(folder)).runs() if run.rewound]


def test_a_rewind_abandons_the_earlier_branch(tmp_path):
    script = Script().turn("a").turn("b").turn("c").turn("b2", parentUuid="a-answer").turn("d")
    _, b, _, b2, _ = script.read()
    assert (b2.run.follows, b2.run.branch_point, b2.events[0].history_parent) == ("a", b.run.branch_point, "a-answer")
    assert rewound(script, tmp_path) == ["b", "c"]
    assert Library(tmp_path).stats()["total"]["modelCalls"] == 5


def test_an_edited_first_prompt_is_a_rewind(tmp_path):
    assert rewound(Script().turn("a").turn("a2", parentUuid=None), tmp_path) == ["a"]


def test_a_rewind_is_seen_past_a_local_command(tmp_path):
    script = Script().turn("a").turn("b").user("<command-name>/model</command-name>", parentUuid="a-answer")
    assert rewound(script.user("<local-command-stdout></local-command-stdout>").turn("b2"), tmp_path) == ["b"]


def test_progress_records_are_no_branches(tmp_path):
    script = Script().user("Go", "a").call("c")
    caller = script.last
    for _ in range(3):
        script.chain("progress", parentUuid=caller, parentToolUseID="c", data={"type": "hook_progress"})
    script.result("c", parentUuid=caller).chain("progress", parentToolUseID="c").answer(uuid="end")
    first, second = script.chain("progress").turn("b").read()
    assert [(each.id, each.history_parent) for each in first.events[2:]] == [("c", caller), ("end", "c")]
    assert second.events[0].history_parent == "end"
    assert rewound(script, tmp_path) == []


def test_a_missing_parent_is_inferred_and_says_so():
    _, second = Script().turn("a").turn("b", parentUuid="lost").read()
    assert (second.run.follows, second.events[0].history_parent) == ("a", "a-answer")
    assert second.events[0].flags & Flag.HISTORY_PARENT_INFERRED


@pytest.mark.parametrize("order", [[0, 0, 1, 1, 2, 2, 3, 3], [0, 1, 2, 3, 0, 1, 2, 3]])
def test_records_written_twice_are_kept_and_count_once(order):
    script = Script().turn("a").turn("b")
    script.records = [script.records[index] for index in order]
    recordings = script.turn("c").read()
    assert [(each.run.id, each.run.follows) for each in recordings] == [("a", None), ("b", "a"), ("c", "b")]
    assert sum(Totals.of(each.events).model_calls for each in recordings) == 3
    assert sum(len(each.records) for each in recordings) == 10


def test_a_replay_with_new_uuids_and_the_old_times_is_no_fork():
    script = Script().turn("a").turn("b")
    script.user("Do b", parentUuid="a-answer", timestamp=at(3)).answer(id="b", timestamp=at(4))
    _, second = script.answer("More", uuid="new").read()
    assert [each.id for each in second.events if each.kind is Kind.MODEL] == ["b-answer", "new"]


@pytest.mark.parametrize(
    "preserved",
    [
        {"preservedMessages": {"uuids": ["caller", "result"]}},
        {"preservedSegment": {"headUuid": "caller", "anchorUuid": "summary", "tailUuid": "result"}},
    ],
)
def test_a_compaction_falls_inside_its_run(preserved):
    script = Script().user("Go").call("old").result("old")
    script.reply({"type": "tool_use", "id": "c", "name": "Read"}, uuid="caller").result("c", uuid="result")
    metadata = {"trigger": "auto", "preTokens": 9000, "postTokens": 700, "durationMs": 500} | preserved
    script.chain("system", "k", subtype="compact_boundary", compactMetadata=metadata, logicalParentUuid="result")
    script.records[-1]["parentUuid"] = None
    recording = script.user("So far", "summary", isCompactSummary=True).answer(uuid="end").one()
    compaction = event(recording, "k")
    assert (compaction.kind, compaction.tokens_before, compaction.tokens_after) == (Kind.COMPACTION, 9000, 700)
    assert (compaction.history_parent, compaction.duration, compaction.kept) == ("c", 500, ["caller", "c"])
    assert event(recording, "end").history_parent == "k"
    assert [(block.part, block.text) for block in content(recording, "k")] == [(Part.SUMMARY, "So far")]


def test_a_microcompaction_rewrites_no_history():
    assert Totals.of(Script().turn("a").chain("system", subtype="microcompact_boundary").one().events).compactions == 0


def test_an_unknown_record_is_kept_and_can_be_a_parent():
    recording = Script().user("Go").chain("hologram", "h", beam="blue").answer(uuid="end").one()
    assert (event(recording, "h").kind, event(recording, "end").history_parent) == (Kind.UNKNOWN, "h")
    assert "blue" in content(recording, "h")[0].text


def test_broken_lines_are_reported_and_the_rest_is_kept():
    lines = Script().turn("a").turn("b").turn("c").data.splitlines(keepends=True)
    recordings, source = read(b"".join([*lines[:2], b'{"type": "us\n', *lines[2:5], lines[5][:40]]))
    assert ids(recordings) == ["a", "b", "c"]
    assert [problem[:6] for problem in source.problems] == ["line 3", "line 7"]


def test_a_line_of_13_mb_and_awkward_characters_survive():
    words = "one\u2028line \ud83d" + "x" * 13_000_000
    [recording], _ = read(Script().user(words, "a").answer().data.replace(b"\\u2028", "\u2028".encode()))
    assert content(recording, "a")[0].text == words


def test_the_resume_command_takes_no_id_that_reads_as_an_option():
    assert FORMAT.resume(Script().turn("a").one().run) == ["claude", "--resume", "s"]
    assert FORMAT.resume(Run("claude-code", "x", session="--help")) is None


@pytest.mark.parametrize(("encoding", "as_array"), [("utf-8", False), ("utf-16", False), ("utf-8", True)])
def test_the_end_of_a_renamed_file_names_its_session_however_it_was_saved(encoding, as_array):
    earlier = Script("earlier")
    for number in range(30):
        earlier.turn(str(number))
    resumed = Script("resumed").copy(earlier).turn("own")
    saved = json.dumps(resumed.records) if as_array else resumed.data.decode()
    recordings, _ = read(saved.encode(encoding), "renamed.jsonl")
    assert {each.run.session for each in recordings} == {"resumed"}


def test_the_search_for_a_session_stops_at_a_line_over_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    data = Script("within").turn("a").turn("b").turn("c").data + Script("beyond").user("x" * 1000).data
    seen = []
    with pytest.raises(InputError, match="for a line"):
        seen.extend(FORMAT.read(Source("renamed.jsonl", BytesIO(data))))
    assert {each.run.session for each in seen} == {"within"}
