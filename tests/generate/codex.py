"""Codex records, a call for each, from which a test writes the file that it needs."""

import json
from datetime import UTC, datetime

EPOCH = 1_780_000_000_000
IMAGE = "data:image/png;base64,AAAA"


def uuid7(second, number=0):
    """An id minted this many seconds after EPOCH."""
    digits = f"{EPOCH + second * 1000:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{number:012d}"


def as_lines(*parts, start=0, first_ordinal=None):
    """One record a second. A part is a record or a list of them."""
    records = [record for part in parts for record in (part if isinstance(part, list) else [part])]
    lines = []
    for index, record in enumerate(records):
        moment = datetime.fromtimestamp(EPOCH / 1000 + start + index, UTC)
        stamps = {"timestamp": moment.isoformat().replace("+00:00", ".000Z")} if "payload" in record else {}
        ordinal = {} if first_ordinal is None else {"ordinal": first_ordinal + index}
        lines.append(json.dumps(stamps | ordinal | record) + "\n")
    return "".join(lines).encode()


def record(kind, /, **payload):
    return {"type": kind, "payload": payload}


def event(kind, /, **fields):
    return record("event_msg", type=kind, **fields)


def item(kind, /, **fields):
    return record("response_item", type=kind, **fields)


def completed(kind, /, **fields):
    return event("item_completed", item={"type": kind, **fields})


def meta(thread, **fields):
    return record("session_meta", **{"id": thread, "cwd": "/work", "cli_version": "0.130.0", "source": "cli"} | fields)


def child_meta(thread, parent, path=None, **fields):
    spawn = {"parent_thread_id": parent, "agent_nickname": "Ada", "agent_role": "explorer", "agent_path": path}
    return meta(thread, source={"subagent": {"thread_spawn": spawn}}, **fields)


def message(role, text, *blocks, **fields):
    return item("message", role=role, content=[*blocks, {"type": "input_text", "text": text}], **fields)


def start(turn_id, model="gpt-5"):
    return [event("task_started", turn_id=turn_id), record("turn_context", model=model)]


def end(**fields):
    return event("task_complete", **fields)


def prompt(text):
    return [message("user", text), event("user_message", message=text)]


def answer(text, **fields):
    return [event("agent_message", message=text), message("assistant", text, **fields)]


def call(call_id, name="exec_command", **arguments):
    return item("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))


def output(call_id, text="ok"):
    return item("function_call_output", call_id=call_id, output=text)


def spawn(call_id, child):
    return [call(call_id, "spawn_agent", message="Look around"), output(call_id, json.dumps({"agent_id": child}))]


def tokens(prompt_tokens, cached=0, written=10):
    return {
        "input_tokens": prompt_tokens,
        "cached_input_tokens": cached,
        "output_tokens": written,
        "total_tokens": prompt_tokens + written,
    }


def count(total, latest=100, cached=0, written=10, **fields):
    info = {"total_token_usage": tokens(total), "last_token_usage": tokens(latest, cached, written)}
    return event("token_count", info=info, **fields)


def compaction(total, size, kept=(), summary=""):
    history = [message("user", text)["payload"] for text in kept] + [{"type": "compaction", "encrypted_content": "x"}]
    resized = count(total, 0, written=0)
    resized["payload"]["info"]["last_token_usage"]["total_tokens"] = size
    return [record("compacted", message=summary, replacement_history=history), resized, event("context_compacted")]


def turn(turn_id, text, total, work=()):
    """A whole turn that ends in one model call of 100 tokens in and 10 out."""
    return [*start(turn_id), *prompt(text), *work, *answer(f"Done: {text}"), count(total), end(turn_id=turn_id)]


def turns(count):
    """The lines of each turn of one session; the first begins with the session's own."""
    found = []
    for number in range(count):
        second, work = number * 20, [call(f"call-{number}", cmd=f"pytest -k case_{number}"), output(f"call-{number}")]
        records = turn(uuid7(second + 1), f"Mend case {number}", (number + 1) * 100, work)
        found.append(as_lines([] if number else meta(uuid7(0)), records, start=second))
    return found
