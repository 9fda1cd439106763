"""Two texts side by side, with the words that differ marked."""

from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.compare.words import diff
from runtree.views.rendering import render

CONTEXT_LINES = 2
SHORTEST_FOLD = 3


class Equal(NamedTuple):
    """Lines that both texts have. Only those next to a change are in view."""

    before: str
    folded: str
    after: str
    folded_lines: int


def side_by_side(a: str, b: str, among: int = 1) -> Markup:
    found = diff(a, b, among)
    last = len(found.hunks) - 1
    hunks = [
        hunk if hunk.changed else _equal(hunk.a[0].text, CONTEXT_LINES * (at > 0), CONTEXT_LINES * (at < last))
        for at, hunk in enumerate(found.hunks)
    ]
    return render("diff.html", hunks=hunks, is_cut=found.is_cut)


def _equal(text: str, before: int, after: int) -> Equal:
    lines = text.splitlines(keepends=True)
    stop = len(lines) - after
    if stop - before < SHORTEST_FOLD:
        return Equal(text, "", "", 0)
    return Equal("".join(lines[:before]), "".join(lines[before:stop]), "".join(lines[stop:]), stop - before)
