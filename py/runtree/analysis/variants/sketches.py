"""A path in short: its tools in order, with repeats counted and differences marked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from runtree.analysis.compare.alignment import Comparison, Stage
from runtree.analysis.compare.steps import Outcome

MOST_STROKES = 9
LEAD_IN = 2  # strokes that are kept before the first difference


class StrokeKind(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    SKIPPED = "skipped"  # only the other path has it
    ELIDED = "elided"


class Stroke(NamedTuple):
    """Steps in a row that call the same tools, or else steps that are left out."""

    tools: Sequence[tuple[str, int]]  # each with how many such calls one step makes
    has_failed: bool
    kind: StrokeKind
    steps: int = 1


def sketch(comparison: Comparison) -> list[Stroke]:
    """B's path in a few strokes. A long one keeps its start, its first difference from A, and its end."""
    strokes = [stroke._replace(steps=len(list(same))) for stroke, same in groupby(_strokes(comparison))]
    if len(strokes) <= MOST_STROKES:
        return strokes
    first = next((at for at, stroke in enumerate(strokes) if stroke.kind is not StrokeKind.SAME), 0)
    start = max(min(first - LEAD_IN, len(strokes) - MOST_STROKES + 2), 1)
    kept = {0, *range(start, start + MOST_STROKES - 3), len(strokes) - 1}
    found = []
    for is_kept, stretch in groupby(enumerate(strokes), lambda each: each[0] in kept):
        part = [stroke for _, stroke in stretch]
        steps = sum(stroke.steps for stroke in part if stroke.kind is not StrokeKind.SKIPPED)
        if is_kept or len(part) == 1:
            found += part
        else:
            found.append(Stroke((), False, StrokeKind.ELIDED, steps))
    return found


def _strokes(comparison: Comparison) -> Iterator[Stroke]:
    # A difference inside a subagent marks the step that launched it.
    marked = {id(row) for position in comparison.differences for row in comparison.path(position)}
    for row in comparison.rows:
        own = row.b.deeds if row.b else ()
        deeds = own or (row.a.deeds if row.a else ())
        if row.stage is Stage.STEP and not row.depth and deeds:
            kind = StrokeKind.CHANGED if id(row) in marked else StrokeKind.SAME
            has_failed = any(deed.outcome is Outcome.FAILED for deed in own)
            tools = list(Counter(deed.tool for deed in deeds).items())
            yield Stroke(tools, has_failed, kind if own else StrokeKind.SKIPPED)
