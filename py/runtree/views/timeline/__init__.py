"""The waterfall: its axis, and the rows that are in sight."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.outline.turns import turn_numbers
from runtree.analysis.spans import RowId, SpanTree
from runtree.analysis.spawns import launched_child
from runtree.analysis.timescale import Scale, View
from runtree.analysis.tree import Branch, branches
from runtree.model import Event, Flag, Kind, Run, Status
from runtree.views.address import Hrefs
from runtree.views.common import figures, names
from runtree.views.common.previews import telling
from runtree.views.rendering import render

ROW_HEIGHT = 26
DEEPEST_INDENT = 10
PIXELS_PER_TICK = 76
PIXELS_PER_LABEL = 44


class SpanBar(NamedTuple):
    """A span's bar, measured in percent of the track."""

    left: float
    width: float
    style: str


class SpanRow(NamedTuple):
    depth: int
    style: str
    name: str
    preview: str
    status: Status
    chips: list[str]
    bars: list[SpanBar]
    time: str
    tokens: str
    note: str = ""
    is_starred: bool = False


@dataclass
class Waterfall:
    tree: SpanTree
    scale: Scale | None
    view: View = field(default_factory=View)
    is_whole: bool = True  # every descendant is loaded, so a spawn with no child has none in the store

    def __post_init__(self) -> None:
        family = self.tree.family
        self._turns = turn_numbers(family) if self.tree.of_session else {}
        self._branches: dict[str, Branch] = branches(family.forest, list(family.by_key), family.by_key)

    def draw_axis(self, track_pixels: int) -> Markup:
        scale, view, ticks, gaps, ends = self.scale, self.view, [], [], []
        if scale:
            times = scale.ticks(view, max(track_pixels // PIXELS_PER_TICK, 1))
            last_labelled = 100 - 100 * PIXELS_PER_LABEL / max(track_pixels, 1)
            placed = [(self._place(time), _tick_label(time - scale.start, times)) for time in times]
            ticks = [(left, label if left < last_labelled else "") for left, label in placed]
            gaps = [(bar, gap.end - gap.start) for gap in scale.gaps for bar in self._bar(*gap, "gap")]
            if sum(bool(label) for _, label in ticks) < 2:
                # One label tells no length.
                edges = [scale.time(view.start), scale.time(view.start + view.width)]
                ticks, ends = [], [_tick_label(time - scale.start, edges) for time in edges]
        return render("timeline/axis.html", ticks=ticks, gaps=gaps, ends=ends, has_times=bool(scale))

    def view_of(self, positions: Collection[int]) -> View:
        """The stretch of time that these rows take.

        Of an unfolded row only the start counts, as it may go on far beyond.
        """
        times = []
        for position in positions:
            run, event, _ = self.tree.span(position)
            timed = event or run
            is_unfolded = self.tree.has_children(position) and position + 1 in positions
            times += [timed.started_at] if is_unfolded else [timed.started_at, timed.ended_at]
        shares = [self.scale.share(time) for time in times if time] if self.scale else []
        return View.around(min(shares), max(shares)) if len(set(shares)) > 1 else View()

    def draw_rows(
        self, places: list[tuple[int, int]], folded: set[RowId], selected: int | None, focused: int, hrefs: Hrefs
    ) -> Markup:
        """Draws these rows. `places` pairs each one's place among the visible rows with its position in the tree."""
        rows = []
        for at, position in places:
            span = self.tree.span(position)
            expanded = str(span.id not in folded).lower() if self.tree.has_children(position) else ""
            row = (
                self._event_row(span.run, span.event, span.depth) if span.event else self._run_row(span.run, span.depth)
            )
            fails_below = span.id in folded and self.tree.fails_below(position)
            replaced = (
                hrefs.context(span.run.key, span.event.id)
                if span.event and span.event.kind is Kind.COMPACTION
                else None
            )
            rows.append((at, row, expanded, position == selected, fails_below, replaced))
        return render("timeline/rows.html", rows=rows, focused=focused, height=ROW_HEIGHT, deepest=DEEPEST_INDENT)

    def _run_row(self, run: Run, depth: int) -> SpanRow:
        chips = [] if run.key in self.tree.family.outlines else ["open to see its steps"]
        bars = self._bar(run.started_at, run.ended_at, "failure" if run.status is Status.FAILED else "spawn")
        time, tokens = figures.duration(run.duration), figures.compact(self._branches[run.key].tokens)
        name = f"Turn {self._turns[run.key]}" if not depth and run.key in self._turns else run.agent or "Run"
        own, title = run.annotations.own, names.run_title(run)
        return SpanRow(depth, "spawn", name, title, run.status, chips, bars, time, tokens, own.note, own.is_starred)

    def _event_row(self, run: Run, event: Event, depth: int) -> SpanRow:
        children = self.tree.launched.get((run.key, event.id), [])
        failed = event.status is Status.FAILED
        kind = "spawn" if children else str(event.kind)
        style = "failure" if failed else kind
        no_tokens = figures.UNKNOWN if event.kind is Kind.MODEL else ""
        inferred = event.flags & Flag.TIME_INFERRED
        bars = [bar for child in children for bar in self._bar(child.started_at, child.ended_at, "outliving")]
        bars += self._bar(event.started_at, event.ended_at, style)

        chips = []
        if event.flags & Flag.INHERITED:
            chips.append("inherited")
        elif launched_child(event) and not children:
            chips.append("subagent not imported" if self.is_whole else "subagent not loaded")
        # While a trace arrives, each span waits for its parent to end.
        if event.flags & Flag.PARENT_ABSENT and not (run.awaits_top and run.status is Status.RUNNING):
            chips.append("parent absent")

        tokens = [self._branches[child.key].tokens for child in children] or [event.usage and event.usage.tokens]
        known = [each for each in tokens if each is not None]
        return SpanRow(
            depth=depth,
            style=style,
            name=names.event_name(event),
            preview=_preview(event, run),
            status=children[-1].status if children and event.status is Status.DONE else event.status,
            chips=chips,
            bars=bars,
            time=("≈" if inferred else "") + figures.duration(event.duration) if event.duration else "",
            tokens=figures.compact(sum(known)) if known else no_tokens,
            note=run.annotations.events.get(event.id, ""),
        )

    def _place(self, time: float) -> float:
        return round(self.view.place(self.scale.share(time)) * 100, 2) if self.scale else 0

    def _bar(self, start: float | None, end: float | None, style: str) -> list[SpanBar]:
        if start is None:
            return []
        left, right = self._place(start), self._place(end or start)
        if right < 0 or left > 100:
            return []
        left = max(left, 0)
        return [SpanBar(left, round(max(min(right, 100) - left, 0), 2), style)]


def _preview(event: Event, run: Run) -> str:
    if event.kind is Kind.COMPACTION and (event.tokens_before or event.tokens_after):
        after = f" → {figures.compact(event.tokens_after)}" if event.tokens_after else ""
        return f"{figures.compact(event.tokens_before)}{after} tokens"
    return telling(event, run) or event.error


def _tick_label(ms: float, times: list[float]) -> str:
    """A time on the axis, as exact as the distance between ticks calls for."""
    if len(times) > 1 and times[1] - times[0] < 1000 <= ms:
        return f"{figures.number(ms / 1000, 3 if times[1] - times[0] < 100 else 1)} s"
    seconds = round(ms / 1000)
    parts = zip((seconds // 3600, seconds // 60 % 60, seconds % 60), "hms", strict=True)
    return (
        figures.duration(ms) if 0 < ms < 1000 else " ".join(f"{count}{unit}" for count, unit in parts if count) or "0"
    )
