"""The tools and the tracing that the agents in this folder share. Each runs in its own framework's environment."""

from pathlib import Path


def read_file(path: str) -> str:
    """Returns a file's text."""
    return Path(path).read_text()


def write_file(path: str, content: str) -> str:
    """Replaces a file's text."""
    Path(path).write_text(content)
    return "Written"


def start_tracing():
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
