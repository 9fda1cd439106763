"""The session tree: which run sits under which, and why the others do not."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtree.model import Lineage, Node, Run


class Holder(NamedTuple):
    """The key and session of a stored run that has a given id, whether or not it is loaded."""

    key: str
    session: str | None


@dataclass(slots=True)
class Group:
    id: str
    session: str | None
    keys: list[str]  # all of its runs, in display order
    latest: float


@dataclass(slots=True)
class Forest:
    nodes: dict[str, Node]
    groups: dict[str, Group]  # newest first

    def in_order(self) -> Iterator[Node]:
        return (self.nodes[key] for group in self.groups.values() for key in group.keys)

    def ancestors(self, key: str) -> Iterator[Node]:
        """The runs that this one sits under, nearest first."""
        node = self.nodes[key]
        while node.state is Lineage.ATTACHED and node.parent:
            node = self.nodes[node.parent]
            yield node

    def family(self, key: str) -> list[Node]:
        """A run and all its descendants, in display order."""
        return _walk([key], self.nodes)


def group_of(run: Run | Holder) -> str:
    return f"run:{run.key}" if run.session is None else f"session:{run.session}"


def build_lineage(records: Iterable[Run], stored: Mapping[str, Sequence[Holder]] | None = None) -> Forest:
    """Build the session tree, in which every record has exactly one node.

    `stored` tells, for each id, which runs in the whole store have it; two are enough to show that it is repeated.
    Without it the records are taken to be the whole store.
    """
    runs = sorted(records, key=lambda run: (run.started_at or 0, run.id or "", run.key))
    holders = _holders(runs, stored or {})
    nodes = {run.key: Node(run.key, run.id, group_of(run), run.started_at) for run in runs}
    for run in runs:
        _place(run, holders, nodes)
    _mark_cycles(nodes)

    roots: dict[str, list[str]] = defaultdict(list)
    for node in nodes.values():
        if node.state is Lineage.ATTACHED and node.parent:
            nodes[node.parent].children.append(node.key)
        else:
            roots[node.group].append(node.key)

    newest = {nodes[run.key].group: run for run in runs}
    groups = [
        Group(group, run.session, _set_depths(_walk(roots[group], nodes), nodes), run.started_at or 0)
        for group, run in newest.items()
    ]
    groups.sort(key=lambda group: (-group.latest, group.id))
    return Forest(nodes, {group.id: group for group in groups})


def count_states(nodes: Iterable[Node]) -> Counter[Lineage]:
    """How many nodes are in each irregular state, such as a missing parent."""
    return Counter(node.state for node in nodes if node.state not in (Lineage.ROOT, Lineage.ATTACHED))


def _holders(runs: list[Run], stored: Mapping[str, Sequence[Holder]]) -> dict[str, dict[str, Holder]]:
    holders = defaultdict(dict, {run_id: {each.key: each for each in found} for run_id, found in stored.items()})
    for run in runs:
        if run.id is not None:
            holders[run.id][run.key] = Holder(run.key, run.session)
    return holders


def _place(run: Run, holders: dict[str, dict[str, Holder]], nodes: dict[str, Node]) -> None:
    node = nodes[run.key]
    parents = list(holders.get(run.parent_id, {}).values()) if run.id is not None and run.parent_id is not None else []
    if len(parents) == 1:
        node.parent = parents[0].key

    if run.id is not None and len(holders[run.id]) > 1:
        node.state = Lineage.DUPLICATE_ID
    elif run.id is None or run.parent_id is None:
        node.state = Lineage.ROOT
    elif not parents:
        node.state = Lineage.MISSING_PARENT
    elif len(parents) > 1:
        node.state = Lineage.AMBIGUOUS_PARENT
    elif group_of(parents[0]) != node.group or run.parent_session not in (None, run.session):
        node.state = Lineage.CROSS_SESSION_PARENT
    elif node.parent not in nodes:
        node.state = Lineage.PARENT_NOT_LOADED
    else:
        node.state = Lineage.ATTACHED


def _mark_cycles(nodes: dict[str, Node]) -> None:
    reached_from: dict[str, str] = {}
    for start, node in nodes.items():
        while node.key not in reached_from and node.state is Lineage.ATTACHED and node.parent:
            reached_from[node.key] = start
            node = nodes[node.parent]
        if reached_from.get(node.key) == start:
            while node.state is Lineage.ATTACHED and node.parent:
                node.state = Lineage.CYCLE
                node = nodes[node.parent]


def _walk(roots: list[str], nodes: dict[str, Node]) -> list[Node]:
    order, waiting = [], roots[::-1]
    while waiting:
        node = nodes[waiting.pop()]
        order.append(node)
        waiting += node.children[::-1]
    return order


def _set_depths(order: list[Node], nodes: dict[str, Node]) -> list[str]:
    for node in order:
        for child in node.children:
            nodes[child].depth = node.depth + 1
    return [node.key for node in order]
