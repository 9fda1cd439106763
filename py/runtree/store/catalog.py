"""The part of the store that is loaded: some sessions, some of each one's runs, and their lineage."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from runtree.analysis.filters import Filter
from runtree.analysis.lineage import Forest, Holder, build_lineage
from runtree.analysis.waiting import as_shown, under_way
from runtree.model import Run
from runtree.store import keys
from runtree.store.keys import Index
from runtree.store.runs import Runs

# A page has the sessions of the newest PAGE_RUNS runs, and more where that would be fewer than PAGE_SESSIONS.
PAGE_RUNS = 500
PAGE_SESSIONS = 30
# How many runs a page may load in all, shared fairly among its sessions.
PAGE_BUDGET = 800
SESSION_PAGE = 2000
LONGEST_STRIDE = 20_000
# How far up and down from a run its relatives are fetched, outside the pages of its session.
MOST_RELATIVES = 2000
# How many of the runs that were opened or found stay loaded through a refresh.
MOST_PINS = 500


@dataclass
class Extent:
    """What has been asked for, so that a refresh can ask for the same."""

    pages: int = 1
    session_pages: dict[str, int] = field(default_factory=dict)
    pinned: list[str] = field(default_factory=list)  # the latest last


class Catalog:
    def __init__(self, runs: Runs, wanted: Filter | None = None) -> None:
        self.wanted = wanted or Filter()
        self.runs: dict[str, Run] = {}
        self.forest = Forest({}, {})
        self.total = 0
        self.has_older = True
        self._stored = runs
        self._extent = Extent(pages=0)
        self._cursor = ""
        self._holders: dict[str, list[Holder]] = {}
        self._session_cursors: dict[str, str] = {}
        self._session_sizes: dict[str, int] = {}  # of those that are only partly loaded

    @property
    def is_complete(self) -> bool:
        return not self.has_older and not self._session_sizes

    def stored_size(self, session: str | None) -> int | None:
        """How many runs a session has, where some of them are not loaded."""
        return None if session is None or not self._session_sizes else self._session_sizes.get(keys.token(session))

    async def reloaded(self, wanted: Filter) -> "Catalog":
        """A catalog of the store as it is now. This one stays as it was, so that it can be drawn meanwhile."""
        fresh = Catalog(self._stored, await self._stored.resolved(wanted))
        fresh.total = await self._stored.count()
        for _ in range(max(self._extent.pages, 1) if wanted == self.wanted else 1):
            await fresh._add_page()
        await fresh._add_pinned(self._extent.pinned)
        for session_token, pages in self._extent.session_pages.items():
            for _ in range(pages if session_token in fresh._session_cursors else 0):
                await fresh._add_session_page(session_token)
        await fresh._rebuild()
        return fresh

    async def load_more(self) -> None:
        if self.has_older:
            await self._add_page()
        elif self._session_sizes:
            await self._add_session_page(next(iter(self._session_sizes)))
        await self._rebuild()

    async def open_session(self, session: str | None) -> None:
        if session is not None and keys.token(session) not in self._extent.session_pages:
            await self.load_more_of(session)

    async def load_more_of(self, session: str) -> None:
        if self.stored_size(session):
            await self._add_session_page(keys.token(session))
            await self._rebuild()
        else:
            self._extent.session_pages.setdefault(keys.token(session), 1)

    async def load(self, run_keys: Iterable[str]) -> None:
        """Load these runs, wherever they lie, with their ancestors."""
        if await self._add_pinned(run_keys):
            await self._rebuild()

    async def load_family(self, run: Run) -> bool:
        """Load a run's ancestors and descendants. Returns whether all the descendants could be."""
        before = len(self.runs)
        await self._add_pinned([run.key])
        generation, budget = [run], MOST_RELATIVES
        seen = {run.key}
        while generation and budget > 0 and self.stored_size(run.session):
            found = await self._stored.lookup(Index.PARENT, [each.id for each in generation if each.id], budget)
            child_keys = [key for each in found for key in each if key not in seen][:budget]
            await self._add(child_keys)
            generation, budget = [self.runs[key] for key in child_keys if key in self.runs], budget - len(child_keys)
            seen.update(child_keys)
        if len(self.runs) > before:
            await self._meet_sessions_of(self.runs.values())
            await self._rebuild()
        return budget > 0

    async def _add_page(self) -> None:
        self._extent.pages += 1
        if not self.has_older:
            return
        if self.wanted:
            heads = await self._stored.matching_keys(self.wanted, self._cursor, PAGE_RUNS + 1)
            self.has_older = len(heads) > PAGE_RUNS
            heads = heads[:PAGE_RUNS]
            self._cursor = heads[-1] if heads else self._cursor
        else:
            heads = await self._walk()
        page = await self._add(heads)
        await self._meet_sessions_of(page, {keys.named_session_token(key) for key in heads} - {keys.NO_SESSION})
        if self.wanted:
            await self._add_ancestors(page)

    async def _walk(self) -> list[str]:
        """The newest run of each session not yet seen. It reads keys alone, so a huge session is soon passed."""
        heads: dict[str, str] = {}
        walked, stride = 0, PAGE_RUNS + 1
        while True:
            page = await self._stored.newest_keys(self._cursor, stride)
            for key in page:
                session_token = keys.named_session_token(key)
                if session_token not in heads and session_token not in self._session_cursors:
                    if walked >= PAGE_RUNS and len(heads) >= PAGE_SESSIONS:
                        return list(heads.values())
                    heads[key if session_token == keys.NO_SESSION else session_token] = key
                self._cursor, walked = key, walked + 1
            if len(page) < stride:
                self.has_older = False
                return list(heads.values())
            stride = min(stride * 4, LONGEST_STRIDE)

    async def _meet_sessions_of(self, runs: Iterable[Run], also: Iterable[str] = ()) -> None:
        """Load a first page of each session not met before. Small ones come whole, and large ones share the rest."""
        sessions = {run.session for run in runs if run.session is not None}
        tokens = list({*map(keys.token, sessions), *also} - self._session_cursors.keys())
        if not tokens:
            return
        pages = await self._stored.session_keys([(each, "") for each in tokens], PAGE_BUDGET + 1)
        budget, wanted, cursors, sizes = PAGE_BUDGET, [], {}, {}
        for done, (page, session_token) in enumerate(sorted(zip(pages, tokens, strict=True), key=lambda p: len(p[0]))):
            taken = page[: max(budget // (len(tokens) - done), 1)]
            budget -= len(taken)
            wanted += taken
            cursors[session_token] = taken[-1] if taken else ""
            if len(taken) < len(page):
                sizes[session_token] = await self._stored.count_session(session_token)
        await self._add(wanted)
        self._session_cursors |= cursors
        self._session_sizes |= sizes

    async def _add_session_page(self, session_token: str) -> None:
        self._extent.session_pages[session_token] = self._extent.session_pages.get(session_token, 0) + 1
        if session_token in self._session_sizes:
            cursor = self._session_cursors[session_token]
            [page] = await self._stored.session_keys([(session_token, cursor)], SESSION_PAGE + 1)
            await self._add(page[:SESSION_PAGE])
            if len(page) > SESSION_PAGE:
                self._session_cursors[session_token] = page[SESSION_PAGE - 1]
            else:
                self._session_sizes.pop(session_token, None)

    async def _add_pinned(self, run_keys: Iterable[str]) -> bool:
        before, wanted = len(self.runs), list(run_keys)
        # Loaded runs may drop off the pages when newer ones arrive; the pinned ones never do.
        again = set(wanted)
        self._extent.pinned = [*(key for key in self._extent.pinned[-MOST_PINS:] if key not in again), *wanted]
        runs = await self._add(wanted)
        await self._meet_sessions_of(runs)
        await self._add_ancestors(runs)
        return len(self.runs) > before

    async def _add_ancestors(self, generation: list[Run]) -> None:
        seen = {run.key for run in generation}
        for _ in range(MOST_RELATIVES):
            children = [run for run in generation if run.parent_id is not None and self.stored_size(run.session)]
            if not children:
                return
            await self._ask_holders({run.parent_id for run in children})
            parents = {
                holders[0].key
                for run in children
                if len(holders := self._holders[run.parent_id or ""]) == 1 and holders[0].session == run.session
            }
            generation = await self._add(parents - seen)
            seen |= parents

    async def _add(self, run_keys: Iterable[str]) -> list[Run]:
        wanted = list(run_keys)
        self.runs |= {run.key: run for run in await self._stored.get(key for key in wanted if key not in self.runs)}
        return [self.runs[key] for key in wanted if key in self.runs]

    async def _ask_holders(self, ids: set[str | None]) -> None:
        unknown = [run_id for run_id in ids if run_id is not None and run_id not in self._holders]
        self._holders |= await self._stored.holders(unknown, self.runs)

    async def _add_strays(self) -> None:
        """Load the records that are so damaged that no index leads to them, by their keys alone."""
        after = ""
        while page := await self._stored.newest_keys(after, LONGEST_STRIDE):
            await self._add(page)
            after = page[-1]

    async def _rebuild(self) -> None:
        if self.is_complete and not self.wanted and len(self.runs) < self.total:
            await self._add_strays()
        self.runs |= {key: as_shown(self.runs[key], True) for key in under_way(self.runs.values())}
        runs = list(self.runs.values())
        if len(runs) < self.total:
            await self._ask_holders({run.id for run in runs} | {run.parent_id for run in runs})
        self.forest = build_lineage(runs, self._holders)
