"""What an event says. The outline, the search text and the inspector all come from here."""

from collections.abc import Sequence

from runtree.formats.builder.items import Call, Failure, Item, Request, Response, Result
from runtree.formats.changes import change_blocks
from runtree.formats.meanings import Tools, meaning_of
from runtree.formats.outline import value_block
from runtree.model import Block, Event, Kind, Part

_PARTS = {
    Kind.PROMPT: Part.PROMPT,
    Kind.MODEL: Part.ANSWER,
    Kind.TOOL: Part.RESULT,
    Kind.SPAWN: Part.RESULT,
    Kind.COMPACTION: Part.SUMMARY,
    Kind.ERROR: Part.ERROR,
}


def blocks_of(event: Event, items: Sequence[Item], tools: Tools) -> list[Block]:
    if event.kind is Kind.MODEL:
        return _model(items)
    if event.is_tool_call:
        return _tool(event, items, tools)
    return _said(_PARTS.get(event.kind, Part.NOTE), items)


def arguments_of(items: Sequence[Item]) -> object:
    return next((item.arguments for item in items if isinstance(item, Call) and item.arguments is not None), None)


def _model(items: Sequence[Item]) -> list[Block]:
    requests = [item for item in items if isinstance(item, Request)]
    answers = [item for item in items if not isinstance(item, Request | Failure)]
    thoughts = dict.fromkeys(item.thinking for item in answers if isinstance(item, Response) and item.thinking)
    said = _said(Part.ANSWER, answers)
    if not said and (streamed := "".join(item.text for item in requests)):
        said = [Block(Part.ANSWER, streamed)]
    return [
        *(block for item in requests for block in item.blocks),
        *(Block(Part.THINKING, thought) for thought in thoughts),
        *said,
        *(Block(Part.ERROR, item.text) for item in items if isinstance(item, Failure) and item.text),
    ]


def _tool(event: Event, items: Sequence[Item], tools: Tools) -> list[Block]:
    arguments = arguments_of(items)
    results = [item for item in items if not isinstance(item, Call)]
    changes = meaning_of(tools, event.name, arguments).changes(arguments)
    for result in results:
        if isinstance(result, Result) and result.amend:
            changes = list(map(result.amend, changes))
    blocks = [] if arguments is None else [value_block(Part.ARGUMENTS, arguments)]
    blocks += change_blocks(changes)
    blocks += [block for item in items if isinstance(item, Call) for block in item.blocks]
    return blocks + _said(Part.RESULT, results)


def _said(part: Part, items: Sequence[Item]) -> list[Block]:
    """The blocks of a message. A text that several items repeat is given once."""
    blocks: list[Block] = []
    texts = {""}
    for item in [item for item in items if not item.echo and (item.text or item.blocks)] or items:
        if item.text not in texts:
            texts.add(item.text)
            blocks.append(Block(part, item.text))
        blocks += item.blocks
        if item.error and item.error not in item.text and not _restates_exit_code(item):
            blocks.append(Block(Part.ERROR, item.error))
    return blocks


def _restates_exit_code(item: Item) -> bool:
    """Such an error is the outline's wording. No record has it, so content that is read again would lack it."""
    return isinstance(item, Result) and item.error == f"Exit code {item.exit_code}"
