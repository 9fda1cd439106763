"""The difference between two texts: by line, and by word within the lines that changed."""

import re
from itertools import groupby
from typing import NamedTuple

from runtree.analysis.diff import common_stretches

# Matching needs a bit for each pair of items, and the page an element for each mark.
MOST_CHARACTERS = 500_000
MOST_LINES = 10_000
MOST_WORDS = 12_000
MOST_MARKS = 400
MOST_HUNKS = 120

# Scripts that are written without spaces are compared letter by letter.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(\s*)([^\W{_UNSPACED}]+|\S|\Z)")


class Piece(NamedTuple):
    text: str
    changed: bool


class Hunk(NamedTuple):
    """Whole lines, which are either all equal or all changed."""

    a: list[Piece]
    b: list[Piece]
    changed: bool


class Diff(NamedTuple):
    hunks: list[Hunk]
    is_equal: bool
    is_cut: bool  # the hunks stop before the texts do


def diff(a: str, b: str, among: int = 1) -> Diff:
    """Compare two texts.

    `among` is the number of diffs that are shown together, and share the bounds on marks and hunks.
    """
    lines_a, lines_b = (text[:MOST_CHARACTERS].splitlines(keepends=True)[:MOST_LINES] for text in (a, b))
    hunks: list[Hunk] = []
    at_a = at_b = 0
    words_left, marks_left = MOST_WORDS, MOST_MARKS // among
    for start_a, start_b, length in common_stretches(lines_a, lines_b):
        if start_a > at_a or start_b > at_b:
            old, new = "".join(lines_a[at_a:start_a]), "".join(lines_b[at_b:start_b])
            words_a, words_b = _WORD.findall(old), _WORD.findall(new)
            hunk = Hunk(_joined([Piece(old, True)]), _joined([Piece(new, True)]), True)
            if old and new and (size := len(words_a) + len(words_b)) <= words_left:
                finer, words_left = _by_word(words_a, words_b), words_left - size
                if (marks := sum(piece.changed for piece in finer.a + finer.b)) <= marks_left:
                    hunk, marks_left = finer, marks_left - marks
            hunks.append(hunk)
        if length:
            same = [Piece("".join(lines_a[start_a : start_a + length]), False)]
            hunks.append(Hunk(same, same, False))
        at_a, at_b = start_a + length, start_b + length
        if len(hunks) >= MOST_HUNKS // among:
            break
    is_cut = sum(map(len, lines_a[:at_a])) < len(a) or sum(map(len, lines_b[:at_b])) < len(b)
    return Diff(hunks, a == b, is_cut)


def _by_word(a: list[tuple[str, str]], b: list[tuple[str, str]]) -> Hunk:
    """Compare two lists of (space before, word). Only words are matched, since spaces would outvote them."""
    old: list[Piece] = []
    new: list[Piece] = []
    at_a = at_b = 0
    for start_a, start_b, length in common_stretches((word for _, word in a), (word for _, word in b)):
        old += _changed(a[at_a:start_a])
        new += _changed(b[at_b:start_b])
        after_change = start_a > at_a or start_b > at_b
        at_a, at_b = start_a + length, start_b + length
        for (space_a, word), (space_b, _) in zip(a[start_a:at_a], b[start_b:at_b], strict=True):
            respaced = space_a != space_b and not after_change
            old += Piece(space_a, respaced), Piece(word, False)
            new += Piece(space_b, respaced), Piece(word, False)
            after_change = False
    return Hunk(_joined(old), _joined(new), True)


def _changed(words: list[tuple[str, str]]) -> list[Piece]:
    text = "".join(space + word for space, word in words)
    marked = text.lstrip()
    return [Piece(text[: len(text) - len(marked)], False), Piece(marked, True)]


def _joined(pieces: list[Piece]) -> list[Piece]:
    groups = groupby((piece for piece in pieces if piece.text), lambda piece: piece.changed)
    return [Piece("".join(piece.text for piece in group), changed) for changed, group in groups]
