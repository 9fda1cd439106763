"""What the rows of Timeline and Trajectory say, and the names in banners."""

import re

from runtree.analysis.spans import SpanTree
from runtree.analysis.timescale import Scale
from runtree.model import Kind, Lineage
from runtree.views.address import Address, Hrefs
from runtree.views.common import names
from runtree.views.timeline import Waterfall
from runtree.views.trajectory import Steps
from tests.unit.families import family, model, run, tool

UUID = "0199aaaa-1111-7000-8000-000000000000"


def first_step(*members, pixels=300, chosen=None):
    whole = family(*members)
    return Steps(whole).draw([0], Hrefs(Address(run="a"), whole.forest, "a"), chosen, 0, pixels).striptags()


def waterfall(*events):
    whole = family(run("a", *events))
    return Waterfall(SpanTree(whole), Scale.of(whole))


def test_a_step_that_says_nothing_is_told_by_what_it_did():
    asking = model("m", step=1, preview="exec")
    assert first_step(run("a", asking, tool("t", name="exec", step=1, command="make"))).startswith("1 make exec ✓")
    script = tool("t", name="exec", step=1, preview="const r = await")
    inner = tool("s", kind=Kind.SPAN, name="search", step=1, span_parent="t", preview="open bugs")
    assert first_step(run("a", asking, script, inner)).startswith("1 open bugs exec search ✓")


def test_calls_without_room_are_counted_and_the_selected_or_failed_one_is_shown():
    calls = [tool(f"t{at}", name=f"tool{at}", step=1, failed=at == 3) for at in range(6)]
    member = run("a", model("m", step=1, preview="Look"), *calls)
    assert "Look tool2 ✕ tool3 +4" in first_step(member, pixels=400)
    assert "Look tool4 tool5 +4" in first_step(member, pixels=400, chosen=calls[5])


def test_a_step_is_not_done_over_a_subagent_with_failures():
    parent = run("a", model("m", step=1), tool("spawn", kind=Kind.SPAWN, step=1))
    child = run("b", parent="a", spawn_event="spawn")
    assert "Done" in first_step(parent, child)
    assert "failures in 1 subagent ! Failures" in first_step(
        parent, child, run("c", tool("t", failed=True), parent="b")
    )


def test_a_narrow_axis_names_both_its_ends():
    axis = waterfall(model("m", 1000, 101_000)).draw_axis(90)
    assert re.findall(r">([^<\s][^<]*)<", axis) == ["0", "1m 40s"]


def test_the_axis_can_fit_some_rows_though_their_parent_goes_on():
    calls = [tool(f"t{at}", 1000 * at, 1000 * at + 900, span_parent="all") for at in range(1, 101)]
    view = waterfall(tool("all", 1000, 101_000, kind=Kind.SPAN), *calls).view_of(range(11))
    assert (view.start, round(view.width, 1)) == (0, 0.1)


def test_a_run_goes_by_its_title_or_its_time_rather_than_a_uuid():
    (parent, _), (fork, _) = run(UUID, title="Fix the build"), run("b", parent=UUID)
    assert names.explanation(Lineage.CROSS_SESSION_PARENT, fork, parent).startswith("It comes from “Fix the build”, a")
    assert names.run_title(run(UUID, title="", agent="scout", started_at=1)[0]) == "scout · 01 Jan 1970, 00:00 UTC"
