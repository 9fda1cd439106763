"""Event logs of GitHub Copilot CLI."""

from tests.generate.logs import Log

MODEL = "claude-sonnet-4-5"


class Events(Log):
    def __init__(self, session="s"):
        super().__init__()
        self.event("session.start", sessionId=session, selectedModel=MODEL, context={"cwd": "/app"})

    def event(self, kind, agent=None, **data):
        envelope = {"id": f"e{len(self.records)}", "timestamp": self.now(), "parentId": None}
        return self.add({"type": kind, "data": data} | envelope | ({"agentId": agent} if agent else {}))

    def user(self, text, **data):
        return self.event("user.message", content=text, **data)

    def answer(self, text="Done", agent=None, **data):
        if not agent:
            self.event("assistant.turn_start")
        return self.event("assistant.message", agent, content=text, outputTokens=5, **data)

    def call(self, call, name="bash", **arguments):
        self.answer("", toolRequests=[{"toolCallId": call, "name": name, "arguments": arguments}])
        return self.event("tool.execution_start", toolCallId=call, toolName=name, arguments=arguments)

    def result(self, call, text="Ok", success=True):
        outcome = {"result": {"content": text}} if success else {"error": {"message": text}}
        return self.event("tool.execution_complete", toolCallId=call, success=success, **outcome)

    def launch(self, call):
        self.call(call, "task", prompt="Look")
        return self.event("subagent.started", f"a-{call}", toolCallId=call, agentName="explore")

    def shutdown(self, calls, tokens, model=MODEL):
        usage = {"inputTokens": tokens, "outputTokens": 5 * calls, "cacheReadTokens": 10, "cacheWriteTokens": 1}
        return self.event("session.shutdown", modelMetrics={model: {"requests": {"count": calls}, "usage": usage}})


def specimen():
    log = Events().event("system.message", content="Be brief").user("Do it").launch("t").user("Look", agent="a-t")
    log.answer(agent="a-t").event("subagent.completed", "a-t", toolCallId="t").result("t").answer().shutdown(3, 90)
    used = {"inputTokens": 30, "outputTokens": 3, "duration": 9}
    log.event("session.resume").event("session.compaction_complete", summaryContent="So far", compactionTokensUsed=used)
    log.user("More").call("c", command="make").result("c", "no\n<exited with exit code 2>")
    return log.event("assistant.turn_start").event("session.error", message="429").shutdown(4, 200).records
