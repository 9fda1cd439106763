"""Chat recordings of Gemini CLI."""

from tests.generate.logs import Log

TOKENS = {"input": 100, "output": 5, "cached": 60, "thoughts": 2, "tool": 1}
AFTER_SUMMARY = "Got it. Thanks for the additional context!"
CONTEXT = "<session_context>\n- **Workspace Directories:**\n  - /app\n</session_context>"


def answered(call, name, **response):
    return [{"functionResponse": {"id": call, "name": name, "response": response}}]


class Chat(Log):
    def __init__(self, session="s", kind="main", second=0):
        super().__init__(second)
        self.add({"sessionId": session, "projectHash": "h", "startTime": self.now(), "kind": kind})

    def message(self, kind, content, name=None, **fields):
        name = name or f"m{len(self.records)}"
        return self.add({"id": name, "timestamp": self.now(), "type": kind, "content": content, **fields})

    def user(self, text, name=None):
        return self.message("user", [{"text": text}], name)

    def answer(self, text="Done", name=None):
        return self.message("gemini", text, name, model="gemini-2.5-pro", tokens=TOKENS)

    def turn(self, name):
        return self.user(f"Do {name}", name).answer(name=f"{name}-answer")

    def call(self, call, tool="run_shell_command", output="Ok", **fields):
        """The message is written again when its tool ends, and then the result once more."""
        result = answered(call, tool, output=output)
        made = {"id": call, "name": tool, "args": {"command": "make"}, "result": result, "status": "success"}
        self.answer("").add(self.records[-1] | {"toolCalls": [made | {"timestamp": self.now()} | fields]})
        return self.message("user", result)

    def history(self, *texts):
        kinds = ["user", "gemini"] * len(texts)
        messages = [{"id": f"copy-{at}", "type": kinds[at], "content": text} for at, text in enumerate(texts)]
        return self.add({"$set": {"messages": messages, "lastUpdated": self.now()}})

    def compact(self, *kept):
        return self.history("So far", AFTER_SUMMARY, *kept)

    def compact_by_patch(self, *kept, summary="<state_snapshot>So far</state_snapshot>"):
        """As newer versions do."""
        self.add({"$set": {"sessionId": self.records[0]["sessionId"]}})
        for at, text in enumerate((summary, AFTER_SUMMARY, *kept)):
            self.message("gemini" if at % 2 else "user", [{"text": text}], f"copy-{at}")
        return self.add({"$patch": {"removeIds": ["a"]}})

    @property
    def document(self):
        return self.records[0] | {"messages": list({each["id"]: each for each in self.records[1:]}.values())}


def specimen():
    chat = Chat().history(CONTEXT).turn("a").turn("b").add({"$rewindTo": "b"}).user("Do it", "c")
    shown = {"originalContent": "x", "newContent": "y", "fileDiff": "@@ -1 +1 @@\n-x\n+y"}
    chat.call("c1", "write_file", args={"file_path": "f", "content": "y"}, resultDisplay=shown).answer()
    chat.compact("Do it", "Done").turn("d").compact_by_patch("Do d", "Done")
    return chat.user("More").message("error", "[API Error: 429]").records
