"""A small, sound file of each format, as a list of records, for the tests that damage them."""

import json

from runtree.formats import atif, example, otlp
from runtree.formats.webbrain import write as write_webbrain
from tests.generate import chat_messages, cline, copilot, cursor, gemini, inspect_ai, opencode, pi, qwen, webbrain
from tests.generate import otlp as spans
from tests.library import Library


def specimens():
    made = {file.path: [json.loads(line) for line in file.open()] for file in example.files(now=webbrain.START)}
    library = Library()
    library.add_files(example.files(now=webbrain.START))
    family = [full for full in library.full_runs() if full.run.agent == "general-purpose"]
    return {
        "webbrain": [_webbrain()],
        "claude-code": max(made.values(), key=len),
        "codex": _codex(),
        "harness": _harness(),
        "pi": pi.specimen(),
        "openclaw-agent": pi.specimen("claw"),  # only its file's name tells it from Pi's
        "chat-messages": [chat_messages.specimen()],
        "inspect-ai": [inspect_ai.specimen()],
        "opencode": opencode.specimen(),
        "cursor": cursor.specimen(),
        "copilot-cli": copilot.specimen(),
        "gemini-cli": gemini.specimen(),
        "gemini-cli-document": [gemini.Chat().turn("a").user("Go").call("c").document],
        "cline": [cline.session()],
        "cline-task": cline.task_specimen(),
        "qwen-code": qwen.specimen(),
        "otlp": [_otlp()],
        "otlp-export": [json.loads(b"".join(otlp.write_json(family, content=True, call_spans=True)))],
        "webbrain-export": [json.loads(b"".join(write_webbrain(family)))],
        "atif": [_atif()],
        "atif-export": [json.loads(b"".join(atif.write(family)))],
    }


def _webbrain():
    events = [
        webbrain.event("turn_start", 0),
        webbrain.request(messages=[{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]),
        webbrain.response(1, "Looking", cost=0.1, toolCalls=[{"id": "c", "name": "click", "args": "{}"}]),
        webbrain.tool(result={"_truncated": True, "length": 9, "head": '{"error":"x'}, outcome={"success": False}),
        webbrain.note("system_one", decision="usage", usage={"prompt_tokens": 1}, latencyMs=3),
        webbrain.event("vision_sub_call", model="eye", description="A page"),
        webbrain.screenshot(),
        webbrain.error(code="RATE_LIMIT"),
        webbrain.event("turn_end", 1, status="max_steps"),
    ]
    child = webbrain.run("b", parent="a", totalInputTokens=5, totalCost=0.5, durationMs=4)
    return webbrain.document([webbrain.run("a", events=events, finalContent="Done", tabUrl="https://a.example"), child])


def _rollout(*records):
    return [
        {"timestamp": f"2026-01-01T00:00:{second:02}Z", "type": kind, "payload": payload}
        for second, (kind, payload) in enumerate(records)
    ]


def _codex():
    usage = {"input_tokens": 90, "cached_input_tokens": 50, "output_tokens": 9, "total_tokens": 99}
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}
    origin = {"subagent": {"thread_spawn": {"parent_thread_id": "p", "depth": 1}}}
    return _rollout(
        ("session_meta", {"id": "t", "cli_version": "0.120.0", "cwd": "/work", "source": origin}),
        ("event_msg", {"type": "task_started", "turn_id": "u"}),
        ("turn_context", {"model": "gpt-5", "turn_id": "u"}),
        ("event_msg", {"type": "user_message", "message": "Do it"}),
        ("response_item", {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]}),
        ("response_item", {"type": "function_call", "name": "spawn_agent", "arguments": "{}", "call_id": "c"}),
        ("response_item", {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Begin", "call_id": "d"}),
        ("event_msg", {"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}}),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": '{"agent_id": "k"}'}),
        ("response_item", {"type": "custom_tool_call_output", "call_id": "d", "output": "Exit code: 1"}),
        ("compacted", {"message": "So far", "replacement_history": [said]}),
        ("response_item", said),
        ("event_msg", {"type": "task_complete", "turn_id": "u", "last_agent_message": "Done", "duration_ms": 9}),
        ("event_msg", {"type": "thread_rolled_back", "num_turns": 1}),
    )


def _harness():
    def event(kind, span=None, **fields):
        ids = {"span": {"traceId": "1" * 32, "spanId": span * 16, "parentSpanId": "a" * 16}} if span else {}
        return "agent_event", {"type": kind, **ids, **fields}

    timing = {"startedAt": "2026-01-01T00:00:03Z", "endedAt": "2026-01-01T00:00:04Z", "durationMs": 1000}
    usage = {"tokenUsage": {"inputTokens": 90, "cachedInputTokens": 50, "outputTokens": 9, "totalTokens": 99}}
    call = {"toolCallId": "c", "toolName": "task", "argumentsJson": '{"prompt": "Help"}'}
    return _rollout(
        ("session_meta", {"id": "s", "source": "api_agent_stream", "modelProvider": "demo", "model": "m"}),
        event("run_started", "a", runId="s", sessionId="s"),
        ("response_item", {"type": "message", "role": "user", "content": "Task:\nDo it"}),
        event("model_requested", "b", round=1, model="m", request={"messages": [{"role": "user", "content": "Do"}]}),
        event("assistant_delta", delta="On"),
        event("model_completed", "b", round=1, toolCalls=[{"id": "c", "name": "task"}], usage=usage, timing=timing),
        event("tool_started", "c", **call),
        event("tool_finished", "c", **call, isError=True, modelOutput="No", timing=timing, subagentSessionId="k"),
        ("response_item", {"type": "compaction_summary", "content": "So far"}),
        event("history_compacted", summary="So far", tokenUsageBeforeCompaction=usage["tokenUsage"]),
        event("run_succeeded", result={"answer": "Done"}),
    )


def _otlp():
    return spans.request(
        [
            spans.agent(1),
            spans.chat(2, 1, tokens=(90, 9), asked="Do it", says="Done"),
            spans.tool(3, 1, arguments={"query": "x"}, result="Found", status={"code": 2, "message": "No"}),
            spans.agent(4, 3, events=[spans.point("exception", {"exception.message": "No"})]),
        ]
    )


def _atif():
    def trajectory(name, steps, **fields):
        agent = {"name": name, "version": "1"}
        return {"schema_version": "ATIF-v1.7", "trajectory_id": name, "agent": agent, "steps": steps, **fields}

    task = {"source": "user", "message": [{"type": "text", "text": "Do it"}], "timestamp": "2026-01-01T00:00:00Z"}
    references = [{"trajectory_id": "b"}, {"trajectory_path": "c.json", "session_id": "t"}]
    work = {
        "source": "agent",
        "message": "On it",
        "tool_calls": [{"tool_call_id": "c", "function_name": "work", "arguments": {"n": 1}}],
        "observation": {"results": [{"source_call_id": "c", "content": "Ok", "subagent_trajectory_ref": references}]},
        "metrics": {"prompt_tokens": 90, "completion_tokens": 9, "cost_usd": 0.1},
        "llm_call_count": 2,
    }
    compaction = {"source": "system", "message": "", "extra": {"context_management": {"boundary": "replace"}}}
    child = trajectory("b", [task], final_metrics={"total_prompt_tokens": 5})
    fields = {"session_id": "s", "subagent_trajectories": [child], "continued_trajectory_ref": "d.json"}
    return trajectory("a", [task, work, compaction], **fields)
