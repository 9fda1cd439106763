"""Cursor's transcripts."""

from itertools import permutations

import pytest

from runtree.formats import FORMATS
from runtree.formats.values import as_time
from runtree.model import Action, Kind, Part, Status, Totals
from tests.generate.cursor import END, assistant, specimen, user
from tests.laws import as_file, assert_same, clean, piecemeal
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples
from tests.unit.formats.rollouts import check_growth, line_ends, read, said
from tests.unit.test_laws import assert_rebuilds, spelt

SESSION, CHILD = (f"0b1c2d3e-0000-4000-8000-00000000000{digit}" for digit in "12")
FOLDER = f"projects/home-me-shop/agent-transcripts/{SESSION}"
MAIN, AGENT = f"{FOLDER}/{SESSION}.jsonl", f"{FOLDER}/subagents/{CHILD}.jsonl"
FAMILY = {MAIN: spelt(specimen()), AGENT: spelt([user("Look", clock=""), assistant("Seen"), END])}


def test_the_samples_give_the_expected_figures(samples):
    assert_matches_expected(samples, "cursor")


def test_it_refuses_the_other_samples(samples):
    assert_refuses_other_samples(samples, "cursor")


def test_what_is_not_recorded_is_unknown():
    first, second = read(spelt(specimen()), MAIN)
    run, calls = first.run, [event for event in first.events if event.is_tool_call]
    assert (run.id, run.title, run.project, run.status) == (f"{SESSION}:0001", "Do it", "shop", Status.DONE)
    assert (run.duration, run.model, Totals.of(first.events).output) == (None, "", None)
    assert [call.action for call in calls] == [Action.RUN, Action.CHANGE, Action.DELEGATE]
    assert {(call.status, call.duration) for call in calls} == {(Status.UNKNOWN, None)}
    model = next(event for event in first.events if event.kind is Kind.MODEL)
    assert said(first, model) == [(Part.THINKING, "[REDACTED]"), (Part.ANSWER, "On it")]
    assert second.run.status is Status.RUNNING
    assert FORMATS["cursor"].resume(run) == ["cursor", "agent", "--resume", SESSION]


@pytest.mark.parametrize(
    ("clock", "time"),
    [
        ("Tuesday, Jun 9, 2026, 8:54 PM (UTC-7)", "2026-06-10T03:54:00Z"),
        ("Tuesday, June 9, 2026, 12:05 AM (UTC+5:30)", "2026-06-08T18:35:00Z"),
        ("Tuesday, Jun 9, 2026, 8:54 AM (UTC)", "2026-06-09T08:54:00Z"),
        ("Tuesday, Jun 9, 2026, 8:54 AM (UTC+99)", None),
    ],
)
def test_a_prompt_has_the_only_clock(clock, time):
    [recording] = read(spelt([user("Hi", clock)]))
    assert recording.run.started_at == as_time(time)


@pytest.mark.parametrize(("word", "status"), [("aborted", Status.INTERRUPTED), ("error", Status.FAILED)])
def test_a_turn_that_did_not_succeed_is_not_done(word, status):
    [recording] = read(spelt([user("Hi"), assistant("So"), END | {"status": word}]))
    assert (recording.run.status, recording.run.status_word) == (status, word)


def test_a_subagent_is_under_its_call_however_its_file_first_came(monkeypatch):
    whole = clean(FAMILY)
    child = whole.run(f"{CHILD}:0001")
    [spawn] = [event for event in whole.outline(whole.run(child.parent_id)) if event.kind is Kind.SPAWN]
    assert (child.session, child.spawn_event) == (SESSION, spawn.id)
    for order in permutations([*FAMILY.items(), (f"{CHILD}.jsonl", FAMILY[AGENT])]):
        library = clean({})
        for path, data in order:
            library.add_files([as_file(path, data)])
        assert_same(library, whole)
    assert_rebuilds(FAMILY, monkeypatch)


def test_renamed_files_are_different_sessions():
    library = clean({f"{name}/chat.jsonl": spelt([user(name)]) for name in "ab"})
    assert len({run.session for run in library.runs()}) == 2


def test_it_grows():
    data = spelt(specimen() * 2)
    assert check_growth(data, line_ends(data))


def test_a_transcript_in_plain_text_is_read_unless_its_lines_are_there(monkeypatch):
    text = b"user:\n<user_query>\nDo it\n</user_query>\n\n"
    text += b"assistant:\n[Thinking] Hm\n[Tool call] Shell\n  command: make\n"
    files = {f"{FOLDER}.txt": text + b"[Tool result] Shell\nBuilt\n\nassistant:\nDone\n"}
    [full] = clean(files).full_runs()
    assert (full.run.title, full.run.status, full.run.totals.model_calls) == ("Do it", Status.DONE, 2)
    [call] = [at for at, event in enumerate(full.events) if event.is_tool_call]
    assert (full.events[call].command, full.contents[call][-1].text) == ("make", "Built")
    assert_same(piecemeal(files, seed=1), clean(files))
    assert_same(clean(files | FAMILY), clean(FAMILY))
    assert_rebuilds(files, monkeypatch)


def test_a_block_of_an_unknown_type_has_a_row():
    reply = {"role": "assistant", "message": {"content": [{"type": "text", "text": "Here"}, {"type": "canvas"}]}}
    [recording] = read(spelt([user("Draw"), reply, END]), MAIN)
    assert [event.name for event in recording.events if event.kind is Kind.UNKNOWN] == ["canvas"]
