"""A task folder as one list of records: what the person saw, with what the model saw beside each request."""

from bisect import bisect_left
from collections import defaultdict
from pathlib import PurePosixPath

from runtree.formats.builder import Thread
from runtree.formats.cline import display, history
from runtree.formats.cline.tools import Record, exceeds_input, text_in
from runtree.formats.limits import load_json
from runtree.formats.source import Source
from runtree.formats.values import as_dict, as_id, as_list, as_number, as_text

HISTORY = "api_conversation_history.json"
ITEM = "history_item.json"

_INDEX = "conversationHistoryIndex"


def joined(source: Source) -> tuple[Thread, list[Record]]:
    """A task folder's thread and records. The first record holds what only the folder as a whole can tell."""
    items, about = list(source.objects()), as_dict(_beside(source, ITEM))
    messages = list(map(as_dict, as_list(_beside(source, HISTORY))))
    requests = [item for item in items if display.kind_of(item) == display.REQUEST]
    task = PurePosixPath(source.path).parent.name or as_id(items[0].get("ts")) or "task"
    opening = as_text(display.fields_of(requests[0]).get("request")) if requests else ""
    project = history.project_in(text_in(messages[0].get("content")) if messages else opening)
    thread = Thread(task, project=as_text(about.get("workspace")) or project)
    if parent := as_id(about.get("parentTaskId")):
        thread = thread._replace(parent=parent, agent=as_text(about.get("mode")) or "subtask")

    children = as_list(about.get("childIds"))
    launches = sum(
        display.kind_of(item) == "tool" and display.fields_of(item).get("tool") == "newTask" for item in items
    )
    is_apart = any(_INDEX in each or exceeds_input(display.TOKENS, display.fields_of(each)) for each in requests)
    # A launch that was refused has no child, and then their order tells nothing.
    records = [{"task": task, "isCacheApart": is_apart, "childIds": children if len(children) == launches else []}]
    beside = _by_request(requests, messages)
    for item in items:
        its = beside.get(id(item), [])
        records += [{history.WRAPPER: each} for each in its if each.get("role") == "user"]
        records += [item, *({history.WRAPPER: each} for each in its if each.get("role") != "user")]
    return thread, records


def _by_request(requests: list[Record], messages: list[Record]) -> dict[int, list[Record]]:
    """The history's messages, by the request that they belong to.

    Cline notes how long the history was at each request, and Roo when each message was added.
    """
    if requests and _INDEX in requests[-1]:
        starts, places = [as_number(each.get(_INDEX)) or 0 for each in requests], list(map(float, range(len(messages))))
    elif any("ts" in message for message in messages):
        starts = [as_number(each.get("ts")) or 0 for each in requests]
        places = [(as_number(message.get("ts")) or -1) + 0.5 for message in messages]
    else:  # only a history that is whole can be matched by its order
        is_whole = len(messages) in (2 * len(requests) - 1, 2 * len(requests))
        starts = [2 * at - 1 for at in range(len(requests) * is_whole)]
        places = list(map(float, range(len(messages))))
    found = defaultdict(list)
    for message, place in zip(messages, places, strict=True):
        if (after := bisect_left(starts, place)) and not message.get("isSummary"):
            found[id(requests[after - 1])].append(message)
    return found


def _beside(source: Source, name: str) -> object:
    try:
        return load_json(source.sibling(name) or b"null")
    except ValueError as error:
        source.problems.append(f"{name}: {error}")
        return None
