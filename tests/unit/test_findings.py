from dataclasses import replace

import pytest

from runtree.analysis.family import Place
from runtree.analysis.findings import Topic, failures, findings
from runtree.model import Action, Event, Flag, Kind, Status
from tests.unit.families import error, family, model, run, tool


def told(*members, **options):
    return [
        f"{found.topic.name} x{found.times} {found.place.run}/{found.place.event} {found.outcome.name}"
        for found in findings(family(*members, **options))
    ]


def calls(letters, step=None):
    """Equal letters are equal calls, and a capital fails."""
    return [
        tool(f"t{at}", digest=ord(letter.lower()), step=step or at + 1, failed=letter.isupper())
        for at, letter in enumerate(letters)
    ]


@pytest.mark.parametrize("status", [Status.DONE, Status.UNKNOWN])
def test_a_clean_run_has_no_findings(status):
    assert told(run("a", model("m1"), tool("t1"), model("m2"), status=status)) == []


def test_the_error_that_ended_a_run_is_told_apart_from_a_failure_that_it_survived():
    events = model("m1"), tool("t1", failed=True), model("m2"), error("e")
    assert told(run("a", *events, status=Status.FAILED)) == ["FAILED x1 a/e ENDED", "FAILED_CALLS x1 a/t1 WENT_ON"]


def test_a_run_that_finished_recovered():
    events = tool("t1", failed=True), error("e"), tool("t2", failed=True), model("m")
    assert told(run("a", *events)) == ["FAILED_CALLS x2 a/t1 RECOVERED", "ERRORS x1 a/e RECOVERED"]


def test_a_failure_that_the_model_answered_is_not_blamed_for_the_end():
    events = tool("t1", failed=True), model("m")
    assert told(run("a", *events, status=Status.FAILED)) == ["FAILED_CALLS x1 a/t1 WENT_ON", "FAILED x1 a/None ENDED"]


def test_a_side_call_is_no_answer():
    events = error("e"), model("title", flags=Flag.SIDE_CALL)
    assert told(run("a", *events, status=Status.FAILED)) == ["FAILED x1 a/e ENDED"]


def test_a_span_that_failed_after_the_last_answer_is_the_cause_though_it_began_first():
    span = Event("s", Kind.SPAN, started_at=1, ended_at=9, status=Status.FAILED)
    assert told(run("a", span, model("m", 2, 3), status=Status.FAILED)) == ["FAILED x1 a/s ENDED"]


def test_the_first_failed_call_may_be_in_a_descendant():
    parent = run("a", tool("late", 9, failed=True))
    assert told(parent, run("b", parent="a"), run("c", tool("early", 5, failed=True), parent="b")) == [
        "FAILED_CALLS x2 c/early RECOVERED"
    ]


def test_a_failed_descendant_is_told_with_its_own_cause():
    assert told(run("a"), run("b", error("e"), parent="a", status=Status.FAILED)) == ["FAILED x1 b/e RECOVERED"]


def test_retries_and_rate_limits_are_counted_apart_from_errors():
    retry = Event("r", Kind.NOTE, flags=Flag.RETRY)
    limited = [error(id, flags=Flag.RETRY | Flag.RATE_LIMITED) for id in ("l1", "l2")]
    assert told(run("a", retry, *limited, model("m"))) == ["RATE_LIMITS x2 a/l1 RECOVERED", "RETRIES x1 a/r RECOVERED"]


@pytest.mark.parametrize("status", [Status.FAILED, Status.INTERRUPTED, Status.DONE])
def test_a_limit_ends_a_run_whatever_its_status(status):
    assert told(run("a", model("m"), error("e", flags=Flag.LIMIT_REACHED), status=status)) == ["LIMIT x1 a/e ENDED"]


@pytest.mark.parametrize(
    ("status", "last"),
    [
        (Status.RUNNING, [tool("t")]),
        (Status.UNKNOWN, [tool("t", status=Status.RUNNING)]),
        (Status.FAILED, [tool("t"), error("closed", flags=Flag.REPAIRED)]),
    ],
)
def test_a_run_that_never_ended_points_at_its_last_work(status, last):
    assert told(run("a", model("m"), *last, status=status)) == ["NEVER_ENDED x1 a/t OPEN"]


