"""What Claude Code's tools do, and what their results add to that."""

import re

from runtree.formats.claude_code.records import Record, text_in
from runtree.formats.meanings import DELEGATES, EDITS, FETCHES, READS, RUNS, SEARCHES, WAITS, WRITES, Tools, meaning_of
from runtree.formats.values import as_count, as_dict, as_list, as_text
from runtree.model import Change, Effect

TOOLS: Tools = {
    **dict.fromkeys(("Bash", "PowerShell"), RUNS),
    **dict.fromkeys(("Read", "NotebookRead"), READS),
    **dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit"), EDITS),
    "Write": WRITES,
    **dict.fromkeys(("Grep", "Glob", "LS", "WebSearch"), SEARCHES),
    "WebFetch": FETCHES,
    **dict.fromkeys(("Task", "Agent", "Workflow"), DELEGATES),
    **dict.fromkeys(("BashOutput", "TaskOutput", "AgentOutputTool", "Monitor", "Sleep", "AskUserQuestion"), WAITS),
}

_EXIT_LINE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
# With one of these, a result that is no error still does not say that the command ended with 0.
_NO_PLAIN_END = ("returnCodeInterpretation", "backgroundTaskId", "interrupted")
# Where the details keep each argument as it was applied, after the user altered it.
_AS_MADE = {"new_string": "newString", "content": "content", "edits": "edits"}
_EFFECTS = {"create": Effect.CREATE, "update": Effect.EDIT}


def exit_code_of(result: str, is_error: bool, details: Record) -> int | None:
    """A command's exit code, if its result tells.

    `details` is the `toolUseResult`, which the files of subagents mostly lack.
    """
    if is_error:
        found = _EXIT_LINE.match(result)
        return int(found[1]) if found else None
    return 0 if details and not any(map(details.get, _NO_PLAIN_END)) else None


def changes_of(tool: str, arguments: object, result: Record, details: Record) -> list[Change]:
    """The changes that a call made to files.

    `result` is the call's `tool_result` block and `details` the `toolUseResult` beside it. Either may be empty.
    """
    if details.get("userModified") is True:
        made = {name: details[recorded] for name, recorded in _AS_MADE.items() if recorded in details}
        arguments = as_dict(arguments) | made
    asked = meaning_of(TOOLS, tool, arguments).changes(arguments)
    return [_as_recorded(change, result, details) for change in asked]


def _as_recorded(change: Change, result: Record, details: Record) -> Change:
    before = as_text(details.get("originalFile") or details.get("originalFileContents")) or None
    effect = Effect.EDIT if before else _effect(result, details) or change.effect
    patch = [line for hunk in as_list(details.get("structuredPatch")) for line in _hunk(as_dict(hunk))]
    return change._replace(effect=effect, before=before, patch="\n".join(patch))


def _effect(result: Record, details: Record) -> Effect | None:
    """Whether a write created its file or edited it.

    A subagent's results often lack details, and then only their words tell.
    """
    if "type" in details:
        return _EFFECTS.get(as_text(details["type"]))
    said = "" if result.get("is_error") else text_in(result.get("content"))
    if said.startswith("File created"):
        return Effect.CREATE
    return Effect.EDIT if " has been updated" in said else None


def _hunk(hunk: Record) -> list[str]:
    lines = [as_text(line) for line in as_list(hunk.get("lines"))]
    numbers = [as_count(hunk.get(name)) for name in ("oldStart", "oldLines", "newStart", "newLines")]
    header = "@@" if None in numbers else "@@ -{},{} +{},{} @@".format(*numbers)
    return lines and [header, *lines]
