"""What a run was given besides its prompt."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Setup(NamedTuple):
    """A run's instructions, tool definitions and settings. A part that is empty was not recorded."""

    instructions: Sequence[str] = ()
    tools: Mapping[str, object] = {}  # each definition, by the tool's name
    settings: Mapping[str, object] = {}

    @classmethod
    def joined(cls, parts: Iterable["Setup"]) -> "Setup":
        """Merge several setups. an instruction that is repeated counts once, and of two values with one name the later
        holds.
        """
        instructions: dict[str, None] = {}
        tools: dict[str, object] = {}
        settings: dict[str, object] = {}
        for part in parts:
            instructions |= dict.fromkeys(filter(None, part.instructions))
            tools |= part.tools
            settings |= part.settings
        return cls(list(instructions), tools, settings)
