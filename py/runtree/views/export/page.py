"""Runs as one HTML file that needs nothing else. It has no script: sections fold, and links lead within the page."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.family import Family
from runtree.analysis.lineage import build_lineage
from runtree.analysis.sessions import stated_cost, summarise
from runtree.analysis.spans import SpanTree
from runtree.model import Block, Event, Kind, Lineage, Part
from runtree.views import findings
from runtree.views.common import blocks
from runtree.views.export.document import Chapter, Document
from runtree.views.export.text import encoded
from runtree.views.rendering import render

DEEPEST_INDENT = 12

_TONES = {Kind.MODEL: "model", Kind.TOOL: "tool", Kind.SPAWN: "agent"}
_PROSE = (Part.ANSWER, Part.SUMMARY)


class Row(NamedTuple):
    event: Event
    anchor: str
    depth: int
    tone: str
    bar: tuple[float, float] | None  # where it starts and how long it lasts, in hundredths of the run
    content: list[Block]
    launched: list[Chapter]


def write(document: Document) -> Iterator[bytes]:
    chapters = {chapter.run.key: chapter for section in document.sections for chapter in section.chapters}
    children: dict[str, list[Chapter]] = defaultdict(list)
    for chapter in chapters.values():
        if chapter.full.parent and chapter.full.lineage is Lineage.ATTACHED:
            children[chapter.full.parent.key].append(chapter)

    yield encoded(render("export/page.html", document=document, deepest=DEEPEST_INDENT))
    for section in document.sections:
        found = [line for chapter in section.chapters for line in _findings(chapter)]
        if len(section.chapters) > 1 or section.annotation:
            yield encoded(render("export/page_session.html", section=section, findings=found))
        for chapter in section.chapters:
            parent = chapters.get(chapter.full.parent.key) if chapter.full.parent else None
            yield encoded(_chapter(chapter, parent, children[chapter.run.key]))
    yield b"</main>\n</body>\n</html>\n"


def _chapter(chapter: Chapter, parent: Chapter | None, children: list[Chapter]) -> Markup:
    run = chapter.run
    spans = SpanTree(Family([run], build_lineage([run]), {run.key: chapter.full.events}))
    times = [time for event in chapter.full.events for time in (event.started_at, event.ended_at) if time]
    times += filter(None, (run.started_at, run.ended_at))
    start = min(times, default=0)
    length = max(times, default=0) - start
    launched: dict[str | None, list[Chapter]] = defaultdict(list)
    for child in children:
        launched[child.run.spawn_event].append(child)
    anchors = _anchors(chapter)
    rows = [
        Row(
            event,
            anchors[event.id],
            min(depth, DEEPEST_INDENT),
            _TONES.get(event.kind, "other"),
            _bar(event, start, length),
            chapter.contents[event.id],
            launched.get(event.id, []),
        )
        for _, event, depth in spans.rows
        if event
    ]
    return render(
        "export/page_run.html",
        chapter=chapter,
        run=run,
        summary=summarise([run], among=[child.run for child in children]),
        stated=stated_cost([run]),
        parent=parent,
        children=children,
        findings=_findings(chapter),
        rows=rows,
        length=length,
        hidden_marks=spans.hidden_marks,
        heading=blocks.heading,
        draw=_draw,
    )


def _anchors(chapter: Chapter) -> dict[str, str]:
    """An anchor for each event id. It is made from the position, so that no trace text becomes part of a link."""
    return {event.id: f"run-{chapter.number}-{at}" for at, event in enumerate(chapter.full.events)}


def _findings(chapter: Chapter) -> list[tuple[Chapter, findings.FindingLine, str]]:
    anchors = _anchors(chapter) if chapter.findings else {}
    return [
        (chapter, findings.worded(each, chapter.run), anchors[each.event.id] if each.event else f"run-{chapter.number}")
        for each in chapter.findings
    ]


def _bar(event: Event, start: float, length: float) -> tuple[float, float] | None:
    time = event.started_at or event.ended_at
    if not time or not length:
        return None
    return round((time - start) / length * 100, 2), round((event.duration or 0) / length * 100, 2)


def _draw(block: Block) -> Markup:
    """Draws a block whole, since the reader has no other copy.

    Long prose stays plain: parsing it would take seconds.
    """
    if block.part is Part.IMAGE and blocks.is_bitmap(block):
        return render("export/page_image.html", block=block)
    return blocks.draw(block, whole=True, markdown=block.part in _PROSE and not blocks.is_long(block))
