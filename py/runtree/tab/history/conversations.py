"""What History reads from the store: outlines as they are needed, and the bodies of the rows that are drawn."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from runtree.analysis.branches import detours_of
from runtree.analysis.context import Context, branch_behind, context_of
from runtree.analysis.family import Family, Place
from runtree.analysis.handoff import Share, share_of
from runtree.analysis.history import Conversation, Fork, branch_through, forks_between
from runtree.model import Event, Kind, Lineage, Run
from runtree.tab.detail.selection import session_family
from runtree.tab.state import State
from runtree.views.detail.subject import RunOrSession, find_event
from runtree.views.history.board import Body, HistoryBoard

MOST_BODIES = 400
MOST_SHARES = 3


class Conversations:
    def __init__(self, state: State) -> None:
        self._state, self._outlines = state, state.outlines
        self._session: tuple[object, Family] | None = None

    async def forks(self, subject: RunOrSession) -> dict[str, Fork]:
        """The forks to show, by run key. A run's alternatives are its siblings, so they are sought in its session."""
        run = subject.run
        family = await self._session_of(run) if run and run.branch_point is not None else subject.family
        return forks_between(family.runs)

    async def conversation(self, board: HistoryBoard) -> Conversation:
        subject, family = board.subject, board.subject.family
        if subject.run:
            tops = [subject.run]
        else:
            roots = [run for run in family.runs if family.forest.nodes[run.key].state is not Lineage.ATTACHED]
            tops = branch_through(roots, board.branch)
            opened = [family.by_key[key] for key, event in board.toggled if event is None and key in family.by_key]
            openers = filter(None, (board.forks[run.key].opener for run in tops if run.key in board.forks))
            wanted = [*openers, *detours_of(tops, family.runs), *tops, *opened]
            board.outlines |= (await self._outlines.family(wanted, family.forest)).outlines
        return Conversation(
            family,
            tops,
            board.outlines,
            board.forks,
            board.toggled,
            subject.selection,
            with_headings=subject.run is None,
            with_background=board.with_background,
        )

    async def read_outlines(self, board: HistoryBoard, runs: Iterable[Run]) -> None:
        """Reads the outlines of runs that lay beyond the bound on what is read at once."""
        for run in runs:
            board.outlines[run.key] = await self._outlines.of(run)

    async def context(self, run: Run, event: Event) -> Context:
        session = await self._session_of(run) if run.follows or run.branch_point is not None else None
        branch = branch_behind(run, session.runs if session else ())
        detours = detours_of(branch, session.runs if session else ())
        behind = await self._outlines.family([*branch, *detours], self._state.catalog.forest)
        return context_of(event, branch, behind.outlines, detours)

    async def context_at(self, family: Family, place: Place) -> Context | None:
        run = family.by_key.get(place.run)
        event = run and find_event(await self._outlines.of(run), place.event)
        return await self.context(run, event) if run and event else None

    async def read_bodies(self, board: HistoryBoard, rows: Iterable[int]) -> None:
        wanted: dict[str, list[tuple[Run, Event, bool]]] = defaultdict(list)
        for at in rows:
            turn, event = board.rows[at]
            if isinstance(event, Event):
                wanted[turn.run.key].append((turn.run, event, bool(board.is_open(at))))
        for key, group in wanted.items():
            contents = await self._outlines.bodies.contents(group[0][0], [event for _, event, _ in group])
            for (run, event, is_open), content in zip(group, contents, strict=True):
                shares = await self._shares(board.children(run, event)) if is_open else None
                context = await self.context(run, event) if event.kind is Kind.COMPACTION else None
                board.bodies[Place(key, event.id)] = Body(event, content, shares, context)

    def forget_bodies(self, board: HistoryBoard, drawn: Iterable[int]) -> None:
        if len(board.bodies) > MOST_BODIES:
            needed = set(map(board.place, drawn))
            board.bodies = {place: body for place, body in board.bodies.items() if place in needed}

    async def _shares(self, children: Sequence[Run]) -> list[Share]:
        return [
            share_of(child, *await self._outlines.task_and_answer(child, await self._outlines.of(child)))
            for child in children[:MOST_SHARES]
        ]

    async def _session_of(self, run: Run) -> Family:
        basis = run.session or run.key, self._state.generation
        if self._session is None or self._session[0] != basis:
            self._session = basis, await session_family(self._state, run)
        return self._session[1]
