"""The hits of a search, grouped by session."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.matching import SESSION_LABELS
from runtree.analysis.query import Query
from runtree.analysis.sessions import session_title
from runtree.model import Hit, Run
from runtree.views.address import Address, Hrefs
from runtree.views.common import names
from runtree.views.rendering import render
from runtree.views.search.marks import marked


class HitRow(NamedTuple):
    hit: Hit
    run: Run
    href: Address


class SessionHits(NamedTuple):
    title: str
    href: Address
    first: Run
    hits: list[HitRow]

    @property
    def time(self) -> float:
        """When the latest run with a hit began, which lies within any date filter."""
        return max(each.run.started_at or 0 for each in self.hits)


def by_session(hits: Sequence[Hit], runs: Mapping[str, Run], hrefs: Hrefs) -> list[SessionHits]:
    """Groups hits by session, in the order of their best hits. A hit whose run was deleted meanwhile is left out."""
    sessions: dict[str, SessionHits] = {}
    view = hrefs.address.view_of_events
    for hit in hits:
        if (node := hrefs.forest.nodes.get(hit.run)) is None:
            continue
        if node.group not in sessions:
            group = hrefs.forest.groups[node.group]
            members = [runs[key] for key in group.keys]
            title = session_title(members) or names.run_title(members[0])
            sessions[node.group] = SessionHits(title, hrefs.session(group), members[0], [])
        session, is_of_session = sessions[node.group], hit.event is None and hit.label in SESSION_LABELS
        href = session.href if is_of_session else hrefs.run(hit.run, event=hit.event or "", view=view)
        session.hits.append(HitRow(hit, runs[hit.run], href))
    return list(sessions.values())


def _beside(hit: Hit, query: Query) -> list[str]:
    """What else to mark in a hit's excerpt. Where it has the query's very text, that is enough."""
    return query.marked[:1] if hit.match.casefold() == query.text.casefold() else query.marked


def draw(
    query: Query,
    sessions: Sequence[SessionHits],
    *,
    is_searching: bool,
    is_cut: bool,
    is_filtered: bool,
    fault: str = "",
) -> Markup:
    return render(
        "search/results.html",
        sessions=sessions,
        count=sum(len(session.hits) for session in sessions),
        marked=lambda text, hit: marked(Markup.escape(text), _beside(hit, query)),
        is_searching=is_searching,
        is_cut=is_cut,
        is_filtered=is_filtered,
        fault=fault,
    )
