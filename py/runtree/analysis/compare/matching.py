"""Pairing the items of two sequences."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

from runtree.analysis.diff import common_stretches as common_stretches

T = TypeVar("T")
Pair = tuple[T | None, T | None]


def in_order(a: Sequence[T], b: Sequence[T], likenesses: Iterable[Callable[[T], Sequence[Hashable]]]) -> list[Pair[T]]:
    """Pair the items of two sequences, keeping both orders. Each item appears once.

    A likeness gives an item's traits, and items that share one can be paired. Each likeness after the first only
    fills the gaps between the pairs made so far.
    """
    anchors = [(-1, -1), (len(a), len(b))]
    for traits in likenesses:
        found = []
        for (after_a, after_b), (before_a, before_b) in pairwise(anchors):
            if before_a - after_a > 1 and before_b - after_b > 1:
                found += _alike(
                    [(at, trait) for at in range(after_a + 1, before_a) for trait in traits(a[at])],
                    [(at, trait) for at in range(after_b + 1, before_b) for trait in traits(b[at])],
                )
        anchors = sorted(anchors + found)

    pairs: list[Pair[T]] = []
    for (after_a, after_b), (at_a, at_b) in pairwise(anchors):
        pairs += [(item, None) for item in a[after_a + 1 : at_a]]
        pairs += [(None, item) for item in b[after_b + 1 : at_b]]
        if at_a < len(a):
            pairs.append((a[at_a], b[at_b]))
    return pairs


def in_any_order(a: Sequence[T], b: Sequence[T], keys: Iterable[Callable[[T], Hashable]]) -> list[Pair[T]]:
    """Pair items by their keys, in any order.

    Earlier keys pair first. The items of `a` come in their order, and then what is left of `b`.
    """
    partners: dict[int, T] = {}
    left = dict(enumerate(b))
    for key in keys:
        if not left or len(partners) == len(a):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at, item in left.items():
            waiting[key(item)].append(at)
        for at, item in enumerate(a):
            if at not in partners and (candidates := waiting.get(key(item))):
                partners[at] = left.pop(candidates.popleft())
    return [*((item, partners.get(at)) for at, item in enumerate(a)), *((None, item) for item in left.values())]


def _alike(a: list[tuple[int, Hashable]], b: list[tuple[int, Hashable]]) -> list[tuple[int, int]]:
    """The positions to pair, given a list of (position, trait) for each side."""
    if not a or not b:
        return []
    found = [(-1, -1)]
    for start_a, start_b, length in common_stretches((trait for _, trait in a), (trait for _, trait in b)):
        for offset in range(length):
            at_a, at_b = a[start_a + offset][0], b[start_b + offset][0]
            if at_a > found[-1][0] and at_b > found[-1][1]:
                found.append((at_a, at_b))
    return found[1:]
