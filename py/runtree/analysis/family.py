"""Runs together with their outlines: what the analyses of a run, a session or a filter start from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from runtree.analysis.lineage import Forest
from runtree.model import Event, Lineage, Run


class Place(NamedTuple):
    """The address of a run, or of one event in it."""

    run: str  # its key
    event: str | None = None


@dataclass
class Family:
    runs: Sequence[Run]  # in display order; of a run and its descendants, that run is first
    forest: Forest  # has a node for each of them, and maybe more
    # By run key. A run is absent where the bound on reading was reached, and whoever shows the result says so.
    outlines: Mapping[str, Sequence[Event]] = field(default_factory=dict)
    # Turns that the first run follows, with their outlines. They are not counted, but they filled its context.
    behind: Sequence[tuple[Run, Sequence[Event]]] = ()

    @cached_property
    def by_key(self) -> dict[str, Run]:
        return {run.key: run for run in self.runs}

    @property
    def unread(self) -> int:
        return sum(run.key not in self.outlines for run in self.runs)

    def children(self, run: Run) -> list[Run]:
        return [self.by_key[key] for key in self.forest.nodes[run.key].children if key in self.by_key]

    def parent(self, run: Run) -> Run | None:
        node = self.forest.nodes[run.key]
        return self.by_key.get(node.parent) if node.state is Lineage.ATTACHED and node.parent else None
