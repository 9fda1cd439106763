"""Writes an OpenCode session in a few lines, and puts it into each of its containers."""

import json
import sqlite3

START = 1_770_000_000_000
SECRET = "made-up-refresh-token"

_SCHEMA = f"""
pragma journal_mode = wal;
pragma wal_autocheckpoint = 0;
create table account(id text primary key, refresh_token text);
insert into account values ('me', '{SECRET}');
create table session(id text primary key, parent_id, directory, title, version, revert, time_created, time_updated);
create table session_v2(id text primary key, parent_id, directory, title, version, revert, time_created, time_updated);
create table message(id text primary key, session_id, time_created, data);
create table part(id text primary key, message_id, session_id, data);
create table session_message(id text primary key, session_id, type, seq, data);
"""


def tokens(fresh=10, output=5, reasoning=2, total=137):
    return {
        "total": total,
        "input": fresh,
        "output": output,
        "reasoning": reasoning,
        "cache": {"read": 100, "write": 20},
    }


def text(words, **more):
    return {"type": "text", "text": words, **more}


class Session:
    def __init__(self, name="a", second=0, **info):
        self.name, self.id, self.now = name, f"ses_{name}", START + second * 1000
        time = {"created": self.now, "updated": self.now}
        self.info = {"id": self.id, "directory": "/app", "title": "Work", "version": "1.14.0", "time": time, **info}
        self.messages, self.asker = [], None

    def tick(self):
        self.now += 1000
        return self.now

    def message(self, info, parts):
        name = f"{self.name}{len(self.messages):03}"
        parts = [{"id": f"prt_{name}{number:03}", **part} for number, part in enumerate(parts)]
        self.messages.append({"info": {"id": f"msg_{name}", **info}, "parts": parts})
        return self

    def user(self, *parts):
        self.info["time"]["updated"] = self.tick()
        parts = [text(part) if isinstance(part, str) else part for part in parts]
        self.message({"role": "user", "agent": "build", "time": {"created": self.now}}, parts)
        self.asker = self.messages[-1]["info"]["id"]
        return self

    def step(self, *parts, finish="stop", counts=None, created=None, **more):
        spent = {"tokens": counts or tokens(), "cost": 0.01}
        time = {"created": created or self.tick(), "completed": self.tick()}
        info = {"role": "assistant", "parentID": self.asker, "modelID": "m", "finish": finish, "time": time}
        return self.message(info | spent | more, [{"type": "step-start"}, *parts, {"type": "step-finish", **spent}])

    def call(self, tool, arguments, output="Ok", status="completed", **metadata):
        created, time = self.tick(), {"start": self.tick(), "end": self.tick()}
        state = {"status": status, "input": arguments, "metadata": metadata, "time": time}
        state["error" if status == "error" else "output"] = output
        part = {"type": "tool", "callID": f"call{len(self.messages)}", "tool": tool, "state": state}
        return self.step(part, finish="tool-calls", created=created)

    def turn(self, prompt):
        return self.user(prompt).step(text("Done"))

    def compact(self, **fields):
        self.user({"type": "compaction", "auto": True, **fields}).step(text("So far"), summary=True)
        return self.user(text("Continue", synthetic=True))

    @property
    def export(self):
        return {"info": self.info, "messages": self.messages}

    @property
    def data(self):
        return json.dumps(self.export, indent=1).encode()

    @property
    def folder(self):
        files = {f"storage/session/p/{self.id}.json": self.info}
        for message in self.messages:
            name = message["info"]["id"]
            files[f"storage/message/{self.id}/{name}.json"] = message["info"]
            files |= {f"storage/part/{name}/{part['id']}.json": part for part in message["parts"]}
        return {path: json.dumps(value).encode() for path, value in files.items()}


class Database:
    """Held open as OpenCode holds it, so that all its rows are only in the write-ahead log."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.connection = path, sqlite3.connect(path)
        self.connection.executescript("pragma synchronous = off;" + _SCHEMA)

    def save(self, session, table="session"):
        info, revert = session.info, session.info.get("revert")
        facts = (info.get("parentID"), info["directory"], info["title"], info["version"], revert and json.dumps(revert))
        with self.connection:
            self._put(table, session.id, *facts, *info["time"].values())
            for number, message in enumerate(session.messages):
                if "info" not in message:
                    self._put("session_message", message["id"], session.id, message["type"], number, _data(message))
                    continue
                name, created = message["info"]["id"], message["info"]["time"]["created"]
                self._put("message", name, session.id, created, _data(message["info"]))
                for part in message["parts"]:
                    self._put("part", part["id"], name, session.id, _data(part))
        return self

    def run(self, script):
        self.connection.executescript(script)

    def close(self):
        self.connection.close()

    def _put(self, table, *values):
        self.connection.execute(f"replace into {table} values ({','.join('?' * len(values))})", values)


def _data(record):
    return json.dumps({name: value for name, value in record.items() if name != "id"})


def specimen():
    image = {"type": "file", "url": "data:image/png;base64,AAAA", "filename": "a.png"}
    session = Session().user("Do it", image).call("bash", {"command": "make"}, "No rule", exit=2)
    session.call("edit", {"filePath": "f", "oldString": "x", "newString": "y"}, diff="@@ -1 +1 @@\n-x\n+y")
    session.call("task", {"prompt": "Look"}, sessionId="ses_b").compact(tail_start_id="msg_a001")
    session.step({"type": "reasoning", "text": "Hm"}, text("Done"), {"type": "patch", "files": ["f"]})
    session.user("More").step(error={"name": "APIError", "data": {"message": "Overloaded"}})
    session.info["revert"] = {"messageID": session.asker}
    return [session.export, second_version().export]


def second_version():
    session = Session("c")
    time = {"created": START + 2000, "ran": START + 3000, "completed": START + 4000}
    state = {"status": "completed", "input": {"command": "ls"}, "content": [text("a.c")], "metadata": {"exit": 0}}
    answer = {"type": "assistant", "model": {"id": "m"}, "tokens": tokens(total=None), "time": time}
    tool = {"type": "tool", "id": "t", "name": "shell", "time": time, "state": state}
    session.messages = [
        {"id": "msg_c9", "type": "user", "text": "List", "time": {"created": START + 1000}},
        {"id": "msg_c2", **answer, "finish": "tool-calls", "content": [tool]},
        {"id": "msg_c3", "type": "compaction", "status": "completed", "summary": "So far"},
        {"id": "msg_c4", **answer, "finish": "stop", "content": [text("One file")]},
    ]
    return session
