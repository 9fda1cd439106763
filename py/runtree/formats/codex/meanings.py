"""What Codex's tools do. An `exec` script does whatever the tools that it calls do."""

import re
from typing import Any

from runtree.formats.changes import PATCH_START, hunks_of, patched
from runtree.formats.meanings import (
    DELEGATES,
    FETCHES,
    OTHER,
    PATCHES,
    READS,
    SEARCHES,
    WAITS,
    Meaning,
    Tools,
    meaning_of,
    runs_or_patches,
)
from runtree.formats.values import as_dict, as_text, parsed
from runtree.model import Action, Change, Effect

SCRIPT_TOOL = "exec"

_CALLED = re.compile(r"\btools\.(\w+)\(")
# The closing quote is optional, so that a string that lacks it is not scanned again from each quote inside it.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\[\s\S])*+`?"""
_LITERAL = re.compile(rf"(String\.raw)?({_STRING})")
_COMMAND = re.compile(rf"""\bcmd["']?: *(String\.raw)?({_STRING})""")
_TYPED = re.compile(r"""\bchars["']?: *+(?!""|''|``)""")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_EFFECTS = {"add": Effect.CREATE, "delete": Effect.DELETE}


def script_commands(script: str) -> list[str]:
    """The commands that a script spells out. One that it computes is not known."""
    return [_value(*literal) for literal in _COMMAND.findall(script)]


def reported_changes(changes: object) -> list[Change]:
    """The changes in the record that ends a patch, which unlike the request has line numbers."""
    return [_reported(path, as_dict(change)) for path, change in as_dict(changes).items()]


def _reported(path: str, change: dict[str, Any]) -> Change:
    effect = _EFFECTS.get(as_text(change.get("type")), Effect.EDIT)
    content = change["content"] if isinstance(change.get("content"), str) else None
    if effect is Effect.EDIT:
        patch = hunks_of(as_text(change.get("unified_diff"))).partition("\n\nMoved to: ")[0]
        return Change(path, patch=patch, moved_to=as_text(change.get("move_path")))
    return Change(path, effect, before=content) if effect is Effect.DELETE else Change(path, effect, after=content)


def _script_changes(script: str) -> list[Change]:
    literals = (_value(raw, quoted) for raw, quoted in _LITERAL.findall(script) if PATCH_START in quoted)
    return [change for literal in literals for change in patched(literal)]


def _value(raw: str, quoted: str) -> str:
    """The value of a JavaScript string literal."""
    if raw:
        return quoted[1:-1]
    if (value := parsed(quoted)) is not quoted:
        return as_text(value)
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), quoted[1:-1])


def _script(script: object) -> Meaning:
    text = as_text(script)
    called = set(_CALLED.findall(text)) - {SCRIPT_TOOL}
    if "apply_patch" in called or ("apply_patch" in text and PATCH_START in text):
        return Meaning(Action.CHANGE, _script_changes)
    if "write_stdin" in called and _TYPED.search(text):
        called.remove("write_stdin")
    actions = {meaning_of(TOOLS, name, None).action for name in called}
    if Action.RUN in actions:
        return Meaning(Action.RUN)
    return Meaning(actions.pop()) if len(actions) == 1 else OTHER


def _web(action: object) -> Meaning:
    return FETCHES if as_dict(action).get("type") == "open_page" else SEARCHES


def _typing(arguments: object) -> Meaning:
    """The meaning of writing to a running command. To write nothing is how Codex waits for it."""
    return OTHER if as_dict(arguments).get("chars") else WAITS


TOOLS: Tools = {
    SCRIPT_TOOL: _script,
    **dict.fromkeys(("exec_command", "shell", "shell_command", "local_shell", "container.exec"), runs_or_patches),
    "apply_patch": PATCHES,
    **dict.fromkeys(("read_file", "view_image"), READS),
    **dict.fromkeys(("grep_files", "list_dir"), SEARCHES),
    "web_search": _web,
    **dict.fromkeys(("spawn_agent", "send_input", "followup_task"), DELEGATES),
    **dict.fromkeys(("wait", "wait_agent", "sleep", "request_user_input"), WAITS),
    "write_stdin": _typing,
}
