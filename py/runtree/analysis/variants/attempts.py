"""What is grouped: a run with its subagents or, in an evaluation, a whole conversation."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from runtree.analysis.family import Family
from runtree.analysis.lineage import Forest, group_of
from runtree.analysis.sessions import summarise
from runtree.model import Event, Run, Status, Totals
from runtree.model.totals import sum_known


@dataclass
class Attempt:
    turns: list[Run]  # more than one only in an evaluation, which sets its task and its grade for a conversation
    runs: list[Run]  # those and their descendants, in display order

    @classmethod
    def of(cls, turns: list[Run], among: Family) -> Self:
        return cls(turns, [among.by_key[node.key] for turn in turns for node in among.forest.family(turn.key)])

    @property
    def first(self) -> Run:
        return self.turns[0]

    @property
    def status(self) -> Status:
        return self.turns[-1].status

    @property
    def graded(self) -> Run:
        """The turn that holds the score, if any does."""
        return next((turn for turn in self.turns if turn.score), self.first)

    @property
    def duration(self) -> float | None:
        return sum_known(turn.duration for turn in self.turns)

    @cached_property
    def totals(self) -> Totals:
        """The totals of all its runs. Inherited work is included, as in Compare."""
        if len(self.runs) == 1 and not (self.first.inherited or self.first.spawns):
            return self.first.totals
        return Totals.sum([summarise(self.runs).totals, *(run.inherited for run in self.runs if run.inherited)])

    def holds(self, key: str) -> bool:
        return any(turn.key == key for turn in self.turns)


def attempts_of(among: Family, chosen: Iterable[Run] | None = None) -> list[Attempt]:
    """The attempts that the chosen runs make, oldest first.

    By default the top-level runs are chosen. A copy only repeats a run, and is left out.
    """
    conversations = {group_of(run): _turns(among, run) for run in among.runs if run.task_key and not among.parent(run)}
    runs = [run for run in among.runs if not among.parent(run)] if chosen is None else list(chosen)
    keys, found = {run.key for run in runs}, dict[str, Attempt]()
    for run in runs:
        if run.is_copy or any(node.key in keys for node in among.forest.ancestors(run.key)):
            continue
        turns = [run] if among.parent(run) else conversations.get(group_of(run), [run])
        if turns[0].key not in found:
            found[turns[0].key] = Attempt.of(turns, among)
    return sorted(found.values(), key=lambda each: (each.first.started_at or 0, each.first.id or "", each.first.key))


def may_share_task(run: Run, other: Run) -> bool:
    """Whether two runs may have the same task, as far as their records tell.

    A title is only the beginning of a long prompt.
    """
    if run.task_key:
        return other.task_key == run.task_key
    return other.title == run.title if run.title else other.key == run.key


def as_one_run(attempt: Attempt, among: Family) -> Family:
    """An attempt as a family that Compare can take.

    A conversation becomes one run, whose steps are numbered on from turn to turn.
    """
    first, nodes = attempt.first, among.forest.nodes
    if len(attempt.turns) == 1:
        return Family(attempt.runs, among.forest, among.outlines)
    events: list[Event] = []
    for turn in attempt.turns:
        before = max((event.step or 0 for event in events), default=0)
        events += [replace(event, step=event.step and event.step + before) for event in among.outlines[turn.key]]
    top = replace(nodes[first.key], children=[key for turn in attempt.turns for key in nodes[turn.key].children])
    forest = Forest({run.key: nodes[run.key] for run in attempt.runs} | {first.key: top}, {})
    return Family(attempt.runs, forest, {**among.outlines, first.key: events})


def _turns(among: Family, run: Run) -> list[Run]:
    session = (among.by_key[key] for key in among.forest.groups[group_of(run)].keys if key in among.by_key)
    return [each for each in session if not among.parent(each)]
