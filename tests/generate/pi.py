"""Writes a Pi session in a few lines. By default each entry follows the last, a second later."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from runtree.formats.files import zstd

START = datetime(2026, 1, 5, tzinfo=UTC)
_SCHEMA = """
    create table if not exists transcript_events (session_id, seq, event_json, event_zstd, unique (session_id, seq));
    create table if not exists auth as select 'hunter2' as secret;
"""


def at(second):
    return (START + timedelta(seconds=second)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def usage(fresh=10, output=5, read=100, written=20, cost=0.01, **more):
    counts = {"input": fresh, "output": output, "cacheRead": read, "cacheWrite": written}
    return counts | {"totalTokens": sum(counts.values()), "cost": {"total": cost}} | more


class Session:
    def __init__(self, session="s", second=0, **header):
        self.id, self.second, self.last = session, second, None
        self.records = [
            {"type": "session", "version": 3, "id": session, "timestamp": at(second), "cwd": "/app", **header}
        ]

    def entry(self, kind, id=None, **fields):
        self.second += 1
        id = id or f"{self.id[:4]}{len(self.records)}"
        self.records.append({"type": kind, "id": id, "parentId": self.last, "timestamp": at(self.second), **fields})
        self.last = id
        return self

    def back_to(self, id):
        self.last = id
        return self

    def user(self, content, id=None):
        return self.entry("message", id, message={"role": "user", "content": content})

    def assistant(self, *content, id=None, stop="stop", **fields):
        started = (START.timestamp() + self.second + 0.25) * 1000
        message = {"role": "assistant", "content": list(content), "model": "claude-sonnet-4-5", "usage": usage()}
        return self.entry("message", id, message=message | {"stopReason": stop, "timestamp": started} | fields)

    def answer(self, text="Done", id=None, **fields):
        return self.assistant({"type": "text", "text": text}, id=id, **fields)

    def turn(self, id):
        return self.user(f"Do {id}", id).answer(id=f"{id}-answer")

    def call(self, id, name="bash", **arguments):
        return self.assistant({"type": "toolCall", "id": id, "name": name, "arguments": arguments}, stop="toolUse")

    def result(self, call, text="ok", name="bash", failed=False, **fields):
        content = [{"type": "text", "text": text}]
        message = {"role": "toolResult", "toolCallId": call, "toolName": name, "content": content, "isError": failed}
        return self.entry("message", message=message | fields)

    def fork(self, session):
        fork = Session(session, self.second + 100, parentSession=f"/sessions/{self.id}.jsonl")
        fork.records += self.records[1:]
        fork.last = self.last
        return fork

    @property
    def data(self):
        return b"".join(json.dumps(record).encode() + b"\n" for record in self.records)

    def save(self, folder, name=None):
        file = folder / (name or f"2026-01-05_{self.id}.jsonl")
        file.write_bytes(self.data)
        return file


def write_database(path, *sessions, keys=None):
    """OpenClaw's, in which long events are compressed. `keys` are the sessions' own, by their ids."""
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.executescript(_SCHEMA)
        for session in sessions:
            for number, line in enumerate(session.data.splitlines()):
                held = (None, zstd.compress(line)) if len(line) > 1024 else (line.decode(), None)
                sql.execute("insert or ignore into transcript_events values (?, ?, ?, ?)", (session.id, number, *held))
        if keys:
            sql.execute("create table session_windows (session_id, session_key)")
            sql.executemany("insert into session_windows values (?, ?)", keys.items())
            sql.execute("create table session_nodes as select session_key, 'scout' as label from session_windows")
    return path


def specimen(name="pi"):
    session = Session(name).entry("model_change", modelId="m").turn("a")
    session.user([{"type": "text", "text": "Fix it"}, {"type": "image", "mimeType": "image/png", "data": "AA=="}], "b")
    session.call("c", command="make").result("c", "no\n\nCommand exited with code 2", failed=True)
    session.assistant({"type": "thinking", "thinking": "Hm"}, stop="error", errorMessage="429")
    session.call("d", "edit", path="f", oldText="x", newText="y").result("d", name="edit", details={"patch": "@@\n-x"})
    session.entry("compaction", summary="So far", firstKeptEntryId="a-answer", tokensBefore=900, usage=usage())
    session.back_to("a-answer").entry("branch_summary", summary="Tried").turn("e")
    return session.entry("session_info", name="Named").records
