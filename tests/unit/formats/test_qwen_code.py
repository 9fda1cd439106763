"""Qwen Code's chat recordings."""

import json

from runtree.model import Kind, Status, Totals
from tests.generate.qwen import Chat, call, specimen
from tests.laws import assert_same, clean, keep_up
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples
from tests.unit.formats.rollouts import of_kind, read
from tests.unit.test_laws import assert_rebuilds, spelt
from tests.unit.test_upgrades import filled_by_the_release, saved

PATH = "p/chats/s.jsonl"


def test_the_samples(samples):
    assert_matches_expected(samples, "qwen-code")
    assert_refuses_other_samples(samples, "qwen-code")


def test_telemetry_gives_times_and_failures_but_no_tokens():
    first, second = read(spelt(specimen()))
    totals = Totals.of(first.events)
    assert (totals.model_calls, totals.compactions, totals.usage[:4]) == (2, 1, (80, 14, 120, None))
    assert of_kind(first, Kind.MODEL)[0].duration == 1400
    assert (first.run.status, second.run.status) == (Status.DONE, Status.FAILED)


def test_a_rewind_gives_up_a_branch():
    chat = Chat().turn("a").turn("b")
    chat.last = "a-answer"
    assert [run.id for run in clean({PATH: chat.system("rewind").turn("c").data}).runs() if run.rewound] == ["s:b"]


def test_a_branch_counts_what_it_copied_once():
    origin, fork = Chat().turn("a"), Chat("t").turn("a")
    fork.records = [record | {"forkedFrom": {"sessionId": "s"}} for record in fork.records]
    library = clean({PATH: origin.data, "p/chats/t.jsonl": fork.turn("b").data})
    assert {each["id"]: each["modelCalls"] for each in library.stats()["sessions"]} == {"s": 1, "t": 1}


def test_a_subagent_sits_under_its_call_and_its_tool_records_are_no_model_calls(monkeypatch):
    child = Chat(agent="k", second=2).user("Look", "b").answer().record("assistant", call("d")).result("d").answer()
    files = {
        PATH: Chat().user("Go", "a").answer(call("c", "agent")).result("c").data,
        "p/subagents/s/agent-k.jsonl": child.data,
        "p/subagents/s/agent-k.meta.json": json.dumps({"toolUseId": "c", "agentType": "scout"}).encode(),
    }
    run = clean(files).run("s.k:b")
    assert (run.session, run.parent_id, run.spawn_event, run.agent) == ("s", "s:a", "c", "scout")
    assert (run.totals.model_calls, run.totals.tool_calls) == (2, 1)
    assert_rebuilds(files, monkeypatch)


def test_what_the_release_took_for_claude_code_becomes_qwen_s(tmp_path):
    files = {PATH: spelt(specimen())}
    library, _ = filled_by_the_release(saved(tmp_path, files))
    assert {run.source for run in library.runs()} == {"claude-code"}
    keep_up(library)
    assert_same(library, clean(files))
