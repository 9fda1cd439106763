"""Any builder format's threads, put together again from stored runs, some of which the user may have deleted.

A whole file of lines is given back to the format's own reader. A thread that lacks runs, and one from a document or
a database, opens with a line that says whose it is, and is read by the builder alone.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from runtree.formats.builder.items import Thread
from runtree.formats.builder.links import relatives_in
from runtree.formats.builder.reading import Circumstances
from runtree.formats.builder.side_files import is_side_record
from runtree.formats.endings import FOLLOWED_MARK
from runtree.formats.reassembly import Kept, Original, files_of, is_placeholder, placeholder
from runtree.formats.source import Source
from runtree.model import Run, Status

TimeOf = Callable[[bytes], float | None]  # of a record


def reassemble(session: Sequence[Kept], time_of: TimeOf = lambda _: None) -> Iterator[Original]:
    """The threads of a session's stored runs.

    `time_of` matters only where subagents are written in their parent's file.
    """
    homes = {kept.run.thread or "" for kept in session if not _is_inline(kept.run)}

    def home_of(run: Run) -> str:
        thread = run.thread or ""
        if not _is_inline(run):
            return thread
        return max(
            (home for home in homes if thread.startswith(f"{home}/")), key=len, default=thread.rpartition("/")[0]
        )

    for runs in files_of(session, home_of):
        yield Original(runs, _lines(runs, home_of(runs[0].run), time_of))


def states_thread(source: Source) -> bool:
    return source.is_reassembled and is_placeholder(source.head) and "thread" in source.opening[0]


def stated(first: dict[str, Any]) -> tuple[Thread, Circumstances]:
    return Thread(**first["thread"]), Circumstances(**first["circumstances"])


def _is_inline(run: Run) -> bool:
    """Whether a run is a subagent written inside its parent's file. Only such a run has no branch point."""
    return run.branch_point is None


def _lines(runs: Sequence[Kept], home: str, time_of: TimeOf) -> Iterator[bytes]:
    turns = [kept for kept in runs if not _is_inline(kept.run)] or runs
    present = {None, *(kept.run.recorded_id for kept in runs)}
    told = Circumstances(
        is_rewritten=bool(runs[0].run.revision),
        numbers=[kept.run.position for kept in runs],
        after_deleted={str(kept.run.position): kept.run.follows for kept in runs if kept.run.follows not in present},
        is_followed=FOLLOWED_MARK in turns[-1].marks,
    )
    is_stated = told.is_rewritten or told.is_followed or told.numbers[-1] != len(runs)
    if is_stated:
        thread = _thread([kept.run for kept in turns], home)
        yield placeholder({"thread": thread._asdict(), "circumstances": told._asdict()})
    in_order = (record for kept in runs for record in kept.records())
    records = in_order if len(turns) == len(runs) else _interleaved(runs, time_of)
    yield from (record for record in records if is_stated or not is_side_record(record))


def _interleaved(runs: Sequence[Kept], time_of: TimeOf) -> Iterator[bytes]:
    """Puts subagents' records back among their parent's, by time. Whatever the times, the runs begin in their order."""
    waiting: list[tuple[float, int, int, bytes]] = []
    latest: dict[str | None, float] = {}  # by thread
    begun = 0.0
    for number, kept in enumerate(runs):
        time = max(begun, latest.get(kept.run.thread, 0))
        for place, record in enumerate(kept.records()):
            latest[kept.run.thread] = time = max(time, time_of(record) or 0)
            if place == 0:
                begun = time
            heapq.heappush(waiting, (time, number, place, record))
        while waiting and waiting[0][0] <= begun:
            yield heapq.heappop(waiting)[-1]
    yield from (each[-1] for each in sorted(waiting))


def _thread(runs: list[Run], home: str) -> Thread:
    first = runs[0]
    links = first.links
    assert links
    thread = Thread(home, links.session or "", first.project, first.model, first.started_at)
    thread = thread._replace(is_complete=any(run.status is Status.UNKNOWN for run in runs))
    if links.copy_rank:
        copied = (run.ended_at or run.started_at or 0 for run in runs if run.inherited)
        thread = thread._replace(copies_until=max(copied, default=0) + 0.001)
    if _is_inline(first):
        return thread
    parent, call, known_as = relatives_in(links, first.source)
    return thread._replace(agent=first.agent, parent=parent, call=call, known_as=known_as)
