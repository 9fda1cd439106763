"""OTLP over HTTP. These routes only write, so they need no token; but no web page may use them."""

import asyncio
from functools import partial
from http import HTTPStatus

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTracePartialSuccess
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from runtree.companion import decoding
from runtree.companion.decoding import Json, RefusedError
from runtree.companion.guards import is_from_web_page
from runtree.companion.intake import SIGNALS, Intake, Signal

JSON, PROTOBUF = "application/json", "application/x-protobuf"
RETRY_SECONDS = 5


def routes(intake: Intake) -> list[Route]:
    return [Route(signal.path, partial(_export, intake, signal), methods=["POST"]) for signal in SIGNALS]


async def _export(intake: Intake, signal: Signal, request: Request) -> Response:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        body = await _body(request, kind)
    except RefusedError as error:
        intake.refused(error)
        return _refusal(error, kind)

    def decode() -> Json:
        data = decoding.unpacked(body, request.headers.get("content-encoding", "").lower())
        return decoding.from_json(data) if kind == JSON else decoding.from_protobuf(data, signal.request)

    try:
        answer = await asyncio.to_thread(intake.take, signal, decode)
    except RefusedError as error:
        return _refusal(error, kind)
    return JSONResponse(answer.as_json(signal)) if kind == JSON else Response(answer.as_protobuf(), media_type=PROTOBUF)


async def _body(request: Request, kind: str) -> bytes:
    if is_from_web_page(request.headers):
        raise RefusedError(HTTPStatus.FORBIDDEN, "a web page may not send traces")
    if kind not in (JSON, PROTOBUF):
        raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"Content-Type must be {PROTOBUF} or {JSON}")
    if int(request.headers.get("content-length", 0)) > decoding.REQUEST_BYTES:
        raise decoding.too_large()
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > decoding.REQUEST_BYTES:
                raise decoding.too_large()
    except ClientDisconnect as error:
        raise decoding.malformed("its sender left before the end") from error
    return bytes(body)


def _refusal(error: RefusedError, kind: str) -> Response:
    """The response to a refused request: a google.rpc.Status, encoded as the request was."""
    headers = {"Retry-After": str(RETRY_SECONDS)} if error.status is HTTPStatus.SERVICE_UNAVAILABLE else {}
    if kind == JSON:
        return JSONResponse({"message": str(error)}, error.status, headers)
    # This message has its text in the same field, which saves a dependency.
    status = ExportTracePartialSuccess(error_message=str(error))
    return Response(status.SerializeToString(), error.status, headers, PROTOBUF)
