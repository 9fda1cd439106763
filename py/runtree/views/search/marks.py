"""Highlighting what was sought in an event's content."""

import html
import json
import re
from collections.abc import Sequence
from functools import reduce
from itertools import chain, pairwise

from markupsafe import Markup, escape

from runtree.analysis.excerpt import spans
from runtree.model import Block, Part
from runtree.views.common import blocks

# Of one text in one block. A letter that is sought in a long output would otherwise make thousands of elements.
MOST_MARKS = 200

_TAG = re.compile(r"(<[^>]*>)")
# Search does not read these, because they repeat other text.
_REPEATS = (Part.CONTEXT, Part.EDIT, Part.PATCH)


def present(content: Sequence[Block], sought: Sequence[str]) -> list[str]:
    """Which of the texts to mark in an event: only the first if it is there, since the others are its words."""
    if not sought:
        return []
    folded = [_folded(block) for block in content]
    found = [[each for each in _spellings(text) if any(each in block for block in folded)] for text in sought]
    return found[0] or list(chain.from_iterable(found))


def has(block: Block, texts: Sequence[str], beyond: int = 0) -> bool:
    """Whether a block has one of the texts. One that occurs in its first `beyond` characters does not count."""
    if not texts or block.part is Part.IMAGE:
        return False
    whole = blocks.plain(block)
    folded, beginning = whole.casefold(), whole[:beyond].casefold()
    return any(text in folded and text not in beginning for text in texts)


def best_block(content: Sequence[Block], texts: Sequence[str]) -> int | None:
    """The position of the block to scroll to."""
    having = (at for at, block in enumerate(content) if has(block, texts))
    return min(having, key=lambda at: content[at].part in _REPEATS, default=None)


def marked(drawn: Markup, texts: Sequence[str]) -> Markup:
    """`drawn` with a <mark> around each of the texts, outside its tags."""
    return reduce(_with_marks, sorted(texts, key=len, reverse=True), drawn)


def _with_marks(drawn: Markup, sought: str) -> Markup:
    pieces, room = _TAG.split(str(drawn)), MOST_MARKS
    for at in range(0, len(pieces), 2):
        text = html.unescape(pieces[at])
        if found := spans(text, sought, room):
            edges = [0, *(edge for span in found for edge in span), len(text)]
            parts = [escape(text[start:end]) for start, end in pairwise(edges)]
            pieces[at] = "".join(f"<mark>{part}</mark>" if index % 2 else part for index, part in enumerate(parts))
            room -= len(found)
    return Markup("".join(pieces))


def _folded(block: Block) -> str:
    return "" if block.part is Part.IMAGE else blocks.plain(block).casefold()


def _spellings(text: str) -> list[str]:
    """A text as it is, and with the JSON escapes that it has within a structure."""
    return list(dict.fromkeys([text, json.dumps(text, ensure_ascii=False)[1:-1]]))
