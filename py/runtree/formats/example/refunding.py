"""An agent of one's own, traced with OpenTelemetry: one task on twelve days, which does not always go the same way."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from runtree.formats.values import as_record

TASK = "Refund order A1"
MODEL = "gpt-4.1"
DAY = 86_400_000


class RefundCall(NamedTuple):
    tool: str
    arguments: Mapping[str, object]
    result: str
    failed: bool = False


LOOKUP = RefundCall("lookup", {"order": "A1"}, "A kettle, paid $40, returned on Monday")
POLICY = RefundCall("policy", {"topic": "returns"}, "Refund up to the amount paid")
REFUND = RefundCall("refund", {"order": "A1", "amount": 40}, "Refunded $40")
USUAL = [LOOKUP, POLICY, REFUND]
SKIPPING = [LOOKUP, REFUND]
LOOPING = [LOOKUP, *[POLICY._replace(result="Request timed out after 2000 ms", failed=True)] * 3, POLICY, REFUND]
OVERPAYING = [LOOKUP, POLICY, RefundCall("refund", {"order": "A1", "amount": 400}, "Refunded $400")]
# By the version of the prompt, oldest first.
RUNS = {
    "v1": [USUAL, USUAL, LOOPING, USUAL, USUAL, USUAL],
    "v2": [SKIPPING, USUAL, OVERPAYING, SKIPPING, USUAL, SKIPPING],
}


def files(last_start: float) -> dict[str, bytes]:
    """The agent's file of traces.

    The ids are made of the time of the last run, so that another day's example has others.
    """
    runs = [(version, calls) for version, each in RUNS.items() for calls in each]
    lines = []
    for number, (version, calls) in enumerate(runs, 1):
        start = last_start - (len(runs) - number) * DAY
        spans = list(_spans(f"{number:08x}{int(last_start):024x}", start, calls))
        resource = {"attributes": _attributes({"service.name": "refund-bot", "prompt.version": version})}
        lines.append(as_record({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}) + b"\n")
    return {f"refund-bot-{int(last_start // DAY)}.jsonl": b"".join(lines)}


def _spans(trace: str, start: float, calls: list[RefundCall]) -> Iterator[dict[str, Any]]:
    def span(number: int, operation: str, name: str, since: float, own: Mapping[str, object]) -> dict[str, Any]:
        return {
            "traceId": trace,
            "spanId": f"{number:016x}",
            "parentSpanId": "" if number == 1 else f"{1:016x}",
            "name": f"{operation} {name}",
            "startTimeUnixNano": str(int(since) * 1_000_000),
            "endTimeUnixNano": str(int(time) * 1_000_000),
            "attributes": _attributes({"gen_ai.operation.name": operation, **own}),
        }

    time, asked = start, {"gen_ai.input.messages": _message("user", TASK)}
    answered = {"gen_ai.output.messages": _message("assistant", "Your refund is on its way.")}
    for step, call in enumerate([*calls, None], 1):
        usage = {"gen_ai.usage.input_tokens": 8_200 + 350 * step, "gen_ai.usage.output_tokens": 60}
        since, time = time, time + 900 + 80 * step
        yield span(
            2 * step, "chat", MODEL, since, {"gen_ai.request.model": MODEL, **usage, **({} if call else answered)}
        )
        if call:
            since, time = time, time + (2_000 if call.failed else 180)
            own = {"gen_ai.tool.name": call.tool, "gen_ai.tool.call.arguments": json.dumps(call.arguments)}
            ending = {"status": {"code": 2, "message": call.result}} if call.failed else {}
            yield (
                span(2 * step + 1, "execute_tool", call.tool, since, own | {"gen_ai.tool.call.result": call.result})
                | ending
            )
    yield span(1, "invoke_agent", "refunds", start, {"gen_ai.agent.name": "refunds", **asked, **answered})


def _message(role: str, text: str) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def _attributes(values: Mapping[str, object]) -> list[dict[str, object]]:
    return [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in values.items()
    ]
