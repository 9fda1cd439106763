"""Writing the home folder as ~, so that a path does not name its user."""

import re

_SLASH = r"(?:\\+|/)"  # doubled, in JSON
_HOMES = rf"(?:[A-Za-z]:|/mnt/[a-z]|/[a-z]|/var)?{_SLASH}(?:home|Users){_SLASH}"
_ANY_NAME = r"[\w@-]+(?:\.[\w@-]+)*"
_OF_PROJECT = re.compile(rf"{_HOMES}([^/\\]+)")
# At the start of a path, which in JSON may follow an escaped line break.
_START = r"(?:(?<![\w.~-])|(?<=\\[nrt]))"
_END = r"(?![\w-]|\.\w)"


def without_home(text: str, project: str) -> str:
    """Replace the project's home folder with ~.

    If the project lies in none, replace any, since nothing tells whose is meant.
    """
    owner = _OF_PROJECT.match(project)
    name = re.escape(owner[1]) if owner else _ANY_NAME
    home = f"{_HOMES}{name}" if owner else f"(?:{_HOMES}{name}|/root)"
    text = re.sub(f"{_START}{home}{_END}", "~", text)
    if owner is None:
        return text
    # Agents name their own folders after the project, with dashes for its slashes.
    dashed = re.sub(r"[^A-Za-z0-9]", "-", owner[0])
    return re.sub(rf"(?<=[/\\]){dashed}(?![A-Za-z0-9])", "~", text)
