"""Finding credentials in text: by their own shape, by their place, or by their name.

The shapes of vendors' tokens are secretlint's; the build writes that table, see `packaging/token_table.py`.
"""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from itertools import chain

from runtree.analysis.masking.phrases import placed_values
from runtree.analysis.masking.settings import named_values
from runtree.analysis.masking.syntax import SHORTEST_SECRET, Found

__all__ = ["SHORTEST_SECRET", "Found", "credentials"]

_SHORTEST_TOKEN = 20
_TOKENS = [
    (kind, re.compile(pattern, re.ASCII))
    for kind, pattern in (
        *json.loads(files("runtree.analysis.masking").joinpath("tokens.json").read_bytes()),
        ("Google key", r"AIza[\w-]{35}"),
        ("JSON web token", r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]*"),
        ("API key", r"sk-(?=[\w-]{0,40}?[a-zA-Z\d]{16})[\w-]{28,}"),
    )
]
# Both of these come before a token that is a word of its own.
_ESCAPE = re.compile(r"(?:\\[nrt]|\\u\w{4}|%\w\w|\[[\d;]*m)\Z")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[^\0]{0,120}?[A-Za-z\d+/]{16})"
    r"(?:(?:[^-\0]|-(?!----))*+-----END [A-Z ]{0,40}-----|(?:[\w+/=\s→]|\\+[nrt])*)"
)


def credentials(text: str) -> Iterator[Found]:
    """Find the credentials in a text.

    Those known by their shape come first, since they have the better names. One secret may be found many times.
    """
    for match in _PRIVATE_KEY.finditer(text):
        yield Found("private key", match[0].rstrip())
    for kind, pattern in _TOKENS:
        for match in pattern.finditer(text):
            if len(match[0]) >= _SHORTEST_TOKEN and _starts_word(text, match.start()):
                yield Found(kind, match[0])
    # The dotted I is the one letter whose lower case is longer, and it would shift every position.
    lowered = text.replace("İ", "I").lower()
    for found in chain(placed_values(text, lowered), named_values(text, lowered)):
        if len(found.secret) >= SHORTEST_SECRET:
            yield found


def _starts_word(text: str, at: int) -> bool:
    before = text[max(at - 12, 0) : at]
    return not (before[-1:].isascii() and before[-1:].isalpha()) or bool(_ESCAPE.search(before))
