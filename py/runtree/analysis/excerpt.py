"""The words around a match."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

BEFORE = 28
AFTER = 120


class Excerpt(NamedTuple):
    before: str
    match: str
    after: str


def excerpt(text: str, wanted: str) -> Excerpt:
    folded, needle = text.casefold(), wanted.casefold()
    start = folded.find(needle)
    if start < 0:
        return Excerpt("", "", _flat(text[:AFTER]))
    end = start + len(needle)
    if len(folded) != len(text):
        # Folding has lengthened some letter, as it makes "ss" of "ß".
        start, end = (bisect_left(range(len(text)), at, key=lambda n: len(text[:n].casefold())) for at in (start, end))
    before = ("…" if start > BEFORE else "") + text[max(start - BEFORE, 0) : start]
    after = text[end : end + AFTER] + ("…" if end + AFTER < len(text) else "")
    return Excerpt(_flat(before), _flat(text[start:end]), _flat(after))


def excerpt_of_any(text: str, wanted: Sequence[str]) -> Excerpt:
    """Around the first of these that the text has, or else its beginning."""
    folded = text.casefold()
    return excerpt(text, next((each for each in wanted if each.casefold() in folded), ""))


def _flat(text: str) -> str:
    return re.sub(r"\s+", " ", text)
