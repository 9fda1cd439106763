"""Invented WebBrain exports: small builders for tests, and seeded generators for benchmarks.

write(path, [run("a", events=[*call(1, "Looking"), tool("click", ok=False)]), run("b", parent="a")])
"""

import json
import random
from itertools import islice
from pathlib import Path

START = 1_790_000_000_000
PIXEL = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
WORDS = ("basket", "train", "invoice", "kettle", "ticket", "profile", "cheapest", "weekly", "report", "address")
TOOLS = ("click", "read_page", "type_text", "navigate", "scroll")


def run(id, session="s", parent=None, started=START, events=(), **fields):
    """One entry of a bundle. Events get their place in the run, and each begins as the one before it ends.

    `fields` are WebBrain's own, such as `status="running"` or `parentSessionId="other"`.
    """
    time, placed = started if isinstance(started, int) else START, []
    for seq, each in enumerate(events, 1):
        time = each.get("ts") or time + ((each["data"] or {}).get("latencyMs") or 10)
        placed.append({"runId": id, "seq": seq, "ts": time, **each})
    record = {
        "runId": id,
        "conversationId": session,
        "parentRunId": parent,
        "traceFormatVersion": 1,
        "startedAt": started,
        "endedAt": None if fields.get("status") == "running" else time + 10,
        "status": "done",
        "model": "demo-7b",
        "userMessage": f"Task {id}",
    }
    return {"run": record | fields, "events": placed}


def event(kind, step=None, **data):
    return {"kind": kind, "data": {"step": step, **data}}


def request(step=1, **data):
    return event("llm_request", step, **data)


def response(step=1, content=None, input=100, output=10, cost=None, **data):
    usage = {"prompt_tokens": input, "completion_tokens": output} | ({} if cost is None else {"cost": cost})
    return event("llm_response", step, **{"content": content, "usage": usage, "latencyMs": 1000, **data})


def call(step=1, content=None, **data):
    """A request and its response."""
    return [request(step), response(step, content, **data)]


def tool(name="click", step=1, args=None, ok=True, **data):
    result = {"success": True} if ok else {"success": False, "error": f"{name} failed"}
    return event("tool", step, **{"name": name, "args": args or {}, "result": result, "latencyMs": 200, **data})


def error(message="It broke", step=None, phase="agent", **data):
    return event("error", step, message=message, phase=phase, **data)


def screenshot(image=PIXEL, caption="The page"):
    return event("screenshot", caption=caption, screenshot_base64=image)


def note(name, step=None, **extra):
    return event("note", step, note=name, extra=extra)


def document(runs, standalone=False, **envelope):
    file = {"schema": "webbrain-trace/1", "exportedAt": START, "exportedByWebBrainVersion": "40.0.0"}
    if standalone:
        (only,) = runs
        return file | only | envelope
    session = next((each["run"]["conversationId"] for each in runs if each["run"].get("conversationId")), "s")
    return file | {"session": {"sessionId": session}, "runs": list(runs)} | envelope


def write(path, runs, standalone=False, **envelope):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document(runs, standalone, **envelope)))
    return path


def store(count, seed=0, session_size=10, events=3):
    """`count` runs, in sessions of `session_size` on average. About a third have a parent."""
    chance, runs, session, members = random.Random(seed), [], "", []
    for number in range(count):
        if not members or chance.random() < 1 / session_size:
            session, members = f"session-{seed}-{number}", []
        parent = chance.choice(members) if members and chance.random() < 0.35 else None
        members.append(f"run-{seed}-{number}")
        fields = {"userMessage": _sentence(chance), "status": "error" if chance.random() < 0.05 else "done"}
        runs.append(run(members[-1], session, parent, START + number * 60_000, _work(chance, events), **fields))
    return runs


def long_run(count, seed=0, id="long", **fields):
    """One run whose outline has `count` rows after its task. A request and its response would share a row."""
    return run(id, events=_work(random.Random(seed), count), **fields)


def _work(chance, count):
    def steps():
        for step in range(1, count + 1):
            yield response(step, _sentence(chance), 1000 + step * 5, chance.randrange(20, 200), cost=0.001)
            for _ in range(chance.randint(1, 3)):
                yield tool(chance.choice(TOOLS), step, {"text": _sentence(chance)}, ok=chance.random() > 0.03)

    return list(islice(steps(), count))


def _sentence(chance):
    return " ".join(chance.choices(WORDS, k=6)).capitalize()
