"""Which rows the session tree shows, given what is expanded and what a filter matches."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from runtree.analysis.lineage import Forest, Group
from runtree.analysis.spawns import missing_subagents
from runtree.model import Node, Run


class Branch(NamedTuple):
    """The tokens, failures and missing subagents of a run together with its loaded descendants."""

    tokens: int | None
    fails_below: bool
    missing_subagents: int = 0


def with_ancestors(forest: Forest, matches: Collection[str]) -> set[str]:
    """The matches and all their ancestors, so that a filter never makes an orphan."""
    kept = set()
    for key in matches:
        kept.add(key)
        for ancestor in forest.ancestors(key):
            if ancestor.key in kept:
                break
            kept.add(ancestor.key)
    return kept


def visible_nodes(
    forest: Forest, group: Group, is_open: Callable[[str], bool], kept: Collection[str] | None
) -> list[Node]:
    shown, hidden_below = [], None
    for key in group.keys:
        node = forest.nodes[key]
        if (hidden_below is None or node.depth <= hidden_below) and (kept is None or key in kept):
            shown.append(node)
            hidden_below = node.depth if node.children and not is_open(key) else None
    return shown


def branches(forest: Forest, keys: Sequence[str], runs: Mapping[str, Run]) -> dict[str, Branch]:
    """Sum up each run with its descendants.

    `keys` must be in display order, so that going backwards meets children before their parents.
    """
    found: dict[str, Branch] = {}
    members = [runs[key] for key in keys]
    missing = missing_subagents(members, members)
    for key in reversed(keys):
        tokens, fails_below = runs[key].totals.tokens, False
        for child in forest.nodes[key].children:
            if (below := found[child].tokens) is not None:
                tokens = (tokens or 0) + below
            fails_below = fails_below or found[child].fails_below or runs[child].has_failures
        missing_below = sum(found[child].missing_subagents for child in forest.nodes[key].children)
        found[key] = Branch(tokens, fails_below, missing.get(key, 0) + missing_below)
    return found
