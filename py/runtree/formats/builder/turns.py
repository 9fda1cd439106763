"""Deals a thread's records out to runs: its own turns, and those of the subagents that are written among them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from runtree.formats.builder.draft import Written
from runtree.formats.builder.items import Call, End, Failure, Item, Prompt, Request, Response, Result, Start
from runtree.model import Flag

_WORK = (Request, Response, Call, Result, Failure)


@dataclass(slots=True, eq=False)
class RunRecords:
    """The records of one run."""

    agent: str | None = None
    written: list[Written] = field(default_factory=list)
    ids: set[str | None] = field(default_factory=set)  # of its records
    opening: Written | None = None  # with none, it holds only what precedes a run
    number: int = 0  # counts the runs of the file as they open
    has_begun: bool = False  # it has a task or work, so another prompt is another run
    has_ended: bool = False
    followed: bool = False

    def is_ended_by(self, written: Written) -> bool:
        entry = written.entry
        if self.opening is None or (entry.id and entry.id in self.ids):
            return False
        return any(isinstance(item, Start) or (self.has_begun and _is_task(item)) for item in entry.items)

    def add(self, written: Written) -> None:
        self.written.append(written)
        self.ids.add(written.entry.id)
        for item in written.entry.items:
            begins = _is_task(item) or (isinstance(item, _WORK) and not item.flags & Flag.SIDE_CALL)
            if self.opening is None and (begins or isinstance(item, Start)):
                self.opening = written
            self.has_begun |= begins
            self.has_ended = isinstance(item, End) or (self.has_ended and not begins)


class Turns:
    """Holds runs back until no later record can belong to them."""

    def __init__(self, count: int = 0, numbers: Iterable[int] = ()) -> None:
        """Start counting after `count` runs. `numbers` are for the next ones, if they do not simply count on."""
        self._numbers = iter(numbers)
        self.count = count
        self._held: list[RunRecords] = []
        self._open: dict[str | None, RunRecords] = {}
        self._heard: set[str | None] = set()  # the agents that have written since the last turn began

    @property
    def is_holding(self) -> bool:
        return bool(self._open)

    def release_before(self, written: Written) -> list[RunRecords]:
        """The runs that are final if this record comes next: all that are held, or none."""
        main = self._open.get(None)
        if written.entry.agent or main is None or not main.is_ended_by(written):
            return []
        heard, self._heard = self._heard, set()
        # A subagent may outlive the turn that launched it. One that is silent for a whole turn has died.
        if any(agent and not self._open[agent].has_ended for agent in heard):
            return []
        return self.release(followed=True)

    def add(self, written: Written) -> None:
        agent = written.entry.agent
        turn = self._open.get(agent)
        if turn and turn.is_ended_by(written):
            turn.followed, turn = True, None
        if turn is None:
            turn = self._open[agent] = RunRecords(agent)
        turn.add(written)
        self._heard.add(agent)
        # Whatever names a subagent opens its run, or its records could be in none.
        turn.opening = turn.opening or (written if agent else None)
        if turn.opening and not turn.number:
            self.count = turn.number = next(self._numbers, self.count + 1)
            self._held.append(turn)

    def release(self, followed: bool) -> list[RunRecords]:
        for turn in self._open.values():
            turn.followed = followed
        held, self._held, self._open = self._held, [], {}
        return held


def _is_task(item: Item) -> bool:
    return isinstance(item, Prompt) and item.begins_run
