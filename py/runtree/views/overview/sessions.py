"""The table of sessions. The worker sorts them all, and the page is given only those that it shows."""

from collections.abc import Callable, Mapping
from operator import attrgetter

from markupsafe import Markup

from runtree.analysis.overview.sums import SessionRow
from runtree.model.annotation import BLANK, Annotation
from runtree.views.address import Address
from runtree.views.common import figures, names
from runtree.views.common.table import Column, Order, Table
from runtree.views.overview import links
from runtree.views.rendering import render

NAME = "Sessions"
DEFAULT_ORDER = Order("Cost")
FIELDS = {
    "Session": "title",
    "Project": "project",
    "Source": "source",
    "Last active": "latest",
    "Turns": "turns",
    "Active time": "active_ms",
    "Edits": "edits",
    "Tokens": "tokens",
    "Cost": "dollars",
}


def table(
    address: Address, projects: Mapping[str, str], now: float, annotations: Mapping[str, Annotation]
) -> Table[SessionRow]:
    def link(row: SessionRow) -> Markup:
        return render(
            "overview/session.html",
            title=title_of(row.title, row.latest),
            href=links.to_session(address, row),
            annotation=annotations.get(row.first, BLANK),
        )

    def last_active(row: SessionRow) -> str:
        day = figures.day(row.latest, now)
        return figures.clock(row.latest) if day == "Today" else day

    columns = [
        _column("Session", link, "cut name"),
        _column("Project", lambda row: projects[row.project] or figures.UNKNOWN, "cut label"),
        _column("Source", lambda row: names.source_name(row.source), "cut label spare"),
        _column("Last active", last_active, "figure when"),
        _column("Turns", lambda row: figures.number(row.turns), "figure count spare"),
        _column("Active time", lambda row: figures.duration(row.active_ms), "figure spare"),
        _column("Edits", lambda row: figures.number(row.edits), "figure count spare"),
        _column("Tokens", lambda row: figures.compact(row.tokens), "figure count"),
        _column("Cost", cost, "figure"),
    ]
    return Table(NAME, columns, DEFAULT_ORDER)


def title_of(title: str, time: float | None) -> str:
    return title or f"Session · {figures.moment(time)}"


def cost(row: SessionRow) -> str:
    if row.dollars is None:
        return figures.UNKNOWN
    return "~" * row.is_estimate + figures.money(row.dollars) + "+" * row.is_short


def _column(heading: str, show: Callable[[SessionRow], str], style: str) -> Column[SessionRow]:
    return Column(heading, attrgetter(FIELDS[heading]), show, style)
