"""A block of content, shortened so that one message cannot bury the conversation."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup

from runtree.model import Block, Part
from runtree.views.common import blocks
from runtree.views.common.diff import patch_side_by_side, side_by_side
from runtree.views.search import marks

# Beyond this, Markdown would hold up the page for a second or more.
MOST_MARKDOWN_CHARACTERS = 100_000
_PROSE = frozenset({Part.PROMPT, Part.ANSWER, Part.THINKING, Part.SUMMARY})


class Length(NamedTuple):
    characters: int
    lines: int


HINT = Length(320, 6)
GLIMPSE = Length(1_000, 10)
BRIEF = Length(1_600, 24)
AMPLE = Length(4_000, 70)


class DrawnBlock(NamedTuple):
    html: Markup
    beyond: int = 0  # characters that the shortened form leaves out


def tidied(content: Sequence[Block]) -> list[Block]:
    """The content without blank blocks, and with thoughts that follow each other joined."""
    found: list[Block] = []
    for block in content:
        if found and found[-1].part is block.part is Part.THINKING:
            found[-1] = block._replace(text=f"{found[-1].text}\n\n{block.text}")
        elif block.text.strip() or block.before:
            found.append(block)
    return found


def passage(block: Block, length: Length, *, whole: bool = False) -> DrawnBlock:
    if block.part is Part.IMAGE:
        return DrawnBlock(blocks.draw(block))
    part = block.part if block.value is None else Part.NOTE
    if block.part is Part.EDIT:
        part = Part.PATCH
    text = blocks.plain(block)
    short = _shortened(text, length)
    return DrawnBlock(_drawn(part, text) if whole else _remembered(part, short), len(text) - len(short))


def hides(block: Block, length: Length, sought: Sequence[str]) -> bool:
    """Whether a block's shortened form leaves out a match."""
    return bool(sought) and marks.has(block, sought, beyond=len(_shortened(blocks.plain(block), length)))


def in_full(block: Block) -> Markup:
    return _drawn(block.part, blocks.plain(block))


def edit(block: Block, *, whole: bool = False) -> DrawnBlock:
    """Draws an opened edit: side by side with its changed words marked, where there are two short texts to compare."""
    if block.part is Part.EDIT and block.before and max(len(block.before), len(block.text)) <= AMPLE.characters:
        return DrawnBlock(side_by_side(block.before, block.text))
    if block.part is Part.PATCH and len(block.text) <= AMPLE.characters and (sides := patch_side_by_side(block.text)):
        return DrawnBlock(sides)
    return passage(block, AMPLE, whole=whole)


def _shortened(text: str, length: Length) -> str:
    """Cuts a text, at a line's end where one is near. One that is only a little too long is left whole."""
    if len(text) <= length.characters * 1.25 and text.count("\n") < length.lines * 1.25:
        return text
    lines = text[: length.characters].split("\n")
    is_last_spare = len(lines) > 1 and len(lines[-1]) < length.characters / 4
    return "\n".join(lines[: min(length.lines, len(lines) - is_last_spare)])


def _drawn(part: Part, text: str) -> Markup:
    return blocks.draw(Block(part, text), whole=True, markdown=part in _PROSE and len(text) <= MOST_MARKDOWN_CHARACTERS)


_remembered = lru_cache(maxsize=256)(_drawn)
