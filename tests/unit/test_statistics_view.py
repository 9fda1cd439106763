import re

from runtree.analysis.statistics.measures import measure
from runtree.analysis.statistics.spending import spending_of
from runtree.model import Event, Flag, Kind, Totals
from runtree.views import statistics
from runtree.views.address import Address, Hrefs
from runtree.views.common.table import Order
from runtree.views.detail.subject import RunOrSession
from tests.unit.families import family, model, run, tool


def drawn(*members, orders=None, **options):
    whole = family(*members, **options)
    spending = spending_of(whole, "a")
    hrefs = Hrefs(Address(run="a", view="statistics"), whole.forest, "a", whole.by_key)
    shown = spending, hrefs, orders or {}
    totals = statistics.tiles(spending) + statistics.overview(*shown)
    return totals + statistics.filling(measure(whole), *shown) + statistics.charts(measure(whole), *shown)


def text(*members, **options):
    return " ".join(drawn(*members, **options).striptags().split())


def busy(id, steps, **fields):
    events = []
    for step in range(1, steps + 1):
        at = step * 1000
        events += [
            model(f"m{step}", at, at + 400, name=f"model{step}", usage=(5, 9, step, 3), step=step),
            tool(f"t{step}", at + 300, at + 700, name=f"tool{step}", size=step),
            Event(f"c{step}", Kind.COMPACTION, started_at=at + 900),
        ]
    return run(id, *events, **fields)


def test_an_estimate_has_its_date_and_owns_up_to_what_it_leaves_out():
    events = model("m1", usage=(1, 1, None, None, 2.0)), model("m2", usage=(1, 1, None, None, None, 0.5)), model("m3")
    said = text(run("a", *events, prices_date="2026-01-02"))
    assert "~$2.50+" in said
    assert "list prices of 2026-01-02; $2.00 of the total was recorded" in said
    assert "The cost of 1 call is unknown" in said
    assert "No tokens were recorded for 1 model call" in said


def test_unknown_usage_is_never_drawn_as_zero():
    said = text(run("a", model("m")))
    assert "Tokens– not recorded Cost– unknown" in said
    assert "$" not in said


def test_inherited_work_is_shown_apart():
    said = text(run("a", model("old", usage=(700, 0), flags=Flag.INHERITED), model("m", usage=(5, 0))))
    assert re.search(r"Total\D+5.*Inherited\D+700.*counted there", said)


def test_tokens_that_belong_to_no_call_are_accounted_for():
    assert "states 90 more tokens" in text(run("a", model("m", usage=(10, 0)), totals=Totals(input=100)))


def test_charts_say_when_they_cover_only_some_runs():
    assert "They cover 1 of 2 runs" in text(busy("a", 1), busy("b", 1, parent="a"), unread="b")


def test_each_mark_leads_out_of_statistics_to_its_event():
    html = drawn(busy("a", 2), busy("b", 1, parent="a"))
    marks = re.findall(r'<a class="(?:column|compaction)" href="([^"]*)"', html)
    assert len(marks) == 5
    assert {"#run=a&amp;event=m2", "#run=a&amp;event=m1&amp;inside=b", "#run=a&amp;event=c2"} < set(marks)


def test_the_page_stays_small_and_says_what_it_reduced():
    html = drawn(busy("a", 800), *(busy(f"child{at}", 1, parent="a", agent=f"kind{at % 20}") for at in range(40)))
    assert len(re.findall("<[a-z]", html)) < 3200
    for admission in ("largest of 9 calls", "792 other models", "792 other tools", "33 other runs", "13 other agents"):
        assert admission in html


def test_a_table_is_sorted_before_it_is_cut():
    quick = [run(f"r{at}", model("m", usage=(100, 1)), parent="a", started_at=1, ended_at=2) for at in range(12)]
    slow = run("slow", model("m", usage=(1, 1)), parent="a", started_at=0, ended_at=90_000)
    assert "Subagent slow" not in text(run("a"), *quick, slow)
    by_time = text(run("a"), *quick, slow, orders={"By run and subagent": Order("Time")})
    assert "Cost Subagent slow 1 1m 30s 2 –" in by_time
    assert "6 other runs 5 5 ms 505 –" in by_time


def test_the_chart_and_the_rankings_say_what_filled_the_context_and_broke_the_cache():
    def call(step, at, *usage):
        return model(f"m{step}", at, at, name="claude-sonnet-4-5", usage=usage, step=step)

    log = tool("t", size=9000, command="cd /srv && cat log")
    said = text(run("a", call(1, 1, 0, 100, 0, 20_000), log, call(2, 600_001, 0, 1, 0, 50_100)))
    assert "Start 20,000 · Tool results 30,000 · Model output 100" in said
    assert "cache break: 10 min idle, ~$0.069 more" in said
    assert "Bash cat log · in srv 30k 1 30k ~$0.11" in said


def test_trace_text_stays_text():
    bad = '"><script>'
    events = model(bad, 1, 2, name=bad, usage=(1, 1, 1), preview=bad), tool(bad, 2, 3, name=bad, size=1, preview=bad)
    assert "<script>" not in drawn(run("a"), *(run(bad + id, *events, parent="a", agent=bad) for id in "bc"))


def test_a_filter_that_is_counted_in_part_says_so_and_offers_more():
    whole = family(run("a"), run("b"))
    [group] = whole.forest.groups.values()
    subject = RunOrSession(None, group, whole, Hrefs(Address(session="s", scope="filter"), whole.forest))
    partial, complete = (statistics.switch(subject, spending_of(whole), is_whole=each) for each in (False, True))
    assert "They cover the newest 2 runs. Count more" in partial.striptags()
    assert "partial" not in complete
