"""For each builder format that spreads a session over files: a parent, a subagent and their side files."""

import json

from tests.generate import cline, cursor, gemini, opencode, pi, qwen

PARENT, CHILD = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"


def openclaw_family():
    key = "agent:main:subagent:x"
    parent = pi.Session(PARENT).turn("a").user("Go").call("c", "sessions_spawn", task="Do k")
    parent.result("c", name="sessions_spawn", details={"childSessionKey": key}).answer().turn("b")
    return {
        f"sessions/{PARENT}.jsonl": parent.data,
        f"sessions/{CHILD}.jsonl": pi.Session(CHILD, 5).turn("k").turn("l").data,
        "sessions/sessions.json": _json({key: {"sessionId": CHILD, "label": "scout"}}),
    }


def gemini_family():
    parent = gemini.Chat().turn("a").user("Go").call("c", "invoke_agent", agentId="k").answer().turn("b")
    return {
        "p/chats/session-s.jsonl": parent.data,
        "p/chats/s/k.jsonl": gemini.Chat("k", "subagent", second=5).user("Look").call("d").answer().data,
        "p/.project_root": b"/app",
    }


def qwen_family():
    parent = qwen.Chat().turn("a").user("Go").answer(qwen.call("c", "agent")).result("c").answer().turn("b")
    return {
        "p/chats/s.jsonl": parent.data,
        "p/subagents/s/agent-k.jsonl": qwen.Chat(agent="k", second=4).turn("k").turn("l").data,
        "p/subagents/s/agent-k.meta.json": _json({"toolUseId": "c", "agentType": "scout"}),
    }


def cursor_family():
    folder, child = f"projects/shop/agent-transcripts/{PARENT}", [cursor.user("Look"), cursor.assistant("Seen")]
    return {
        f"{folder}/{PARENT}.jsonl": b"".join(map(_json, cursor.specimen())),
        f"{folder}/subagents/{CHILD}.jsonl": b"".join(map(_json, [*child, cursor.END])),
    }


def opencode_family():
    parent = opencode.Session().turn("One").user("Go").call("task", {"prompt": "Look"}, sessionId="ses_k").turn("Two")
    return parent.folder | opencode.Session("k", second=6, parentID=parent.id).turn("Look").folder


def roo_family():
    parent = cline.Task().request().ask("tool", {"tool": "newTask", "content": "Look"}).request().finish()
    return parent.files() | cline.Task("Look", second=3).request().finish().files("k", parentTaskId="t")


def cline_family():
    child = cline.session("k", task="Look", agent="subagent", origin={"parentThreadId": "s"})
    return {"s/s.messages.json": _json(cline.session(tool="spawn_agent")), "s/k.messages.json": _json(child)}


def _json(value):
    return json.dumps(value).encode() + b"\n"


FAMILIES = [openclaw_family, gemini_family, qwen_family, cursor_family, opencode_family, roo_family, cline_family]
