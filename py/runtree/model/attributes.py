"""Attributes that the source gave a run or an event, as short texts by name.

A run has its own on its record. An event's follow its text for search, where only `name=value` finds them.
"""

from collections.abc import Container, Mapping, Sequence

Attributes = Sequence[tuple[str, str]]

# A longer value is content, such as a prompt, and is searched as that.
LONGEST_VALUE = 200
# Two noncharacters, which no text has.
FENCE = "\ufdd0\uffff"


def short_attributes(recorded: Mapping[str, object], but: Container[str] = ()) -> list[tuple[str, str]]:
    """The short strings, numbers and booleans among recorded attributes, as texts.

    A list gives a pair for each item.
    """
    pairs = []
    for name, value in recorded.items():
        if name not in but:
            for item in value if type(value) is list else (value,):
                if type(item) is str:
                    if 0 < len(item) <= LONGEST_VALUE:
                        pairs.append((name, item))
                elif type(item) in (int, float, bool):
                    pairs.append((name, str(item).lower()))
    return pairs


def with_attributes(text: str, attributes: Attributes) -> str:
    return FENCE.join([text, *map("=".join, attributes)])
