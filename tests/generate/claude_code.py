"""Seeded, invented Claude Code sessions of any size, for tests and the benchmark.

write_session(folder, 50_000_000)                    # a main file, with its subagents' files beside it
write_session(folder, 50_000_000, subagents=False)   # all in one file
write_sessions(folder, 500_000_000, count=750)       # that many files, each a session
write_run(folder, 20_000)                            # one turn of that many events
"""

import json
import math
import random
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

from tests.generate import prose

PROJECT = "/home/dev/orchard"
MODEL = "claude-sonnet-4-5-20250929"
COMPACT_AT = 160_000
VOCABULARY = """
    the a of to in and for with when after before each every cache index query cursor page token parser schema
    request handler timeout retry branch commit fixture module import export session record offset buffer stream
    returns raises checks builds reads writes skips keeps empty stale missing broken slow nested sorted invoice
    harvest crate pallet delivery grower season price stock ledger café größe 在庫
"""
WORDS = VOCABULARY.split()


@dataclass
class Written:
    """What a reader should find. `totals` has the keys of `runtree stats --json`."""

    path: Path
    session: str
    size: int = 0
    totals: Counter = field(default_factory=Counter)


def write_session(folder, size, seed=0, *, subagents=True, varied=False):
    """About `size` bytes in all, at about 2 KB a line. Benchmarks ask for `varied` text."""
    return (VariedAuthor if varied else Author)(folder, seed).write_session(size, subagents)


