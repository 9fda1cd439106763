"""From the names in the address to a loaded run or session."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from runtree.analysis.context import branch_behind
from runtree.analysis.family import Family
from runtree.analysis.lineage import Forest, group_of
from runtree.model import Event, Lineage, Part, Run
from runtree.store.database import StoreError
from runtree.store.layout import LONG_OUTLINE
from runtree.store.reading import lineage_of
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.address import Hrefs
from runtree.views.detail.subject import Brief, RunOrSession

FRAME_SECONDS = 0.02


async def find_run(state: State, run_id: str, key: str) -> Run | None:
    """Finds a run by id or key, and loads it.

    Of several with one id it takes the oldest, unless the key names another.
    """
    catalog = state.catalog
    key = key or _sole_holder(catalog.forest, run_id)
    is_loaded = key in catalog.runs and run_id in ("", catalog.runs[key].id)
    found = key if is_loaded else await state.stored.named(run_id, key)
    await catalog.load([found] if found else [])
    return catalog.runs.get(found or "")


def _sole_holder(forest: Forest, run_id: str) -> str:
    """The key of the loaded run with this id, if no other stored run has it. That saves asking the store."""
    node = next((node for node in forest.nodes.values() if node.id == run_id), None)
    return node.key if node and run_id and node.state is not Lineage.DUPLICATE_ID else ""


async def run_family(state: State, run: Run) -> tuple[Family, bool]:
    """A run and its descendants with their outlines, and whether that is all of them."""
    catalog = state.catalog
    is_whole = await catalog.load_family(run)
    runs = [catalog.runs[node.key] for node in catalog.forest.family(run.key)]
    family = await state.outlines.family(runs, catalog.forest)
    family.behind = await turns_behind(state, run, to_last_call=True)
    return family, is_whole


async def turns_behind(state: State, run: Run, *, to_last_call: bool = False) -> list[tuple[Run, Sequence[Event]]]:
    """The earlier turns that a run follows, with their outlines.

    That is its whole branch, or with `to_last_call` only back to the last turn that has any usage.
    """
    if run.follows is None:
        return []
    catalog = state.catalog
    loaded = (catalog.runs[key] for key in catalog.forest.groups[group_of(run)].keys)
    branch = branch_behind(run, loaded)[1:]
    if not (branch and to_last_call):
        branch = branch_behind(run, (await session_family(state, run)).runs)[1:]
    if to_last_call:
        branch = branch[: next((at + 1 for at, turn in enumerate(branch) if turn.totals.tokens or turn.inherited), 0)]
    read = await state.outlines.family(branch, catalog.forest)
    return [(turn, read.outlines[turn.key]) for turn in branch if turn.key in read.outlines]


async def session_family(state: State, run: Run) -> Family:
    """All the runs of this one's session, loaded or not, without their outlines."""
    catalog = state.catalog
    if run.session is not None and catalog.stored_size(run.session):
        runs = {each.key: each for each in await state.stored.of_session(run.session)}
        forest = await lineage_of(state.database, list(runs.values()))
    else:
        runs, forest = catalog.runs, catalog.forest
    return Family([runs[key] for key in forest.groups[group_of(run)].keys], forest)


async def read_session(state: State, run: Run) -> tuple[Family, bool]:
    """All the runs of this one's session with their outlines, in the shape that `run_family` returns."""
    session = await session_family(state, run)
    return await state.outlines.family(session.runs, session.forest), True


class Selection(Feature):
    """Keeps the subject of the detail pane in step with the address and the store."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.subject: RunOrSession | None = None
        self._resolved: object = None
        self._reading_ahead = asyncio.Lock()
        self._foreseen: tuple[Run, int, Brief] | None = None  # with the generation in which it was read

    async def read_ahead(self, run: Run) -> None:
        """Reads what selecting this run will need, while the button is still down. A long run opens its own way."""
        state, generation = self.state, self.state.generation
        if run.event_count <= LONG_OUTLINE:
            async with self._reading_ahead:
                family = await state.outlines.family([run], state.catalog.forest)
                self._foreseen = run, generation, await self._brief(run, family)

    async def update(self) -> None:
        state, address = self.state, self.state.address
        request = address.run, address.key, address.session, state.generation
        if request != self._resolved:
            self.subject = await self._resolve()
            self._resolved = request
            if self.subject and self.subject.is_opening:
                self._resolved = None
                state.page.attempt(self._read_rest())
        subject = self.subject
        state.selected = ""
        if subject:
            state.selected = subject.run.key if subject.run else subject.group.id
            forest = state.catalog.forest
            shown = (subject.run and subject.family.outlines) or subject.family.by_key
            hrefs = Hrefs(address, forest, state.selected, shown)
            self.subject = replace(subject, group=forest.groups[subject.group.id], hrefs=hrefs)

    async def _read_rest(self) -> None:
        await self.state.drawn()
        await asyncio.sleep(FRAME_SECONDS)
        await self.state.update()

    async def _resolve(self) -> RunOrSession | None:
        state, address = self.state, self.state.address
        if address.run or address.key:
            run = await find_run(state, address.run, address.key)
        elif address.session:
            run = await find_run(state, "", await state.stored.first_of(address.session) or "")
        else:
            run = None
        if run is None:
            return None

        async with self._reading_ahead:  # A quick click waits for those reads rather than repeat them.
            await state.catalog.open_session(run.session)
        is_session = not (address.run or address.key)
        if not is_session and (opening := await self._opening(run)):
            return opening
        family, is_whole = await (read_session if is_session else run_family)(state, run)
        old = self.subject
        if old and not old.is_opening and (old.run is None) == is_session and _is_same(old.family, family):
            # The family is as it was, but its session may have grown.
            old.family.forest, family = family.forest, old.family
        group = state.catalog.forest.groups[group_of(run)]
        if is_session:
            return RunOrSession(None, group, family, state.hrefs)
        # Read now, before anything is drawn, so that the tree and the detail pane change in one frame.
        return RunOrSession(run, group, family, state.hrefs, is_whole, await self._brief(run, family))

    async def _opening(self, run: Run) -> RunOrSession | None:
        """A long run with only its first events, to draw at once.

        None unless the Timeline is to show it anew from its top.
        """
        state, address, shown = self.state, self.state.address, self.subject and self.subject.run
        is_from_top = address.view in ("", "timeline") and not (address.event or address.inside)
        if not is_from_top or address.compare or address.compare_key or (shown and shown.key == run.key):
            return None
        if not (events := await state.outlines.opening(run)):
            return None
        forest = state.catalog.forest
        runs = [state.catalog.runs[node.key] for node in forest.family(run.key)]
        family = Family(runs, forest, {run.key: events})
        brief = await self._brief(run, family)
        is_whole = not state.catalog.stored_size(run.session)
        return RunOrSession(run, forest.groups[group_of(run)], family, state.hrefs, is_whole, brief, is_opening=True)

    async def _brief(self, run: Run, family: Family) -> Brief:
        if self._foreseen and self._foreseen[:2] == (run, self.state.generation):
            return self._foreseen[2]
        try:
            task, answer = await self.state.outlines.task_and_answer(run, family.outlines.get(run.key, ()))
        except StoreError as error:
            return Brief(fault=str(error))
        return Brief(
            [block for block in task if block.part is Part.PROMPT and block.text],
            [block for block in answer if block.part is Part.ANSWER and block.text],
        )


def _is_same(old: Family, new: Family) -> bool:
    if [run for run, _ in old.behind] != [run for run, _ in new.behind]:
        return False
    return old.runs == new.runs and all(old.forest.nodes[run.key] == new.forest.nodes[run.key] for run in new.runs)
