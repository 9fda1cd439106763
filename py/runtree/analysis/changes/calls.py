"""The tool calls that change files or run commands, with as much of their content as the analysis needs."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple, Self

from runtree.analysis.family import Family, Place
from runtree.model import Action, Block, Change, Event, Flag, Part, Run


class EditOrCommand(NamedTuple):
    run: Run
    event: Event
    changes: Sequence[Change] = ()
    output: str = ""  # of a command, where it was read
    is_abandoned: bool = False  # on a branch that was rewound

    @classmethod
    def of(cls, run: Run, event: Event, content: Sequence[Block]) -> Self:
        results = [block.text for block in content if event.command and block.part in (Part.RESULT, Part.ERROR)]
        return cls(run, event, [block.change for block in content if block.change], "\n".join(results))

    @property
    def place(self) -> Place:
        return Place(self.run.key, self.event.id)


def is_own_call(event: Event) -> bool:
    """Whether an event changes a file or runs a command. An inherited one counts only in the session that made it."""
    return event.action in (Action.CHANGE, Action.RUN) and not event.flags & Flag.INHERITED


def in_order(family: Family, calls_by_run: Iterable[Sequence[EditOrCommand]]) -> list[EditOrCommand]:
    """The calls of several runs by the time at which they ended. Those of one run keep their order."""
    timed: list[tuple[float, EditOrCommand]] = []
    time = 0.0
    for calls in filter(None, calls_by_run):
        run = calls[0].run
        time = run.started_at or time
        is_abandoned = _is_abandoned(family, run)
        for call in calls:
            time = max(time, call.event.ended_at or call.event.started_at or 0)
            timed.append((time, call._replace(is_abandoned=is_abandoned)))
    return [call for _, call in sorted(timed, key=itemgetter(0))]


def _is_abandoned(family: Family, run: Run | None) -> bool:
    while run and not run.rewound:
        run = family.parent(run)
    return run is not None
