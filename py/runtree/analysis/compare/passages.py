"""What the two sides of a row said, paired for reading."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from runtree.analysis.compare.alignment import Row, Stage
from runtree.analysis.compare.setups import Aspect
from runtree.analysis.compare.steps import Step
from runtree.model import Block, Event, Part

# By event id.
Contents = Mapping[str, Sequence[Block]]

_WORDS = {Part.PROMPT: "Prompt", Part.THINKING: "Thinking", Part.ANSWER: "Answer", Part.ERROR: "Error"}
_CALL = {Part.ARGUMENTS: "Arguments", Part.PATCH: "Patch", Part.RESULT: "Result", Part.ERROR: "Error"}
_LIKE_A_LITERAL = re.compile(r"|true|false|null|\[\]|\{\}|-?\d[\d.]*")


class Passage(NamedTuple):
    label: str
    a: str | None  # None where that side has no such part
    b: str | None


class Section(NamedTuple):
    """The passages of one pair of tool calls, or of the messages around them."""

    tool: str
    a: Event | None
    b: Event | None
    passages: list[Passage]


def wanted(row: Row, step: Step | None, calls: slice) -> list[Event]:
    """The events of one side whose content `sections` needs."""
    if step is None:
        return []
    own = (pair.a if step is row.a else pair.b for pair in row.calls[calls])
    return [*_speaking(row, step), *(call.event for call in own if call)]


def sections(row: Row, a: Contents, b: Contents, calls: slice) -> list[Section]:
    """What both sides of a row said. The calls come first, because they are what differs."""
    found = []
    for pair in row.calls[calls]:
        event_a, event_b = pair.a and pair.a.event, pair.b and pair.b.event
        tool = " / ".join({event.name: None for event in (event_a, event_b) if event})
        found.append(Section(tool, event_a, event_b, _passages(_CALL, _blocks([event_a], a), _blocks([event_b], b))))

    speaking_a, speaking_b = _speaking(row, row.a), _speaking(row, row.b)
    # A final answer often shares its event with the thinking before it, which its step shows.
    parts = {part: label for part, label in _WORDS.items() if row.stage is Stage.STEP or part is not Part.THINKING}
    if words := _passages(parts, _blocks(speaking_a, a), _blocks(speaking_b, b)):
        found.append(Section("", next(iter(speaking_a), None), next(iter(speaking_b), None), words))
    return found


def setup_section(setup: Iterable[Aspect]) -> Section:
    """A section with each part of the setup that either run recorded."""
    found = [Passage(name.capitalize(), _written(a), _written(b)) for name, a, b in setup if a or b]
    return Section("Setup", None, None, found)


def spelled(value: object) -> str:
    """A JSON value as a line for each field, in the order of their names, with the line breaks of its strings kept."""
    lines = []
    waiting: list[tuple[str, object]] = [("", value)]
    while waiting:
        path, item = waiting.pop()
        if isinstance(item, dict) and item:
            waiting += [(f"{path}.{name}" if path else name, item[name]) for name in sorted(item, reverse=True)]
        elif isinstance(item, list) and item:
            # Without its position, so that one more item does not change all the lines after it.
            waiting += [(f"{path}[]", each) for each in reversed(item)]
        else:
            text = item if isinstance(item, str) and not _LIKE_A_LITERAL.fullmatch(item) else json.dumps(item)
            gap = "\n" if "\n" in text else " "
            lines.append(f"{path}:{gap}{text}" if path else text)
    return "\n".join(lines)


def _written(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else spelled(value)


def _speaking(row: Row, step: Step | None) -> list[Event]:
    if step is None:
        return []
    if row.stage is not Stage.STEP:
        return step.events
    return list({event.id: event for event in step.messages + step.errors}.values())


def _blocks(events: Iterable[Event | None], contents: Contents) -> list[Block]:
    return [block for event in events if event for block in contents[event.id]]


def _passages(parts: Mapping[Part, str], a: Sequence[Block], b: Sequence[Block]) -> list[Passage]:
    found = (Passage(label, _text(a, part), _text(b, part)) for part, label in parts.items())
    return [passage for passage in found if passage.a is not None or passage.b is not None]


def _text(blocks: Sequence[Block], part: Part) -> str | None:
    texts = [block.text if block.value is None else spelled(block.value) for block in blocks if block.part is part]
    return "\n\n".join(texts) if texts else None
