"""A model server that follows a script, in the protocols of OpenAI and Gemini, and notes what it has served."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

# A request that holds the second is the subagent's, unless it holds it as the argument of a call.
TASK, SUBTASK = "Mend the greeting.", "Count the lines of greeting.txt."


class Call(NamedTuple):
    name: str
    arguments: dict | str
    """Text is the input of a free-form tool."""
    namespace: str | None = None


class Summary(str):
    """An answer after which the context is small again."""


class Unrecorded(Summary):
    """A summary whose request the program is known to leave out of its files."""


class Reply(NamedTuple):
    number: int
    said: str
    call: Call | None
    model: str
    size: int
    """Grows with the context."""

    # No two counts of a script are equal, so that one which is dropped, doubled or swapped changes a total.
    @property
    def tokens(self):
        rates = {"fresh": 1009, "cached": 311, "spoken": 47, "thought": 13}
        return {name: rate * self.size + self.number for name, rate in rates.items()}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with self.server.lock:
            self.server.requests.append({"path": self.path, "body": request})
            protocol = next((write for ending, write in _PROTOCOLS.items() if ending in self.path), None)
            reply = protocol and self._next_reply(request)
        if not reply:
            self.send_error(400, "The script has no reply to this")
            return
        is_streamed = request.get("stream") or "alt=sse" in self.path
        whole, pieces = protocol(reply)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()
        body = "".join(f"data: {json.dumps(piece)}\n\n" for piece in pieces) if is_streamed else json.dumps(whole)
        self.wfile.write(body.encode())
        if not any(self.server.steps.values()):
            self.server.is_over.set()

    def _next_reply(self, request):
        turns = request.get("messages") or request.get("input") or request.get("contents")
        is_subagent = any(SUBTASK in json.dumps(turn) and not _is_agents_own(turn) for turn in turns)
        # A request for a summary may quote the subagent's task, after that has ended.
        steps = (is_subagent and self.server.steps[SUBTASK]) or self.server.steps[TASK]
        if not steps:
            return None
        step = steps.pop(0)
        said, call = (step, None) if isinstance(step, str) else ("", step)
        replies = self.server.replies
        size = replies[-1].size + 1 if replies and not isinstance(replies[-1].said, Summary) else 1
        replies.append(Reply(len(replies), said, call, request.get("model", ""), size))
        return replies[-1]

    def log_message(self, *_):
        pass


def _is_agents_own(turn):
    return turn.get("role") in ("assistant", "model") or turn.get("type") == "function_call"


def _chat(reply):
    fresh, cached, spoken, thought = reply.tokens.values()
    usage = {
        "prompt_tokens": fresh + cached,
        "prompt_tokens_details": {"cached_tokens": cached},
        "completion_tokens": spoken + thought,
        "completion_tokens_details": {"reasoning_tokens": thought},
        "total_tokens": fresh + cached + spoken + thought,
    }
    message = {"role": "assistant", "content": reply.said or None}
    if reply.call:
        function = {"name": reply.call.name, "arguments": json.dumps(reply.call.arguments)}
        message["tool_calls"] = [{"index": 0, "id": f"call_{reply.number}", "type": "function", "function": function}]
    choice = {"index": 0, "finish_reason": "tool_calls" if reply.call else "stop"}
    head = {"id": f"chatcmpl-{reply.number}", "created": 1, "model": reply.model}
    chunk = head | {"object": "chat.completion.chunk"}
    return head | {"object": "chat.completion", "choices": [choice | {"message": message}], "usage": usage}, [
        chunk | {"choices": [{"index": 0, "delta": message}]},
        chunk | {"choices": [choice | {"delta": {}}]},
        chunk | {"choices": [], "usage": usage},
    ]


def _responses(reply):
    fresh, cached, spoken, thought = reply.tokens.values()
    usage = {
        "input_tokens": fresh + cached,
        "input_tokens_details": {"cached_tokens": cached},
        "output_tokens": spoken + thought,
        "output_tokens_details": {"reasoning_tokens": thought},
        "total_tokens": fresh + cached + spoken + thought,
    }
    item = {"id": f"item_{reply.number}", "status": "completed"} | _response_item(reply)
    head = {"id": f"resp_{reply.number}", "object": "response", "created_at": 1, "model": reply.model, "tools": []}
    whole = head | {"status": "completed", "output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def _response_item(reply):
    if not reply.call:
        content = [{"type": "output_text", "text": reply.said, "annotations": []}]
        return {"type": "message", "role": "assistant", "content": content}
    name, arguments, namespace = reply.call
    call = {"call_id": f"call_{reply.number}", "name": name} | ({"namespace": namespace} if namespace else {})
    if isinstance(arguments, str):
        return call | {"type": "custom_tool_call", "input": arguments}
    return call | {"type": "function_call", "arguments": json.dumps(arguments)}


def _gemini(reply):
    fresh, cached, spoken, thought = reply.tokens.values()
    usage = {
        "promptTokenCount": fresh + cached,
        "cachedContentTokenCount": cached,
        "candidatesTokenCount": spoken,
        "thoughtsTokenCount": thought,
        "totalTokenCount": fresh + cached + spoken + thought,
    }
    part = {"text": reply.said}
    if reply.call:
        part = {"functionCall": {"name": reply.call.name, "args": reply.call.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    whole = {"candidates": [candidate], "usageMetadata": usage, "responseId": f"resp_{reply.number}"}
    return whole, [whole]


_PROTOCOLS = {"/chat/completions": _chat, "/responses": _responses, "enerateContent": _gemini}


@contextmanager
def serving(steps, substeps):
    """Each step is an answer or a `Call`. `substeps` are a subagent's."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.steps, server.lock = {TASK: list(steps), SUBTASK: list(substeps)}, threading.Lock()
        server.requests, server.replies, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        server.is_over = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
