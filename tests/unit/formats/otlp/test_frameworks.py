"""What Langfuse, LangSmith, LiteLLM, Strands and Google's ADK write beyond the conventions."""

import json

import pytest

import runtree
from runtree.analysis.sessions import original_session_title
from runtree.model import Flag, Kind, Part, Status, Usage
from tests.generate.otlp import agent, any_value, chat, key_values, nanoseconds, point, span, tool, write
from tests.library import Library
from tests.unit.formats.otlp.test_dialects import CONVERSATION, load, logs, parts, said

__all__ = ["load"]

PLAIN = Usage(70, 20, 30)
COUNTED = {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 20}
OPENAI = {"prompt_tokens": 100, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 30, "audio": None}}
LANGCHAIN = {"input_tokens": 100, "output_tokens": 20, "input_token_details": {"cache_read": 30}}
PARTS = {"cache_creation": 0, "ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 30}


def langfuse(**usage):
    return {"langfuse.observation.type": "generation", "langfuse.observation.usage_details": json.dumps(usage)}


def serialised(name, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", name], "kwargs": fields}


def langsmith(kind, given=None, gave=None):
    content = {"gen_ai.prompt": given and json.dumps(given), "gen_ai.completion": gave and json.dumps(gave)}
    return {"langsmith.span.kind": kind, **content}


def problems(tmp_path, attributes):
    return [
        problem.cause for problem in Library(write(tmp_path / "t.json", [chat(1, None, attributes)])).report.problems
    ]


USAGES = {
    "langfuse, chat completions": (langfuse(**OPENAI, completion_tokens_details={"reasoning_tokens": 5}), PLAIN),
    "langfuse, responses": (
        langfuse(input_tokens=100, output_tokens=20, input_tokens_details={"cached_tokens": 30}),
        PLAIN,
    ),
    "langfuse, anthropic": (langfuse(input_tokens=70, output_tokens=20, cache_read_input_tokens=30), PLAIN),
    "langfuse, details taken out": (
        langfuse(
            input=60, input_audio_tokens=10, input_cached_tokens=30, output=12, output_reasoning=5, output_audio=3
        ),
        PLAIN,
    ),
    "langfuse, priority left in": (
        langfuse(input=100, input_priority=70, input_priority_cache_read=30, output=20, output_priority=20, total=120),
        PLAIN._replace(tier="priority"),
    ),
    "langfuse, writes taken out twice": (
        langfuse(input=20, input_cache_creation=40, input_ephemeral_1h_input_tokens=40, output=20, total=120),
        Usage(60, 20, None, 40, cache_write_1h=40),
    ),
    "langfuse, cost in parts": (
        langfuse(input=1) | {"langfuse.observation.cost_details": '{"input": 1, "input_cached": 0.5, "output": 2}'},
        Usage(1, cost=3.5),
    ),
    "langsmith, python": (COUNTED | {"gen_ai.usage.input_token_details": "{'cache_read': 30, 'audio': None}"}, PLAIN),
    "langsmith, writes only in parts": (
        COUNTED | {"gen_ai.usage.input_token_details": json.dumps(PARTS)},
        Usage(60, 20, None, 40, cache_write_1h=30),
    ),
    "langsmith, javascript": (
        {"langsmith.usage_metadata": json.dumps(LANGCHAIN | {"total_cost": 2})},
        PLAIN._replace(cost=2),
    ),
    "langsmith, only in the answer": (
        COUNTED
        | langsmith("llm", gave={"generations": [[{"message": serialised("AIMessage", usage_metadata=LANGCHAIN)}]]}),
        PLAIN,
    ),
    "litellm": (
        COUNTED
        | {"gen_ai.operation.name": "aresponses", "metadata.usage_object": repr(OPENAI), "gen_ai.cost.total_cost": 2.0}
        | {"gen_ai.openai.response.service_tier": "flex", "gen_ai.openai.request.service_tier": "auto"},
        PLAIN._replace(cost=2, tier="flex"),
    ),
    "litellm, newer": (COUNTED | {"litellm.cost.total": 2.0}, Usage(100, 20, cost=2)),
    "strands, older": (COUNTED | {"gen_ai.usage.cache_write_input_tokens": 40}, Usage(60, 20, None, 40)),
    "adk, javascript": (
        COUNTED
        | {
            "gen_ai.usage.output_tokens": 15,
            "gcp.vertex.agent.llm_response": '{"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 15,'
            ' "thoughtsTokenCount": 5, "cachedContentTokenCount": 30}}',
        },
        PLAIN,
    ),
}


@pytest.mark.parametrize(("attributes", "usage"), USAGES.values(), ids=USAGES)
def test_usage(tmp_path, attributes, usage):
    library = Library(write(tmp_path / "t.json", [chat(1, None, attributes)]))
    [full] = library.full_runs()
    assert [event.usage._replace(estimate=None) for event in full.events if event.kind is Kind.MODEL] == [usage]
    assert not library.report.problems


@pytest.mark.parametrize(
    ("attributes", "name"),
    [
        (langfuse(words_in=5), "langfuse.observation.usage_details"),
        ({"acme.tokens_in": 1, "acme.usage.in": 5}, "acme.usage.in"),
        ({"gen_ai.usage.total_tokens": 5}, "gen_ai.usage.total_tokens"),
        (COUNTED | {"gen_ai.usage.cache_hits": 30}, "gen_ai.usage.cache_hits"),
        (COUNTED | {"gen_ai.usage.input_token_details": "Details(30)"}, "gen_ai.usage.input_token_details"),
        (COUNTED | {"gen_ai.usage.cache_read.input_tokens": "many"}, "gen_ai.usage.cache_read.input_tokens"),
    ],
)
def test_usage_that_cannot_be_read_is_reported(tmp_path, attributes, name):
    assert problems(tmp_path, attributes) == [f"spans whose {name} could not be read: 1"]


def test_a_limit_is_no_usage(tmp_path):
    assert (
        problems(tmp_path, {"gen_ai.request.max_tokens": 5, "gen_ai.usage.experimental.reasoning_tokens_limit": 9})
        == []
    )


def test_a_langchain_sequence_is_one_call(load):
    answer = serialised("AIMessage", content="Here", usage_metadata=LANGCHAIN)
    given = {"messages": [[serialised("HumanMessage", content="Where?")]]}
    full = load(
        [
            span(
                1, None, langsmith("chain", {"messages": [["user", "Where?"]]}) | {"langsmith.metadata.thread_id": "t"}
            ),
            chat(2, 1, langsmith("prompt")),
            chat(3, 1, langsmith("llm", given, {"generations": [[{"text": "Here", "message": answer}]]}) | COUNTED),
            span(4, 1, langsmith("chain", gave={"output": answer}) | COUNTED),
            tool(5, 1, langsmith("tool", {"query": "keys"}, {"output": "drawer"})),
        ]
    )
    assert (full.run.session, full.run.title, full.run.totals.model_calls, full.run.totals.output) == (
        "t",
        "Where?",
        1,
        20,
    )
    assert said(full, Kind.MODEL) == CONVERSATION
    assert said(full, Kind.TOOL) == [(Part.ARGUMENTS, "", {"query": "keys"}), (Part.RESULT, "", {"output": "drawer"})]


def test_items_of_openais_responses(load):
    call = {"type": "function_call", "name": "find", "arguments": '{"query": "keys"}'}
    given = [
        {"role": "user", "content": [{"type": "input_text", "text": "Where?"}]},
        {"type": "function_call_output", "output": "drawer"},
    ]
    gave = [
        {"type": "reasoning", "summary": [{"text": "Hm"}]},
        call,
        {"role": "assistant", "content": [{"type": "output_text", "text": "Here"}]},
    ]
    attributes = {"input.value": json.dumps({"instructions": "Be", "input": given}), "output.value": json.dumps(gave)}
    assert said(load([chat(1, None, attributes)]), Kind.MODEL) == [
        (Part.CONTEXT, "system", "Be"),
        (Part.CONTEXT, "user", "Where?"),
        (Part.CONTEXT, "tool", "drawer"),
        (Part.THINKING, "", "Hm"),
        (Part.ARGUMENTS, "find", {"query": "keys"}),
        (Part.ANSWER, "", "Here"),
    ]


def test_strands_writes_content_as_json_in_events(load):
    asked = point("gen_ai.user.message", {"content": '[{"text": "Where?"}]'})
    earlier = point("gen_ai.tool.message", {"content": '[{"toolResult": {"content": "shelf"}}]'})
    gave = [{"reasoningContent": {"reasoningText": {"text": "Hm"}}}, {"toolUse": {"name": "find", "input": {"q": 1}}}]
    exchange = [point("gen_ai.tool.message", {"content": '{"q": 1}'}), point("gen_ai.choice", {"message": "drawer"})]
    full = load(
        [
            agent(1, events=[asked, point("gen_ai.choice", {"message": "Here"})]),
            chat(2, 1, events=[earlier, point("gen_ai.choice", {"message": json.dumps(gave)})]),
            tool(3, 1, {"gen_ai.tool.status": "error"}, events=exchange),
        ]
    )
    assert (full.run.title, full.run.totals.failed_calls) == ("Where?", 1)
    assert said(full, Kind.MODEL) == [
        (Part.CONTEXT, "tool", "shelf"),
        (Part.THINKING, "", "Hm"),
        (Part.ARGUMENTS, "find", {"q": 1}),
    ]
    assert said(full, Kind.TOOL) == [(Part.ARGUMENTS, "", {"q": 1}), (Part.RESULT, "", "drawer")]
    assert said(full, Kind.NOTE) == [(Part.ANSWER, "", "Here")]


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ({"strands.cancellation.type": "CancelledError"}, Status.INTERRUPTED),
        ({"langsmith.metadata.ls_run_status": "cancelled"}, Status.INTERRUPTED),
        ({"gcp.vertex.agent.llm_response": '{"errorCode": "SAFETY"}'}, Status.FAILED),
        ({"gcp.vertex.agent.llm_response": '{"content": {"parts": [{"text": "errorCode"}]}}'}, Status.DONE),
    ],
)
def test_how_a_span_ended(load, attributes, status):
    assert load([chat(1, None, attributes)]).run.status is status


