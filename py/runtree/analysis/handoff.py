"""A hand-off: what the parent asked, what each child was given, and what came back."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.analysis.family import Family
from runtree.model import Block, Part, Run

_ASKING = (Part.ARGUMENTS, Part.PROMPT)


class Share(NamedTuple):
    """One child's side of a hand-off: what it was given, and what it answered."""

    run: Run
    given: Sequence[Block]
    answer: Sequence[Block]


class HandOff(NamedTuple):
    asked: Sequence[Block]
    shares: Sequence[Share]
    came_back: Sequence[Block]

    @classmethod
    def of(cls, call: Sequence[Block], shares: Sequence[Share]) -> "HandOff":
        asked = [block for block in call if block.part in _ASKING]
        return cls(asked, shares, [_as_answer(block) for block in call if block.part not in _ASKING])

    def was_given_as_asked(self, share: Share) -> bool:
        """Whether all that the child was given is, word for word, an argument of the call."""
        values = [value for block in self.asked for value in _arguments(block)]
        return bool(share.given) and all(block.text.strip() in values for block in share.given)

    def came_back_whole(self, share: Share) -> bool:
        """Whether the call returned the child's whole answer. A child in the background returns only a receipt."""
        return bool(share.answer) and all(
            any(block.text.strip() in result.text for result in self.came_back) for block in share.answer
        )


def launches(family: Family, run: Run) -> dict[str | None, list[Run]]:
    """A run's children, by the id of the call that launched them.

    A child's file may begin with a replay of its parent's turns, which is left out.
    """
    found: dict[str | None, list[Run]] = {}
    for child in family.children(run) if run.key in family.by_key else ():
        if not child.is_copy:
            found.setdefault(child.spawn_event, []).append(child)
    return found


def share_of(child: Run, task: Sequence[Block], answer: Sequence[Block]) -> Share:
    """A child's side of a hand-off, from the content of its task event and of its answer event."""
    given = [block for block in task if block.part in (Part.PROMPT, Part.IMAGE) and block.text]
    return Share(child, given, [block for block in answer if block.part is Part.ANSWER and block.text])


def _as_answer(block: Block) -> Block:
    """Turn an agent's result into an answer, which is shown as prose. A structured result stays as it is."""
    return block._replace(part=Part.ANSWER) if block.part is Part.RESULT and block.value is None else block


def _arguments(block: Block) -> list[str]:
    values = block.value.values() if isinstance(block.value, dict) else [block.text]
    return [value.strip() for value in values if isinstance(value, str)]
