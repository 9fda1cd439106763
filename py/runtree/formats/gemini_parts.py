"""What Gemini CLI and its fork Qwen Code share: messages made of the Gemini API's parts, and their tools."""

import re
from functools import partial
from typing import Any

from runtree.formats.builder import Call, Result
from runtree.formats.changes import hunks_of
from runtree.formats.likeness import Incidentals
from runtree.formats.meanings import COMMON_TOOLS, DELEGATES, WAITS, Tools
from runtree.formats.outline import value_block
from runtree.formats.values import as_dict, as_id, as_list, as_text
from runtree.model import Block, Change, Effect, Part, Status

Record = dict[str, Any]

_SHELL = "run_shell_command"
_EXIT = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
_PROCESSES = re.compile(r"^(?:Process Group PGID|Background PIDs): .*", re.MULTILINE)
_STATUSES = {"error": Status.FAILED, "cancelled": Status.INTERRUPTED}

TOOLS: Tools = {
    **COMMON_TOOLS,
    **dict.fromkeys(("invoke_agent", "delegate_to_agent"), DELEGATES),
    **dict.fromkeys(("ask_user", "ask_user_question"), WAITS),
}
INCIDENTALS = Incidentals(
    {**dict.fromkeys((_SHELL, "agent", "task"), ("description",)), "replace": ("instruction",)},
    lambda tool, result: _PROCESSES.sub("", result) if tool == _SHELL else result,
)


def parts_of(content: object) -> list[Record]:
    """A message's content as a list of parts. It may be written as one part alone, and a part as a bare text."""
    parts = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else as_dict(part) for part in parts]


def text_in(parts: list[Record], thought: bool = False) -> str:
    texts = (as_text(part.get("text")) for part in parts if bool(part.get("thought")) == thought)
    return "\n".join(filter(None, texts))


def fields_in(parts: list[Record], name: str) -> list[Record]:
    return [as_dict(part[name]) for part in parts if name in part]


def images_in(parts: list[Record]) -> list[Block]:
    return [
        Block(Part.IMAGE, f"data:{data['mimeType']};base64,{as_text(data.get('data'))}")
        for data in fields_in(parts, "inlineData")
        if as_text(data.get("mimeType")).startswith("image/")
    ]


def call_of(fields: Record) -> Call:
    return Call(id=as_id(fields.get("id")), name=as_text(fields.get("name")), arguments=fields.get("args"))


def result_of(parts: list[Record], outcome: Record) -> Result:
    """A tool's result.

    `parts` are what the model was sent, and `outcome` has the call's `status` and `resultDisplay`.
    """
    answer = next(iter(fields_in(parts, "functionResponse")), {})
    response, shown = as_dict(answer.get("response")), outcome.get("resultDisplay")
    said = [as_text(response.get("output")), as_text(response.get("error")), text_in(parts)]
    result = Result(
        "\n".join(filter(None, said)) or ("" if response else as_text(shown)),
        id=as_id(answer.get("id")),
        name=as_text(answer.get("name")),
        blocks=images_in([*parts, *map(as_dict, as_list(answer.get("parts")))]),
        status=_STATUSES.get(as_text(outcome.get("status")), Status.FAILED if response.get("error") else Status.DONE),
    )
    if not result.text and any(response.values()):
        result.blocks = [value_block(Part.RESULT, response), *result.blocks]
    if result.name == _SHELL and (codes := _EXIT.findall(result.text[-300:])):
        result.exit_code = int(codes[-1])
        result.error = _last_output(result.text) if result.exit_code else ""
    if isinstance(shown, dict) and isinstance(shown.get("newContent"), str):
        result.amend = partial(_as_shown, shown)
    return result


def _last_output(text: str) -> str:
    """The last line that a command printed. The labelled lines around it do not say why it failed."""
    lines = reversed(text.rpartition("\nExit Code: ")[0].splitlines())
    return next((line.removeprefix("Output: ") for line in lines if line.strip() and line != "Error: (none)"), "")


def _as_shown(shown: Record, change: Change) -> Change:
    """Complete a change with what the person was shown: the whole file, before and after."""
    change = change._replace(patch=hunks_of(as_text(shown.get("fileDiff"))))
    if shown.get("truncatedForSession"):
        return change._replace(patch="")
    before = shown.get("originalContent")
    if shown.get("isNewFile") or (before is None and "originalContent" in shown):
        return change._replace(effect=Effect.CREATE, after=shown["newContent"])
    if not isinstance(before, str):
        return change._replace(after=shown["newContent"])
    return change._replace(effect=Effect.EDIT, before=before, after=shown["newContent"])
