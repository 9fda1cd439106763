"""Chat messages in the shapes that spans hold them in: GenAI's, OpenAI's, Anthropic's, Gemini's and Vercel's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from runtree.formats.otlp.fields import Json, first
from runtree.formats.outline import value_block
from runtree.formats.values import as_dict, as_list, as_text, parsed
from runtree.model import Block, Part

_LISTS = ("messages", "contents", "choices")
_TEXTS = ("content", "text", "thinking")
_THOUGHTS = ("reasoning", "thinking")
_CALLS = ("tool_call", "server_tool_call", "tool-call", "tool_use", "function")
_RESULTS = ("tool_call_response", "server_tool_call_response", "tool-result", "tool_result")
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
# OpenInference wraps each level in an object with one of these keys, which says nothing.
_WRAPPERS = frozenset(("message", "message_content", "tool_call"))
_DEEPEST_KEY = 12


class Message(NamedTuple):
    role: str
    blocks: list[Block]  # text is an ANSWER here, whoever said it


def structure(value: object) -> Any:
    """Attributes hold structures as JSON text. Text that merely spells a number or a word stays text."""
    return parsed(value) if type(value) is str and value.startswith(("{", "[")) else value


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
    """What is in no known shape is one message, kept whole."""
    if value is None:
        return []
    items = as_list(first(value, _LISTS)) or [value] if isinstance(value, dict) else as_list(value) or [value]
    messages = [_message(item, role) for item in items]
    known = [message for message in messages if message]
    if len(known) == len(messages):
        return known
    return [Message(role, [value_block(Part.ANSWER, as_text(as_dict(value).get("prompt")) or value)])]


def blocks_in(parts: object) -> list[Block]:
    if parts is None or parts == "":
        return []
    return [_block(part) for part in parts] if isinstance(parts, list) else [_block(parts)]


def calls_in(calls: object) -> list[Block]:
    return [_call(as_dict(call)) for call in as_list(calls)]


def _message(item: object, role: str) -> Message | None:
    fields = as_dict(item)
    if "role" not in fields:
        fields = as_dict(fields.get("message") or fields.get("content")) or fields
        if fields.keys().isdisjoint(("role", "parts", "content", "tool_calls")):
            return None
    role = as_text(fields.get("role")) or role
    blocks = blocks_in(first(fields, ("parts", "content", "contents")))
    if "tool_calls" in fields:
        blocks += calls_in(structure(fields["tool_calls"]))
    if blocks and all(block.part is Part.RESULT for block in blocks):
        role = "tool"  # several providers pass results as the user's words
    return Message(_ROLES.get(role, role), blocks)


def _block(part: object) -> Block:
    if not isinstance(part, dict):
        return value_block(Part.ANSWER, part)
    kind, text = part.get("type"), first(part, _TEXTS)
    if kind in _CALLS or part.get("function_call"):
        return _call(part)
    if kind in _RESULTS or part.get("function_response"):
        result = first(part, ("response", "result", "output", "content", "function_response"))
        return value_block(Part.RESULT, "" if result is None else result, as_text(first(part, ("name", "toolName"))))
    if image := _image(part):
        return Block(Part.IMAGE, image)
    if kind in _THOUGHTS or part.get("thought"):
        return Block(Part.THINKING, as_text(text))
    if kind in (None, "text") and (isinstance(text, str) or kind):
        return Block(Part.ANSWER, as_text(text))
    return value_block(Part.ANSWER, part)


def _call(part: Json) -> Block:
    call = as_dict(part.get("function") or part.get("function_call")) or part
    arguments = structure(first(call, ("arguments", "args", "input")))
    return value_block(Part.ARGUMENTS, arguments or {}, as_text(first(call, ("name", "toolName"))))


def _image(part: Json) -> str:
    """A data URL. An image that is held elsewhere stays a mention, so that nothing is ever fetched."""
    if part.get("type") == "blob" and as_text(part.get("mime_type")).startswith("image/"):
        return f"data:{part['mime_type']};base64,{as_text(part.get('content'))}"
    holder = as_dict(part.get("image_url") or as_dict(part.get("image")).get("image"))
    url = as_text(holder.get("url"))
    return url if url.startswith("data:image/") else ""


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