def test_an_interrupted_run():
    assert told(run("a", model("m"), status=Status.INTERRUPTED)) == ["INTERRUPTED x1 a/m ENDED"]


@pytest.mark.parametrize(
    ("letters", "first", "times", "cycle"),
    [("xaaay", "t1", 3, 1), ("aaaaaaaa", "t0", 8, 1), ("xabababa", "t1", 3, 2), ("aaaxabcabcabcabc", "t4", 4, 3)],
)
def test_the_longest_loop(letters, first, times, cycle):
    [loop] = findings(family(run("a", *calls(letters))))
    assert (loop.place.event, loop.times, loop.cycle) == (first, times, cycle)


@pytest.mark.parametrize(
    "events",
    [calls("aab"), calls("tatbtctd"), calls("\0\0\0\0"), calls("aaaa", step=1)],
    ids=["twice", "a test after each new edit", "no recorded arguments", "a fan-out"],
)
def test_what_is_no_loop(events):
    assert told(run("a", *events)) == []


def test_a_call_that_keeps_failing_is_a_loop_unless_something_succeeds_in_between():
    assert told(run("a", *calls("xAABA")))[0] == "LOOP x3 a/t1 RECOVERED"
    assert told(run("a", *calls("TaTbT"))) == ["FAILED_CALLS x3 a/t0 RECOVERED"]


def test_waiting_is_no_loop_but_does_not_excuse_a_call_that_keeps_failing():
    def waiting(letters, **fields):
        events = calls(letters)
        return [
            replace(event, **fields) if letter in "wW" else event for letter, event in zip(letters, events, strict=True)
        ]

    assert told(run("a", *waiting("wwwwX", action=Action.WAIT))) == ["FAILED_CALLS x1 a/t4 RECOVERED"]
    assert told(run("a", *waiting("awawawa", action=Action.WAIT))) == []
    assert told(run("a", *waiting("wwww", command="sleep 30 && gh run view"))) == []
    assert told(run("a", *waiting("AwAwA", action=Action.WAIT)))[0] == "LOOP x3 a/t0 RECOVERED"
    assert told(run("a", *waiting("WWW", action=Action.WAIT)))[0] == "LOOP x3 a/t0 RECOVERED"


@pytest.mark.parametrize(
    ("command", "is_loop"),
    [
        ("until curl -s localhost; do sleep 2; done", False),
        ("while ! test -f done\ndo\n\tsleep 1\ndone", False),
        ("curl localhost || sleep 5", False),
        ("(sleep 5; cat log)", False),
        ('bash -lc "sleep 5; cat log"', False),
        ("/bin/sleep 3", False),
        ("grep sleep main.py", True),
        ("grep -c 'sleep 5' main.sh", True),
    ],
)
def test_a_command_that_sleeps_anywhere_is_polling(command, is_loop):
    assert bool(told(run("a", *(replace(call, command=command) for call in calls("aaaa"))))) is is_loop


def test_kinds_are_stable():
    kinds = "limit failed never-ended interrupted loop failed-call error rate-limit retry unread cache-break"
    assert [topic.rule.kind for topic in Topic] == kinds.split()


def test_inherited_events_are_not_this_runs():
    fork = run("a", tool("t", failed=True, flags=Flag.INHERITED), model("m"))
    copy = run("b", error("e", flags=Flag.INHERITED), parent="a", status=Status.FAILED, is_copy=True)
    assert told(fork, copy) == []
    assert failures(family(fork, copy)) == []


def test_failures_in_runs_that_were_not_read_are_owned_up_to():
    members = run("a"), run("b", tool("t", failed=True), parent="a"), run("c", parent="a")
    assert told(*members, unread=("b", "c")) == ["UNREAD x1 b/None OPEN"]


def test_failures_go_in_time_order_across_runs():
    parent = run("a", tool("t1", 1, failed=True), model("m", 6), error("untimed"))
    children = run("b", error("e", 3), parent="a"), run("c", parent="a", status=Status.FAILED, ended_at=4)
    expected = [Place("a", "t1"), Place("b", "e"), Place("c"), Place("a", "untimed")]
    assert failures(family(parent, *children)) == expected
    assert failures(family(parent, *children), also=Place("a", "m")) == [*expected[:3], Place("a", "m"), expected[3]]
    assert failures(family(parent, *children), also=Place("b", "e")) == expected
