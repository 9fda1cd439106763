"""Sending spans to a tracing backend, as OTLP over HTTP. The network and the waiting are passed in."""
