"""One model call and one tool call, as each family of instrumentation writes them."""

import json

import pytest

from runtree.model import Kind, Part, Usage
from tests.generate.otlp import any_value, chat, key_values, point, span, span_id, trace_id, write
from tests.library import Library

ASKED = [{"role": "user", "content": "Where?"}]
ARGUMENTS = '{"query": "keys"}'


def under(prefix, **fields):
    return {f"{prefix}.{name.replace('__', '.')}": value for name, value in fields.items()}


def parts(role, *listed):
    return [{"role": role, "parts": list(listed)}]


DIALECTS = {
    "genai": (
        under("gen_ai", operation__name="chat", response__model="m", request__model="alias", conversation__id="s")
        | under("gen_ai.usage", input_tokens=100, output_tokens=7, cache_read__input_tokens=30)
        | under("gen_ai.usage", cache_write__input_tokens=10, cost=0.5)
        | {"gen_ai.input.messages": parts("user", {"type": "text", "content": "Where?"})}
        | {"gen_ai.output.messages": json.dumps(parts("assistant", {"type": "text", "content": "Here"}))},
        under("gen_ai", operation__name="execute_tool", tool__name="find", tool__call__arguments={"query": "keys"})
        | {"gen_ai.tool.call.result": "drawer"},
    ),
    "openinference": (
        {"openinference.span.kind": "LLM", "llm.model_name": "m", "session.id": "s"}
        | under("llm.token_count", prompt=100, completion=7, prompt_details__cache_read=30)
        | under("llm", token_count__prompt_details__cache_write=10, cost__prompt=0.25, cost__completion=0.25)
        | under("llm.input_messages.0.message", role="user", contents__0__message_content__text="Where?")
        | under("llm.output_messages.0.message", role="assistant", content="Here"),
        {"openinference.span.kind": "TOOL", "tool.name": "find", "input.value": ARGUMENTS, "output.value": "drawer"},
    ),
    "openllmetry": (
        {"llm.request.type": "chat", "gen_ai.request.model": "m", "traceloop.association.properties.session_id": "s"}
        | under("gen_ai.usage", prompt_tokens=100, completion_tokens=7, cache_read_input_tokens=30)
        | under("gen_ai.usage", cache_creation_input_tokens=10, cost=0.5)
        | under("gen_ai", prompt__0__role="user", prompt__0__content="Where?", completion__0__content="Here"),
        under("traceloop", span__kind="tool", entity__name="find", entity__input=ARGUMENTS, entity__output="drawer"),
    ),
    "vercel": (
        under("ai", operationId="ai.streamText.doStream", model__id="m", telemetry__metadata__sessionId="s")
        | under("ai.usage", inputTokens=100, outputTokens=7, cachedInputTokens=30)
        | {"ai.usage.inputTokenDetails.cacheWriteTokens": 10, "gen_ai.usage.cost": 0.5}
        | under("ai", prompt__messages=json.dumps(ASKED), response__text="Here"),
        under("ai", operationId="ai.toolCall", toolCall__name="find", toolCall__args=ARGUMENTS)
        | {"ai.toolCall.result": "drawer"},
    ),
    "langfuse": (
        under("langfuse", observation__type="generation", observation__model__name="m", session__id="s")
        | under(
            "langfuse.observation",
            usage_details='{"input": 60, "output": 7, "input_cached_tokens": 30, "input_cache_creation": 10}',
            cost_details='{"input": 0.25, "output": 0.25}',
            input=json.dumps({"messages": ASKED}),
            output='{"role": "assistant", "content": "Here"}',
        ),
        under("langfuse.observation", type="tool", input=ARGUMENTS, output="drawer"),
    ),
    "adk": (
        under("gen_ai", request__model="m", usage__input_tokens=100, usage__output_tokens=7, usage__cost=0.5)
        | under("gen_ai.usage", cache_read__input_tokens=30, cache_creation__input_tokens=10)
        | under(
            "gcp.vertex.agent",
            session_id="s",
            llm_request=json.dumps({"contents": parts("user", {"text": "Where?"})}),
            llm_response=json.dumps({"content": parts("model", {"text": "Here"})[0]}),
        ),
        {"gen_ai.operation.name": "execute_tool"}
        | under("gcp.vertex.agent", tool_call_args=ARGUMENTS, tool_response="drawer"),
    ),
}


@pytest.fixture
def load(tmp_path):
    def loaded(*requests):
        library = Library()
        for number, each in enumerate(requests):
            library.add(write(tmp_path / f"{number}.json", each))
        [full] = library.full_runs()
        return full

    return loaded


def said(full, kind):
    [blocks] = [blocks for event, blocks in zip(full.events, full.contents, strict=True) if event.kind is kind]
    return [(block.part, block.label, block.text if block.value is None else block.value) for block in blocks]


