from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.statistics import breakdowns
from runtree.analysis.statistics.calls import gather
from runtree.analysis.statistics.context import context_series
from runtree.analysis.statistics.spending import spending_of
from runtree.analysis.statistics.time_use import Activity, time_use
from runtree.model import Event, Flag, Kind, Usage
from tests.unit.families import family, model, run, tool


def ids(calls):
    return [call.event.id for call in calls]


def times(*members):
    whole = family(*members)
    return time_use(whole, gather(whole))


def test_own_delegated_and_inherited_are_told_apart_without_outlines():
    parent = run("a", model("old", usage=(1000, 0), flags=Flag.INHERITED), model("m", usage=(10, 1)))
    child = run("b", model("m", usage=(200, 20)), parent="a", agent="Explore")
    spending = spending_of(family(parent, child, unread="ab"), "a")
    parts = spending.own, spending.delegated, spending.total, spending.inherited
    assert [totals.tokens for totals in parts] == [11, 220, 231, 1000]
    assert [(share.agent, share.delegated) for share in spending.by_agent] == [("Explore", True), ("", False)]


def test_an_orphan_is_delegated_work_to_its_session_and_own_work_to_itself():
    orphan = family(run("b", model("m", usage=(5, 0)), parent="gone"))
    assert (spending_of(orphan).own.tokens, spending_of(orphan).delegated.tokens) == (None, 5)
    assert (spending_of(orphan, "b").own.tokens, spending_of(orphan, "b").delegated) == (5, None)


def test_a_fork_is_own_work_even_where_its_origin_is_absent():
    assert spending_of(family(run("b", parent="gone", parent_session="other"))).delegated is None


def test_unknown_is_not_zero():
    spending = spending_of(family(run("a", model("m"))))
    assert (spending.total.tokens, spending.total.dollars, spending.cache_hit_rate) == (None, None, None)
    assert spending.unmetered_runs == 1


def test_a_run_that_says_nothing_of_its_cache_is_not_a_miss():
    silent, cached = run("a", model("m", usage=(900, 1))), run("b", model("m", usage=(10, 1, 80, 10)))
    assert spending_of(family(silent, cached)).cache_hit_rate == 0.8
    assert ids(breakdowns.cache_misses(gather(family(silent, cached)), 5)) == ["m"]


def test_the_models_add_up_to_the_total():
    events = [
        model("m1", usage=(10, 1, None, None, 0.5)),
        model("m2", usage=(30, 1)),
        model("m3", name="small", usage=(5, 1)),
        model("unanswered", flags=Flag.UNCOUNTED),
        model("old", usage=(999, 9), flags=Flag.INHERITED),
        Event("summary", Kind.COMPACTION, "compact", usage=Usage(100, 0)),
    ]
    whole = family(run("a", *events, model="large"))
    shares = breakdowns.by_model(gather(whole))
    assert [(each.model, each.totals.unpriced_calls, each.largest.event.id) for each in shares] == [
        ("large", 2, "summary"),
        ("small", 1, "m3"),
    ]
    assert sum(each.totals.tokens for each in shares) == spending_of(whole).total.tokens == 148


def test_tools_go_by_how_much_they_returned():
    events = tool("t1", 0, 5, size=10, failed=True), tool("t2", size=30), tool("r", name="Read", size=900), tool("none")
    calls = gather(family(run("a", *events)))
    assert [share[:5] for share in breakdowns.by_tool(calls)] == [("Read", 1, 0, 900, None), ("Bash", 3, 1, 40, 5)]
    assert ids(breakdowns.largest_results(calls, 9)) == ["r", "t2", "t1"]


def test_waiting_for_a_subagent_is_neither_a_slow_call_nor_time_in_tools():
    parent = run("a", tool("spawn", 0, 100, kind=Kind.SPAWN), tool("lost", 100, 107, kind=Kind.SPAWN))
    child = run("b", model("m", 0, 100), parent="a", spawn_event="spawn")
    assert ids(breakdowns.slowest(gather(family(parent, child)), 9)) == ["m", "lost"]
    assert [spent.total for spent in times(parent, child).spent.values()] == [100, 7, 0, 0]


def test_each_share_of_time_leads_to_its_longest_stretch():
    events = model("m1", 0, 10), tool("t1", 8, 20), tool("t2", 9, 12), model("m2", 50, 70), model("untimed")
    use = times(run("a", *events, started_at=0, ended_at=75), run("b", started_at=100, ended_at=101))
    assert {activity: (spent.total, spent.call.event.id) for activity, spent in use.spent.items()} == {
        Activity.MODELS: (28, "m2"),
        Activity.TOOLS: (10, "t1"),
        Activity.BOTH: (2, "t1"),
        Activity.IDLE: (36, "m2"),
    }
    assert (use.between_runs, use.untimed_calls) == (25, 1)


def test_time_is_unknown_where_no_call_is_timed():
    assert times(run("a", model("m"), started_at=0, ended_at=9)) is None


stretches = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 10)), min_size=1, max_size=8)


@given(stretches, stretches)
def test_every_moment_counts_once(models, tools):
    events = [make("e", at, at + length) for make, spans in ((model, models), (tool, tools)) for at, length in spans]
    in_models, in_tools = ({at + tick for at, length in spans for tick in range(length)} for spans in (models, tools))
    expected = [in_models - in_tools, in_tools - in_models, in_models & in_tools, set(range(50)) - in_models - in_tools]
    use = times(run("a", *events, started_at=0, ended_at=50))
    assert [spent.total for spent in use.spent.values()] == [len(moments) for moments in expected]


def test_context_follows_time_across_runs_and_marks_compactions():
    cut = Event("cut", Kind.COMPACTION, started_at=4)
    side = model("side", 2, usage=(7, 1), flags=Flag.SIDE_CALL)
    parent = run("a", model("m1", 1, usage=(10, 1, 90)), side, cut, model("m2", 5, usage=(20, 1)), model("unknown", 6))
    series = context_series(gather(family(parent, run("b", model("c", 3, usage=(5, 1)), parent="a"))), 10)
    assert [(column.call.event.id, column.size) for column in series.columns] == [("m1", 100), ("c", 5), ("m2", 20)]
    assert [(each.before_column, each.call.event.id) for each in series.cuts] == [(2, "cut")]


def test_a_reduced_series_keeps_its_peak():
    events = [model(f"m{at}", at, usage=(9999 if at == 617 else 1, 1)) for at in range(1, 1001)]
    series = context_series(gather(family(run("a", *events))), 30)
    assert (len(series.columns), series.calls, series.calls_per_column) == (30, 1000, 34)
    assert max(column.size for column in series.columns) == 9999
