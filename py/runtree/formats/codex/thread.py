"""Whose file this is, and which part of it was copied from another thread."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from runtree.formats.codex.kinds import START
from runtree.formats.rollout import first_text, unwrap
from runtree.formats.source import Line, Source
from runtree.formats.values import as_count, as_dict, as_id, as_text, as_time

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_FILE_NAME = re.compile(rf"({UUID.pattern})(?:_([\w-]+))?\.jsonl")
_WHOLE_FILE = 2**53


class Base(NamedTuple):
    """The part of another file that this one carries on from, without copying it."""

    rollout: str
    end_ordinal: int | None


@dataclass(frozen=True, slots=True)
class RolloutThread:
    id: str
    rollout: str  # the thread's id, except in the further file that a revert begins
    session: str
    parent: str | None  # of a subagent
    origin: str | None  # of a fork
    family: str  # the oldest thread that this one was copied from, or itself
    base: Base | None
    own_ordinal: int | None
    agent: str
    agent_path: str
    project: str
    started_at: float | None
    enveloped: bool
    repository: str = ""

    @property
    def is_revert(self) -> bool:
        return self.rollout != self.id

    @property
    def may_hold_copies(self) -> bool:
        return self.origin is not None and self.base is None


def identify(source: Source) -> RolloutThread:
    """The thread that a file holds.

    Only the first `session_meta` speaks of this file. The ones right after it are its ancestors'.
    """
    first = source.opening[0]
    metas = [
        entry.payload for entry in takewhile(lambda entry: entry.kind == "session_meta", map(unwrap, source.opening))
    ]
    meta, oldest = (metas[0], metas[-1]) if metas else ({}, {})
    name = PurePosixPath(source.path).name
    named = _FILE_NAME.search(name)
    thread_id = as_id(meta.get("id")) or (named[1] if named else name)

    subagent = as_dict(meta.get("source")).get("subagent")
    spawn = as_dict(as_dict(subagent).get("thread_spawn"))
    about = spawn | {field: value for field, value in meta.items() if value}
    parent = as_id(about.get("parent_thread_id"))
    root = as_id(meta.get("session_id"))
    if parent is None and subagent and root != thread_id:
        parent = root
    top = root if root and root != thread_id else parent

    base = _base(as_dict(meta.get("history_base")))
    rollout = named[2] if named and named[2] else thread_id
    if base and base.rollout == rollout:  # a revert whose file was renamed
        rollout = f"{thread_id}_{first.get('timestamp')}"
    return RolloutThread(
        id=thread_id,
        rollout=rollout,
        session=top if parent and top else thread_id,
        parent=parent,
        origin=as_id(meta.get("forked_from_id")),
        family=as_id(oldest.get("forked_from_id")) or as_id(oldest.get("id")) or thread_id,
        base=base,
        own_ordinal=as_count(meta.get("subagent_history_start_ordinal")),
        agent=_agent_name(about, subagent),
        agent_path=as_text(about.get("agent_path")),
        project=as_text(meta.get("cwd")),
        started_at=as_time(first.get("timestamp")),
        enveloped="payload" in first,
        repository=_repository_name(as_text(as_dict(meta.get("git")).get("repository_url"))),
    )


def _repository_name(url: str) -> str:
    """The repository's name in a URL. The rest is left out, because it may hold a password."""
    return PurePosixPath(url.rpartition(":")[2]).name.removesuffix(".git")[:100]


class Copies(NamedTuple):
    """Where the copied part of a file ends, as far as the file itself tells."""

    end_line: int = 0
    end_ordinal: int | None = None
    certain: bool = True  # if not, what comes after may be copied too, and only the origin can tell

    def include(self, line: Line) -> bool:
        if self.end_ordinal is None:
            return line.number < self.end_line
        ordinal = as_count(line.record.get("ordinal"))
        return ordinal is not None and ordinal < self.end_ordinal


def find_copies(source: Source, thread: RolloutThread) -> Copies:
    """Find the copied part of a file. A thread's own work begins at the first turn that is no older than the thread."""
    if thread.own_ordinal is not None:
        return Copies(end_ordinal=thread.own_ordinal)
    if not thread.may_hold_copies:
        return Copies()
    born = _minted_at(thread.id)
    if born is None:
        return Copies(certain=False)

    end = 0
    for line in replace(source, problems=[]).lines(containing=b"task_started"):
        kind, payload = unwrap(line.record)
        if kind == START:
            minted = _minted_at(as_text(payload.get("turn_id")))
            if minted is not None and minted >= born:
                return Copies(line.number)
            end = min(end, line.number) if minted is None else _WHOLE_FILE
    return Copies(end, certain=False)


def _minted_at(uuid: str) -> int | None:
    """The milliseconds with which a version 7 UUID begins."""
    return int(uuid[:8] + uuid[9:13], 16) if UUID.fullmatch(uuid) and uuid[14] == "7" else None


def _base(base: dict[str, Any]) -> Base | None:
    rollout = as_id(base.get("thread_id"))
    return Base(rollout, as_count(base.get("end_ordinal_exclusive"))) if rollout else None


def _agent_name(about: dict[str, Any], subagent: object) -> str:
    role = first_text(about, "agent_role") or as_text(subagent) or as_text(as_dict(subagent).get("other"))
    nickname = first_text(about, "agent_nickname", "agent_path")
    return f"{nickname} ({role})" if nickname and role else nickname or role