def test_adk_counts_the_span_that_has_the_content_and_not_its_merged_tools(load):
    request = {"config": {"system_instruction": "Be"}, "contents": parts("user", {"text": "Where?"})}
    response = {"content": parts("model", {"text": "Here"}, {"functionCall": {"name": "find"}})[0]}
    outer = {"gcp.vertex.agent.llm_request": json.dumps(request), "gcp.vertex.agent.llm_response": json.dumps(response)}
    full = load(
        [
            agent(1),
            span(2, 1, outer | COUNTED | {"gen_ai.request.model": "m"}),
            chat(3, 2, COUNTED, events=[point("gen_ai.choice", {"content": "<elided>"})]),
            tool(4, 3),
            tool(5, 3, name="(merged tools)"),
        ]
    )
    totals = full.run.totals
    assert (full.run.title, totals.model_calls, totals.tool_calls, totals.input) == ("Where?", 1, 1, 100)
    [counted] = [
        at for at, event in enumerate(full.events) if event.kind is Kind.MODEL and not event.flags & Flag.UNCOUNTED
    ]
    assert [block.text for block in full.contents[counted]] == ["Be", "Where?", "Here", "{}"]


def logged(name, body, **attributes):
    return {
        "eventName": name,
        "timeUnixNano": nanoseconds(0),
        "body": any_value(body),
        "attributes": key_values(attributes),
    }


