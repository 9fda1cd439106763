"""Traces that a real framework writes through the real SDK, with a scripted model."""

import asyncio

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.usage import RequestUsage

from runtree.model import Kind, Status
from tests.library import Library


@pytest.fixture
def exporter():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    yield exporter
    Agent.instrument_all(False)
    provider.shutdown()


def scripted(name, *answers):
    waiting = iter(answers)

    async def answer(messages, info):
        usage = RequestUsage(input_tokens=100, output_tokens=7, cache_read_tokens=30, cache_write_tokens=5)
        return ModelResponse(parts=next(waiting), usage=usage)

    return Agent(FunctionModel(answer, model_name="scripted"), name=name)


def saved(folder, name, spans):
    (folder / name).write_bytes(encode_spans(spans).SerializeToString())
    return folder / name


@pytest.fixture
def trip(exporter):
    """A planner makes three calls at once: one asks a subagent, one fails, and one just works."""
    scout = scripted("scout", [TextPart("Take the night train")])
    calls = [ToolCallPart("ask", {"question": "How to Vienna?"}), ToolCallPart("book", {}), ToolCallPart("weather", {})]
    planner = scripted("planner", calls, [TextPart("Go by train")])
    all_begun = asyncio.Barrier(3)

    @planner.tool_plain
    async def ask(question: str) -> str:
        await all_begun.wait()
        return (await scout.run(question)).output

    @planner.tool_plain
    async def book() -> str:
        await all_begun.wait()
        raise ModelRetry("sold out")

    @planner.tool_plain
    async def weather() -> str:
        await all_begun.wait()
        return "mild"

    asyncio.run(planner.run("Plan a trip"))
    return exporter.get_finished_spans()


def test_a_subagent_parallel_tools_and_a_failed_call(trip, tmp_path):
    library = Library(saved(tmp_path, "trip.pb", trip))
    planner, scout = library.runs()
    assert [(row["lineage"], row["depth"]) for row in library.tree()] == [("root", 0), ("attached", 1)]
    assert (planner.title, planner.status, scout.title, scout.agent) == (
        "Plan a trip",
        Status.DONE,
        "How to Vienna?",
        "scout",
    )
    outline = {event.id: event for event in library.outline(planner)}
    tools = {event.name: event for event in outline.values() if event.is_tool_call}
    assert (tools["ask"].kind, scout.spawn_event) == (Kind.SPAWN, tools["ask"].id)
    assert max(call.started_at for call in tools.values()) < min(call.ended_at for call in tools.values())
    assert (tools["book"].status, "sold out" in tools["book"].error) == (Status.FAILED, True)
    assert library.content(planner, outline[planner.answer_event])[-1].text == "Go by train"
    assert library.counts() == {
        "runs": 2,
        "modelCalls": 3,
        "toolCalls": 3,
        "input": 195,
        "output": 21,
        "cacheRead": 90,
        "cacheWrite": 15,
        "usageUnknown": 0,
    }


def test_spans_that_arrive_one_at_a_time_make_the_same_runs(trip, tmp_path):
    library, whole = Library(), Library(saved(tmp_path, "trip.pb", trip))
    for number, span in enumerate(trip, 1):
        library.add(saved(tmp_path, f"{number}.pb", [span]))
        assert sum(len(full.records) for full in library.full_runs()) == number
    assert (library.tree(), library.stats()) == (whole.tree(), whole.stats())


def test_an_exception_that_ends_the_run(exporter, tmp_path):
    agent = scripted("payer", [ToolCallPart("pay", {})])

    @agent.tool_plain
    async def pay() -> str:
        raise PermissionError("card refused")

    with pytest.raises(PermissionError):
        asyncio.run(agent.run("Pay"))
    library = Library(saved(tmp_path, "failed.pb", exporter.get_finished_spans()))
    [run] = library.runs()
    assert (run.status, run.answer_event) == (Status.FAILED, None)
    assert {event.error for event in library.outline(run) if event.error} == {"PermissionError: card refused"}
