"""What every format needs to tell a run's setup from its records."""

from collections.abc import Iterable, Mapping
from typing import Any

from runtree.formats.values import as_dict, as_list, as_text, parsed
from runtree.model import Block, Part

INSTRUCTING_ROLES = ("system", "developer")


def instructions_in(blocks: Iterable[Block]) -> list[str]:
    return [block.text for block in blocks if block.part is Part.CONTEXT and block.label in INSTRUCTING_ROLES]


def tools_in(definitions: object) -> dict[str, object]:
    """Tools by name, from a list of names or of definitions, each plain or wrapped as OpenAI's are."""
    found: dict[str, object] = {}
    for item in map(parsed, as_list(definitions)):
        fields = as_dict(as_dict(item).get("function") or item)
        name = as_text(fields.get("name") or fields.get("type") or item) or "unnamed"
        found[name] = {key: value for key, value in fields.items() if key not in ("name", "type")} or "offered"
    return found


def settings_in(fields: Mapping[str, Any], *names: str) -> dict[str, object]:
    return {name: fields[name] for name in names if fields.get(name) is not None}
