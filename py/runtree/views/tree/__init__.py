"""The rows of the session tree."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.annotations import merged
from runtree.analysis.attention import last_turn, still_running
from runtree.analysis.lineage import Forest, Group, count_states, group_of
from runtree.analysis.sessions import Summary, session_score, session_title, summarise
from runtree.analysis.tree import Branch, branches, visible_nodes
from runtree.analysis.waiting import under_way
from runtree.model import Lineage, Node, Run, Status
from runtree.model.annotation import Annotation
from runtree.views.address import Hrefs
from runtree.views.common import figures, names
from runtree.views.rendering import render


class Day(NamedTuple):
    label: str


class More(NamedTuple):
    """The row that stands for the runs of a session that are not loaded."""

    group: Group


TreeRow = Day | Group | Node | More
HEIGHTS = {Day: 30, Group: 48, Node: 28, More: 28}
# Deeper rows show their depth as a number instead, which leaves room for their titles.
DEEPEST_INDENT = 7


class Heading(NamedTuple):
    title: str
    first: Run
    summary: Summary
    markers: Counter[Lineage]
    is_fork: bool
    attention: str  # "running", "failed", "loop", or empty where it needs none
    waiting: Collection[str]  # the keys of its runs whose trace is still arriving
    score: str
    annotation: Annotation  # its own, with that of its only run
    notes: Sequence[str]  # on it, and on all within it
    has_starred_run: bool


def _attention(runs: list[Run], *, is_running: bool) -> str:
    last = last_turn(runs)
    marks = {
        "running": is_running,
        "failed": last is not None and last.status is Status.FAILED,
        "loop": any(run.looped and not run.rewound for run in runs),
    }
    return next((mark for mark, applies in marks.items() if applies), "")


def row_id(row: TreeRow) -> str:
    if isinstance(row, Node):
        return row.key
    if isinstance(row, Group):
        return row.id
    return f"more:{row.group.id}" if isinstance(row, More) else ""


@dataclass
class Tree:
    """The rows of one forest. A group's heading is worked out only when it comes into sight."""

    forest: Forest
    runs: Mapping[str, Run]
    stored_size: Callable[[str | None], int | None]
    rows: list[TreeRow] = field(default_factory=list)
    offsets: list[int] = field(default_factory=lambda: [0])
    now: float = 0
    # Under a date filter: by group, when its latest run within those dates began.
    dated: Mapping[str, float] = field(default_factory=dict)
    _headings: dict[str, Heading] = field(default_factory=dict)
    _branches: dict[str, Branch] = field(default_factory=dict)
    _days: dict[float, str] = field(default_factory=dict)

    def arrange(self, is_open: Callable[[str], bool], kept: Collection[str] | None, now: float) -> None:
        self.now = now
        rows: list[TreeRow] = []
        with_matches = None if kept is None else {self.forest.nodes[key].group for key in kept}
        last_day = None
        groups = self.forest.groups.values()
        for group in sorted(groups, key=self.time_of, reverse=True) if self.dated else groups:
            if with_matches is not None and group.id not in with_matches:
                continue
            if (time := self.time_of(group)) not in self._days:
                self._days[time] = figures.day(time, now)
            if self._days[time] != last_day:
                last_day = self._days[time]
                rows.append(Day(last_day))
            rows.append(group)
            if is_open(group.id):
                rows += visible_nodes(self.forest, group, is_open, kept)
                if self.stored_size(group.session):
                    rows.append(More(group))
        self.rows = rows
        self.offsets = list(accumulate(map(HEIGHTS.__getitem__, map(type, rows)), initial=0))

    def time_of(self, group: Group) -> float:
        return self.dated.get(group.id, group.latest)

    def date_by(self, run_keys: Collection[str]) -> None:
        """Lists each session under the day of the latest of these runs, and not under its own last day."""
        runs = sorted(map(self.runs.__getitem__, run_keys), key=lambda run: run.started_at or 0)
        self.dated = {group_of(run): run.started_at or 0 for run in runs}

    def heading(self, group: Group) -> Heading:
        if group.id not in self._headings:
            runs = [self.runs[key] for key in group.keys]
            waiting, first = under_way(runs, self.now), runs[0].annotations
            markers = count_states(self.forest.nodes[key] for key in group.keys if key not in waiting)
            self._headings[group.id] = Heading(
                title=session_title(runs) or names.run_title(runs[0]),
                first=runs[0],
                summary=summarise(runs),
                markers=markers,
                is_fork=bool(markers.pop(Lineage.CROSS_SESSION_PARENT, 0)),
                attention=_attention(runs, is_running=bool(waiting or still_running(runs, self.now))),
                waiting=waiting,
                score=session_score(runs),
                annotation=merged(first.session, first.own) if self.sole_run(group) else first.session,
                notes=[*filter(None, [first.session.note]), *(note for run in runs for note in run.annotations.notes)],
                has_starred_run=any(run.annotations.own.is_starred for run in runs),
            )
        return self._headings[group.id]

    def sole_run(self, group: Group) -> str | None:
        """The key of a session's only run."""
        return group.keys[0] if len(group.keys) == 1 and not self.stored_size(group.session) else None

    def branch(self, node: Node) -> Branch:
        if node.key not in self._branches:
            self._branches |= branches(self.forest, [each.key for each in self.forest.family(node.key)], self.runs)
        return self._branches[node.key]

    def draw(
        self,
        positions: list[int],
        hrefs: Hrefs,
        is_open: Callable[[str], bool],
        matches: Collection[str] | None,
        selected: str,
        focused: int,
    ) -> Markup:
        rows = [(at, type(self.rows[at]).__name__, self.rows[at], row_id(self.rows[at])) for at in positions]
        return render(
            "tree/rows.html",
            tree=self,
            rows=rows,
            hrefs=hrefs,
            is_open=is_open,
            matches=matches,
            selected=selected,
            focused=focused,
            deepest=DEEPEST_INDENT,
        )
