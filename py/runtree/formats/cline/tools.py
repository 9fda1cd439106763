"""What the tools of Cline and Roo Code do, and how their results and token counts read."""

import re
from collections.abc import Iterator
from typing import Any

from runtree.formats.changes import edited, hunks_of, path_in
from runtree.formats.meanings import COMMON_TOOLS, DELEGATES, EDITS, SEARCHES, WAITS, Meaning, Tools
from runtree.formats.usage import Counts, UsageRule
from runtree.formats.values import as_count, as_dict, as_list, as_text
from runtree.model import Action, Block, Change, Part, Replacement

Record = dict[str, Any]

_MARKER = re.compile(r"^(?:[<-]{3,} SEARCH>?|={3,}|[>+]{3,} REPLACE)\r?\n?", re.MULTILINE)
_LINE_HINTS = re.compile(r"\A(?::(?:start|end)_line:.*\n)*-{7}\r?\n")


def _diffed(arguments: object) -> list[Change]:
    """The change that search-and-replace blocks, or a unified diff, ask for."""
    fields = as_dict(arguments)
    diff = as_text(fields.get("diff"))
    replacements = list(_replacements(diff))
    change = Change(path_in(fields), replacements=replacements, patch="" if replacements else hunks_of(diff))
    return [change] if change.path else []


def _replacements(diff: str) -> Iterator[Replacement]:
    pieces = _MARKER.split(diff)
    for old, new in zip(pieces[1::3], pieces[2::3], strict=False):
        yield Replacement(_LINE_HINTS.sub("", old), new)


def _edited_or_written(arguments: object) -> list[Change]:
    """The change asked of the editor. With neither a text to replace nor a line to insert at, it writes the file."""
    fields = as_dict(arguments)
    is_whole = fields.get("old_text") is None and fields.get("insert_line") is None
    return edited(fields | {"old_text": ""} if is_whole else fields)


TOOLS: Tools = {
    **COMMON_TOOLS,
    **dict.fromkeys(("apply_diff", "replace_in_file"), Meaning(Action.CHANGE, _diffed)),
    **dict.fromkeys(("insert_content", "search_and_replace"), EDITS),
    **dict.fromkeys(("list_code_definition_names", "search_codebase"), SEARCHES),
    **dict.fromkeys(("ask_followup_question", "ask_question"), WAITS),
    "editor": Meaning(Action.CHANGE, _edited_or_written),
    "fetch_web_content": Meaning(Action.FETCH),
    "new_task": DELEGATES,
}


def exceeds_input(rule: UsageRule, fields: Record) -> bool:
    """Whether the cached tokens are more than the input, which therefore cannot include them."""
    given, *cached = (as_count(fields.get(name)) or 0 for name in (rule.input, rule.cache_read, rule.cache_write))
    return given < sum(cached)


def counts_of(rule: UsageRule, fields: Record, is_cache_apart: bool = False) -> Counts:
    """A call's token counts. Whether the input includes cached tokens depends on the version and the provider."""
    is_within = not (is_cache_apart or exceeds_input(rule, fields))
    return rule._replace(reads_in_input=is_within, writes_in_input=is_within).read(fields)


def blocks_in(content: object, kind: str) -> list[Record]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else map(as_dict, as_list(content))
    return [block for block in blocks if block.get("type") == kind]


def text_in(content: object, kind: str = "text") -> str:
    return "\n".join(as_text(block.get(kind)) for block in blocks_in(content, kind))


def images_in(content: object) -> list[Block]:
    sources = (as_dict(block.get("source")) or block for block in blocks_in(content, "image"))
    return [
        Block(Part.IMAGE, f"data:{as_text(each.get('media_type') or each.get('mediaType'))};base64,{each['data']}")
        for each in sources
        if as_text(each.get("data"))
    ]
