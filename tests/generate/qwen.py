"""Chat recordings of Qwen Code."""

from tests.generate.gemini import answered
from tests.generate.logs import Log

USAGE = {"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 5, "totalTokenCount": 107}


class Chat(Log):
    def __init__(self, session="s", agent=None, second=0):
        super().__init__(second)
        self.last = None
        self.envelope = {"sessionId": session, "cwd": "/app"} | (
            {"isSidechain": True, "agentId": agent} if agent else {}
        )

    def record(self, kind, *parts, name=None, **fields):
        name = name or f"{self.envelope.get('agentId', self.envelope['sessionId'])}-{len(self.records)}"
        fields |= {"message": {"parts": list(parts)}} if parts else {}
        self.add(
            {"uuid": name, "parentUuid": self.last, "timestamp": self.now(), "type": kind} | self.envelope | fields
        )
        self.last = name
        return self

    def user(self, text, name=None):
        return self.record("user", {"text": text}, name=name)

    def answer(self, *parts, name=None):
        return self.record("assistant", *(parts or [{"text": "Done"}]), name=name, model="qwen", usageMetadata=USAGE)

    def turn(self, name):
        return self.user(f"Do {name}", name).answer(name=f"{name}-answer")

    def result(self, call, status="success"):
        return self.record("tool_result", *answered(call, "tool", output="Ok"), toolCallResult={"status": status})

    def system(self, subtype, **payload):
        return self.record("system", subtype=subtype, systemPayload=payload)

    def telemetry(self, name, **fields):
        return self.system("ui_telemetry", uiEvent={"event.name": f"qwen-code.{name}", **fields})


def call(call_id, name="read_file", **arguments):
    return {"functionCall": {"id": call_id, "name": name, "args": arguments}}


def specimen():
    chat = Chat().user("Do it", "a").telemetry("api_response", duration_ms=400).answer(call("c", file_path="f"))
    chat.result("c").answer().system("chat_compression", compressedHistory=[{"parts": [{"text": "So far"}]}])
    return chat.user("More", "b").telemetry("api_error", error_message="429").records
