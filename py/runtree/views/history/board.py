"""What is being read, what is open in it, and the HTML of its rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from markupsafe import Markup

from runtree.analysis.context import Context
from runtree.analysis.family import Place
from runtree.analysis.handoff import HandOff, Share, launches
from runtree.analysis.history import Fork, Row, Turn
from runtree.model import Block, Event, Flag, Kind, Part, Run
from runtree.views.common import blocks
from runtree.views.detail.subject import RunOrSession
from runtree.views.history import passages
from runtree.views.rendering import render
from runtree.views.search import marks

DEEPEST_INDENT = 6
MOST_BRANCHES = 12
# A folded call is read only to see whether it is an edit, which is not worth a large result.
MOST_FOLDED_CHARACTERS = 100_000
LINE_PIXELS = 26

_MESSAGES = frozenset({Kind.PROMPT, Kind.MODEL, Kind.IMAGE, Kind.ERROR, Kind.COMPACTION})


class Body(NamedTuple):
    """What had to be read from the store to draw one event."""

    event: Event
    content: Sequence[Block]
    shares: Sequence[Share] | None = None  # of an opened call
    context: Context | None = None  # of a compaction


@dataclass
class HistoryBoard:
    """The History view of one run or session: its rows, what is open, and the bodies that were read for them."""

    subject: RunOrSession
    rows: Sequence[Row] = ()
    context: Context | None = None  # set while the rows are one event's context, not the conversation
    left_out: int = 0
    with_background: bool = False
    branch: Sequence[str] = ()  # the key of a run on the branch that was chosen
    forks: dict[str, Fork] = field(default_factory=dict)
    outlines: dict[str, Sequence[Event]] = field(default_factory=dict)
    toggled: set[Place] = field(default_factory=set)  # calls and headings that are not as they first appear
    parts: dict[Place, set[str]] = field(default_factory=lambda: defaultdict(set))  # opened within a row
    bodies: dict[Place, Body] = field(default_factory=dict)
    _launches: dict[str, dict[str | None, list[Run]]] = field(default_factory=dict)

    def resumed(self) -> Self:
        """A copy for coming back from another view: what was open stays open, and the rows are yet to be worked out."""
        return replace(self, rows=(), context=None, bodies={})

    def show(self, rows: Sequence[Row], context: Context | None = None, left_out: int = 0) -> None:
        self.rows, self.context, self.left_out, self._launches = rows, context, left_out, {}

    def children(self, run: Run, call: Event) -> list[Run]:
        if run.key not in self._launches:
            self._launches[run.key] = launches(self.subject.family, run)
        return self._launches[run.key].get(call.id, [])

    def place(self, at: int | None) -> Place | None:
        """The run or event that a row shows. None for a fork, and where there is no such row."""
        if at is None or at >= len(self.rows):
            return None
        turn, item = self.rows[at]
        return None if isinstance(item, Fork) else Place(turn.run.key, item.id if item else None)

    def find(self, place: Place | None) -> int | None:
        if place is None:
            return None
        key, event_id = place
        for at, (turn, item) in enumerate(self.rows):
            if (item.id if type(item) is Event else item) == event_id and turn.run.key == key:
                return at
        return None

    def guesses(self) -> list[float]:
        """A guess at each row's height. They need only make the scroll bar plausible."""
        return [
            LINE_PIXELS + 8 + min((item.size or 0) // 5, 600)
            if type(item) is Event and item.kind in _MESSAGES
            else LINE_PIXELS
            for _, item in self.rows
        ]

    def is_open(self, at: int) -> bool | None:
        """Whether a row is unfolded, or None for one that does not fold."""
        turn, item = self.rows[at]
        if item is None:
            return None if self.context else turn.is_open
        return None if isinstance(item, Fork) or _is_message(turn.run, item) else self.place(at) in self.toggled

    def lacks_body(self, at: int) -> bool:
        turn, event = self.rows[at]
        if not isinstance(event, Event):
            return False
        is_open, body = self.is_open(at), self.bodies.get(Place(turn.run.key, event.id))
        if is_open is False and not (_may_edit(event) and (event.size or 0) < MOST_FOLDED_CHARACTERS):
            return False
        return body is None or body.event is not event or (bool(is_open) and body.shares is None)

    def shows_body(self, at: int) -> bool:
        place = self.place(at)
        body = self.bodies.get(place) if place else None
        return body is not None and (self.is_open(at) is not False or bool(_edits(body.content)))

    def changed_since(self, before: RunOrSession, rows: Sequence[int]) -> Sequence[int]:
        """Which of these rows need redrawing: two for a new selection, and all for any other change of address."""
        old, new = (each.hrefs.address.but(event="", inside="") for each in (before, self.subject))
        selected = {before.selection, self.subject.selection} - {None}
        return [at for at in rows if old != new or self.place(at) in selected]

    def frame(self) -> Markup:
        return render("history/frame.html", reading=self, subject=self.subject, hrefs=self.subject.hrefs)

    def tools(self) -> Markup:
        if self.context:
            return Markup()
        subject, hrefs = self.subject, self.subject.hrefs
        whole = None
        if subject.run and subject.group.session is not None:
            key, event_id = subject.selection or Place(subject.run.key)
            whole = hrefs.session(subject.group).but(view="history", inside=key, event=event_id or "")
        return render("history/tools.html", reading=self, whole=whole)

    def draw(self, at: int) -> Markup:
        turn, item = self.rows[at]
        common = {"at": at, "count": len(self.rows), "depth": min(turn.depth, DEEPEST_INDENT), "run": turn.run}
        common |= {"subject": self.subject, "hrefs": self.subject.hrefs, "is_open": self.is_open(at)}
        if isinstance(item, Fork):
            first = max(item.taken - MOST_BRANCHES // 2, 0)
            shown = list(enumerate(item.branches))[first : first + MOST_BRANCHES]
            return render("history/fork.html", fork=item, shown=shown, **common)
        if item is None:
            return render("history/heading.html", **common)
        return self._draw_event(turn, item, common)

    def _draw_event(self, turn: Turn, event: Event, common: dict[str, object]) -> Markup:
        place = Place(turn.run.key, event.id)
        body = self.bodies.get(place)
        content = passages.tidied(body.content) if body else None
        children = self.children(turn.run, event)
        is_selected = place == self.subject.selection
        is_hand_off = bool(children) or event.kind is Kind.SPAWN
        is_explained = self.context is not None and self.context.of.event is event
        return render(
            _template_for(turn.run, event),
            event=event,
            content=content,
            body=body,
            children=children,
            is_hand_off=is_hand_off,
            hand_off=HandOff.of(content or (), body.shares)
            if is_hand_off and body and body.shares is not None
            else None,
            edits=_edits(content or ()),
            opened=self.parts.get(place, set()),
            is_selected=is_selected,
            sought=marks.present(content or (), self.subject.hrefs.address.sought if is_selected else ()),
            found=marks,
            is_explained=is_explained,
            marks=self._marks(turn, event),
            passages=passages,
            blocks=blocks,
            **common,
        )

    def _marks(self, turn: Turn, event: Event) -> list[str]:
        applies = {
            "abandoned": (turn.run.rewound and event.id not in turn.shared) or event.id in turn.abandoned,
            "after the rewind": event.flags & Flag.AFTER_REWIND,
            "inherited": event.flags & Flag.INHERITED,
            "kept": self.context and event.id in self.context.kept,
        }
        return [mark for mark, does in applies.items() if does]


def _template_for(run: Run, event: Event) -> str:
    if event.kind is Kind.COMPACTION:
        return "history/compaction.html"
    return "history/message.html" if _is_message(run, event) else "history/call.html"


def _is_message(run: Run, event: Event) -> bool:
    return event.kind in _MESSAGES or (event.id == run.answer_event and event.kind is Kind.NOTE)


def _edits(content: Sequence[Block]) -> list[Block]:
    return [block for block in content if block.part in (Part.EDIT, Part.PATCH)]


def _may_edit(event: Event) -> bool:
    return event.kind is Kind.TOOL or event.kind is Kind.SPAN
