"""What a WebBrain event says."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from runtree.formats.meanings import asked_changes
from runtree.formats.outline import value_block
from runtree.formats.values import as_count, as_dict, as_list, as_text
from runtree.formats.webbrain.fields import ANSWER, RUN, TASK, Data, is_cut, verdict
from runtree.formats.webbrain.meanings import TOOLS
from runtree.model import Block, Event, Kind, Part, Status


def content(event: Event, records: Sequence[Any]) -> list[Block]:
    if event.id == TASK:
        return _task(records[0])
    if event.id == ANSWER:
        return _said(Part.ANSWER, records[0].get("finalContent"))
    if event.id == RUN or event.kind is Kind.MARK:
        return []
    return decoded(records)


def decoded(records: Iterable[Data]) -> list[Block]:
    blocks = []
    for record in records:
        if decode := _DECODERS.get(as_text(record.get("kind"))):
            blocks += decode(as_dict(record.get("data")))
        else:
            blocks += _said(Part.NOTE, record.get("data"))
    return blocks


def _said(part: Part, value: Any, label: str = "") -> list[Block]:
    if not is_cut(value):
        return [] if value is None or value == "" else [value_block(part, value, label)]
    length = as_count(value.get("length"))
    note = "WebBrain cut this short" + (f"; its full length was {length:,}." if length else ".")
    return [Block(part, as_text(value.get("head")), label), Block(Part.NOTE, note, "Truncated")]


def _task(run: Data) -> list[Block]:
    page = "\n".join(filter(None, (as_text(run.get("tabTitle")), as_text(run.get("tabUrl")))))
    return [
        *_said(Part.PROMPT, run.get("userMessage")),
        *_said(Part.NOTE, page, "Page"),
        *_said(Part.NOTE, run.get("attachments") or None, "Attachments"),
    ]


def _request(data: Data) -> list[Block]:
    messages = data.get("messages")
    if is_cut(messages):
        return _said(Part.CONTEXT, messages, "messages")
    return [block for message in as_list(messages) for block in _message(as_dict(message))]


def _message(message: Data) -> list[Block]:
    said = message.get("content")
    if isinstance(said, list):
        parts = [as_dict(part) for part in said]
        said = "\n".join(as_text(part.get("text")) or f"[{as_text(part.get('type')) or 'part'}]" for part in parts)
    role = as_text(message.get("role"))
    return _said(Part.CONTEXT, said, role) + _said(Part.CONTEXT, message.get("tool_calls") or None, role)


def _tool(data: Data) -> list[Block]:
    blocks = _said(Part.ARGUMENTS, data.get("args")) + asked_changes(TOOLS, as_text(data.get("name")), data.get("args"))
    blocks += _said(Part.RESULT, data.get("result"))
    if data.get("result") is None or is_cut(data["result"]):
        status, cause = verdict(data)
        if status is Status.FAILED:
            blocks.append(Block(Part.ERROR, cause))
    return blocks


def _screenshot(data: Data) -> list[Block]:
    image = as_text(data.get("screenshot_base64")) or as_text(data.get("screenshot_dataUrl"))
    caption = as_text(data.get("caption"))
    if image.startswith("data:image/"):
        return [Block(Part.IMAGE, image, caption)]
    return [Block(Part.NOTE, "The file holds no image for this screenshot.", caption)]


def _note(data: Data) -> list[Block]:
    return _said(Part.NOTE, data.get("extra"), as_text(data.get("note")))


_DECODERS: dict[str, Callable[[Data], list[Block]]] = {
    "llm_request": _request,
    "llm_response": lambda data: _said(Part.ANSWER, data.get("content")),
    "tool": _tool,
    "error": lambda data: _said(Part.ERROR, data.get("message") or data.get("code")),
    "screenshot": _screenshot,
    "vision_sub_call": lambda data: _said(Part.ANSWER, data.get("description")) + _said(Part.ERROR, data.get("error")),
    "note": _note,
}
