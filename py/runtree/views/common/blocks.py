"""An event's content as HTML: plain text, Markdown, images and edits. None of it can load or run anything."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

from runtree.analysis.diff import hunks
from runtree.model import Block, Part
from runtree.views.rendering import render

SHOWN_CHARACTERS = 12_000
SHOWN_DIFF_LINES = 300
GIST_CHARACTERS = 240
HEADINGS = {Part.ARGUMENTS: "Input", Part.RESULT: "Output", Part.CONTEXT: "Request", Part.PATCH: "Edit"}

_PICTURE = re.compile(r"data:image/(png|jpe?g|gif|webp|avif|bmp);base64,", re.IGNORECASE)
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk", "*": "hunk"}


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("https://", "http://"))


_markdown = _Markdown("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")


class Shown(NamedTuple):
    text: str
    left_out: int  # characters


def heading(block: Block) -> str:
    name = HEADINGS.get(block.part, block.part.capitalize())
    return f"{name} · {block.label}" if block.label else name


def plain(block: Block) -> str:
    """A block as the plain text that is shown."""
    if block.part is Part.EDIT:
        return _replacement(block.before, block.text)
    return block.text if block.value is None else _indented(block.value)


def copied(block: Block) -> str:
    """A block as text for the clipboard. A structure becomes JSON, so that it can be pasted into a program."""
    return plain(block) if block.value is None else json.dumps(block.value, ensure_ascii=False, indent=2)


def draw(block: Block, *, whole: bool = False, markdown: bool = False) -> Markup:
    """Draws a block. Unless `whole`, a long one is cut, and says by how much."""
    if block.part is Part.IMAGE:
        return render("common/block.html", form="image" if is_bitmap(block) else "unsafe image", block=block)
    text = plain(block)
    shown = _cut(text, len(text) if whole else shown_length(block))
    if block.part in (Part.EDIT, Part.PATCH):
        lines = [(_LINE_KINDS.get(line[:1], "same"), line) for line in shown.text.split("\n")]
        return render("common/block.html", form="diff", lines=lines, shown=shown)
    if markdown and block.value is None:
        html = _markdown.render(shown.text).replace("<a href=", '<a target="_blank" rel="noreferrer" href=')
        return render("common/block.html", form="markdown", html=Markup(html), shown=shown)
    return render("common/block.html", form="text", shown=shown)


def shown_length(block: Block) -> int:
    """The most characters that are drawn until the user asks for all."""
    if block.part in (Part.EDIT, Part.PATCH):
        return len("\n".join(plain(block).split("\n")[:SHOWN_DIFF_LINES]))
    return SHOWN_CHARACTERS


def gist(text: str) -> str:
    """The beginning of some Markdown, as one line of plain words."""
    tokens = (
        inner for token in _markdown.parse(text[:GIST_CHARACTERS]) for inner in (*(token.children or [token]), None)
    )
    return " ".join(
        "".join(" " if token is None or "break" in token.type else token.content for token in tokens).split()
    )


def is_bitmap(block: Block) -> bool:
    """Whether an image is a plain bitmap. No other is shown, since it could load or run something."""
    return bool(_PICTURE.match(block.text))


def is_long(block: Block) -> bool:
    if block.part is Part.IMAGE:
        return False
    text = plain(block)
    return (
        text.count("\n") >= SHOWN_DIFF_LINES if block.part in (Part.EDIT, Part.PATCH) else len(text) > SHOWN_CHARACTERS
    )


@lru_cache(maxsize=16)
def _replacement(before: str, after: str) -> str:
    """An edit as a diff. It has no line numbers, because the two texts may lie anywhere in their file."""
    end = "\n" if all(text.endswith("\n") for text in (before, after) if text) else ""
    old, new = (text.removesuffix(end).split("\n") if text else [] for text in (before, after))
    return "\n@@\n".join("\n".join(hunk.lines) for hunk in hunks(old, new))


def _cut(text: str, length: int) -> Shown:
    return Shown(text[:length], max(len(text) - length, 0))


def _indented(value: object) -> str:
    """A structure as text.

    Arguments are mostly a few strings, which get a line each, without JSON's quotes and escapes.
    """
    if isinstance(value, dict) and value and any(isinstance(each, str) for each in value.values()):
        return "\n".join(f"{name}: {_field(each)}" for name, each in value.items())
    return json.dumps(value, ensure_ascii=False, indent=2)


def _field(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    return "\n  " + text.replace("\n", "\n  ") if "\n" in text else text
