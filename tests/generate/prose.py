"""Invented text with the variety of real transcripts, so that no index or compressor looks better than it is.

Words follow Zipf's law over a large vocabulary, lines mix prose with code, and every passage has a token of its own.
"""

import random
from functools import cache
from itertools import accumulate

VOCABULARY_SIZE = 60_000
LINES = 60_000

_LETTERS = "eeeeeeeeeeeettttttttttaaaaaaaaoooooooiiiiiiinnnnnnnssssssrrrrrrhhhhllllddddcccuuummmffppggwwyybbvkxjqz"
_FOREIGN = ("café", "größe", "在庫", "→")
_CODE = (
    '    {0}_{1} = {2}.{3}("{4}", {n})',
    "{n}\tdef {0}_{1}(self, {2}: dict[str, {3}]) -> {4}:",
    "src/{0}/{1}_{2}.py:{n}: {3} {4}",
    '  if ({0}.{1}[{n}]) {{ return {2}({{ "{3}": {4} }}); }}',
)


@cache
def _vocabulary():
    chance = random.Random("vocabulary")
    lengths = (chance.randint(2, 3 + rank.bit_length() // 2) for rank in range(VOCABULARY_SIZE))
    words = ["".join(chance.choices(_LETTERS, k=length)) for length in lengths]
    words[200:200] = _FOREIGN
    return words, list(accumulate(1 / rank for rank in range(1, len(words) + 1)))


def words(chance, count):
    vocabulary, weights = _vocabulary()
    return chance.choices(vocabulary, cum_weights=weights, k=count)


def passage(chance, fewest, most):
    """Of between so many lines."""
    return "\n".join(chance.choices(_lines(), k=chance.randint(fewest, most))) + f" {chance.getrandbits(48):x}"


@cache
def _lines():
    chance = random.Random("lines")

    def line():
        if chance.random() < 0.4:
            return chance.choice(_CODE).format(*words(chance, 5), n=chance.randrange(2000))
        return " ".join(words(chance, chance.randint(6, 20))).capitalize()

    return [line() for _ in range(LINES)]
