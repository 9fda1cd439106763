"""The Statistics view. Its overview needs only run records, so it can be drawn while the outlines are being read."""

from markupsafe import Markup

from runtree.analysis.family import Family
from runtree.analysis.statistics.calls import gather
from runtree.analysis.statistics.summary import Summary
from runtree.views.address import Hrefs
from runtree.views.rendering import render
from runtree.views.statistics import rankings
from runtree.views.statistics.bars import token_bar
from runtree.views.statistics.context_chart import context_chart


def overview(summary: Summary, hrefs: Hrefs) -> Markup:
    tables = rankings.by_run(summary, hrefs), rankings.by_agent(summary, hrefs)
    mix = token_bar(summary.total.usage)
    return render("statistics/overview.html", summary=summary, mix=mix, rankings=filter(None, tables))


def charts(family: Family, summary: Summary, hrefs: Hrefs) -> Markup:
    calls = gather(family)
    of_calls = rankings.CallRankings(family, calls, hrefs)
    tables = (
        of_calls.by_model(summary),
        of_calls.time(),
        of_calls.by_tool(),
        of_calls.largest_results(),
        of_calls.cache_misses(summary),
        of_calls.slowest(),
    )
    context = context_chart(calls, summary, hrefs)
    return render("statistics/charts.html", family=family, context=context, rankings=list(filter(None, tables)))
