"""Invented message lists."""

import json


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content=None, *calls, **fields):
    return {"role": "assistant", "content": content, "tool_calls": list(calls) or None, **fields}


def call(call_id, name="bash", **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def result(call_id, content, **fields):
    return {"role": "tool", "tool_call_id": call_id, "content": content, **fields}


def mini(messages, **info):
    config = {"model": {"model_name": "m", "model_kwargs": {"temperature": 0.5, "api_key": "made-up"}}}
    about = {"info": {"config": config, **info}, "trajectory_format": "mini-swe-agent-1.1", "instance_id": "a__b-1"}
    return about | {"messages": messages}


def tau(trial, reward, messages):
    return {"task_id": 7, "trial": trial, "reward": reward, "info": {"task": {"instruction": "Ask"}}, "traj": messages}


def specimen():
    usage = {"prompt_tokens": 90, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 50}}
    used = {"type": "tool_use", "id": "d", "name": "edit", "input": {"path": "a", "old_str": "x", "new_str": "y"}}
    messages = [
        {"role": "system", "content": "Be brief"},
        user("Do it"),
        assistant("On it", call("c", command="ls"), extra={"response": {"model": "m", "usage": usage}, "cost": 0.1}),
        result("c", "No", extra={"returncode": 1}),
        assistant([{"type": "thinking", "thinking": "Hm"}, used]),
        user([{"type": "tool_result", "tool_use_id": "d", "content": [{"type": "text", "text": "Ok"}]}]),
        assistant("Done"),
        user("Again"),
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
        {"type": "function_call", "call_id": "e", "name": "read", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "e", "output": "Text"},
        user("###STOP###"),
    ]
    return tau(0, 1.0, messages)
