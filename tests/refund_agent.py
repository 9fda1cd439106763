"""A scripted pydantic-ai agent that does one task twelve times, and not always well: `python -m tests.refund_agent`.

The last six runs have another `prompt.version`.
"""

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from tests.generate.refunds import TASK, TWELVE


class Labeller(SpanProcessor):
    version = ""

    def on_start(self, span, parent_context=None):
        span.set_attribute("prompt.version", self.version)


def lookup(order: str) -> str:
    return "Paid 40"


def policy(topic: str) -> str:
    return "Up to the amount paid"


def refund(order: str, amount: int) -> str:
    return f"Refunded {amount}"


def following(calls):
    parts = iter([*(ToolCallPart(*call) for call in calls), TextPart("It is refunded")])
    return FunctionModel(lambda *_: ModelResponse(parts=[next(parts)]), model_name="scripted")


labeller, provider = Labeller(), TracerProvider()
provider.add_span_processor(labeller)
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()

agent = Agent(name="refunds", tools=[lookup, policy, refund])
for number, calls in enumerate(TWELVE):
    labeller.version = "v1" if number < 6 else "v2"
    agent.run_sync(TASK, model=following(calls))
