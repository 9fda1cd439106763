"""A pydantic-ai program with a scripted model, traced through the real SDK: `python -m tests.traced_agent http|grpc`.

Its second tool waits for standard input to end, so that a test can look at a run that is under way.
"""

import sys
from importlib import import_module

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

protocol = sys.argv[1]
exporter = import_module(f"opentelemetry.exporter.otlp.proto.{protocol}.trace_exporter").OTLPSpanExporter()
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(exporter))
trace.set_tracer_provider(provider)
Agent.instrument_all()

answers = iter([ToolCallPart("weather", {}), ToolCallPart("confirm", {}), TextPart("Go by train")])
agent = Agent(FunctionModel(lambda *_: ModelResponse(parts=[next(answers)]), model_name="scripted"), name="planner")


@agent.tool_plain
def weather() -> str:
    return "Dry"


@agent.tool_plain
def confirm() -> str:
    return sys.stdin.read()


print(agent.run_sync(f"Plan a trip over {protocol}").output)
