"""Ties the messages that a compaction copies under new ids to their originals, by their text."""

from typing import Any

from runtree.formats import builder
from runtree.formats.builder import Compaction, Entry, Failure, Note, Prompt, Response, Rewind
from runtree.formats.gemini_cli.messages import AFTER_SUMMARY, listed_in, said, summary_among
from runtree.formats.gemini_parts import Record
from runtree.formats.outline import digest
from runtree.formats.values import as_dict, as_id
from runtree.model import Status

REMEMBERED_PROMPTS = 100

_SUMMARY_TAG = "<state_snapshot>"


def revise(entry: Entry, record: Record, state: dict[str, Any]) -> None:
    if _revise_appended(entry, record, state):
        return
    item = entry.items[0]
    if isinstance(item, Prompt | Response | Failure):
        state["unanswered"] = entry.id if isinstance(item, Prompt) else None
    if isinstance(item, Prompt):
        state["prompts"] = [*state.get("prompts", ()), [digest(item.text), entry.id]][-REMEMBERED_PROMPTS:]
    elif isinstance(item, Rewind):
        item.to = state.get("originals", {}).get(item.to) or item.to
        if item.to == state.get("unanswered"):  # all that a request which broke off may leave
            entry.items.append(Note(name="rewind", status=Status.INTERRUPTED))
    elif isinstance(item, Compaction) and state.get("summary") == digest(item.text):
        entry.items[0] = builder.mark("update")  # a resume or a rewind lists the summary again
    elif isinstance(item, Compaction):
        messages = listed_in(record)
        kept = messages[(summary_among(messages) or 0) + 2 :]
        state["summary"], item.kept_from = digest(item.text), _match(list(map(_as_copy, kept)), state)


def _revise_appended(entry: Entry, record: Record, state: dict[str, Any]) -> bool:
    """Revise an entry that may be part of a compaction.

    Newer versions reopen the session, append the new history message by message, and close it with a patch.
    """
    item, copies = entry.items[0], state.pop("copies", None)
    is_reopened = state.pop("reopened", False)
    if "sessionId" in as_dict(record.get("$set")):
        state["reopened"] = True
    elif is_reopened and isinstance(item, Prompt) and _SUMMARY_TAG in item.text:
        entry.items[0], state["copies"], state["compaction"] = Compaction(item.text, id=entry.id), [], entry.id
    elif record.get("type") == "gemini" and "model" not in record and said(record) == AFTER_SUMMARY:
        # Without the tag, the summary has been taken for a prompt, and only this reply tells.
        entry.items[0] = Compaction(id=entry.id) if copies is None else builder.mark("reply")
        state["copies"] = []
        if copies is None:
            state["compaction"] = entry.id
    elif copies is not None and "$patch" in record:
        entry.items.append(Compaction(id=state.pop("compaction"), kept_from=_match(copies, state)))
    elif copies is not None and entry.id and "model" not in record:
        entry.items[:] = [builder.mark("copy")]
        state["copies"] = [*copies, _as_copy(record)] if isinstance(item, Prompt) or not copies else copies
    else:
        return False
    return True


def _as_copy(message: Record) -> list[Any]:
    return [digest(said(message)) if message.get("type") == "user" else None, as_id(message.get("id")) or ""]


def _match(copies: list[Any], state: dict[str, Any]) -> str | None:
    """Notes the original of each copied prompt, and returns that of the first copy.

    They are matched from the end, because a person may say one thing twice.
    """
    found: dict[str, str | None] = {}
    unmatched = list(state.get("prompts", ()))
    for wanted, name in reversed(copies):
        if places := [at for at, (text, _) in enumerate(unmatched) if text == wanted]:
            found[name] = unmatched[places[-1]][1]
            del unmatched[places[-1] :]
    state["originals"] = found
    return found.get(copies[0][1]) if copies else None
