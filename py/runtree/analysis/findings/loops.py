"""The same call made again and again. Waiting is no loop, and neither is looking at something between waits."""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from runtree.analysis.findings.rule import Evidence, Fact, Figures, Rule, Words
from runtree.model import Action, Event, Flag, Kind, Status

LOOP_REPEATS = 3
LONGEST_CYCLE = 3
WINDOW = LOOP_REPEATS * LONGEST_CYCLE

# Only where a shell takes it for a command: `grep sleep` waits for nothing.
_SLEEP = re.compile(
    r"""(?:^|[;&\n({]|\|\||sh -l?c ['"])[ \t]*(?:(?:do|then|else) +)?(?:[\w/]*/)?(?:sleep|Start-Sleep) """
)


class Loop(NamedTuple):
    rounds: list[Event]  # the first call of each
    cycle: int  # how many calls a round has


def loops(events: Sequence[Event]) -> Iterator[Loop]:
    """Find the loops among the events of one run."""
    tools = (Kind.TOOL, Kind.SPAWN)
    calls = [event for event in events if event.kind in tools]
    for loop in chain(_cycles(calls), _vain_attempts(calls)):
        # Equal calls that one step makes together are a fan-out.
        if len({event.step or event.id for event in loop.rounds}) >= LOOP_REPEATS:
            yield loop


def has_loop(events: Sequence[Event], *, within_window: bool = False) -> bool:
    """Whether these events hold a loop.

    With `within_window`, each `WINDOW` of calls is judged alone, so that a run that grows in place needs only its last
    few.
    """
    calls = [event for event in events if event.is_tool_call]
    if len(set(map(_signature, calls))) > len(calls) - (LOOP_REPEATS - 1):
        return False
    if not within_window:
        return any(loops(calls))
    return any(has_loop(calls[max(end - WINDOW, 0) : end]) for end in range(LOOP_REPEATS, len(calls) + 1))


def _is_wait(call: Event) -> bool:
    return call.status is not Status.FAILED and (call.action is Action.WAIT or bool(_SLEEP.search(call.command)))


def _signature(call: Event) -> object:
    """What makes two calls equal. One with no recorded arguments equals no other, and nor does an implied launch."""
    is_implied = call.kind is Kind.SPAWN and call.flags & Flag.UNCOUNTED
    return call.name, call.digest if call.digest and not is_implied else call.id


def _cycles(calls: list[Event]) -> Iterator[Loop]:
    """Find a call, or a short cycle of calls, that is repeated with no other between."""
    signatures = list(map(_signature, calls))
    for cycle in range(1, LONGEST_CYCLE + 1):
        for start, end in _streaks(map(operator.eq, signatures, signatures[cycle:]), cycle * (LOOP_REPEATS - 1)):
            if not any(map(_is_wait, calls[start : end + cycle])):
                yield Loop(calls[start : end + 1 : cycle], cycle)


def _vain_attempts(calls: list[Event]) -> Iterator[Loop]:
    """Find a call that keeps failing while nothing else that is tried succeeds. Waits are ignored."""
    failed = Status.FAILED
    if sum(call.status is failed for call in calls) < LOOP_REPEATS:
        return
    tried = [call for call in calls if not _is_wait(call)]
    for start, end in _streaks([call.status is failed for call in tried], LOOP_REPEATS):
        attempts = defaultdict(list)
        for call in tried[start:end]:
            attempts[_signature(call)].append(call)
        yield Loop(max(attempts.values(), key=len), 1)


def _streaks(truths: Iterable[bool], shortest: int) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch of at least `shortest` true values.

    A regular expression finds that far sooner than a loop would.
    """
    return (streak.span() for streak in re.finditer(b"\1{%d,}" % shortest, bytes(truths)))


def _find(evidence: Evidence) -> Iterator[Fact]:
    for case in evidence.cases:
        for loop in loops(case.events):
            yield Fact(case.run, loop.rounds[0], times=len(loop.rounds), particulars=loop)


def _word(fact: Fact, figures: Figures) -> Words:
    calls = "call" if fact.particulars.cycle == 1 else f"{fact.particulars.cycle} calls"
    return Words(f"The same {calls} {figures.number(fact.times)} times in a loop", "It begins")


RULE = Rule("loop", _find, _word, merge=lambda facts: max(facts, key=lambda fact: fact.times))
