"""Chat messages in the shapes that spans hold them in: the providers', GenAI's and LangChain's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from runtree.formats.otlp.fields import Json, first
from runtree.formats.otlp.parts import CALL_TYPES, RESULT_TYPES, THOUGHT_TYPES, blocks_in, calls_in, structure
from runtree.formats.outline import value_block
from runtree.formats.values import as_dict, as_list, as_text
from runtree.model import Block, Part

# The fields of a request or a response that hold its messages.
_LISTS = ("messages", "contents", "choices", "generations", "candidates", "prompts", "input", "output")
_INSTRUCTIONS = ("system", "instructions", "system_instruction", "systemInstruction")
_SPEAKERS = ("user", "assistant", "system", "developer", "tool")
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"} | {role: role for role in _SPEAKERS}
# OpenInference wraps each level in an object with one of these keys, which says nothing.
_WRAPPERS = frozenset(("message", "message_content", "tool_call"))
_DEEPEST_KEY = 12


class Message(NamedTuple):
    role: str
    blocks: list[Block]  # text is an ANSWER here, whoever said it


def content_of(attributes: Json, names: Sequence[str]) -> Any:
    """The value of the first of these that the span has, be it one attribute or a flattened list."""
    for name in names:
        if name in attributes:
            if attributes[name] not in (None, "", "{}"):
                return structure(attributes[name])
        elif name[-1] == "." and (flattened := _unflattened(attributes, name)):
            return flattened
    return None


def messages_in(value: object, role: str) -> list[Message]:
    """The messages in a value. What is in no known shape is one message, kept whole."""
    if value is None:
        return []
    if messages := _messages(first(as_dict(value), _LISTS), role) or _messages(value, role):
        return messages
    text = as_text(first(as_dict(value), ("prompt", "messages")))
    return [Message(role, [value_block(Part.ANSWER, text or value)])]


def instructions_in(request: object) -> list[Block]:
    """The instructions that a request holds beside its messages."""
    fields = as_dict(request)
    if not _messages(first(fields, _LISTS), "user"):
        return []  # it is shown whole
    return blocks_in(first(fields, _INSTRUCTIONS) or first(as_dict(fields.get("config")), _INSTRUCTIONS))


def _messages(value: object, role: str) -> list[Message]:
    """The messages in a list, or none unless every item is one.

    LangChain makes a list of messages for each prompt of a batch.
    """
    batches = as_list(value) or [value]
    items = [item for batch in batches for item in (batch if _is_batch(batch) else [batch])]
    known = [message for item in items if (message := _message(item, role))]
    return known if len(known) == len(items) else []


def _is_batch(item: object) -> bool:
    return isinstance(item, list) and all(isinstance(each, dict) for each in item)


def _message(item: object, role: str) -> Message | None:
    fields = _fields(item)
    kind = as_text(fields.get("type"))
    if "role" not in fields and kind in CALL_TYPES + RESULT_TYPES + THOUGHT_TYPES:
        role, blocks = "assistant", blocks_in(fields)  # OpenAI's Responses list these among the messages
    elif fields.keys().isdisjoint(("role", "parts", "content", "tool_calls")):
        return None
    else:
        role = as_text(fields.get("role")) or _ROLES.get(kind.lower().partition("message")[0], role)
        blocks = _blocks(fields)
    if blocks and all(block.part is Part.RESULT for block in blocks):
        role = "tool"  # several providers pass results as the user's words
    return Message(_ROLES.get(role, role), blocks)


def _fields(item: object) -> Json:
    """A message's own fields, out of whatever wraps them."""
    match item:
        case [str(role), content] if role in _ROLES:
            return {"role": role, "content": content}
        case {"content": {"parts": list(), "role": str()} as inner} if as_dict(item).get("role") != "system":
            return as_dict(inner)  # ADK logs a model's earlier answers as the user's messages
        case {"type": str(kind), "data": {"content": _} as inner} if kind in _ROLES:  # LangChain's `message_to_dict`
            return as_dict(inner) | {"type": kind}
        case {"text": str(text), "type": "Generation"}:
            return {"content": text}
    fields = as_dict(item)
    if "role" not in fields:
        fields = as_dict(fields.get("message") or fields.get("content")) or fields
    if "lc" in fields and (path := as_list(fields.get("id"))):  # LangChain's serialised form, which names a class
        return {"type": path[-1], **as_dict(fields.get("kwargs"))}
    return fields


def _blocks(fields: Json) -> list[Block]:
    blocks = blocks_in(first(fields, ("parts", "content", "contents", "refusal")))
    if thought := as_text(fields.get("reasoning_content")):
        blocks.insert(0, Block(Part.THINKING, thought))
    # LangChain lists Anthropic's calls twice: among the parts, and on their own.
    if not any(block.part is Part.ARGUMENTS for block in blocks):
        calls = structure(fields.get("tool_calls")) or as_dict(fields.get("additional_kwargs")).get("tool_calls")
        blocks += calls_in(calls or ([fields] if fields.get("function_call") else []))
    return blocks


def _unflattened(attributes: Json, prefix: str) -> list[Any]:
    tree: Json = {}
    for name in [name for name in attributes if name.startswith(prefix)]:
        steps = [step for step in name[len(prefix) :].split(".", _DEEPEST_KEY) if step not in _WRAPPERS]
        branch = tree
        for step in steps[:-1]:
            if type(branch.get(step)) is not _Branch:
                branch[step] = _Branch()
            branch = branch[step]
        if steps:
            branch[steps[-1]] = attributes[name]
    waiting = [tree]
    for branch in waiting:
        waiting += [value for value in branch.values() if type(value) is _Branch]
    for branch in reversed(waiting):
        branch.update({key: _listed(value) or value for key, value in branch.items() if type(value) is _Branch})
    return _listed(tree)


class _Branch(dict[str, Any]):
    """A level of a flattened list, as opposed to an attribute's own structure."""


def _listed(branch: Json) -> list[Any]:
    indices = sorted((key for key in branch if key.isdecimal()), key=lambda key: (len(key), key))
    return [branch[index] for index in indices]
