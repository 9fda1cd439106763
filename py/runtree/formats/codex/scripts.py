"""The results of commands, as an `exec` script prints them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from runtree.formats.values import as_number, parsed

HEADER = "Script "

_NONZERO = re.compile(r'"exit_code": *-?[1-9]')
_STRUCTURE = re.compile(r"^[{\[].*", re.MULTILINE | re.DOTALL)
_RUNNERS_FIELDS = frozenset({"chunk_id", "wall_time_seconds"})


def failed_command(script: str, printed: Iterable[str]) -> dict[str, Any] | None:
    """The first result with an `exit_code` other than 0. `printed` has a text for each time that the script printed."""
    results = (each for text in printed if _NONZERO.search(text) for each in _objects(text))
    return next((each for each in results if as_number(each.get("exit_code")) and _is_result(each, script)), None)


def _is_result(found: dict[str, Any], script: str) -> bool:
    """Whether printed JSON is a command's result, and not something that the command wrote."""
    if "exit_code" in script or not _RUNNERS_FIELDS.isdisjoint(found):
        return True
    return isinstance(found.get("output"), str) and ".output" not in script


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """The objects in one JSON value, perhaps under a heading, or else in each line. Strings are not looked into."""
    whole = _STRUCTURE.search(text)
    value = parsed(whole[0]) if whole else None
    waiting = [value] if isinstance(value, dict | list) else [parsed(line) for line in reversed(text.split("\n"))]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting.extend(reversed(item.values()))
        elif isinstance(item, list):
            waiting.extend(reversed(item))
