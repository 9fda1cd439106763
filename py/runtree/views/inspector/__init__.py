"""One event in full."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from markupsafe import Markup

from runtree.model import Block, Event, Flag, Kind, Part, Run
from runtree.views.common import blocks
from runtree.views.detail.subject import RunOrSession
from runtree.views.rendering import render
from runtree.views.search import marks

REMARKS = {
    Flag.TIME_INFERRED: "Its times are inferred from the records around it.",
    Flag.INHERITED: "It is copied from other history, and is not counted here.",
    Flag.USAGE_REPEATED: "Its usage is left out, because another span reports the same tokens.",
    Flag.OUTPUT_LOWER_BOUND: "Its final output count was never written, so the output is a lower bound.",
    Flag.ESTIMATE_LOW: "Its estimate is low: its input, or the rate for its speed, tier or cache lifetime, is unknown.",
    Flag.ESTIMATE_HIGH: "Its estimate is high: no rate is known for its discounted tier.",
    Flag.TRUNCATED: "The source cut its content short.",
    Flag.REPAIRED: "It was written afterwards, to close a run that had died.",
    Flag.PARENT_ABSENT: "The span that it names as its parent is absent, or closes a cycle.",
}


class RunEvent(NamedTuple):
    run: Run
    event: Event


class Inspected(NamedTuple):
    run: Run
    event: Event
    span_parent: Event | None
    history_parent: RunEvent | None
    content: Sequence[Block]
    records: Sequence[bytes]

    @property
    def raw(self) -> Block:
        text = "\n".join(json.dumps(json.loads(record), ensure_ascii=False, indent=2) for record in self.records)
        return Block(Part.NOTE, text)

    @property
    def short_error(self) -> int | None:
        """The position of the block that says no more than the event's line on its error."""
        words = self.event.error.split()
        same = (at for at, block in enumerate(self.content) if block.text.split(maxsplit=len(words)) == words)
        return next(same, None) if words else None


def _hides(block: Block, sought: Sequence[str]) -> bool:
    return marks.has(block, sought, beyond=blocks.shown_length(block))


def draw(subject: RunOrSession, inspected: Inspected, opened: Collection[str]) -> Markup:
    """Draws the event.

    `opened` names what the user asked for: "raw", "whole raw", and the positions of blocks to show whole.
    """
    run, event = inspected.run, inspected.event
    sought = marks.present(inspected.content, subject.hrefs.address.sought)
    shows_raw = "raw" in opened or (event.kind is Kind.UNKNOWN and not inspected.content)
    return render(
        "inspector/event.html",
        **inspected._asdict(),
        hrefs=subject.hrefs,
        blocks=blocks,
        opened={*opened, *(str(at) for at, block in enumerate(inspected.content) if _hides(block, sought))},
        marks=marks,
        sought=sought,
        found_in=marks.best_block(inspected.content, sought),
        short_error=inspected.short_error,
        raw=inspected.raw if shows_raw else None,
        remarks=[remark for flag, remark in REMARKS.items() if event.flags & flag],
        children=[child for child in subject.family.children(run) if child.spawn_event == event.id],
        offset=event.started_at - run.started_at if event.started_at and run.started_at else None,
    )
