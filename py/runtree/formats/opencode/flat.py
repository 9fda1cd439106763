"""The flat messages of OpenCode 2, in the shape of the first version's: an `info`, and `parts`."""

from typing import Any

from runtree.formats.values import as_dict, as_list, as_text

Record = dict[str, Any]


def with_parts(message: Record) -> Record:
    if "info" in message:
        return message
    kind = message.get("type")
    if kind == "user":
        parts = [{"type": "text", "text": message.get("text")}, *map(_file, as_list(message.get("files")))]
        return {"info": message | {"role": kind}, "parts": parts}
    if kind == "assistant":
        return {"info": _info(message), "parts": [_part(as_dict(each)) for each in as_list(message.get("content"))]}
    if kind == "compaction" and message.get("tokens"):
        info = _info(message) | {"summary": True}
        info["time"] = {"completed": as_dict(message.get("time")).get("created")} | as_dict(message.get("time"))
        return {"info": info, "parts": [{"type": "text", "text": message.get("summary")}]}
    return {"info": message}


def _info(message: Record) -> Record:
    info = message | {"role": "assistant", "modelID": as_dict(message.get("model")).get("id")}
    if error := as_dict(message.get("error")):
        info["error"] = {"name": error.get("type"), "data": error}
    return info


def _part(item: Record) -> Record:
    if item.get("type") != "tool":
        return item
    state, time = as_dict(item.get("state")), as_dict(item.get("time"))
    content = list(map(as_dict, as_list(state.get("content"))))
    state = state | {
        "output": "\n".join(as_text(each.get("text")) for each in content if each.get("type") == "text"),
        "attachments": [_file(each) for each in content if each.get("type") == "file"],
        "error": as_dict(state.get("error")).get("message") or state.get("error"),
        "time": {"start": time.get("ran") or time.get("created"), "end": time.get("completed")},
    }
    return {"type": "tool", "callID": item.get("id"), "tool": item.get("name"), "state": state}


def _file(file: object) -> Record:
    fields = as_dict(file)
    data = as_text(fields.get("data"))
    url = f"data:{as_text(fields.get('mime'))};base64,{data}" if data else fields.get("uri")
    return {"type": "file", "url": url, "filename": fields.get("name")}
