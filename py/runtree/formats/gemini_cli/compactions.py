"""A compaction copies the messages that it keeps under new ids. Only their text ties them to the originals."""

from typing import Any

from runtree.formats import builder
from runtree.formats.builder import Compaction, Entry, Prompt, Rewind
from runtree.formats.gemini_cli.messages import listed_in, said, summary_among
from runtree.formats.gemini_parts import Record
from runtree.formats.outline import digest
from runtree.formats.values import as_id

REMEMBERED_PROMPTS = 100


def revise(entry: Entry, record: Record, state: dict[str, Any]) -> None:
    item = entry.items[0]
    if isinstance(item, Prompt):
        state["prompts"] = [*state.get("prompts", ()), [digest(item.text), entry.id]][-REMEMBERED_PROMPTS:]
    elif isinstance(item, Rewind):
        item.to = state.get("originals", {}).get(item.to) or item.to
    elif isinstance(item, Compaction) and state.get("summary") == digest(item.text):
        entry.items[0] = builder.mark("update")  # a resume or a rewind lists the summary again
    elif isinstance(item, Compaction):
        messages = listed_in(record)
        kept = messages[(summary_among(messages) or 0) + 2 :]
        state["summary"], state["originals"] = digest(item.text), _originals(kept, state.get("prompts", []))
        item.kept_from = state["originals"].get(as_id(kept[0].get("id"))) if kept else None


def _originals(copies: list[Record], prompts: list[Any]) -> dict[str, str | None]:
    """By the id of each copied prompt. They are matched from the end, because a person may say one thing twice."""
    found, unmatched = {}, list(prompts)
    for copy in reversed(copies):
        wanted = digest(said(copy)) if copy.get("type") == "user" else None
        if places := [at for at, (text, _) in enumerate(unmatched) if text == wanted]:
            found[as_id(copy.get("id")) or ""] = unmatched[places[-1]][1]
            del unmatched[places[-1] :]
    return found
