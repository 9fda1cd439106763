"""Invented OTLP traces: small builders for tests, and a seeded generator for benchmarks.

write(path, [agent(1), chat(2, parent=1, tokens=(100, 20)), tool(3, parent=1, name="search")])
"""

import json
import random
import re
from base64 import b64encode
from itertools import count, islice
from pathlib import Path

from google.protobuf.json_format import Parse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

ID = re.compile(r'(?<=Id": ")\w+')
START = 1_790_000_000_000
WORDS = ("invoice", "parser", "release", "schema", "timeout", "weekly", "ledger", "cache", "review", "branch")
TOOLS = ("search", "read_file", "run_tests", "fetch")


def trace_id(number=1):
    return f"{number:032x}"


def span_id(number):
    return f"{number:016x}"


def run_id(number, trace=1):
    return f"{trace_id(trace)}:{span_id(number)}"


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": key_values(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(each) for each in value]}}
    name = {bool: "boolValue", int: "intValue", float: "doubleValue", str: "stringValue"}[type(value)]
    return {name: str(value) if name == "intValue" else value}


def key_values(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items() if value is not None]


def nanoseconds(offset):
    return str((START + offset) * 1_000_000)


def span(number, parent=None, attributes=None, *, name="work", trace=1, start=None, lasts=5, **fields):
    """Ids are small numbers. It starts `start` ms after START; by default, spans start in the order of their ids."""
    start = number * 10 if start is None else start
    return {
        "traceId": trace_id(trace),
        "spanId": span_id(number),
        **({"parentSpanId": span_id(parent)} if parent else {}),
        "name": name,
        "startTimeUnixNano": nanoseconds(start),
        "endTimeUnixNano": nanoseconds(start + lasts),
        "attributes": key_values(attributes or {}),
        **fields,
    }


def usage(tokens):
    return dict(zip(("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"), tokens, strict=False))


def agent(number, parent=None, attributes=None, *, name="helper", tokens=(), **fields):
    own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, **usage(tokens)}
    return span(number, parent, own | (attributes or {}), name=f"invoke_agent {name}", **fields)


def chat(number, parent=None, attributes=None, *, tokens=(), asked=None, says=None, **fields):
    own = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4.1", **usage(tokens)}
    own |= {"gen_ai.input.messages": _said("user", asked), "gen_ai.output.messages": _said("assistant", says)}
    return span(number, parent, own | (attributes or {}), name="chat gpt-4.1", **fields)


def tool(number, parent=None, attributes=None, *, name="search", arguments=None, result=None, **fields):
    own = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.result": result}
    own["gen_ai.tool.call.arguments"] = arguments and json.dumps(arguments)
    return span(number, parent, own | (attributes or {}), name=f"execute_tool {name}", **fields)


def point(name, attributes, at=0):
    return {"name": name, "timeUnixNano": nanoseconds(at), "attributes": key_values(attributes)}


def request(spans, service="shop"):
    resource = {"attributes": key_values({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": "test"}, "spans": spans}]}]}


def message(spans):
    """The same request as an official protobuf message, whose own JSON has base64 ids."""
    text = ID.sub(lambda found: b64encode(bytes.fromhex(found[0])).decode(), json.dumps(request(spans)))
    return Parse(text, ExportTraceServiceRequest())


def write(path, *requests):
    """One line for each request. A list of spans stands for a request that holds them."""
    lines = (json.dumps(request(each) if isinstance(each, list) else each) + "\n" for each in requests)
    Path(path).write_text("".join(lines))
    return Path(path)


def generate(path, spans, seed=0):
    """JSON Lines, as the Collector writes them: agents with tools, subagents and failures, children before parents."""
    chance, numbers = random.Random(seed), count(1)
    traces = (_agent_spans(chance, numbers, trace, None, trace * 600_000) for trace in count(1))
    chosen = list(islice((each for trace in traces for each in trace), spans))
    return write(path, *(chosen[at : at + 512] for at in range(0, spans, 512)))


def _said(role, text):
    return text and json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def _agent_spans(chance, numbers, trace, parent, start):
    def words(length):
        return " ".join(chance.choices(WORDS, k=length))

    head, task, steps = next(numbers), words(12), chance.randint(2, 4) if parent else chance.randint(5, 30)
    for at in range(start, start + steps * 3000, 3000):
        tokens = (chance.randint(500, 9000), chance.randint(20, 600))
        yield chat(next(numbers), head, tokens=tokens, asked=task, says=words(25), trace=trace, start=at, lasts=900)
        for _ in range(chance.randint(1, 2)):
            call, status = next(numbers), {"code": 2, "message": "timed out"} if chance.random() < 0.04 else {}
            if parent is None and chance.random() < 0.05:
                yield from _agent_spans(chance, numbers, trace, call, at + 1000)
            content = {"name": chance.choice(TOOLS), "arguments": {"query": words(4)}, "result": words(40)}
            yield tool(call, head, **content, trace=trace, start=at + 1000, lasts=1500, status=status)
    session = {"gen_ai.conversation.id": f"session-{trace // 4}"}
    yield agent(head, parent, session, trace=trace, start=start, lasts=steps * 3000)
