"""What filled the context, and what it cost to carry."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.cost import estimate
from runtree.analysis.statistics.carrying import carried
from runtree.analysis.statistics.filling import fillings
from runtree.analysis.succession import chained_calls
from runtree.model import Action, Event, Flag, Kind, Usage
from tests.unit.families import family, model, run, tool

SONNET = "claude-sonnet-4-5"


def call(id, context, output=0, **fields):
    return model(id, usage=(context, output), name=fields.pop("name", SONNET), **fields)


def said(kind, size, id="said", **fields):
    return Event(id, kind, size=size, **fields)


def columns(*events):
    """Start, tool results, model output, injected, prompts."""
    return [each.shares for each in fillings(chained_calls(family(run("a", *events))))]


def carrying(whole):
    return {(each.item.origin.name, each.item.event.id): each for each in carried(fillings(chained_calls(whole)))}


def test_growth_goes_to_the_recorded_output_and_then_by_size():
    opening = said(Kind.NOTE, 400), said(Kind.PROMPT, 40), call("m1", 1000, 50)
    results = tool("t", size=300), said(Kind.NOTE, 100), said(Kind.MARK, 9000)
    assert columns(*opening, *results, call("m2", 1450)) == [[890, 0, 0, 100, 10], [890, 300, 50, 200, 10]]


def test_an_output_that_was_not_counted_takes_what_the_results_leave():
    writing = call("m1", 1000, 1, flags=Flag.OUTPUT_LOWER_BOUND)
    assert columns(writing, tool("t", size=40), call("m2", 3000))[1] == [1000, 10, 1990, 0, 0]


def test_an_output_that_was_not_counted_is_small_if_it_only_ran_a_command():
    running = call("m1", 1000, 1, flags=Flag.OUTPUT_LOWER_BOUND, size=20)
    result = tool("t", size=4000, action=Action.RUN, command="x" * 20)
    assert columns(running, result, call("m2", 3000))[1] == [1000, 1940, 60, 0, 0]


def test_a_shrinking_spares_the_start_and_a_compaction_leaves_it_with_a_summary():
    grown = call("m1", 1000, 200), tool("t", size=9), call("m2", 2000)
    assert columns(*grown, call("m3", 1500))[2] == [1000, 400, 100, 0, 0]
    compacted = tool("dropped", size=999), said(Kind.COMPACTION, None), said(Kind.PROMPT, 80), call("m3", 1320)
    assert columns(*grown, *compacted)[2] == [1000, 0, 300, 0, 20]


def test_an_item_is_carried_until_a_compaction_drops_it():
    before = call("m1", 1000), tool("t", size=9), call("m2", 6000), call("m3", 6000)
    found = carrying(family(run("a", *before, said(Kind.COMPACTION, 9, "cut"), call("m4", 1500, name="unlisted"))))
    assert {key: each[1:] for key, each in found.items()} == {
        ("START", "m1"): (4, 4000, pytest.approx(0.009), True),
        ("TOOL_RESULTS", "t"): (2, 10_000, pytest.approx(0.03), False),
        ("MODEL_OUTPUT", "cut"): (1, 500, None, True),
    }


def test_both_branches_read_what_they_share_and_a_turn_counts_only_its_own_calls():
    first = run("a", call("m1", 1000), tool("t", size=9), call("m2", 3000), thread="t", position=1)
    left, right = (
        run(id, said(Kind.PROMPT, 4, id), call("m", 3100), thread="t", position=at, follows="a")
        for at, id in enumerate("bc", 2)
    )
    calls = {event: each.calls for (_, event), each in carrying(family(first, left, right)).items()}
    assert calls == {"m1": 4, "t": 3, "b": 1, "c": 1}
    alone = family(right)
    alone.behind = [first]
    assert {event: each.tokens_read for (_, event), each in carrying(alone).items()} == {
        "m1": 1000,
        "t": 2000,
        "c": 100,
    }


sizes = st.none() | st.integers(0, 5000)
messages = st.builds(said, st.sampled_from([Kind.PROMPT, Kind.TOOL, Kind.NOTE, Kind.COMPACTION, Kind.MODEL]), sizes)
calls = st.builds(call, st.just("m"), st.integers(1, 9000), sizes, flags=st.sampled_from([0, Flag.OUTPUT_LOWER_BOUND]))


@given(st.lists(messages | calls, max_size=20))
def test_everything_adds_up_to_what_was_recorded(events):
    recorded = [event.usage.context for event in events if event.usage]
    assert [sum(column) for column in columns(*events)] == recorded
    assert all(share >= 0 for column in columns(*events) for share in column)

    items = carried(fillings(chained_calls(family(run("a", *events)))))
    assert sum(each.tokens_read for each in items) == pytest.approx(sum(recorded))
    assert sum(each.dollars for each in items) == pytest.approx(
        sum(estimate(SONNET, Usage(each), None) for each in recorded)
    )
