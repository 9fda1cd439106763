"""Task folders of Cline and Roo Code, and Cline's session files."""

import json

from tests.generate.logs import START, Log

ENVIRONMENT = "<environment_details>\n<model>gpt-5</model>\n# Current Workspace Directory (/app) Files\n"


class Task(Log):
    """`records` are what the person saw, and `history` what the model saw."""

    def __init__(self, task="Do it", second=0):
        super().__init__(second)
        self.history = []
        self.say("text", task)

    def now(self):
        self.second += 1
        return int(START.timestamp() + self.second) * 1000

    def say(self, kind, text="", voice="say", **fields):
        text = text if isinstance(text, str) else json.dumps(text)
        return self.add({"ts": self.now(), "type": voice, voice: kind, "text": text, **fields})

    def ask(self, kind, text=""):
        return self.say(kind, text, "ask")

    def request(self, sent="", tokens=100, cached=60, **fields):
        figures = {"tokensIn": tokens, "tokensOut": 5, "cacheReads": cached, "cacheWrites": 0, "cost": 0.5}
        return self.say("api_req_started", {"request": f"{sent}\n{ENVIRONMENT}"} | figures, **fields)

    def saw(self, role, content):
        self.history.append({"role": role, "content": content, "ts": self.now()})
        return self

    def finish(self):
        return self.say("completion_result", "Done").ask("completion_result")

    def files(self, name="t", **about):
        held = {"ui_messages": self.records, "api_conversation_history": self.history, "history_item": about}
        return {f"tasks/{name}/{file}.json": json.dumps(value).encode() for file, value in held.items() if value}


def task_specimen():
    task = Task().request().say("reasoning", "Hm").ask("command", "make").say("command_output", "no rule")
    task.request("[execute_command for 'make'] Result:\nno rule").ask("tool", {"tool": "readFile", "path": "f"})
    task.ask("resume_task").say("user_feedback", "Go on").request()
    return task.say("condense_context", contextCondense={"summary": "So far", "cost": 0.1}).finish().records


def session(name="s", tool="run_commands", task="Do it", **header):
    metrics = {"inputTokens": 100, "outputTokens": 5, "cacheReadTokens": 60, "cacheWriteTokens": 0, "cost": 0.5}
    outcome = {"result": "", "error": "Command exited with code 2", "success": False}
    said = [
        ("user", {"type": "text", "text": task}),
        ("assistant", {"type": "tool_use", "id": "c", "name": tool, "input": {"commands": ["make"], "task": "Look"}}),
        ("user", {"type": "tool_result", "tool_use_id": "c", "name": tool, "content": [outcome]}),
        ("assistant", {"type": "text", "text": "Done"}),
    ]
    messages = [
        {"id": f"m{at}", "role": role, "content": [block], "ts": START.timestamp() + at}
        | ({"metrics": metrics, "modelInfo": {"id": "gpt-5"}} if role == "assistant" else {})
        for at, (role, block) in enumerate(said)
    ]
    return {"version": 1, "updated_at": "", "agent": "lead", "sessionId": name, "messages": messages} | header
