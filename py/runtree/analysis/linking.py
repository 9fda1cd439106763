"""Settling ids, parents, sessions and abandoned branches from the readers' link keys.

The outcome depends only on which runs are there, never on the order in which they came.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from runtree.analysis.branches import abandoned
from runtree.analysis.inheritance import Inheritance, by_originality
from runtree.model import Links, Offer, Run


class _Offered(NamedTuple):
    run: Run
    offer: Offer
    want: str = ""  # the key by which it was asked for, which may be an alias


def link_keys(run: Run) -> set[str]:
    """All the keys by which a run may be linked. Runs that share one must be settled together."""
    if not (links := run.links):
        return set()
    named = {id_key(run, links.id)} if links.id else set()
    aliased = (key for alias in links.aliases for key in alias)
    return named.union((offer.key for offer in links.offers), links.wants, links.forks, aliased)


def id_key(run: Run, run_id: str) -> str:
    return f"run:{run.source}:{run_id}"


def branch_keys(run: Run) -> list[str]:
    """The keys that a run shares with the runs of its thread that may make it abandoned, or that it may."""
    if not run.links:
        return []
    place = [] if run.branch_point is None else [f"branch:{run.source}:{run.thread}:{run.branch_point}"]
    return place + [id_key(run, taken_back) for taken_back in run.rewinds]


def needed_keys(run: Run) -> list[str]:
    """The keys whose offers could still change a run's parent. Those after a want that is met cannot."""
    wants = list(_links(run).wants)
    return [*(wants[: wants.index(run.met_want) + 1] if run.met_want in wants else wants), *_links(run).forks]


def unsettle(run: Run) -> None:
    """Put a run back to what its own file says."""
    if links := run.links:
        run.id, run.session, run.parent_id = links.id, links.session, links.orphan_of
        run.parent_session = run.met_want = None
        if links.wants:
            run.spawn_event = None


def settle(runs: Sequence[Run], inheritances: Mapping[str, Inheritance]) -> None:
    """Set the runs' ids, parents, sessions and abandoned branches, in place.

    Their inheritances must already have been applied.
    """
    linked = [run for run in by_originality(runs) if run.links]
    for run in linked:
        unsettle(run)
    _rename_copies(linked)

    offers = _Offers(linked)
    spawners = _find_spawners(linked, offers)
    _move_to_top_session(linked, spawners)
    for child in linked:
        if spawner := spawners.get(child.key):
            child.parent_id, child.spawn_event, child.met_want = spawner.run.id, spawner.offer.event, spawner.want

    for fork, origin in _find_forks(linked, inheritances, offers):
        if fork.key not in spawners and not _links(fork).wants and fork.session != origin.session:
            fork.parent_id, fork.parent_session = origin.id, origin.session

    rewound = abandoned(linked)
    for run in linked:
        run.rewound = run.key in rewound


def _links(run: Run) -> Links:
    return run.links or Links()


def _rename_copies(runs: list[Run]) -> None:
    """Give a new id to each turn that only repeats one of another thread, so that it is not taken for a duplicate."""
    first: dict[tuple[str, str], Run] = {}
    for run in sorted(runs, key=lambda run: run.inherited is not None):
        if run.id is not None:
            original = first.setdefault((run.source, run.id), run)
            did_nothing = not (run.totals.model_calls or run.totals.tool_calls)
            if original.identity != run.identity and (run.inherited is not None or did_nothing):
                run.id = f"{run.id}@{run.thread or run.session}"


class _Offers:
    def __init__(self, runs: list[Run]) -> None:
        self._aliases: dict[str, list[str]] = defaultdict(list)
        self._by_key: dict[str, list[_Offered]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: (run.started_at or 0, run.position)):
            for key, alias in _links(run).aliases:
                self._aliases[key].append(alias)
            for offer in _links(run).offers:
                self._by_key[offer.key].append(_Offered(run, offer))

    def candidates(self, key: str, wanting: Run) -> list[_Offered]:
        """The offers under a key, best first.

        Originals lead; then come the latest to start before the wanting run, and the earliest after.
        """
        found = []
        for name in (key, *self._aliases.get(key, ())):
            offered = self._by_key.get(name, [])
            split = bisect_right(offered, wanting.started_at or 0, key=lambda each: each.run.started_at or 0)
            found += sorted(offered[:split], key=lambda each: -(each.run.started_at or 0)) + offered[split:]
        return sorted((each for each in found if each.run is not wanting), key=_is_inherited)


def _is_inherited(offered: _Offered) -> tuple[bool, bool]:
    return offered.run.is_copy, offered.run.id != offered.run.recorded_id


def _find_spawners(runs: list[Run], offers: _Offers) -> dict[str, _Offered]:
    """The spawn that launched each run, by run key.

    Firm keys are matched for every run before weak ones, which get only the calls that are left.
    """
    spawners: dict[str, _Offered] = {}
    served: dict[tuple[str, str | None], str] = {}
    children = sorted((run for run in runs if _links(run).wants), key=lambda run: (run.started_at or 0, run.key))
    for allow_weak in (False, True):
        for child in children:
            if child.key not in spawners and (spawner := _first_free(child, offers, served, allow_weak)):
                spawners[child.key] = spawner
                served[spawner.run.key, spawner.offer.event] = child.thread or child.key
    return spawners


def _first_free(
    child: Run, offers: _Offers, served: dict[tuple[str, str | None], str], allow_weak: bool
) -> _Offered | None:
    agent = child.thread or child.key
    for key in _links(child).wants:
        for each in offers.candidates(key, child):
            if each.offer.once and not allow_weak:
                return None
            if not each.offer.once or served.get((each.run.key, each.offer.event), agent) == agent:
                return each._replace(want=key)
    return None


def _move_to_top_session(runs: list[Run], spawners: dict[str, _Offered]) -> None:
    settled: set[str] = set()
    for run in runs:
        chain = []
        while run.key not in settled and run.key in spawners:
            settled.add(run.key)
            chain.append(run)
            run = spawners[run.key].run
        for descendant in chain:
            descendant.session = run.session


def _find_forks(runs: list[Run], inheritances: Mapping[str, Inheritance], offers: _Offers) -> Iterable[tuple[Run, Run]]:
    """Pair the first own run of each fork with the run that it carries on from."""
    by_key = {run.key: run for run in runs}
    threads: dict[tuple[str | None, str | None], list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.position):
        threads[_links(run).session, run.thread].append(run)
        named = (each.run for key in _links(run).forks for each in offers.candidates(key, run))
        if not run.is_copy and (origin := next(named, None)):
            yield run, origin

    for thread in threads.values():
        copies = [at for at, run in enumerate(thread) if inheritances[run.key].original in by_key]
        if copies:
            last_copy = thread[copies[-1]]
            fork = next((run for run in thread[copies[-1] :] if _has_own_work(run)), last_copy)
            yield fork, by_key[inheritances[last_copy.key].original or ""]


def _has_own_work(run: Run) -> bool:
    return run.inherited is None or bool(run.totals.model_calls or run.totals.tool_calls)
