"""One session, as the slices of its runs joined, with what only the whole session can tell."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from runtree.analysis.family import Family
from runtree.analysis.filters import Facets
from runtree.analysis.findings.rule import Case
from runtree.analysis.overview.concerns import concerns_of_session
from runtree.analysis.overview.disagreement import Tries, tries_in
from runtree.analysis.overview.shares import Share, share_of, sliced
from runtree.analysis.overview.slices import Slice, Zone, joined
from runtree.analysis.sessions import session_title, unmetered
from runtree.analysis.spawns import missing_subagents
from runtree.model import Run, Totals


class Rollup(NamedTuple):
    session: str | None
    first: str  # the key of its first run
    title: str
    is_one_run: bool
    unread: int  # runs whose record or outline is damaged
    tries: Tries | None
    slices: Sequence[Slice]


def roll_up(
    family: Family, zone: Zone, among: Sequence[Run] | None = None, shares: dict[str, Share] | None = None
) -> Rollup:
    """Make a session's rollup.

    `family` is the whole session, with every outline that can be read. If it is only a part, `among` holds the
    subagents. `shares` holds, by run key, those that need not be worked out again, and is given the others.
    """
    runs, shares = family.runs, {} if shares is None else shares
    shares.update({run.key: share_of(Case(run, family), zone) for run in runs if run.key not in shares})

    def home(key: str) -> Slice:
        return slices[shares[key][0].day, shares[key][0].facets]

    parts: dict[tuple[int, Facets], list[Slice]] = defaultdict(list)
    for part in [*(part for run in runs for part in shares[run.key]), *sliced(concerns_of_session(family), zone)]:
        parts[part.day, part.facets].append(part)
    slices = {key: joined(alike) for key, alike in parts.items()}
    for run in runs:
        if family.parent(run) is None and not run.is_copy:
            part = home(run.key)
            part.turns += 1
            if (duration := run.duration) is not None:
                part.active_ms = (part.active_ms or 0) + duration
    for key, count in missing_subagents(runs, runs if among is None else among).items():
        home(key).totals = Totals.sum([home(key).totals, Totals(missing_subagents=count)])
    for run in unmetered(runs, among or ()):
        home(run.key).usage_unknown += 1
    session = next((run.session for run in runs if not run.damage), None)
    title, tries = session_title(runs), tries_in(family)
    return Rollup(session, runs[0].key, title, len(runs) == 1, family.unread, tries, list(slices.values()))
