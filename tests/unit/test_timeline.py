"""The span tree, the time scale and the steps."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.spans import SpanTree
from runtree.analysis.timescale import Gap, Scale, View
from runtree.analysis.trajectory import Step, events_by_step
from runtree.model import Event, Kind, Status
from tests.unit.families import family, model, run, tool

HOUR = 3_600_000


def drawn(tree, folded=()):
    spans = map(tree.span, tree.visible(folded))
    return ["  " * depth + (event.id if event else f"run {each.id}") for each, event, depth in spans]


def test_a_subagents_work_lies_under_its_spawning_call():
    top = run("top", model("ask"), tool("spawn", kind=Kind.SPAWN, span_parent="ask"), tool("read", span_parent="ask"))
    tree = SpanTree(family(top, run("child", model("inner"), parent="top", spawn_event="spawn")))
    assert drawn(tree) == ["ask", "  spawn", "    inner", "  read"]
    assert drawn(tree, {("top", "spawn")}) == ["ask", "  spawn", "  read"]
    assert tree.ancestors(tree.position("child", "inner")) == [1, 0]


def test_a_child_with_no_spawning_call_is_placed_by_time():
    top = run("top", model("first", 10), model("last", 30))
    tree = SpanTree(family(top, run("child", model("inner"), parent="top", started_at=20)))
    assert drawn(tree) == ["first", "run child", "  inner", "last"]


def test_bookkeeping_is_shown_on_request():
    members = family(run("top", Event("mark", Kind.MARK), model("ask")))
    assert (drawn(SpanTree(members)), SpanTree(members).hidden_marks) == (["ask"], 1)
    assert drawn(SpanTree(members, with_marks=True)) == ["mark", "ask"]


@given(st.lists(st.none() | st.integers(0, 12).map(str), max_size=10))
def test_every_event_has_one_row_whatever_its_parent(parents):
    events = [tool(str(at), span_parent=parent) for at, parent in enumerate(parents)]
    assert sorted(row.strip() for row in drawn(SpanTree(family(run("top", *events))))) == [each.id for each in events]


def test_a_long_idle_gap_is_squeezed_but_a_long_call_is_not():
    members = family(run("top", tool("slow", 1, HOUR), tool("later", 9 * HOUR, 10 * HOUR)))
    squeezed, plain = Scale.of(members), Scale.of(members, squeeze=False)
    assert squeezed.gaps == [Gap(HOUR, 9 * HOUR)]
    assert (round(squeezed.share(HOUR), 1), round(plain.share(HOUR), 1)) == (0.5, 0.1)
    ticks = squeezed.ticks(View(), 8)
    assert len(ticks) > 2
    assert not any(HOUR < tick < 9 * HOUR for tick in ticks)
    assert all(earlier < later for earlier, later in pairwise(ticks))


def test_hidden_bookkeeping_does_not_stretch_the_scale():
    members = family(run("top", model("ask", 1000, 2000), Event("renamed", Kind.MARK, started_at=HOUR)))
    assert Scale.of(members).share(2000) == 1
    assert Scale.of(members, squeeze=False, with_marks=True).share(HOUR) == 1


def test_there_is_no_scale_without_times():
    assert Scale.of(family(run("top", model("ask")))) is None


def test_zooming_keeps_the_chosen_point_still_and_stays_in_bounds():
    assert View().zoomed(4, around=0.25).place(0.25) == 0.25
    assert View(0.5, 0.5).zoomed(0.1) == View()


def test_a_step_includes_its_tools_and_their_failure():
    outline = [model("ask", 0, 100, step=1), tool("run", 100, 900, step=1, failed=True)]
    [step] = (Step.of(*each) for each in events_by_step(outline).items())
    assert (step.duration, step.status, step.totals.tokens) == (900, Status.FAILED, None)


def test_events_outside_any_step_have_no_duration_together():
    assert (
        Step.of(None, [Event("ask", Kind.PROMPT, started_at=1), Event("end", Kind.NOTE, started_at=9)]).duration is None
    )
