"""The words around a match."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, islice
from typing import NamedTuple

BEFORE = 28
AFTER = 120


class Excerpt(NamedTuple):
    before: str
    match: str
    after: str


def excerpt(text: str, wanted: str) -> Excerpt:
    if not (found := spans(text, wanted.casefold(), 1)):
        return Excerpt("", "", _flat(_cut(text, 0)))
    [(start, end)] = found
    before = "…" + text[start - BEFORE : start].lstrip("…") if start > BEFORE else text[:start]
    return Excerpt(_flat(before), _flat(text[start:end]), _flat(_cut(text, end)))


def excerpt_of_any(text: str, wanted: Sequence[str]) -> Excerpt:
    """An excerpt around the first wanted text that is found, or else from the beginning."""
    folded = text.casefold()
    return excerpt(text, next((each for each in wanted if each.casefold() in folded), ""))


def spans(text: str, needle: str, most: int) -> list[tuple[int, int]]:
    """The start and end of the first `most` matches of a case-folded needle."""
    folded = text.casefold()
    found = [match.span() for match in islice(re.finditer(re.escape(needle), folded), most)] if needle else []
    if found and len(folded) != len(text):
        # Folding has lengthened some letter, as it makes "ss" of "ß".
        starts = list(accumulate((len(letter.casefold()) for letter in text[: found[-1][1]]), initial=0))
        return [(bisect_left(starts, start), bisect_left(starts, end)) for start, end in found]
    return found


def _cut(text: str, start: int) -> str:
    """The text from `start`, with one ellipsis where it is cut, even if it was cut there before."""
    kept = text[start : start + AFTER]
    return kept.rstrip().rstrip("…") + "…" if start + AFTER < len(text) else kept


def _flat(text: str) -> str:
    return re.sub(r"\s+", " ", text)
