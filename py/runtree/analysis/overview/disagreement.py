"""Finding a task whose runs took different paths. Only the task with which a session opens is looked at."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from runtree.analysis.family import Family
from runtree.analysis.variants.answers import Answer
from runtree.analysis.variants.attempts import attempts_of
from runtree.analysis.variants.paths import path_of, trails_of

FEWEST_RUNS = 3  # two are a case for Compare


class Tries(NamedTuple):
    """A session's attempts at the task that it opens with."""

    task: int
    key: str  # of the first
    paths: Sequence[str]
    results: Sequence[str]  # their distinct scores and outcomes


class Disagreement(NamedTuple):
    key: str  # of one of its runs
    title: str
    runs: int
    paths: int
    variants: Answer | None = None  # where the runs are few enough to be compared at once


def tries_in(session: Family) -> Tries | None:
    turns = [run for run in session.runs if not (run.is_copy or session.parent(run))]
    first = min(turns, key=lambda run: (run.started_at or 0, run.id or "", run.key), default=None)
    alike = attempts_of(session, [run for run in turns if first and run.title == first.title])
    trails = trails_of(session, (run for each in alike for run in each.runs))
    paths = [(each, path) for each in alike if (path := path_of(each, session, trails))]
    if not paths or not (task := trails[paths[0][0].first.key].task):
        return None
    own = [(each, path) for each, path in paths if trails[each.first.key].task == task]
    results = sorted({f"{each.status} {each.graded.score}" for each, _ in own})
    checksum = zlib.crc32(task.encode(errors="surrogatepass"))
    return Tries(checksum, own[0][0].first.key, [path[:8] for _, path in own], results)


def disagreement(sessions: Iterable[tuple[str, Tries]]) -> Disagreement | None:
    """The task whose runs disagree most tellingly, given each session's title and tries.

    A task with mixed results goes first, and then the one with most runs.
    """
    by_task: dict[int, list[tuple[str, Tries]]] = defaultdict(list)
    for session in sessions:
        by_task[session[1].task].append(session)
    found = []
    for held in by_task.values():
        if len(held) == 1 and len(held[0][1].paths) < FEWEST_RUNS:
            continue
        paths = Counter(path for _, tries in held for path in tries.paths)
        if len(paths) > 1 and paths.total() >= FEWEST_RUNS:
            is_mixed = len({result for _, tries in held for result in tries.results}) > 1
            key, title = min((tries.key, title) for title, tries in held)
            found.append((is_mixed, paths.total(), Disagreement(key, title, paths.total(), len(paths))))
    return max(found)[2] if found else None
