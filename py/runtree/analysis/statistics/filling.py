"""What filled each call's context. An estimate: sources record its size, but not the tokens of any one message.

Each recorded growth is shared among the messages that came since the call before, by their recorded sizes.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from runtree.analysis.context import is_sent
from runtree.analysis.succession import ChainedCall
from runtree.model import Action, Event, Flag, Kind, Run

# Only where no growth tells: in a conversation's first call, after a compaction, and beside an output of unknown size.
CHARACTERS_PER_TOKEN = 4
TOKENS_AROUND_A_CALL = 50  # a rough allowance for its name, its id and its lesser arguments
# Calls whose command or preview is most of their arguments.
_TERSE = frozenset({Action.RUN, Action.READ, Action.SEARCH, Action.FETCH, Action.WAIT})


class ContextOrigin(IntEnum):
    """Where a part of the context came from, in order from the bottom of a column to its top."""

    START = 0  # what no recorded message accounts for at the first call: the system prompt and the tools
    TOOL_RESULTS = 1
    MODEL_OUTPUT = 2  # with its tool calls, and the summary of a compaction
    INJECTED = 3
    PROMPTS = 4


class Item(NamedTuple):
    origin: ContextOrigin
    run: Run
    event: Event  # of the start, the first call
    tokens: float


class Filling(NamedTuple):
    call: ChainedCall
    start: Item
    added: Sequence[Item]
    kept: float  # the share of the earlier items that is still there
    tokens: list[float]  # by origin

    @property
    def shares(self) -> list[int]:
        """Whole tokens by origin, which add up to the recorded count."""
        edges = [0, *map(round, accumulate(self.tokens))]
        return [top - bottom for bottom, top in pairwise(edges)]


def fillings(calls: Iterable[ChainedCall]) -> list[Filling]:
    found: list[Filling] = []
    for call in calls:
        found.append(_fill(call, found[call.before.position] if call.before else None))
    return found


def _fill(call: ChainedCall, before: Filling | None) -> Filling:
    size = call.usage.context or 0
    messages = _messages(call.between)
    if messages and messages[0].event.kind is Kind.COMPACTION:
        summary, added = messages[0], _within(messages[1:], size)
        room = max(size - _total(added), 0)
        start = before.start if before else Item(ContextOrigin.START, call.run, call.event, 0)
        start = start._replace(tokens=min(start.tokens, room))
        added, kept = [summary._replace(tokens=room - start.tokens), *added], 0.0
    elif before is None or size < before.start.tokens:
        added, kept = _within(messages, size), 0
        start = Item(ContextOrigin.START, call.run, call.event, max(size - _total(added), 0))
    elif size >= (earlier := before.call.usage.context or 0):
        start, added, kept = before.start, _share_out(size - earlier, before.call, messages), 1
    else:
        # Nothing says what was dropped.
        start, added, kept = before.start, [], (size - before.start.tokens) / (earlier - before.start.tokens)

    tokens = [each * kept for each in before.tokens] if before else [0.0] * len(ContextOrigin)
    tokens[ContextOrigin.START] = start.tokens
    for item in added:
        tokens[item.origin] += item.tokens
    return Filling(call, start, added, kept, tokens)


def _messages(events: Iterable[tuple[Run, Event]]) -> list[Item]:
    """The messages sent since the last compaction, each with the tokens that its length suggests."""
    found: list[Item] = []
    restated: Sequence[str] = ()
    for run, event in events:
        if event.kind is Kind.COMPACTION:
            found, restated = [], event.kept
        if is_sent(event) or event.id in restated:
            found.append(Item(_origin(event), run, event, (event.size or 0) / CHARACTERS_PER_TOKEN))
    return found


def _origin(event: Event) -> ContextOrigin:
    if event.is_tool_call or event.kind is Kind.IMAGE:
        return ContextOrigin.TOOL_RESULTS
    if event.kind is Kind.MODEL or event.kind is Kind.COMPACTION:
        return ContextOrigin.MODEL_OUTPUT
    return ContextOrigin.PROMPTS if event.kind is Kind.PROMPT else ContextOrigin.INJECTED


def _share_out(growth: int, answered: ChainedCall, messages: list[Item]) -> list[Item]:
    """Share the context's growth between the last answer and the messages after it.

    The answer takes no more than its output. Where that is not known, it takes what the others leave.
    """
    output, guessed = _output(answered, messages), _total(messages)
    if not messages:
        taken = float(growth)
    elif output is None:
        taken = growth - min(guessed, max(growth - (answered.usage.output or 0), 0))
    else:
        taken = output * min(growth / (output + guessed), 1) if output else 0
    return [Item(ContextOrigin.MODEL_OUTPUT, answered.run, answered.event, taken), *_scaled(messages, growth - taken)]


def _output(answered: ChainedCall, messages: list[Item]) -> float | None:
    """An answer's output tokens.

    Without a full count, they are estimated from its text and its calls, if the outline holds those.
    """
    recorded = answered.usage.output
    if recorded is not None and not answered.event.flags & Flag.OUTPUT_LOWER_BOUND:
        return recorded
    calls = [item.event for item in messages if item.event.is_tool_call]
    if not calls or any(call.action not in _TERSE for call in calls):
        return None
    characters = (answered.event.size or 0) + sum(len(call.command or call.preview) for call in calls)
    return max(recorded or 0, characters / CHARACTERS_PER_TOKEN + len(calls) * TOKENS_AROUND_A_CALL)


def _within(items: list[Item], tokens: float) -> list[Item]:
    return _scaled(items, tokens) if _total(items) > tokens else items


def _scaled(items: list[Item], tokens: float) -> list[Item]:
    """Scale the items so that they add up to `tokens`: in proportion, or evenly where none has a size."""
    total = _total(items)
    return [
        Item(origin, run, event, tokens * (weight / total if total else 1 / len(items)))
        for origin, run, event, weight in items
    ]


def _total(items: Iterable[Item]) -> float:
    return sum(item.tokens for item in items)
