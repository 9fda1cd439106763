"""How a format says what its tools do: a table from each tool's name to one of the meanings here.

    TOOLS: Tools = {"bash": RUNS, "view": READS, "edit": EDITS}

Arguments are found by the names that agents commonly give them. A tool that spells its changes in a way of its own
gets a `Meaning` with its own reader, and one that does several things gets a function from its arguments to a meaning.
"""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from runtree.formats.changes import change_blocks, deleted, edited, patched, path_in, written
from runtree.formats.values import as_dict, as_number, as_text
from runtree.model import Action, Block, Change, Event

COMMAND_LENGTH = 500

_COMMAND_NAMES = ("command", "cmd", "commands", "keystrokes")
_SHELL_OPTIONS = ("-c", "-lc", "-Command")
_NOT_IN_A_NAME = re.compile(r"[\W_]")
# A tool of the user's own, or of an MCP server, whose name says that it waits.
_WAITING_NAME = re.compile(r"wait_?(?:for|until)|(?:^|__)(?:wait$|sleep$|poll(?:$|_))", re.IGNORECASE)


class Meaning(NamedTuple):
    action: Action | None = None
    changes: Callable[[Any], list[Change]] = lambda _: []  # from a call's arguments


Tools = Mapping[str, Meaning | Callable[[Any], Meaning]]

OTHER = Meaning()
RUNS = Meaning(Action.RUN)
READS = Meaning(Action.READ)
SEARCHES = Meaning(Action.SEARCH)
FETCHES = Meaning(Action.FETCH)
DELEGATES = Meaning(Action.DELEGATE)
WAITS = Meaning(Action.WAIT)
EDITS = Meaning(Action.CHANGE, edited)
WRITES = Meaning(Action.CHANGE, written)
DELETES = Meaning(Action.CHANGE, deleted)
PATCHES = Meaning(Action.CHANGE, patched)


def meaning_of(tools: Tools, name: str, arguments: object) -> Meaning:
    """What a tool call does. A name that the table lacks is looked up again in lower case, with no punctuation."""
    found = tools.get(name) or tools.get(_NOT_IN_A_NAME.sub("", name).lower())
    if found is None:
        return WAITS if _WAITING_NAME.search(name) else OTHER
    return found if isinstance(found, Meaning) else found(arguments)


def describe_action(event: Event, tools: Tools, arguments: object) -> list[Change]:
    """Set a call's action, paths and command. Returns the changes that its arguments ask for."""
    meaning = meaning_of(tools, event.name, arguments)
    event.action = action = meaning.action
    if action is Action.CHANGE:
        changes = meaning.changes(arguments)
        event.paths = paths_of(changes)
        return changes
    if action is Action.RUN:
        event.command = shortened(command_in(arguments))
    elif action in (Action.READ, Action.SEARCH) and (path := path_in(as_dict(arguments))):
        event.paths = [path]
    return []


def asked_changes(tools: Tools, name: str, arguments: object) -> list[Block]:
    """The blocks of the changes that a call's arguments ask for."""
    return change_blocks(meaning_of(tools, name, arguments).changes(arguments))


def paths_of(changes: list[Change]) -> list[str]:
    return list(dict.fromkeys(path for change in changes for path in (change.path, change.moved_to) if path))


def command_in(arguments: object) -> str:
    """The command as it would be typed. Of a shell that is handed a script, that is the script."""
    if isinstance(arguments, dict):
        if isinstance(several := arguments.get("commands"), list):
            return "\n".join(map(as_text, several))
        arguments = next((arguments[name] for name in _COMMAND_NAMES if arguments.get(name)), None)
    if not isinstance(arguments, list):
        return as_text(arguments)
    words = list(map(str, arguments))
    return words[2] if len(words) > 2 and words[1] in _SHELL_OPTIONS else shlex.join(words)


def shortened(command: str) -> str:
    return command if len(command) <= COMMAND_LENGTH else command[: COMMAND_LENGTH - 1] + "…"


def as_exit_code(value: object) -> int | None:
    number = as_number(value)
    return int(number) if number is not None and abs(number) <= 2**32 else None


def runs_or_patches(arguments: object) -> Meaning:
    """The meaning of a call to a shell in which `apply_patch` is a command."""
    return PATCHES if "apply_patch" in str(arguments) and patched(arguments) else RUNS


def text_editor(arguments: object) -> Meaning:
    """The meaning of a call to Anthropic's editor tool or its likes, whose `command` says what to do."""
    return {"view": READS, "create": WRITES}.get(as_text(as_dict(arguments).get("command")), EDITS)


def _each(names: str, meaning: Meaning | Callable[[Any], Meaning]) -> Tools:
    return dict.fromkeys((name.replace("_", "") for name in names.split()), meaning)


# For formats that carry any agent's calls. A name that could mean anything, such as `run` or `delete`, is left out.
COMMON_TOOLS: Tools = {
    **_each("bash bash_command shell shell_command local_shell powershell terminal exec_command", runs_or_patches),
    **_each("execute_bash execute_command run_command run_commands run_shell_command run_terminal_cmd", RUNS),
    **_each("read read_file read_files read_many_files view view_file view_image open_file file_read", READS),
    **_each("edit edit_file multi_edit replace search_replace str_replace", EDITS),
    **_each("write write_file write_to_file create_file file_write", WRITES),
    **_each("delete_file remove_file", DELETES),
    **_each("apply_patch", PATCHES),
    **_each("str_replace_editor str_replace_based_edit_tool text_editor file_editor", text_editor),
    **_each("grep rg glob ls list_dir list_directory list_files find_file search_dir search_file", SEARCHES),
    **_each("search search_files search_file_content grep_search file_search codebase_search", SEARCHES),
    **_each("web_search search_web google_search google_web_search tavily_search duckduckgo_search", SEARCHES),
    **_each("fetch web_fetch fetch_url http_request visit_webpage navigate browser_navigate", FETCHES),
    **_each("task agent subagent spawn_agent delegate transfer_to_agent handoff_to_agent", DELEGATES),
    **_each("wait wait_agent sleep bash_output task_output", WAITS),
}
