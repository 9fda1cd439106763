"""The part of a call that tells it from its neighbours, for a row that is cut at its end."""

import re

from runtree.model import Event, Run
from runtree.views.common.names import project_name, within_project

MOST_CHARACTERS = 200

_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s;&|"'`(]+)"""
_SHELL = re.compile(r"""(?:/\S*/)?(?:ba|z)?sh -l?c (['"]?)(.*?)\1?""", re.DOTALL)
_CHANGE_OF_FOLDER = re.compile(rf"\s*cd +({_WORD}) *(?:&&|;|\n)\s*(?=\S)")
_PREAMBLE = re.compile(rf"(?:\s*#[^\n]*\n|\s*env +(?=\w+=)|\s*(?:export +)?\w+={_WORD}(?: *(?:&&|;|\n)| ))+\s*(?=\S)")
_LONG_PATH = re.compile(r"""(?<![^\s"'=(])(?:~|[A-Za-z]:)?(?:[/\\][^\s/\\"']+){3,}((?:[/\\][^\s/\\"']+){2})""")


def telling(event: Event, run: Run) -> str:
    """An event's preview, shortened: a command loses what only sets it up, and a path its beginning."""
    if not event.command:
        preview = within_project(event.preview, run)
        return _LONG_PATH.sub(r"…\1", preview) if event.paths else preview

    command, folder = event.command, ""
    if wrapped := _SHELL.fullmatch(command):
        command = wrapped[2]
    command = _without_preamble(command)
    if change := _CHANGE_OF_FOLDER.match(command):
        command, folder = _without_preamble(command[change.end() :]), change[1].strip("\"'").rstrip("/")
    if folder.startswith(("/", "~")):
        command = command.replace(folder + "/", "")
    lines = (" ".join(line.split()) for line in within_project(command, run).replace("\\\n", " ").splitlines())
    shown = _LONG_PATH.sub(r"…\1", " ⏎ ".join(filter(None, lines)))
    if len(shown) > MOST_CHARACTERS:
        shown = shown[: MOST_CHARACTERS - 1] + "…"
    return shown if folder in ("", ".", run.project) else f"{shown} · in {project_name(folder)}"


def _without_preamble(command: str) -> str:
    preamble = _PREAMBLE.match(command)
    return command[preamble.end() :] if preamble else command
