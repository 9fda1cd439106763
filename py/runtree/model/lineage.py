"""Where a run stands in its session's tree."""

from dataclasses import dataclass, field
from enum import StrEnum


class Lineage(StrEnum):
    DUPLICATE_ID = "duplicate-id"
    ROOT = "root"
    MISSING_PARENT = "missing-parent"
    AMBIGUOUS_PARENT = "ambiguous-parent"
    CROSS_SESSION_PARENT = "cross-session-parent"
    PARENT_NOT_LOADED = "parent-not-loaded"
    CYCLE = "cycle"
    ATTACHED = "attached"


@dataclass(slots=True)
class Node:
    """A run's place in the tree, with no message text. Relatives are named by key, so that no walk needs to recurse."""

    key: str
    id: str | None
    group: str  # its session, or itself where it has none
    started_at: float | None
    state: Lineage = Lineage.ROOT
    parent: str | None = None  # the one stored run that has its parent's id; it sits under it only when attached
    depth: int = 0
    children: list[str] = field(default_factory=list)
