"""Finding any of many words in a text, at a cost that hardly grows with their number.

Thousands of tokens may share their first hundred characters, so they are kept sorted and found by bisection.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby

_FIRST_PROBE = 64


class Lexicon:
    def __init__(self, words: Iterable[str], shortest_start: int) -> None:
        """Index the words.

        A word is looked for wherever that many of its first characters stand, or all of a shorter one.
        """
        self._words = sorted(words)
        self._starts = re.compile(_any_of([word[:shortest_start] for word in self._words]))
        # For each word, those that it begins with, from the shortest to itself.
        self._beginnings: list[list[str]] = []
        chain: list[str] = []
        for word in self._words:
            chain = [*_leading(chain, word), word]
            self._beginnings.append(chain)

    def starts(self, text: str) -> Iterator[int]:
        """The positions at which a word may begin, even within another."""
        at = -1
        while self._words and (found := self._starts.search(text, at + 1)):
            at = found.start()
            yield at

    def nearest(self, text: str, at: int) -> list[str]:
        """The words that match the text furthest from a position, and the longest two that stand there whole."""
        size = _FIRST_PROBE
        while True:
            probe = text[at : at + size]
            after = bisect_right(self._words, probe)
            later = self._words[after : after + 1]
            if len(probe) < size or not (later and later[0].startswith(probe)):
                break
            size *= 4
        earlier = self._beginnings[after - 1] if after else []
        return [*later, *earlier[-1:], *_leading(earlier, probe)[-2:]]


def _leading(chain: list[str], text: str) -> list[str]:
    """The words of a chain that begin the text. In a chain, each word begins the next."""
    return chain[: bisect_left(chain, True, key=lambda word: not text.startswith(word))]


def _any_of(words: list[str]) -> str:
    """A pattern for sorted words that branches letter by letter, since `re` tries alternatives one by one."""
    if not words or not words[0]:
        return ""
    if words[0] == words[-1]:
        return re.escape(words[0])
    groups = groupby(words, lambda word: word[0])
    return "(?:" + "|".join(re.escape(first) + _any_of([word[1:] for word in group]) for first, group in groups) + ")"