def write_sessions(folder, size, count, seed=0, *, subagents=False, varied=False):
    seeds = (f"{seed}/{number}" for number in range(count))
    return [write_session(folder, size // count, each, subagents=subagents, varied=varied) for each in seeds]


def write_run(folder, events, seed=0):
    """A session of one turn with exactly `events` events; at least two."""
    author = Author(folder, seed)
    with author.written.path.open("wb") as file:
        main = Thread(author, file)
        main.prompt(author.sentence(12))
        left = events - 2
        while left:
            tools = min(author.random.choice((1, 1, 2, 3)), left - 1)
            main.step([author.tool() for _ in range(tools)])
            left -= 1 + tools
        main.step([])
    return author.written


def turns(folder, count, seed=0):
    """The path that a session of short turns is to have, and the lines of each turn."""
    author = Author(folder, seed)
    main, found = Thread(author, None), []
    for _ in range(count):
        main.file = BytesIO()
        main.turn(1, subagents=False, size=math.inf)
        found.append(main.file.getvalue())
    return author.written.path, found


class Author:
    """Invents the text, ids and times that all of a session's files share."""

    subagent_steps = (2, 12)

    def __init__(self, folder, seed):
        self.random = random.Random(f"claude-code/{seed}")
        self.clock = datetime(2026, 3, 2, 9, tzinfo=UTC) + timedelta(minutes=self.random.randrange(200_000))
        session = self.uuid()
        self.written = Written(Path(folder) / f"{session}.jsonl", session)
        self.written.path.parent.mkdir(parents=True, exist_ok=True)
        self._lines = [self.sentence(self.random.randint(4, 14)) for _ in range(400)]

    def write_session(self, size, subagents):
        with self.written.path.open("wb") as file:
            main = Thread(self, file)
            while self.written.size < size:
                main.turn(self.random.randint(2, 24), subagents, size)
        return self.written

    def uuid(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def id(self, prefix):
        return f"{prefix}_01{self.random.getrandbits(88):022x}"

    def word(self):
        return self.random.choice(WORDS)

    def sentence(self, words):
        return " ".join(self.random.choices(WORDS, k=words)).capitalize()

    def text(self, fewest, most):
        return "\n".join(self.random.choices(self._lines, k=self.random.randint(fewest, most)))

    def tick(self, most_seconds):
        self.clock += timedelta(seconds=self.random.uniform(most_seconds / 10, most_seconds))
        return self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def tool(self):
        word = self.word()
        path = f"{PROJECT}/src/{word}.py"
        kind = self.random.random()
        if kind < 0.35:
            return "Read", {"file_path": path}
        if kind < 0.65:
            return "Bash", {"command": f"pytest -q tests/test_{word}.py", "description": self.sentence(4)}
        if kind < 0.8:
            return "Grep", {"pattern": word, "path": PROJECT}
        if kind < 0.96:
            return "Edit", {"file_path": path, "old_string": self.text(1, 8), "new_string": self.text(1, 12)}
        return "Write", {"file_path": path, "content": self.text(10, 60)}


class VariedAuthor(Author):
    def word(self):
        return prose.words(self.random, 1)[0]

    def sentence(self, words):
        return " ".join(prose.words(self.random, words)).capitalize()

    def text(self, fewest, most):
        return prose.passage(self.random, fewest, most)


class Thread:
    def __init__(self, author, file, agent=None):
        self.author, self.file, self.agent = author, file, agent
        self.parent = None
        self.context = 12_000

    def turn(self, steps, subagents, size):
        author, chance = self.author, self.author.random.random
        first = self.parent is None
        self.write({"type": "file-history-snapshot", "messageId": author.uuid(), "snapshot": {}})
        self.prompt(author.sentence(author.random.randint(5, 30)))
        if first:
            self.write({"type": "ai-title", "aiTitle": author.sentence(5), "sessionId": author.written.session})
        for _ in range(steps):
            if author.written.size >= size:
                break
            if self.context > COMPACT_AT:
                self.compact()
            if chance() < 0.01:
                error = {"status": 429, "error": {"type": "rate_limit_error", "message": "Too many requests"}}
                self.chain("system", 2, subtype="api_error", error=error, retryAttempt=1, retryInMs=600)
            if subagents and chance() < 0.02:
                task = {"description": author.sentence(4), "prompt": author.text(3, 9), "subagent_type": "Explore"}
                self.step([("Agent", task)])
            else:
                self.step([author.tool() for _ in range(author.random.choice((1, 1, 1, 1, 2, 4)))])
        if chance() < 0.04:
            self.say([{"type": "text", "text": "[Request interrupted by user]"}], 3)
        else:
            self.step([])
            self.chain("system", 0.1, subtype="turn_duration", durationMs=steps * 9000)

    def prompt(self, text):
        self.author.written.totals["runs"] += 1
        self.say(text, 0.1 if self.agent else 240)

    def step(self, tools):
        """One response, a line for each block, and then its tools' results in any order."""
        author = self.author
        calls = [{"type": "tool_use", "id": author.id("toolu"), "name": name, "input": args} for name, args in tools]
        blocks = []
        if author.random.random() < 0.3:
            blocks.append({"type": "thinking", "thinking": author.text(2, 16), "signature": author.id("sig") * 12})
        if not tools or author.random.random() < 0.5:
            blocks.append({"type": "text", "text": author.text(1, 3 if tools else 20)})
        self.respond(blocks + calls, "tool_use" if tools else "end_turn")
        author.written.totals["toolCalls"] += len(calls)
        for call in author.random.sample(calls, len(calls)):
            self.answer(call)

    def respond(self, blocks, stop_reason):
        author = self.author
        fresh, output, added = (
            author.random.randint(1, 9),
            author.random.randint(40, 900),
            author.random.randint(200, 3000),
        )
        author.written.totals.update(modelCalls=1, input=fresh, output=output, cacheRead=self.context, cacheWrite=added)
        message_id, request_id = author.id("msg"), author.id("req")
        for block in blocks:
            last = block is blocks[-1]
            usage = {
                "input_tokens": fresh,
                "cache_creation_input_tokens": added,
                "cache_read_input_tokens": self.context,
                "cache_creation": {"ephemeral_5m_input_tokens": added, "ephemeral_1h_input_tokens": 0},
                "output_tokens": output if last else 8,
                "service_tier": "standard",
            }
            message = {"model": MODEL, "id": message_id, "type": "message", "role": "assistant", "content": [block]}
            message |= {"stop_reason": stop_reason if last else None, "stop_sequence": None, "usage": usage}
            self.chain("assistant", 3, message=message, requestId=request_id)
        self.context += added

    def answer(self, call):
        author = self.author
        result = {"tool_use_id": call["id"], "type": "tool_result"}
        if call["name"] == "Agent":
            result["content"] = [{"type": "text", "text": author.text(5, 30)}]
            details = {"status": "completed", "agentId": self.delegate(call["input"]), "content": result["content"]}
        elif author.random.random() < 0.05:
            result |= {"content": f"Exit code 1\n{author.text(1, 12)}", "is_error": True}
            details = f"Error: {result['content']}"
        else:
            result["content"] = author.text(1, 3) if call["name"] in ("Edit", "Write") else author.text(2, 70)
            details = {"stdout": result["content"], "stderr": "", "interrupted": False}
        self.say([result], 4, toolUseResult=details)

    def delegate(self, task):
        author = self.author
        agent = f"a{author.random.getrandbits(64):016x}"
        folder = author.written.path.with_suffix("") / "subagents"
        folder.mkdir(parents=True, exist_ok=True)
        meta = {"agentType": task["subagent_type"], "description": task["description"]}
        (folder / f"agent-{agent}.meta.json").write_text(json.dumps(meta))
        with (folder / f"agent-{agent}.jsonl").open("wb") as file:
            child = Thread(author, file, agent)
            child.prompt(task["prompt"])
            for _ in range(author.random.randint(*author.subagent_steps)):
                child.step([author.tool() for _ in range(author.random.choice((1, 1, 3)))])
            child.step([])
        return agent

    def compact(self):
        metadata = {"trigger": "auto", "preTokens": self.context, "postTokens": 14_000, "durationMs": 3000}
        before, self.parent, self.context = self.parent, None, 14_000
        self.chain("system", 40, subtype="compact_boundary", logicalParentUuid=before, compactMetadata=metadata)
        self.say(self.author.text(40, 120), 0.1, isCompactSummary=True)

    def say(self, content, seconds, **fields):
        self.chain("user", seconds, message={"role": "user", "content": content}, **fields)

    def chain(self, kind, seconds, **fields):
        author = self.author
        record = {"parentUuid": self.parent, "isSidechain": bool(self.agent), "userType": "external", "cwd": PROJECT}
        record |= {"sessionId": author.written.session, "version": "2.1.144", "gitBranch": "main", "type": kind}
        if self.agent:
            record["agentId"] = self.agent
        self.parent = author.uuid()
        self.write(record | fields | {"uuid": self.parent, "timestamp": author.tick(seconds)})

    def write(self, record):
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        self.author.written.size += self.file.write(line)
