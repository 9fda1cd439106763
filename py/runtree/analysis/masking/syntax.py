"""Pieces of patterns that the rules share, and what a rule finds.

Text may be JSON within JSON, so a quote or a line break can have backslashes before it. No match crosses a NUL, which
lets many texts be joined and searched at once.
"""

from typing import NamedTuple

SHORTEST_SECRET = 4

QUOTE = r"""\\{0,15}+["'`]"""
GAP = r"[ \t]{0,40}+"
BREAK = r"(?:\r?\n|(?:\\{1,8}r)?\\{1,8}n)"
IS = rf"(?:{QUOTE}\]?)?{GAP}(?:=>|:=|[:=]){GAP}"
# Between two words of a command, which may be the items of a JSON list.
NEXT = rf"(?:[ \t]{{1,40}}+|{QUOTE}, ?)"
# A value in code or in a URL.
WORD = r"""[^\s\0"'`\\,;&<>(){}\[\]…]++"""
# A value in a shell or in a file of settings runs on over signs that would end it in code.
RUN_STEP = r"""(?:[^\s\0"'`\\…]|\\++(?![nrt"'`\s\0])|(?<=\w)'(?=\w))"""
RUN = rf"{RUN_STEP}++"


class Found(NamedTuple):
    kind: str
    secret: str
    lead: str = ""  # what stood before it and gave it away, unless its shape did


def value(bare: str) -> str:
    """A pattern for a value in quotes, or else of this form."""
    return rf"(?P<quote>{QUOTE})?(?P<secret>(?(quote)(?>[^\n\0]*?(?=(?<!\\)(?P=quote)))|{bare}))"
