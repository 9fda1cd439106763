"""Cuts a file into the stretch of lines of each run."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from runtree.formats.harness.entries import is_repair
from runtree.formats.rollout import Entry, unwrap
from runtree.formats.source import Line

START = "event/run_started"

_ENDS = frozenset({"event/run_succeeded", "event/run_failed", "event/run_cancelled"})
_REQUESTS = frozenset({"event/model_requested", "event/model_completed"})


@dataclass(slots=True)
class Stretch:
    lines: list[Line] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    started: bool = False
    ended: bool = False
    followed: bool = False
    settled: bool = False  # no later line can change it
    handed_back: list[int] = field(default_factory=list)  # the numbers of lines in it that are the previous run's


def split(lines: Iterable[Line], skipped: Collection[int]) -> Iterator[Stretch]:
    """Cut lines into the stretch of each run.

    A resume answers the calls that the run before it left open, so that run is held back until the next request.
    """
    held, current = None, Stretch(handed_back=list(skipped))
    for line in lines:
        if line.number in skipped:
            continue
        entry = unwrap(line.record)
        kind = entry.kind
        if (current.started and kind in ("turn_context", START)) or (current.ended and kind in _REQUESTS):
            yield from _release(held)
            current.followed = True
            held, current = current, Stretch()
        owner = current
        if kind in _REQUESTS:
            # It repeats the whole history. Its line keeps that, and reading needs none of it.
            entry.payload.pop("request", None)
            current.started = True
            yield from _release(held)
            held = None
        elif kind == START:
            current.started = True
        elif kind in _ENDS:
            current.started = current.ended = True
        elif held and is_repair(entry):
            owner = held
            current.handed_back.append(line.number)
        owner.lines.append(line)
        owner.entries.append(entry)
    yield from (stretch for stretch in (held, current) if stretch and stretch.started)


def _release(held: Stretch | None) -> Iterator[Stretch]:
    if held:
        held.settled = True
        yield held
