"""The Statistics view. Its overview needs only run records, so it can be drawn while the outlines are being read."""

from enum import StrEnum

from markupsafe import Markup

from runtree.analysis.statistics.measures import Measures
from runtree.analysis.statistics.spending import Spending
from runtree.views.address import Hrefs
from runtree.views.common.table import Orders
from runtree.views.detail.subject import RunOrSession
from runtree.views.rendering import render
from runtree.views.statistics import burdens, rankings
from runtree.views.statistics.bars import token_bar
from runtree.views.statistics.context_chart import context_chart


class Scope(StrEnum):
    RUN = "run"
    SESSION = "session"
    FILTER = "filter"


def scope_of(subject: RunOrSession) -> Scope:
    offered = _offered(subject)
    return next((scope for scope in offered if scope == subject.hrefs.address.scope), offered[0])


def frame() -> Markup:
    return render("statistics/frame.html")


def switch(subject: RunOrSession, spending: Spending, *, is_whole: bool) -> Markup:
    """Draws the choice of scope, and what the chosen one covers."""
    return render(
        "statistics/switch.html",
        offered=_offered(subject),
        current=scope_of(subject),
        address=subject.hrefs.address,
        runs=len(spending.runs),
        is_whole=is_whole,
    )


def tiles(spending: Spending) -> Markup:
    return render("statistics/tiles.html", spending=spending) if spending.runs else Markup()


def overview(spending: Spending, hrefs: Hrefs, orders: Orders) -> Markup:
    if not spending.runs:
        return Markup()
    tables = rankings.by_run(spending, hrefs), rankings.by_agent(spending, hrefs)
    mix = token_bar(spending.total.usage)
    return render("statistics/overview.html", spending=spending, mix=mix, rankings=filter(None, tables), orders=orders)


def filling(measures: Measures, spending: Spending, hrefs: Hrefs, orders: Orders) -> Markup:
    """Draws what filled the context, and what it cost to carry."""
    tables = burdens.costliest(measures.load, hrefs), burdens.by_origin(measures.load)
    return render(
        "statistics/filling.html",
        runs=len(spending.runs),
        runs_read=measures.runs_read,
        context=context_chart(measures, spending, hrefs),
        origins=burdens.ORIGINS.values(),
        rankings=filter(None, tables),
        orders=orders,
    )


def charts(measures: Measures, spending: Spending, hrefs: Hrefs, orders: Orders) -> Markup:
    # In the order in which they pair up: tokens and time, tools, then single calls.
    tables = (
        rankings.by_model(measures, hrefs),
        rankings.time(measures, hrefs),
        rankings.by_tool(measures, hrefs),
        rankings.largest_results(measures, hrefs),
        burdens.cache_breaks(measures.load, hrefs),
        rankings.cache_misses(measures, spending, hrefs),
        rankings.slowest(measures, hrefs),
    )
    return render("statistics/charts.html", runs=len(spending.runs), rankings=filter(None, tables), orders=orders)


def _offered(subject: RunOrSession) -> list[Scope]:
    possible = {Scope.RUN: subject.run is not None, Scope.SESSION: subject.group.session is not None}
    return [scope for scope in Scope if possible.get(scope, True)]
