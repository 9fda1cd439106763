"""Changes to files, out of the arguments and patches in which agents spell them, and the blocks that show them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from runtree.formats.values import as_dict, as_list, as_text
from runtree.model import Block, Change, Effect, Part, Replacement

PATCH_START = "*** Begin Patch"

_PATH_NAMES = ("file_path", "path", "filePath", "absolute_path", "target_file", "notebook_path", "file", "filename")
_OLD_NAMES = ("old_string", "oldString", "oldText", "old_text", "old_str")
_NEW_NAMES = ("new_string", "newString", "newText", "new_text", "new_str")
_CONTENT_NAMES = ("content", "contents", "file_text", "text")

_PATCH = re.compile(r"^\*\*\* Begin Patch\n(.*?)(?:^\*\*\* End Patch|\Z)", re.MULTILINE | re.DOTALL)
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.*)\n?(?:\*\*\* Move to: (.*)\n?)?", re.MULTILINE)
_FIRST_HUNK = re.compile(r"^@@", re.MULTILINE)
# Lines that are only added would pass for a new file.
_WRITTEN_OVER = {
    Effect.EDIT: "@@ overwrites the file, whose earlier text was not recorded @@",
    Effect.WRITE: "@@ writes the whole file; whether it was there before was not recorded @@",
}
_EFFECTS = {"Add": Effect.CREATE, "Update": Effect.EDIT, "Delete": Effect.DELETE}


def path_in(arguments: dict[str, Any]) -> str:
    return _first_text(arguments, _PATH_NAMES) or ""


def edited(arguments: object) -> list[Change]:
    """The change asked of a tool that replaces one text with another, or several.

    To replace nothing is to write the file.
    """
    fields = as_dict(arguments)
    edits = map(as_dict, as_list(fields.get("edits")) or [fields])
    replacements = [found for edit in edits if (found := _replacement(edit))]
    if len(replacements) == 1 and not replacements[0].old:
        return [Change(path_in(fields), Effect.WRITE, after=replacements[0].new)]
    return _if_named(Change(path_in(fields), replacements=replacements))


def written(arguments: object) -> list[Change]:
    fields = as_dict(arguments)
    return _if_named(Change(path_in(fields), Effect.WRITE, after=_first_text(fields, _CONTENT_NAMES)))


def deleted(arguments: object) -> list[Change]:
    return _if_named(Change(path_in(as_dict(arguments)), Effect.DELETE))


def patched(arguments: object) -> list[Change]:
    """The changes in a call of OpenAI's `apply_patch`.

    A patch may be the whole input, one argument, or a command's here-document.
    """
    texts = arguments.values() if isinstance(arguments, dict) else [arguments]
    words = (word for text in texts for word in (text if isinstance(text, list) else [text]))
    return [change for word in words if isinstance(word, str) and PATCH_START in word for change in _patches(word)]


def hunks_of(diff: str) -> str:
    """A unified diff of one file, without its header."""
    first = _FIRST_HUNK.search(diff)
    return diff[first.start() :] if first else ""


def change_blocks(changes: Iterable[Change]) -> list[Block]:
    """Blocks that show the changes. The first block of each carries it."""
    blocks = []
    for change in changes:
        first, *rest = _shown(change)
        blocks += [first._replace(change=change), *rest]
    return blocks


def _shown(change: Change) -> list[Block]:
    if change.patch:
        return [Block(Part.PATCH, change.patch, change.path)]
    if change.replacements:
        return [Block(Part.EDIT, each.new, change.path, each.old) for each in change.replacements]
    if change.effect in _WRITTEN_OVER and change.before is None and change.after is not None:
        lines = change.after.removesuffix("\n").split("\n") if change.after else []
        return [Block(Part.PATCH, "\n+".join([_WRITTEN_OVER[change.effect], *lines]), change.path)]
    return [Block(Part.EDIT, change.after or "", change.path, change.before or "")]


def _patches(text: str) -> Iterator[Change]:
    for body in _PATCH.findall(text):
        pieces = _PATCHED_FILE.split(body)
        for verb, path, moved_to, patch in zip(pieces[1::4], pieces[2::4], pieces[3::4], pieces[4::4], strict=True):
            added = (f"{line[1:]}\n" for line in patch.split("\n") if line.startswith("+"))
            after = "".join(added) if verb == "Add" else None
            yield Change(path, _EFFECTS[verb], after=after, patch=patch, moved_to=moved_to or "")


def _replacement(edit: dict[str, Any]) -> Replacement | None:
    old, new = _first_text(edit, _OLD_NAMES), _first_text(edit, _NEW_NAMES)
    if old is None:
        return None
    return Replacement(old, as_text(new), edit.get("replace_all", edit.get("replaceAll")) is True)


def _first_text(fields: dict[str, Any], names: Iterable[str]) -> str | None:
    return next((fields[name] for name in names if isinstance(fields.get(name), str)), None)


def _if_named(change: Change) -> list[Change]:
    return [change] if change.path or change.replacements or change.after else []
