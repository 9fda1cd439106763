"""OTLP over gRPC. No web page can reach it, because no browser speaks HTTP/2 without TLS."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus

import grpc

from runtree.companion import decoding
from runtree.companion.decoding import RefusedError
from runtree.companion.intake import SIGNALS, Intake, Signal
from runtree.companion.listening import GRACE_SECONDS, LOOPBACK

THREADS = 4

_CODES = {
    HTTPStatus.BAD_REQUEST: grpc.StatusCode.INVALID_ARGUMENT,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: grpc.StatusCode.RESOURCE_EXHAUSTED,
    HTTPStatus.SERVICE_UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
}


@contextmanager
def serving(intake: Intake, port: int) -> Iterator[int]:
    """Serve OTLP over gRPC while the block lasts. Yields the port, which is any free one if 0 is given."""
    handlers = [
        grpc.method_handlers_generic_handler(
            signal.service, {"Export": grpc.unary_unary_rpc_method_handler(partial(_export, intake, signal))}
        )
        for signal in SIGNALS
    ]
    # By default it would share a port with another gRPC server, and each would get some of the spans.
    options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", decoding.REQUEST_BYTES)]
    with ThreadPoolExecutor(THREADS) as threads:
        server = grpc.server(threads, handlers, options=options)
        port = server.add_insecure_port(f"{LOOPBACK}:{port}")
        server.start()
        try:
            yield port
        finally:
            server.stop(GRACE_SECONDS).wait()


def _export(intake: Intake, signal: Signal, body: bytes, context: grpc.ServicerContext) -> bytes:
    try:
        return intake.take(signal, partial(decoding.from_protobuf, body, signal.request)).as_protobuf()
    except RefusedError as error:
        context.abort(_CODES[error.status], str(error))
