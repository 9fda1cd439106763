"""Records of the tutorial harness, a call for each. `as_lines` of the Codex records makes a file of them."""

import json

from tests.generate.codex import item, record


def event(kind, /, **fields):
    return record("agent_event", type=kind, **fields)


def span(span_id, parent=None):
    return {"traceId": "trace", "spanId": span_id} | ({"parentSpanId": parent} if parent else {})


def timing(start, end):
    return {"startedAt": f"2026-05-28T20:00:{start:02d}.000Z", "endedAt": f"2026-05-28T20:00:{end:02d}.000Z"}


def meta(agent, parent=None, call_id=None):
    sidechain = {"agentType": "scout", "description": "Survey", "parentSessionId": parent, "toolCallId": call_id}
    fields = {"sidechain": sidechain} if parent else {}
    return record("session_meta", id=agent, cwd="/work", source="api_agent_stream", model="mock", **fields)


def start(run_id, task="Go", parent_span=None):
    return [
        record("turn_context", turnId=run_id, model="mock"),
        event("run_started", runId=run_id, span=span(run_id, parent_span)),
        item("message", role="user", content=f"Task:\n{task}"),
    ]


def request():
    messages = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Task:\nGo"}]
    return [event("model_started"), event("model_requested", model="mock", request={"messages": messages})]


def model(text="", *calls, prompt_tokens=100, cached=40):
    """A call is an id, a name and arguments."""
    requests = [{"toolCallId": id_, "toolName": name, "argumentsJson": json.dumps(given)} for id_, name, given in calls]
    usage = {"tokenUsage": {"inputTokens": prompt_tokens, "cachedInputTokens": cached, "outputTokens": 10}}
    return [
        *request(),
        event("assistant_delta", delta=text),
        event("model_completed", assistantMessages=[{"text": text}], usage=usage, timing=timing(1, 2)),
        item("message", role="assistant", content=text),
        *(item("function_call", callId=id_, name=name, argumentsJson=json.dumps(given)) for id_, name, given in calls),
        *([event("tool_requested", toolRequests=requests)] if calls else []),
    ]


def started(call_id, **fields):
    return event("tool_started", toolCallId=call_id, **fields)


def finished(call_id, text="ok", **fields):
    return event("tool_finished", **{"toolCallId": call_id, "modelOutput": text, "timing": timing(2, 3)} | fields)


def output(call_id, text="ok", **fields):
    return item("function_call_output", callId=call_id, output=text, **fields)


def repair(call_id):
    return output(call_id, "Error [SESSION_RESUME_INTERRUPTED]: no result", isError=True)


def succeeded():
    return event("run_succeeded", result={"answer": "Done", "usage": {"totalTokenUsage": {"inputTokens": 9999}}})
