"""The diff algorithm that every view uses. Its time and memory are linear in its input, however repetitive that is."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

# Exact matching needs a bit for each pair of items.
MOST_PAIRS = 10_000**2
SLICE = 2_000
CONTEXT_LINES = 3

Stretch = tuple[int, int, int]  # start in a, start in b, length


class Hunk(NamedTuple):
    """Changes that lie close together, with the lines around them."""

    old: range  # of the lines that it covers, counted from 0
    new: range
    lines: list[str]  # each after its sign: " ", "-" or "+"

    @property
    def header(self) -> str:
        """The `@@` line of a unified diff. Its numbers are true only where whole files were compared."""
        old, new = (f"{side.start + bool(side)},{len(side)}" for side in (self.old, self.new))
        return f"@@ -{old} +{new} @@"


def common_stretches(a: Iterable[Hashable], b: Iterable[Hashable]) -> list[Stretch]:
    """A common subsequence, closed by an empty stretch at the end of both sides.

    Up to `MOST_PAIRS` it is a longest one. Beyond that it may miss equal items, but never pairs unequal ones.
    Not difflib, which takes cubic time on repetitive input, such as a run that is stuck in a loop.
    """
    # The library compares hashes. Numbering the items rules out collisions.
    numbers: dict[Hashable, int] = {}
    old = [numbers.setdefault(item, len(numbers)) for item in a]
    new = [numbers.setdefault(item, len(numbers)) for item in b]
    found: list[Stretch] = []
    for (from_a, from_b), (to_a, to_b) in pairwise(_cuts(old, new)):
        for block in LCSseq.editops(old[from_a:to_a], new[from_b:to_b]).as_matching_blocks()[:-1]:
            _extend(found, from_a + block.a, from_b + block.b, block.size)
    return [*found, (len(old), len(new), 0)]


def hunks(old: Sequence[str], new: Sequence[str], context: int = CONTEXT_LINES) -> list[Hunk]:
    """The hunks that turn the old lines into the new.

    Lines are compared and returned as given, with or without their ends.
    """
    groups: list[list[tuple[range, range]]] = []
    for removed, added in _changes(old, new):
        if not groups or removed.start - groups[-1][-1][0].stop > 2 * context:
            groups.append([])
        groups[-1].append((removed, added))
    return [_hunk(group, old, new, context) for group in groups]


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    at_old = at_new = 0
    for start_old, start_new, length in common_stretches(old, new):
        if start_old > at_old or start_new > at_new:
            yield range(at_old, start_old), range(at_new, start_new)
        at_old, at_new = start_old + length, start_new + length


def _hunk(changes: list[tuple[range, range]], old: Sequence[str], new: Sequence[str], context: int) -> Hunk:
    (first_old, first_new), (last_old, last_new) = changes[0], changes[-1]
    before, after = min(context, first_old.start), min(context, len(old) - last_old.stop)
    lines, at = [], first_old.start - before
    for removed, added in changes:
        lines += [f" {line}" for line in old[at : removed.start]]
        lines += [f"-{old[each]}" for each in removed] + [f"+{new[each]}" for each in added]
        at = removed.stop
    lines += [f" {line}" for line in old[at : at + after]]
    return Hunk(
        range(first_old.start - before, at + after), range(first_new.start - before, last_new.stop + after), lines
    )


def _extend(found: list[Stretch], start_a: int, start_b: int, length: int) -> None:
    """Add a stretch, or lengthen the last one if this continues it."""
    if found:
        last_a, last_b, last_length = found[-1]
        if (last_a + last_length, last_b + last_length) == (start_a, start_b):
            found[-1] = last_a, last_b, last_length + length
            return
    found.append((start_a, start_b, length))


def _cuts(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """The positions at which to cut both sides, so that the pieces are equal or else small enough to match exactly."""
    if len(a) * len(b) <= MOST_PAIRS:
        return [(0, 0), (len(a), len(b))]
    head = _equal_opening(a, b)
    tail = _equal_opening(a[head:][::-1], b[head:][::-1])
    end_a, end_b = len(a) - tail, len(b) - tail
    marks = [(head + at_a, head + at_b) for at_a, at_b in _landmarks(a[head:end_a], b[head:end_b])]
    cuts = [(0, 0)]
    for (from_a, from_b), (to_a, to_b) in pairwise([(head, head), *marks, (end_a, end_b)]):
        size_a, size_b = to_a - from_a, to_b - from_b
        slices = 1 if size_a * size_b <= MOST_PAIRS else max(size_a, size_b) // SLICE
        cuts += [(from_a + size_a * at // slices, from_b + size_b * at // slices) for at in range(slices)]
    return [*cuts, (end_a, end_b), (len(a), len(b))]


def _equal_opening(a: list[int], b: list[int]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(a, b, strict=False)) if one != other)
    return next(differing, min(len(a), len(b)))


def _landmarks(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """The positions of items that each side has once: the most that keep their order, thinned to a few a slice."""
    in_a, in_b = Counter(a), Counter(b)
    places = {item: at for at, item in enumerate(b) if in_a[item] == in_b[item] == 1}
    ends: list[int] = []  # for each length, the lowest place in b at which a rising series ends
    ranked = []
    for at_a, item in enumerate(a):
        if (at_b := places.get(item)) is not None:
            rank = bisect_left(ends, at_b)
            ends[rank : rank + 1] = [at_b]
            ranked.append((rank, at_a, at_b))
    series: list[tuple[int, int]] = []
    for rank, at_a, at_b in reversed(ranked):
        if rank == len(ends) - len(series) - 1:
            series.append((at_a, at_b))
    # The first and the last landmark of each square stay, so no gap between them grows by more than a square.
    squares: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for at_a, at_b in reversed(series):
        squares.setdefault((at_a // SLICE, at_b // SLICE), []).append((at_a, at_b))
    return [place for square in squares.values() for place in (square[0], square[-1])]
