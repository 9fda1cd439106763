"""Why to look at a session, in a sentence."""

from typing import NamedTuple

from runtree.analysis.cache import CacheBreak, Cause
from runtree.analysis.findings.breaks import cause_of
from runtree.analysis.overview.answers import Answer
from runtree.analysis.overview.concerns import Reason
from runtree.analysis.overview.disagreement import Disagreement
from runtree.analysis.overview.sums import Lead
from runtree.views.address import Address
from runtree.views.common import figures
from runtree.views.overview import links, sessions
from runtree.views.variants.wording import gist

LABELS = {Reason.DEAR: "costly", Reason.CACHE_BREAK: "cache break"}


class Card(NamedTuple):
    label: str
    style: str
    title: str
    sentence: str
    href: Address
    action: str = "Open"


def card(lead: Lead, address: Address, found: Answer) -> Card:
    reason = Reason(lead.concern.reason)
    href = (
        links.to_spot(address, lead.spot) if lead.spot else links.to_session(address, lead.row).but(view="statistics")
    )
    style = "bad" if reason in (Reason.FAILED, Reason.LIMIT) else "warn"
    title = sessions.title_of(lead.row.title, lead.row.latest)
    return Card(LABELS.get(reason, reason), style, title, _sentence(lead, found), href)


def disagreement_card(found: Disagreement, address: Address) -> Card:
    counts = (
        f"{figures.counted(found.runs, 'run')} of this task in this period took {figures.number(found.paths)} paths"
    )
    sentence = gist(found.variants) if found.variants else counts
    href = address.to_variants(found.key)
    return Card(figures.counted(found.paths, "variant"), "warn", found.title, sentence, href, "Compare")


def _sentence(lead: Lead, found: Answer) -> str:
    reason, weight, said, figure = lead.concern
    match Reason(reason):
        case Reason.FAILED:
            return f"Its last turn ended on “{said}”" if said else "Its last turn failed, with no recorded cause"
        case Reason.LIMIT:
            return f"A limit stopped a run: “{said}”" if said else "A limit stopped a run"
        case Reason.LOOP:
            calls = "call" if figure == 1 else f"{figures.number(figure)} calls"
            return f"It made the same {calls} {figures.number(weight)} times: {said}"
        case Reason.DEAR:
            project = found.projects[lead.row.project]
            return (
                f"It cost {sessions.cost(lead.row)}, where the usual session of {project} costs {figures.money(figure)}"
            )
        case Reason.CACHE_BREAK:
            after = (
                ""
                if said == Cause.UNKNOWN
                else f" after {cause_of(CacheBreak(Cause(said), 0, 0, figure, weight), figures)}"
            )
            return f"It lost its cache{after}; filling it again cost ~{figures.money(weight)} more"
