"""A message of OpenAI's chat, of its Responses or of Anthropic, as the builder's items."""

from typing import Any

from runtree.formats import builder
from runtree.formats.builder import Call, Item, Note, Prompt, Response, Result
from runtree.formats.chat_messages.documents import is_reply
from runtree.formats.otlp.parts import blocks_in, structure
from runtree.formats.outline import text_of
from runtree.formats.setups import INSTRUCTING_ROLES
from runtree.formats.usage import ANTHROPIC, OPENAI_CHAT, OPENAI_RESPONSES, Counts
from runtree.formats.values import as_dict, as_id, as_list, as_text
from runtree.model import Block, Part, Status

Record = dict[str, Any]

# LiteLLM gives Anthropic's cache writes in OpenAI's shape, as a part of the prompt.
_CHAT = OPENAI_CHAT._replace(cache_write="cache_creation_input_tokens")
# By a field that only that dialect has.
_RULES = {"prompt_tokens": _CHAT, "input_tokens_details": OPENAI_RESPONSES}


def items_of(message: Record) -> list[Item]:
    role = as_text(message.get("role"))
    if is_reply(message):
        return reply(message)
    if role in INSTRUCTING_ROLES:
        return [Note(text_in(message.get("content")), name=role)]
    if role in ("tool", "function") or as_text(message.get("type")).endswith("_call_output"):
        return [_result(message)]
    if role != "user":
        return [builder.unknown(role or as_text(message.get("type")) or "message")]
    parts = _parts(message.get("content"))
    results: list[Item] = [_result(part) for part in parts if _is_result(part)]
    text, images = _said([part for part in parts if not _is_result(part)])
    return [*results, Prompt(text, blocks=images, begins_run=not results)] if text or images or not results else results


def reply(message: Record) -> list[Item]:
    """The model call, and then its tool calls. mini-swe-agent keeps the provider's whole response in `extra`."""
    extra = as_dict(message.get("extra"))
    whole = as_dict(extra.get("response")) or message
    outputs = list(map(as_dict, as_list(message.get("output")))) or [message]
    parts = [part for each in outputs for part in (_parts(each.get("content")) if "role" in each else [each])]
    blocks = blocks_in([part for part in parts if not _is_call(part) and not _is_result(part)])
    response = Response(
        text_of(blocks, Part.ANSWER) or as_text(message.get("refusal")),
        name=as_text(whole.get("model")),
        thinking=text_of(blocks, Part.THINKING) or as_text(message.get("reasoning_content")),
        blocks=[block for block in blocks if block.part is Part.IMAGE],
        stop=as_text(message.get("stop_reason")),
        counts=_counts(as_dict(whole.get("usage")), extra.get("cost")),
    )
    calls = [*filter(_is_call, parts), *as_list(message.get("tool_calls")), message.get("function_call")]
    return [
        response,
        *(_call(call) for call in map(as_dict, calls) if call),
        *(_result(part) for part in parts if _is_result(part)),  # of tools that the provider ran itself
    ]


def text_in(content: object) -> str:
    return _said(content)[0]


def _said(content: object) -> tuple[str, list[Block]]:
    blocks = blocks_in(content)
    images = [block for block in blocks if block.part is Part.IMAGE]
    return "\n\n".join(block.text for block in blocks if block.part is not Part.IMAGE), images


def _parts(content: object) -> list[Any]:
    return as_list(content) or ([content] if content else [])


def _is_call(part: object) -> bool:
    return as_text(as_dict(part).get("type")).endswith(("tool_use", "_call"))


def _is_result(part: object) -> bool:
    return as_text(as_dict(part).get("type")).endswith("tool_result")


def _call(part: Record) -> Call:
    fields = as_dict(part.get("function") or part.get("custom")) or part
    arguments = next((fields[name] for name in ("arguments", "input", "action") if name in fields), None)
    name = as_text(fields.get("name")) or as_text(part.get("type")).removesuffix("_call")
    return Call(id=as_id(part.get("call_id") or part.get("id")), name=name, arguments=structure(arguments))


def _result(holder: Record) -> Result:
    text, images = _said(holder.get("content", holder.get("output")))
    ids = [*map(holder.get, ("tool_call_id", "tool_use_id", "call_id")), *as_list(holder.get("tool_call_ids"))]
    return Result(
        text,
        id=next(filter(None, map(as_id, ids)), None),
        name=as_text(holder.get("name")),
        blocks=images,
        status=Status.FAILED if holder.get("is_error") else Status.DONE,
    )


def _counts(usage: Record, cost: object) -> Counts:
    rule = next((rule for name, rule in _RULES.items() if name in usage), ANTHROPIC)
    return rule._replace(cost="cost").read(usage if cost is None else usage | {"cost": cost})