CONVERSATION = [(Part.CONTEXT, "user", "Where?"), (Part.ANSWER, "", "Here")]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_reads_the_same(load, dialect):
    model, tool = DIALECTS[dialect]
    full = load([span(1), span(2, 1, model), span(3, 1, tool, name="find")])
    assert (full.run.session, full.run.model, full.run.title) == ("s", "m", "Where?")
    assert full.run.totals.usage == Usage(60, 7, 30, 10, 0.5)
    assert (full.events[-1].name, full.events[-1].preview, full.events[-1].size) == ("find", "keys", 6)
    assert said(full, Kind.MODEL) == CONVERSATION
    assert said(full, Kind.TOOL) == [(Part.ARGUMENTS, "", {"query": "keys"}), (Part.RESULT, "", "drawer")]


def test_claude_codes_input_leaves_out_the_cache(load):
    counts = {"input_tokens": 600, "output_tokens": 7, "cache_read_tokens": 30, "cache_creation_tokens": 10}
    full = load(
        [
            span(1, None, {"span.type": "interaction", "session.id": "s", "user_prompt": "Where?"}),
            span(2, 1, {"span.type": "llm_request", "model": "m", "gen_ai.usage.input_tokens": 600, **counts}),
            span(3, 1, {"span.type": "tool", "tool_name": "Bash"}),
            span(4, 3, {"span.type": "tool.execution"}),
            span(5, 1, counts),
        ]
    )
    totals = full.run.totals
    assert (full.run.title, totals.usage) == ("Where?", Usage(600, 7, 30, 10))
    assert (totals.model_calls, totals.tool_calls) == (1, 1)


def test_an_input_below_its_cached_part_is_taken_to_leave_it_out(load):
    assert load([chat(1, None, {"gen_ai.usage.cache_read.input_tokens": 900}, tokens=(4, 1))]).run.totals.input == 4


def test_an_embedding_has_usage_but_is_no_model_call(load):
    totals = load([chat(1, None, {"gen_ai.operation.name": "embeddings"}, tokens=(8,))]).run.totals
    assert (totals.model_calls, totals.input) == (0, 8)


def test_every_kind_of_part(load):
    given = parts("user", {"type": "blob", "mime_type": "image/png", "content": "AA=="}, {"type": "uri", "uri": "u"})
    given += parts("user", {"type": "tool_call_response", "response": "drawer"})
    answer = parts("assistant", {"type": "reasoning", "content": "Hm"}, {"type": "tool_call", "name": "f"})
    attributes = {"gen_ai.input.messages": given, "gen_ai.output.messages": answer, "gen_ai.system_instructions": "Be"}
    assert said(load([chat(1, None, attributes)]), Kind.MODEL) == [
        (Part.CONTEXT, "system", "Be"),
        (Part.IMAGE, "", "data:image/png;base64,AA=="),
        (Part.CONTEXT, "user", {"type": "uri", "uri": "u"}),
        (Part.CONTEXT, "tool", "drawer"),
        (Part.THINKING, "", "Hm"),
        (Part.ARGUMENTS, "f", {}),
    ]


def test_flattened_messages_go_by_number(load):
    flattened = {f"gen_ai.prompt.{number}.content": str(number) for number in reversed(range(12))}
    assert [text for *_, text in said(load([chat(1, None, flattened)]), Kind.MODEL)] == list(map(str, range(12)))


def test_content_in_the_older_span_events(load):
    events = [
        point("gen_ai.user.message", {"content": "Where?"}),
        point("gen_ai.choice", {"message": '{"content":"Here"}'}),
    ]
    assert said(load([chat(1, events=events)]), Kind.MODEL) == CONVERSATION


def logs(*records):
    placed = [{"traceId": trace_id(), "spanId": span_id(1), **record} for record in records]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": placed}]}]}


@pytest.mark.parametrize("step", [1, -1])
def test_log_records_join_their_span_whichever_comes_first(load, step):
    content = {"gen_ai.input.messages": ASKED, "gen_ai.output.messages": "Here"}
    details = {"eventName": "gen_ai.client.inference.operation.details", "attributes": key_values(content)}
    full = load(*[logs(details, {"body": any_value("slow")}), [chat(1)]][::step])
    assert said(full, Kind.MODEL) == CONVERSATION
    assert said(full, Kind.NOTE) == [(Part.NOTE, "", "slow")]


def test_log_records_of_no_trace_are_reported(tmp_path):
    library = Library(write(tmp_path / "both.jsonl", [chat(1)], logs({"traceId": ""})))
    assert [problem.cause for problem in library.report.problems] == [
        "log records that belong to no trace, and were left out: 1"
    ]
