"""Counting a call once, however many files repeat it."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from runtree.analysis.findings.loops import has_loop
from runtree.analysis.spawns import own_spawns
from runtree.model import Event, Flag, Kind, Run, Totals


class Ledger(NamedTuple):
    """The keys of the calls that a run holds, in order."""

    held: Sequence[str] = ()
    copied: Sequence[str] = ()  # those that the source itself calls copies

    @classmethod
    def of(cls, events: Sequence[Event]) -> Self:
        keyed = [(event.call_key, event.flags & Flag.COPIED) for event in events if event.call_key]
        return cls([key for key, copied in keyed if not copied], [key for key, copied in keyed if copied])


class Inheritance(NamedTuple):
    keys: frozenset[str] = frozenset()  # calls that are counted in another run
    adopts: bool = False  # what the source calls a copy counts here, because its original is gone
    original: str | None = None  # the key of the run that holds the last inherited call

    @property
    def digest(self) -> int:
        return zlib.crc32(ascii(sorted(self.keys)).encode(), self.adopts) if self.keys or self.adopts else 0


def anchors(events: Sequence[Event]) -> list[str]:
    """The calls by which sessions that share history find each other.

    A copied stretch begins at a run's start or at a compaction, or reaches a run's end, so a few keys do for all.
    """
    found, last, wanted = [], None, True
    for event in events:
        if event.kind is Kind.COMPACTION:
            wanted = True
        elif event.call_key and event.kind is Kind.MODEL:
            last = event.call_key
            if wanted:
                found.append(last)
                wanted = False
    first_of_any_kind = next((event.call_key for event in events if event.call_key), None)
    return [key for key in dict.fromkeys([*found, last, first_of_any_kind]) if key]


def by_originality(runs: Sequence[Run]) -> list[Run]:
    """Sort runs with the likeliest originals first, whatever the order of import."""
    ends: dict[str | None, float] = defaultdict(float)
    for run in runs:
        session = run.links.session if run.links else run.session
        ends[session] = max(ends[session], run.ended_at or run.started_at or 0)

    def rank(run: Run) -> tuple[int, float, float, int, str]:
        copy_rank, session = (run.links.copy_rank, run.links.session) if run.links else (0, run.session)
        return copy_rank, ends[session], run.started_at or 0, -run.event_count, run.key

    return sorted(runs, key=rank)


def find_inheritances(runs: Sequence[Run], ledgers: Mapping[str, Ledger]) -> dict[str, Inheritance]:
    """Decide which calls each run only repeats, by run key.

    It also sets `had_original` on a declared copy whose original is there.
    """
    ordered = [(run, ledgers.get(run.key, Ledger())) for run in by_originality(runs)]
    owners: dict[str, str] = {}
    for run, ledger in reversed(ordered):
        owners.update(dict.fromkeys(ledger.held, run.key))

    adopting: set[str] = set()
    for run, ledger in ordered:
        holders = {owners[key] for key in ledger.copied if key in owners}
        # An earlier copy may have taken over only part of the original's calls.
        left = [key for key in ledger.copied if key not in owners]
        run.had_original = run.had_original or bool(holders)
        if run.had_original and holders <= adopting and (left or not holders):
            adopting.add(run.key)
            owners.update(dict.fromkeys(left, run.key))

    found = {}
    for run, ledger in ordered:
        elsewhere = [key for key in (*ledger.copied, *ledger.held) if owners.get(key, run.key) != run.key]
        keys = frozenset(elsewhere).difference(() if run.key in adopting else ledger.copied)
        found[run.key] = Inheritance(keys, run.key in adopting, owners[elsewhere[-1]] if elsewhere else None)
    return found


def apply_inheritance(run: Run, events: Sequence[Event], inheritance: Inheritance) -> None:
    """Mark the inherited events, and total the run's own work apart from them."""
    declared = 0 if inheritance.adopts else Flag.COPIED
    repeats = [bool(event.flags & declared) or event.call_key in inheritance.keys for event in events]
    if inheritance.keys:
        _spread_to_messages(events, repeats)
    for event, repeat in zip(events, repeats, strict=True):
        event.flags = event.flags | Flag.INHERITED if repeat else event.flags & ~Flag.INHERITED

    run.inheritance_digest = inheritance.digest
    run.is_copy = bool(events) and all(repeats)
    run.inherited = Totals.of(event for event in events if event.flags & Flag.INHERITED) if any(repeats) else None
    run.spawns = own_spawns(events) or ()
    own = [event for event in events if not event.flags & Flag.INHERITED]
    run.looped = has_loop(own, within_window=run.pool is not None)
    if not run.totals_stated:
        run.totals = Totals.of(own)


def _spread_to_messages(events: Sequence[Event], repeats: list[bool]) -> None:
    """Mark each event that has no call key as the next one with a key is marked, or else as the last."""
    verdict = next(repeat for event, repeat in zip(events[::-1], repeats[::-1], strict=True) if event.call_key)
    for position in reversed(range(len(events))):
        if events[position].call_key:
            verdict = repeats[position]
        else:
            repeats[position] |= verdict
