"""Writes a Claude Code transcript in a few lines. By default each record follows the last, a second later."""

import json
from datetime import UTC, datetime, timedelta
from io import BytesIO

from runtree.formats.claude_code import FORMAT
from runtree.formats.source import Source

START = datetime(2026, 1, 5, tzinfo=UTC)


def at(second):
    return (START + timedelta(seconds=second)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def ms(second):
    return (START.timestamp() + second) * 1000


def text(words):
    return {"type": "text", "text": words}


def use(call, name="Bash", **arguments):
    return {"type": "tool_use", "id": call, "name": name, "input": arguments}


def notification(task, call):
    inside = f"<task-id>{task}</task-id>\n<tool-use-id>{call}</tool-use-id>\n<summary>{task} finished</summary>"
    return f"<task-notification>\n{inside}\n</task-notification>"


class Script:
    def __init__(self, session="s", agent=None, second=0, **always):
        self.session, self.agent, self.second = session, agent, second
        self.always = always | ({"isSidechain": True, "agentId": agent} if agent else {})
        self.records = []
        self.last = None

    def chain(self, kind, uuid=None, **fields):
        self.second += 1
        uuid = uuid or f"{self.agent or self.session}-{len(self.records)}"
        record = {"type": kind, "uuid": uuid, "parentUuid": self.last, "timestamp": at(self.second), "cwd": "/app"}
        self.records.append(record | {"sessionId": self.session} | self.always | fields)
        self.last = uuid
        return self

    def aside(self, kind, **fields):
        self.records.append({"type": kind, "sessionId": self.session, **fields})
        return self

    def user(self, content, uuid=None, **fields):
        return self.chain("user", uuid, message={"role": "user", "content": content}, **fields)

    def reply(self, *blocks, id=None, uuid=None, stop=None, output=10, usage=(), model="sonnet", **fields):
        counts = {"input_tokens": 1, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}
        name = id or f"{self.agent or self.session}_{len(self.records)}"
        message = {"id": f"msg_01{name:_<22}", "model": model, "content": list(blocks), "stop_reason": stop}
        message["usage"] = counts | {"output_tokens": output} | dict(usage)
        return self.chain("assistant", uuid, message=message, **fields)

    def answer(self, words="Done", **fields):
        return self.reply(text(words), stop="end_turn", **fields)

    def turn(self, uuid, **fields):
        return self.user(f"Do {uuid}", uuid, **fields).answer(uuid=f"{uuid}-answer", id=uuid)

    def call(self, call, name="Bash", **arguments):
        return self.reply(use(call, name, **arguments), stop="tool_use")

    def result(self, call, content="ok", failed=False, **fields):
        return self.user(
            [{"type": "tool_result", "tool_use_id": call, "content": content, "is_error": failed}], **fields
        )

    def copy(self, other, **changes):
        self.records += [record | changes for record in other.records]
        self.last, self.second = other.last, other.second + 100
        return self

    @property
    def path(self):
        return f"{self.session}/subagents/agent-{self.agent}.jsonl" if self.agent else f"{self.session}.jsonl"

    @property
    def data(self):
        return b"".join(json.dumps(record).encode() + b"\n" for record in self.records)

    def save(self, folder, path=None, meta=None):
        file = folder / (path or self.path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(self.data)
        if meta:
            file.with_suffix(".meta.json").write_text(json.dumps(meta))
        return file

    def read(self, path=None):
        return read(self.data, path or self.path)[0]

    def one(self):
        [recording] = self.read()
        return recording


def read(data, path="s.jsonl", checkpoint=None):
    """The runs and the source. Checks on the way what must hold for any input."""
    source = Source(path, BytesIO(data), checkpoint=checkpoint)
    recordings = list(FORMAT.read(source))
    for recording in recordings:
        events = recording.events
        assert {position for event in events for position in event.records} == set(range(len(recording.records)))
        assert len({event.id for event in events}) == len(events) == len(recording.texts)
    return recordings, source


def event(recording, event_id):
    [found] = [each for each in recording.events if each.id == event_id]
    return found


def content(recording, event_id):
    found = event(recording, event_id)
    return FORMAT.content(found, [json.loads(recording.records[position]) for position in found.records])
