"""GitHub Copilot CLI's event logs."""

import pytest

from runtree.analysis.cost import estimate
from runtree.formats import FORMATS
from runtree.model import Action, Flag, Kind, Status, Totals, Usage
from tests.generate.copilot import MODEL, Events
from tests.generate.logs import START
from tests.laws import clean
from tests.unit.formats.promises import assert_matches_expected, assert_refuses_other_samples
from tests.unit.formats.rollouts import check_growth, line_ends, of_kind, read
from tests.unit.test_laws import assert_rebuilds

PATH = "session-state/s/events.jsonl"


def totals(log):
    return Totals.sum(run.totals for run in clean({PATH: log.data}).runs())


def test_the_samples(samples):
    runs = assert_matches_expected(samples, "copilot-cli").runs()
    assert sorted(run.status for run in runs if run.parent_id) == [Status.DONE] * 4 + [Status.FAILED]
    assert_refuses_other_samples(samples, "copilot-cli")


def test_a_run_has_its_calls_and_only_their_output():
    log = Events().user("Build").call("c", command="make").result("c", "no rule\n<exited with exit code 2>").answer()
    [recording] = read(log.data)
    run, [tool] = recording.run, of_kind(recording, Kind.TOOL)
    assert (run.title, run.project, run.model, run.status) == ("Build", "/app", MODEL, Status.DONE)
    assert (tool.action, tool.command, tool.exit_code, tool.status) == (Action.RUN, "make", 2, Status.FAILED)
    assert (totals(log).usage[:4], totals(log).is_cost_short) == ((None, 10, None, None), True)
    assert FORMATS["copilot-cli"].resume(run) == ["copilot", "--resume", "s"]


def test_totals_that_run_on_across_a_resume_count_once():
    log = Events().user("a").answer().shutdown(1, 100).event("session.resume").user("b").answer().shutdown(2, 250)
    assert totals(log.event("session.resume").shutdown(2, 250)).usage[:4] == (239, 10, 10, 1)
    check_growth(log.data, line_ends(log.data))


def test_totals_that_miss_a_call_are_not_trusted():
    assert totals(Events().user("a").answer().user("b").answer().shutdown(1, 100)).input is None


def test_a_session_s_input_is_priced_by_its_own_model_and_as_no_long_prompt():
    found = totals(Events().user("a").answer().shutdown(1, 1_000_011, "gemini-2.5-pro"))
    at = START.timestamp() * 1000
    expected = estimate(MODEL, Usage(output=5), at) + 10 * estimate("gemini-2.5-pro", Usage(100_000), at)
    assert (found.estimate, found.is_cost_short) == (pytest.approx(expected, abs=1e-4), False)


def test_the_messages_of_one_call_count_once():
    log = Events().user("a").answer(apiCallId="x").event("assistant.message", content="More", apiCallId="x")
    assert (totals(log.shutdown(1, 100)).model_calls, totals(log).input) == (1, 89)


@pytest.mark.parametrize(
    ("ending", "status"),
    [("abort", Status.INTERRUPTED), ("session.error", Status.FAILED), ("session.shutdown", Status.INTERRUPTED)],
)
def test_a_request_that_is_never_answered_ends_its_run_and_does_not_count(ending, status):
    [recording] = read(Events().user("a").event("assistant.turn_start").event(ending).data)
    assert (recording.run.status, Totals.of(recording.events).model_calls) == (status, 0)


def test_a_call_launched_nothing_only_if_no_subagent_started():
    log = Events().user("a").launch("t").event("subagent.failed", "a-t", error="No").result("t", success=False)
    library = clean({PATH: log.call("u", "task").result("u", success=False).data})
    parent, child = library.runs()
    assert (child.parent_id, child.spawn_event, child.agent, child.status) == (parent.id, "t", "explore", Status.FAILED)
    assert [event.id for event in library.outline(parent) if event.flags & Flag.LAUNCHED_NOTHING] == ["u"]


def test_a_fork_counts_what_it_copied_once():
    files = {f"{name}/events.jsonl": Events(name).user("a").answer().shutdown(1, 100).data for name in "st"}
    counts = clean(files).counts()
    assert (counts["modelCalls"], counts["input"]) == (1, 89)


def test_the_title_beside_it_is_kept(monkeypatch):
    files = {PATH: Events().user("a").answer().data, "session-state/s/workspace.yaml": b"id: s\nname: 'Fix: it'\n"}
    assert clean(files).runs()[0].session_title == "Fix: it"
    assert_rebuilds(files, monkeypatch)