@pytest.mark.parametrize(
    "records",
    [
        [
            logged("gen_ai.user.message", {"content": "Where?"}),
            logged("gen_ai.choice", {"message": {"content": "Here"}}),
        ],
        [
            logged("gen_ai.user.message", {"content": parts("user", {"text": "Where?"})[0]}),
            logged("gen_ai.choice", {"content": parts("model", {"text": "Here"})[0]}),
        ],
        [
            logged("", {"role": "user", "content": "Where?"}, event_name="gen_ai.content.prompt"),
            logged("", {"message": {"role": "assistant", "content": "Here"}}, event_name="gen_ai.content.completion"),
        ],
    ],
    ids=["openai", "adk", "litellm"],
)
def test_messages_in_log_records(load, records):
    assert said(load(logs(*records), [chat(1)]), Kind.MODEL) == CONVERSATION


def test_messages_logged_at_one_time_keep_their_order_and_their_repeats(load):
    spoken = [("user", "yes"), ("assistant", "Sure?"), ("user", "yes")]
    request = logs(*(logged(f"gen_ai.{role}.message", {"content": text}) for role, text in spoken))
    assert [tuple(each[1:]) for each in said(load(request, [chat(1)], request), Kind.MODEL)] == spoken


def in_graph(number, parent, name, kind, node, *, is_node=False, more=None):
    """A span of LangGraph, as OpenInference writes it."""
    metadata = {"langgraph_node": node, "langgraph_checkpoint_ns": node} | ({} if is_node else {"checkpoint_ns": node})
    attributes = {"openinference.span.kind": kind, "metadata": json.dumps(metadata)} | (more or {})
    return span(number, parent, attributes, name=name)


