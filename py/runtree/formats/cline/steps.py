"""Ties a task's records into steps. Calls have no ids, and both files may tell of the same call or result."""

from typing import Any

from runtree.formats import builder
from runtree.formats.builder import Call, Compaction, End, Entry, Failure, Item, Prompt, Request, Response, Result
from runtree.formats.cline import display, history
from runtree.formats.cline.tools import Record, counts_of
from runtree.formats.values import as_id, as_list, as_time
from runtree.model import Status

State = dict[str, Any]

_DELETED = "conversationHistoryDeletedRange"


def revise(entry: Entry, record: Record, state: State) -> None:
    if "task" in record:
        state.update(is_cache_apart=record.get("isCacheApart"), children=as_list(record.get("childIds")), is_new=True)
        return
    kind = display.kind_of(record)
    if state.pop("is_new", False) and kind == "text":
        entry.items[0] = Prompt(entry.items[0].text, blocks=entry.items[0].blocks)
    for place, item in enumerate(entry.items):
        entry.items[place] = _placed(item, record, state)
    if kind == "resume_task":
        # It is written when the task is opened again, which may be days after it stopped.
        if not state.get("has_ended"):
            entry.items.append(End(name=kind, status=Status.INTERRUPTED, ended=state.get("time")))
        state.update(has_ended=True, calls=[], shown=0, open=[])
    if record.get(_DELETED) and record[_DELETED] != state.get("deleted"):
        state["deleted"] = record[_DELETED]
        entry.items.append(Compaction(name="truncation"))
    state["time"] = as_time(entry.time) or state.get("time")


def _placed(item: Item, record: Record, state: State) -> Item:
    """Give an item the id of the request or call that it belongs to.

    In the state, `calls` are the ids of the last response's calls, `shown` counts those displayed, and `open` have no
    result.
    """
    if isinstance(item, Request):
        item.id = as_id(record.get("ts"))
        state.update(request=item.id, calls=[], shown=0, open=[], has_ended=False)
    elif isinstance(item, Response) and not item.continues:
        item.counts = counts_of(display.TOKENS, display.fields_of(record), bool(state.get("is_cache_apart")))
    elif isinstance(item, Response) and not record.get("partial"):
        # Finished words answer a request, even one that never got its tokens.
        item.id, item.continues = state.get("request"), False
    elif isinstance(item, Call):
        _name_call(item, history.WRAPPER not in record, state)
    elif isinstance(item, Result):
        return _answer(item, display.kind_of(record), state)
    elif isinstance(item, Failure) and state.get("open") and display.kind_of(record) != "api_req_failed":
        return _answer(Result(item.text, status=Status.FAILED), "error", state)
    elif isinstance(item, End):
        state.update(has_ended=True, open=[])
    elif isinstance(item, Prompt):
        # What is typed in answer to a call goes to the model with its result.
        item.begins_run = not (state.get("open") and state.get("shown"))
        if item.begins_run:
            state.update(calls=[], shown=0, open=[], has_ended=False)
    return item


def _name_call(call: Call, is_displayed: bool, state: State) -> None:
    calls, shown = state.get("calls", []), state.get("shown", 0)
    if is_displayed and call.name == "new_task" and (children := state.get("children")):
        call.child, state["children"] = as_id(children[0]), children[1:]
    state["shown"] = shown + is_displayed
    if is_displayed and shown < len(calls):
        call.id, call.name = calls[shown], ""
        return
    call.id = call.id or f"{state.get('request')}-{len(calls) + 1}"
    state.update(calls=[*calls, call.id], open=[*state.get("open", ()), call.id])


def _answer(result: Result, kind: str, state: State) -> Item:
    calls, waiting = state.get("calls", []), state.get("open", [])
    if not calls or (result.id and result.id not in calls):
        # Its call was in an earlier run, which has said how that ended.
        return builder.Note(result.text, name=kind) if result.echo and result.text else Item()
    result.id = result.id or calls[max(state.get("shown", 0), 1) - 1]
    if kind == display.REQUEST and result.id not in waiting and (result.echo or state.get("told") == result.id):
        return Item()
    state["open"] = [call for call in waiting if call != result.id]
    state["told"] = None if kind else result.id  # by the model's history, whose records have no kind
    return result
