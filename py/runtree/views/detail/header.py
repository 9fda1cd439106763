"""The top of the detail pane: what a run or a session was, and what it used."""

from collections.abc import Collection, Mapping, Sequence

from markupsafe import Markup

from runtree.analysis.attention import still_running
from runtree.analysis.findings import Finding, Topic
from runtree.analysis.sessions import session_score, session_title, stated_cost, summarise
from runtree.analysis.waiting import under_way
from runtree.model import Lineage, Run, Totals
from runtree.views import annotations, findings
from runtree.views.common import blocks, names
from runtree.views.detail.subject import RunOrSession
from runtree.views.history import passages
from runtree.views.rendering import render

MOST_CHILD_LINKS = 50


def title(subject: RunOrSession) -> str:
    runs = subject.family.runs
    return (not subject.run and session_title(runs)) or names.run_title(runs[0])


def worth_telling(found: Sequence[Finding], now: float) -> list[Finding]:
    """The findings to show. That a run has no end is left out while it is still at work."""
    return [each for each in found if not (each.topic is Topic.NEVER_ENDED and still_running([each.run], now))]


def run_header(
    subject: RunOrSession,
    run: Run,
    loaded: Mapping[str, Run],
    found: Sequence[Finding],
    *,
    is_session_loaded: bool,
    now: float,
    opened: Collection[str] = (),
) -> Markup:
    """Draws a run's header. `opened` names those of "Task" and "Answer" that are to be shown in full."""
    family, node = subject.family, subject.family.forest.nodes[run.key]
    nodes = family.forest.nodes
    turns = [key for key in subject.group.keys if nodes[key].depth == 0 and not loaded[key].agent]
    twins = [each for each in nodes.values() if each.id == run.id] if node.state is Lineage.DUPLICATE_ID else []
    is_long = any(block.text.strip() != run.title for block in subject.brief.task)
    brief = {"Task": subject.brief.task, "Answer": subject.brief.answer}
    return render(
        "detail/header_run.html",
        subject=subject,
        hrefs=subject.hrefs,
        run=run,
        node=node,
        is_under_way=run.key in under_way((loaded[key] for key in subject.group.keys), now),
        session_title=session_title([loaded[key] for key in subject.group.keys]) or "Session",
        session_score=session_score([loaded[key] for key in subject.group.keys]),
        turn=turns.index(run.key) + 1 if is_session_loaded and run.key in turns and len(turns) > 1 else None,
        parent=loaded.get(node.parent or ""),
        children=family.children(run),
        most_children=MOST_CHILD_LINKS,
        twins=[each.key for each in twins if each.key != run.key],
        summary=summarise(family.runs),
        stated=stated_cost([run]),
        delegated=Totals.sum(each.totals for each in family.runs[1:]),
        task=subject.brief.task if is_long else (),
        answer=subject.brief.answer,
        blocks=blocks,
        passages=passages,
        opened=opened,
        long=[name for name, content in brief.items() if any(map(blocks.is_long, content))],
        notes=annotations.notes_in(subject),
        findings=findings.strip(worth_telling(found, now), run, subject.hrefs),
    )


def session_header(subject: RunOrSession, now: float, found: Sequence[Finding] = ()) -> Markup:
    runs = subject.family.runs
    times = [time for run in runs for time in (run.started_at, run.ended_at) if time]
    return render(
        "detail/header_session.html",
        subject=subject,
        first=runs[0],
        notes=annotations.notes_in(subject),
        original_title=annotations.original_title(subject),
        findings=findings.strip(worth_telling(found, now), None, subject.hrefs),
        is_running=bool(under_way(runs, now) or still_running(runs, now)),
        title=title(subject),
        score=session_score(runs),
        summary=summarise(runs),
        stated=stated_cost(runs),
        started_at=min(times, default=None),
        duration=max(times) - min(times) if len(times) > 1 else None,
    )