def test_in_langgraph_a_name_makes_no_agent_and_a_graph_inside_a_tool_is_one(tmp_path):
    told = [{"type": "human", "data": {"content": "Count"}}, {"type": "ai", "data": {"content": "Two"}}]
    talk = {"input.value": json.dumps({"messages": told[:1]}), "output.value": json.dumps({"messages": told})}
    spans = [
        span(1, None, {"openinference.span.kind": "CHAIN"}),
        in_graph(2, 1, "agent", "AGENT", "agent", is_node=True, more=talk),
        chat(3, 2, tokens=(9, 1)),
        in_graph(4, 1, "tools", "CHAIN", "tools", is_node=True, more=talk),
        in_graph(5, 4, "ask_agent", "AGENT", "tools", more={"tool.name": "ask_agent"}),
        in_graph(6, 5, "counter", "CHAIN", "tools", more=talk),
        in_graph(7, 1, "billing_agent", "AGENT", "billing_agent", is_node=True),
    ]
    top, counter, billing = Library(write(tmp_path / "t.json", spans)).full_runs()
    assert (top.run.totals.model_calls, top.run.totals.tool_calls, billing.run.agent) == (1, 1, "billing_agent")
    assert (counter.run.agent, counter.run.title, int(counter.run.spawn_event, 16)) == ("counter", "Count", 5)
    assert [text for _, _, text in said(counter, Kind.NOTE)] == ["Two"]


def test_an_answer_that_differs_only_in_spacing_is_not_repeated(load):
    full = load([agent(1, None, {"output.value": "Here\n"}), chat(2, 1, says="Here")])
    assert [event.kind for event in full.events if event.id == full.run.answer_event] == [Kind.MODEL]


def test_a_wrapper_without_a_task_does_not_name_the_session(tmp_path):
    spans = [agent(1, name="Agent workflow"), agent(2, 1), chat(3, 2, asked="Where?")]
    assert original_session_title(Library(write(tmp_path / "t.json", spans)).runs()) == "Where?"


@pytest.mark.parametrize(
    ("more", "unknown"),
    [
        ([chat(4, 3, tokens=(9, 1))], 0),
        ([chat(4, 3)], 3),
        ([chat(4, 3, tokens=(9, 1)), agent(5, 2)], 1),
        ([chat(4, 3, tokens=(9, 1)), chat(5, 1)], 1),
        ([chat(4, 3, tokens=(9, 1)), tool(5, 1)], 1),  # some model call must have asked for it
    ],
)
def test_a_wrapper_around_recorded_usage_has_no_unknown_usage(tmp_path, more, unknown):
    path = write(tmp_path / "t.json", [span(1, name="invocation"), agent(2, 1), agent(3, 2), *more])
    library = runtree.load(path)
    assert library.totals.usage_unknown == library.totals_by("source")["otlp"].usage_unknown == unknown
