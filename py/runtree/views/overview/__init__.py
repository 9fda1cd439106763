"""The overview: what the tab shows while nothing is selected."""

from markupsafe import Markup

from runtree.analysis.overview.answers import PAGE, Answer, Question
from runtree.analysis.overview.slices import JOINT
from runtree.views.address import Address
from runtree.views.common import figures
from runtree.views.common.table import Orders
from runtree.views.overview import chart, leads, links, question, sessions
from runtree.views.rendering import render


def draw(found: Answer, asked: Question, address: Address, orders: Orders, now: float) -> Markup:
    period = "all" if found.is_widened else question.period_of(address)
    # What a link counts must not change with the period that would be chosen by default behind it.
    onward = address.but(period=period) if found.is_widened else address
    shared = {
        "found": found,
        "address": onward,
        "links": links,
        "period": period,
        "period_name": question.period_name(address, period),
        "page_size": PAGE,
        "joint": JOINT,
    }
    if asked.failure or asked.file:
        return render("overview/calls.html", **shared, asked=asked, title_of=sessions.title_of)
    usage = found.totals.usage
    cards = [leads.card(lead, onward, found) for lead in found.leads]
    if found.disagreement:
        cards.append(leads.disagreement_card(found.disagreement, onward))
    return render(
        "overview/page.html",
        **shared,
        periods=question.PERIODS,
        cached=figures.percent(usage.cache_read / usage.context) if usage.cache_read and usage.context else "",
        leads=cards,
        chart=chart.draw(found, asked.by, onward),
        table=sessions.table(onward, found.projects, now, found.annotations).draw(found.rows, orders),
    )


def waiting(fault: str = "") -> Markup:
    """Draws the loading state, or the fault that prevents an answer."""
    return render("overview/waiting.html", fault=fault)
