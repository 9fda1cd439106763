"""What a call did to a file. Only the patch in its result knows where in the file that was."""

from runtree.formats.claude_code.records import Record, text_in
from runtree.formats.values import as_count, as_dict, as_list, as_text
from runtree.model import Block, Part

_EDITING_TOOLS = ("Write", "Edit", "MultiEdit")
_CREATED = "File created"
_OVERWRITTEN = "@@ overwrites the file, whose earlier text was not recorded @@"


def edits(tool: str, arguments: Record, result: Record, details: Record) -> list[Block]:
    """`result` is the call's `tool_result` block and `details` the `toolUseResult` beside it. Either may be empty."""
    if tool not in _EDITING_TOOLS:
        return []
    path = as_text(arguments.get("file_path"))
    if patch := [line for hunk in as_list(details.get("structuredPatch")) for line in _hunk(as_dict(hunk))]:
        return [Block(Part.PATCH, "\n".join(patch), path)]
    if tool != "Write":
        asked = map(as_dict, as_list(arguments.get("edits")) or [arguments])
        return [
            Block(Part.EDIT, as_text(edit.get("new_string")), path, as_text(edit.get("old_string"))) for edit in asked
        ]
    written, original = as_text(arguments.get("content")), details.get("originalFile")
    if not original and _overwrote(result, details):
        lines = written.removesuffix("\n").split("\n") if written else []
        return [Block(Part.PATCH, "\n+".join([_OVERWRITTEN, *lines]), path)]
    return [Block(Part.EDIT, written, path, as_text(original))]


def _hunk(hunk: Record) -> list[str]:
    lines = [as_text(line) for line in as_list(hunk.get("lines"))]
    numbers = [as_count(hunk.get(name)) for name in ("oldStart", "oldLines", "newStart", "newLines")]
    header = "@@" if None in numbers else "@@ -{},{} +{},{} @@".format(*numbers)
    return lines and [header, *lines]


def _overwrote(result: Record, details: Record) -> bool:
    """A subagent's results often come without details, and then only their words tell."""
    if "type" in details:
        return bool(details["type"] == "update")
    said = text_in(result.get("content"))
    return not result.get("is_error") and not said.startswith(_CREATED) and " has been updated" in said
