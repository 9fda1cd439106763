"""The strip above the views that says what went wrong."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.findings import Finding, Outcome, Topic
from runtree.model import Event, Kind, Run, Status
from runtree.views.address import Address, Hrefs
from runtree.views.figures import counted, number
from runtree.views.names import event_name, run_title
from runtree.views.rendering import render

# Of the run itself, then of one descendant or several.
_ENDINGS = {
    Topic.LIMIT: ("A limit stopped the run", "reached a limit"),
    Topic.FAILED: ("An error ended the run", "failed"),
    Topic.NEVER_ENDED: ("The run has no recorded end", "never ended"),
    Topic.INTERRUPTED: ("The run was interrupted", "stopped early"),
}
_NOUNS = {
    Topic.FAILED_CALLS: ("failed tool call",),
    Topic.ERRORS: ("error",),
    Topic.RATE_LIMITS: ("rate limit",),
    Topic.RETRIES: ("retry", "retries"),
    Topic.UNREAD: ("more run with failures", "more runs with failures"),
}
_VERDICTS = {Outcome.RECOVERED: "recovered", Outcome.WENT_ON: "the run went on"}
_TITLE_LENGTH = 40


class Line(NamedTuple):
    headline: str
    detail: str
    verdict: str
    href: Address | None
    fatal: bool


def strip(found: Sequence[Finding], subject: Run, hrefs: Hrefs) -> Markup:
    """Empty for a clean run."""
    lines = [
        worded(finding, subject, hrefs.place(finding.place) if finding.event or finding.run is not subject else None)
        for finding in found
    ]
    return render("findings.html", lines=lines) if lines else Markup()


def worded(finding: Finding, subject: Run, href: Address | None = None) -> Line:
    fatal = finding.outcome is Outcome.ENDED and finding.topic is not Topic.INTERRUPTED
    return Line(_headline(finding, subject), _detail(finding, subject), _VERDICTS.get(finding.outcome, ""), href, fatal)


def _headline(finding: Finding, subject: Run) -> str:
    if finding.topic is Topic.LOOP:
        calls = "call" if finding.cycle == 1 else f"{finding.cycle} calls"
        return f"The same {calls} {number(finding.times)} times in a loop"
    if finding.topic in _NOUNS:
        return counted(finding.times, *_NOUNS[finding.topic])
    own, delegated = _ENDINGS[finding.topic]
    if finding.run is not subject:
        return f"{counted(finding.times, 'subagent')} {delegated}"
    return "The run failed" if finding.topic is Topic.FAILED and not finding.event else own


def _detail(finding: Finding, subject: Run) -> str:
    """As: The first is in “Reproduce under load”, step 1: Bash: exit code 1"""
    run, event = finding.run, finding.event
    if finding.topic is Topic.UNREAD:
        return "There are too many events to read them all here."
    if event is None and run is subject:
        word = f"The source says “{run.status_word}”. " if run.status_word else ""
        lack = "shows any work" if finding.topic is Topic.NEVER_ENDED else "gives the cause"
        return f"{word}No recorded event {lack}."

    where = [f"“{_shortened(run_title(run))}”"] if run is not subject else []
    if event and event.step:
        where.append(f"step {number(event.step)}")
    if finding.topic is Topic.LOOP:
        opening = "It begins"
    elif finding.topic in (Topic.NEVER_ENDED, Topic.INTERRUPTED) and finding.times == 1:
        opening = "It stops"
    else:
        opening = "The first is" if finding.times > 1 else ""
    place = f"{opening} in {', '.join(where)}".strip() if where else ""
    return ": ".join(filter(None, (place[:1].upper() + place[1:], _what(event) if event else "")))


def _what(event: Event) -> str:
    if event.kind is Kind.PROMPT:
        return "Nothing answered the prompt."
    if not event.is_tool_call:
        return event.error or event.preview or ("a model call" if event.kind is Kind.MODEL else event.name)
    said = event.error or event.preview if event.status is Status.FAILED else event.preview
    return " · ".join(filter(None, (event_name(event), said)))


def _shortened(title: str) -> str:
    return title if len(title) <= _TITLE_LENGTH else title[: _TITLE_LENGTH - 1].rstrip() + "…"
