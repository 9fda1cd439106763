"""OpenTelemetry traces, in and out. See docs/formats/otlp.md and docs/telemetry.md."""

from runtree.formats.otlp.export import write_batches, write_json, write_proto

__all__ = ["write_batches", "write_json", "write_proto"]
