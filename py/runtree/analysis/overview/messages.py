"""What failures have in common, once their particulars are left out."""

import re

GAP = "…"

_PARTICULARS = re.compile(
    r"""
      [^\s"'`(\[<=]*[/\\][^\s"'`)\]>,:]+        # a path or an address
    | \b[\w-]+\.[a-z]{1,4}\b(?!\()              # a file's name
    | \b[A-Za-z]+_(?=[A-Za-z]*\d)\w{6,}         # an id with a prefix
    | \b(?=[A-Za-z-]*\d)[A-Za-z0-9-]{12,}       # any other long id
    | \b(?=[a-f]*\d)[0-9a-f]{6,}\b              # a short hash
    | (?<![A-Za-z\d])\d+(?:[.,:]\d+)*           # a number
    """,
    re.VERBOSE,
)
_GAPS = re.compile(rf"{GAP}(?:[\s:,./-]*{GAP})+")


def pattern_of(message: str) -> str:
    """A message with a gap for each number, id and path."""
    return _GAPS.sub(GAP, _PARTICULARS.sub(GAP, " ".join(message.split())))
