"""Two texts side by side, with the words that differ marked."""

import re
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.compare.words import diff
from runtree.views.rendering import render

CONTEXT_LINES = 2
SHORTEST_FOLD = 3

_HUNK_HEADER = re.compile(r"^(@@ -\d.*)\n", re.MULTILINE)


class Equal(NamedTuple):
    """Lines that both texts have. Only those next to a change are in view."""

    before: str
    folded: str
    after: str
    folded_lines: int


def side_by_side(a: str, b: str, among: int = 1, heading: str = "") -> Markup:
    found = diff(a, b, among)
    last = len(found.hunks) - 1
    hunks = [
        hunk if hunk.changed else _equal(hunk.a[0].text, CONTEXT_LINES * (at > 0), CONTEXT_LINES * (at < last))
        for at, hunk in enumerate(found.hunks)
    ]
    return render("common/diff.html", hunks=hunks, is_cut=found.is_cut, heading=heading)


def patch_side_by_side(patch: str) -> Markup | None:
    """Draws a patch in two columns, each hunk under its line numbers.

    None for a patch that has no numbers, or that does not both remove and add.
    """
    opening, *pieces = _HUNK_HEADER.split(patch)
    if opening or "\n-" not in patch or "\n+" not in patch:
        return None
    return Markup().join(
        side_by_side(_side(body, "-"), _side(body, "+"), len(pieces) // 2, header)
        for header, body in zip(pieces[::2], pieces[1::2], strict=True)
    )


def _side(hunk: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk.removesuffix("\n").split("\n") if line[:1] in (sign, " ", ""))


def _equal(text: str, before: int, after: int) -> Equal:
    lines = text.splitlines(keepends=True)
    stop = len(lines) - after
    if stop - before < SHORTEST_FOLD:
        return Equal(text, "", "", 0)
    return Equal("".join(lines[:before]), "".join(lines[before:stop]), "".join(lines[stop:]), stop - before)
