"""From one session, out of any container, to its runs."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from runtree.formats.builder import Call, Compaction, Entry, Prompt, Reader, Request, Response, Start, Thread, originals
from runtree.formats.opencode.messages import (
    EMPTY,
    SESSION,
    Record,
    decode,
    id_in,
    info_of,
    is_session_record,
    parts_of,
)
from runtree.formats.opencode.tools import TOOLS
from runtree.formats.reassembly import Kept, Original
from runtree.formats.source import Checkpoint, Source
from runtree.formats.values import as_dict, as_id, as_text, as_time
from runtree.model import Kind, Offer, Recording, Run

_SESSION_START = b'{"%s":' % SESSION.encode()
_AGENT_IN_TITLE = re.compile(r"\(@([^()]+) subagent\)$")
_NUMBERED_PROBLEM = re.compile(r"line (\d+)(: .*)", re.DOTALL)
_REMEMBERED_PROMPTS = 8  # an answer is to the last, unless more were typed while it was being begun


class Session(NamedTuple):
    info: Record
    messages: list[Record]


def in_order(messages: list[Record]) -> list[Record]:
    def place(message: Record) -> tuple[float, str]:
        info = info_of(message)
        return as_time(as_dict(info.get("time")).get("created")) or float("inf"), str(info.get("id"))

    return sorted(messages, key=place)


def runs_of(
    session: Session, source: Source, saved: dict[str, Any] | None = None
) -> tuple[list[Recording], Checkpoint | None]:
    """A session's runs, and the next checkpoint.

    The session's own record changes with every turn, so it goes last, with the run that is changing anyway.
    """
    thread, records = _thread(session.info), [*session.messages, {SESSION: session.info}]
    scratch = replace(source, problems=[])
    recordings, checkpoint = READER.resume_records(scratch, thread, records, saved)
    source.problems += [_by_id(problem, thread, records) for problem in scratch.problems]
    return recordings, checkpoint


def reassemble(session: Sequence[Kept]) -> Iterator[Original]:
    """The files of a session's stored runs.

    A whole thread is made an export, because only the session's record tells exactly which messages are copies.
    """
    for original in originals.reassemble(session):
        runs = original.runs
        if runs[-1].run.position == len(runs) and (last := runs[-1].records()[-1]).startswith(_SESSION_START):
            messages = (each for kept in runs for each in kept.records() if not each.startswith(_SESSION_START))
            export = b'{"info":%s,"messages":[%s]}' % (last[len(_SESSION_START) : -1], b",".join(messages))
            yield original._replace(lines=[export])
        else:
            yield original


def _thread(info: Record) -> Thread:
    parent, named = as_id(info.get("parentID")), _AGENT_IN_TITLE.search(as_text(info.get("title")))
    agent = named[1] if named else "subagent"
    return Thread(
        as_text(info.get("id")),
        project=as_text(info.get("directory") or as_dict(info.get("location")).get("directory")),
        # Nothing else tells a fork from the session that it copies.
        copies_until=as_time(as_dict(info.get("time")).get("created")),
        agent=agent if parent else "",
        parent=parent,
    )


def _revise(entry: Entry, record: Record, state: dict[str, Any]) -> None:
    if is_session_record(record):
        entry.time = state.get("time")  # so that it is a copy if what it follows is one
        return
    info, prompts = info_of(record), state.get("prompts", [])
    state["time"] = as_time(entry.time)
    if info.get("role") == "user" and parts_of(record):
        state["prompts"] = [*prompts[-_REMEMBERED_PROMPTS:], entry.id]
        state["tail"] = next(filter(None, (as_id(part.get("tail_start_id")) for part in parts_of(record))), None)
    if any(isinstance(item, Prompt) for item in entry.items):
        state["has_run"] = True
    asker = id_in(info, "parentID")
    is_placed = state.get("has_run") and asker in prompts
    if asker and not is_placed and any(isinstance(item, Response | Request | Call) for item in entry.items):
        # Its prompt is missing, but still names its run.
        entry.items.append(Start(run=asker))
        state["prompts"], state["has_run"] = [*prompts[-_REMEMBERED_PROMPTS:], asker], True
    for item in entry.items:
        if isinstance(item, Compaction):
            item.kept_from = state.get("tail")


def _by_id(problem: str, thread: Thread, records: list[Record]) -> str:
    """Reword a problem to name its message, since the builder numbers records as if they were lines."""
    if not (found := _NUMBERED_PROBLEM.match(problem)):
        return problem
    return f"{id_in(info_of(records[int(found[1]) - 1]), 'id') or thread.id}{found[2]}"


def _finish(recording: Recording) -> None:
    _set_revision(recording)
    _link_to_parent(recording.run)


def _set_revision(recording: Recording) -> None:
    """Set the revision by which a run's states are ordered.

    A run that another follows is later than any state in which it was the last. Equal states go by their bytes.
    """
    run, whole = recording.run, b"".join(recording.records)
    is_last = recording.records[-1].startswith(_SESSION_START)
    info = as_dict(json.loads(recording.records[-1])[SESSION]) if is_last else {}
    updated = as_time(as_dict(info.get("time")).get("updated"))
    work = sum(len(event.items) for event in recording.events if event.kind is not Kind.MARK)
    # A message whose parts are yet to come may turn out to begin the next run.
    undecided = 0 if is_last else sum(event.name == EMPTY for event in recording.events)
    rank = [int(not is_last), updated or 0, work, -undecided, run.position]
    run.revision = [*rank, *run.revision, len(whole), zlib.crc32(whole)]
    # The files of earlier messages may come later, and move it.
    place = [run.position, run.follows, recording.events[0].history_parent]
    recording.marks = [*(recording.marks or ()), zlib.crc32(ascii(place).encode())]


def _link_to_parent(run: Run) -> None:
    """Add the weakest link keys.

    A parent may show no call for a subagent, which then goes under the turn that was going on.
    """
    if links := run.links:
        offers = [*links.offers, Offer(f"opencode:thread:{run.thread}")]
        wants = [*links.wants, f"opencode:thread:{links.session}"] if links.wants else []
        run.links = links._replace(offers=offers, wants=wants)


READER = Reader("opencode", decode, TOOLS, revise=_revise, finish=_finish)
