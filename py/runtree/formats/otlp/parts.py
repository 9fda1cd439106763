"""The parts of a chat message, in the shapes of GenAI, OpenAI, Anthropic, Gemini, Bedrock and Vercel."""

from typing import Any

from runtree.formats.otlp.fields import Json, first
from runtree.formats.outline import value_block
from runtree.formats.values import as_dict, as_list, as_text, parsed
from runtree.model import Block, Part

# A part says what it is by its type...
_TEXT_TYPES = ("text", "input_text", "output_text", "summary_text", "refusal")
THOUGHT_TYPES = ("reasoning", "thinking")
CALL_TYPES = ("tool_call", "server_tool_call", "tool-call", "tool_use", "function", "function_call", "custom_tool_call")
RESULT_TYPES = (
    *("tool_call_response", "server_tool_call_response", "tool-result", "tool_result"),
    *("function_call_output", "custom_tool_call_output"),
)
# ...or by the field that holds it.
_THOUGHT_FIELDS = ("reasoningContent", "reasoning")
_CALL_FIELDS = ("function", "function_call", "functionCall", "toolUse")
_RESULT_FIELDS = ("function_response", "functionResponse", "toolResult")

_TEXTS = ("content", "text", "thinking", "refusal")
_NAMES = ("name", "toolName")


def structure(value: object) -> Any:
    """Parse an attribute that holds a structure as JSON. Text that merely spells a number or a word stays text."""
    return parsed(value) if type(value) is str and value.startswith(("{", "[")) else value


def blocks_in(parts: object) -> list[Block]:
    """The blocks of a message's parts.

    A whole message may stand where a part should, as in LiteLLM's and ADK's instructions.
    """
    if parts is None or parts == "":
        return []
    listed = parts if isinstance(parts, list) else [parts]
    return [_block(part) for item in listed for part in as_list(as_dict(item).get("parts")) or [item]]


def calls_in(calls: object) -> list[Block]:
    return [_call(as_dict(call)) for call in as_list(calls)]


def _block(part: object) -> Block:
    if not isinstance(part, dict):
        return value_block(Part.ANSWER, part)
    kind, text = part.get("type"), first(part, _TEXTS)
    if kind in CALL_TYPES or _held(part, _CALL_FIELDS):
        return _call(part)
    if kind in RESULT_TYPES or _held(part, _RESULT_FIELDS):
        return _result(_held(part, _RESULT_FIELDS) or part)
    if image := _image(part):
        return Block(Part.IMAGE, image)
    if kind in THOUGHT_TYPES or part.get("thought") or _held(part, _THOUGHT_FIELDS):
        return _thought(_held(part, _THOUGHT_FIELDS) or part)
    if kind in _TEXT_TYPES or (kind is None and isinstance(text, str)):
        return Block(Part.ANSWER, as_text(text))
    return value_block(Part.ANSWER, part)


def _held(part: Json, names: tuple[str, ...]) -> Json:
    return as_dict(first(part, names))


def _call(part: Json) -> Block:
    call = _held(part, _CALL_FIELDS) or part
    arguments = structure(first(call, ("arguments", "args", "input")))
    return value_block(Part.ARGUMENTS, arguments or {}, as_text(first(call, _NAMES)))


def _result(part: Json) -> Block:
    result = first(part, ("response", "result", "output", "content"))
    return value_block(Part.RESULT, "" if result is None else result, as_text(first(part, _NAMES)))


def _thought(part: Json) -> Block:
    """A part that holds thinking. OpenAI's Responses hold a list of summaries."""
    said = first(as_dict(part.get("reasoningText")) or part, (*_TEXTS, "reasoning"))
    pieces = as_list(said) or as_list(part.get("summary"))
    return Block(Part.THINKING, as_text(said) or "\n\n".join(as_text(as_dict(each).get("text")) for each in pieces))


def _image(part: Json) -> str:
    """A part's image as a data URL, or empty.

    An image that is held elsewhere stays a mention, so that nothing is ever fetched.
    """
    inline = _held(part, ("inline_data", "inlineData", "source")) or part
    media, data = (
        as_text(first(inline, names)) for names in (("mime_type", "mimeType", "media_type"), ("data", "content"))
    )
    if media.startswith("image/") and data:
        return f"data:{media};base64,{data}"
    holder = part.get("image_url") or as_dict(part.get("image")).get("image")
    url = as_text(holder) or as_text(as_dict(holder).get("url"))
    return url if url.startswith("data:image/") else ""
