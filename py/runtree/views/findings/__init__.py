"""Findings in words: as the strip above the views, and as plain sentences."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.findings import Finding, Outcome, Topic
from runtree.model import Event, Kind, Run, Status
from runtree.views.address import Address, Hrefs
from runtree.views.common import figures
from runtree.views.common.names import event_name, run_title
from runtree.views.common.previews import telling
from runtree.views.rendering import render

_VERDICTS = {Outcome.RECOVERED: "recovered", Outcome.WENT_ON: "the run went on"}
_TITLE_LENGTH = 40


class FindingLine(NamedTuple):
    headline: str
    detail: str
    verdict: str
    href: Address | None
    fatal: bool


def strip(found: Sequence[Finding], subject: Run | None, hrefs: Hrefs) -> Markup:
    """Draws the findings, or nothing for a clean run. `subject` is None for a session."""
    lines = [
        worded(finding, subject, hrefs.place(finding.place) if finding.event or finding.run is not subject else None)
        for finding in found
    ]
    return render("findings/strip.html", lines=lines) if lines else Markup()


def worded(
    finding: Finding, subject: Run | None, href: Address | None = None, *, names_run: bool = True
) -> FindingLine:
    fatal = finding.outcome is Outcome.ENDED and finding.topic is not Topic.INTERRUPTED
    headline, opening, said = finding.words(subject, figures)
    if said is None:
        said = _what(finding.event, finding.run) if finding.event else ""
    detail = ": ".join(filter(None, (_where(finding, subject if names_run else finding.run, opening), said)))
    return FindingLine(headline, detail, _VERDICTS.get(finding.outcome, ""), href, fatal)


def sentence(finding: Finding, subject: Run | None) -> str:
    """A finding as plain text, which holds the trace's own words unescaped."""
    line = worded(finding, subject)
    return f"{line.headline}. {line.detail}".strip()


def _where(finding: Finding, subject: Run | None, opening: str) -> str:
    """Says where a finding is, as in: The first is in “Reproduce under load”, step 1"""
    where = [f"“{_shortened(run_title(finding.run))}”"] if finding.run is not subject else []
    if finding.event and finding.event.step:
        where.append(f"step {figures.number(finding.event.step)}")
    if not where:
        return ""
    return f"{opening} in {', '.join(where)}" if opening else f"In {', '.join(where)}"


def _what(event: Event, run: Run) -> str:
    if event.kind is Kind.PROMPT:
        return "Nothing answered the prompt."
    if not (event.is_tool_call or event.kind is Kind.SPAN):
        return event.error or event.preview or ("a model call" if event.kind is Kind.MODEL else event.name)
    said = event.error if event.status is Status.FAILED and event.error else telling(event, run)
    return " · ".join(filter(None, (event_name(event), said)))


def _shortened(title: str) -> str:
    return title if len(title) <= _TITLE_LENGTH else title[: _TITLE_LENGTH - 1].rstrip() + "…"
