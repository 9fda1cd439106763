"""From the body of an OTLP request to OTLP/JSON, the one form that is kept: the tab reads it fastest."""

import gzip
import math
import zlib
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from http import HTTPStatus
from io import BytesIO
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

from runtree.formats.limits import MIB, load_json

REQUEST_BYTES = 32 * MIB  # as sent, and unpacked

Json = dict[str, Any]

_IDS = {"trace_id", "span_id", "parent_span_id"}
_LONG = {FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64}
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class RefusedError(Exception):
    """A request that is answered with this status and message."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def too_large() -> RefusedError:
    message = f"the request is larger than the limit of {REQUEST_BYTES // MIB} MiB; send smaller batches"
    return RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)


def malformed(cause: object) -> RefusedError:
    return RefusedError(HTTPStatus.BAD_REQUEST, f"the request is malformed: {cause}")


def unpacked(body: bytes, encoding: str) -> bytes:
    """Decompress a body, reading no more than the size limit however much it holds."""
    try:
        match encoding:
            case "gzip":
                body = gzip.GzipFile(fileobj=BytesIO(body)).read(REQUEST_BYTES + 1)
            case "deflate":
                stream = zlib.decompressobj()
                body = stream.decompress(body, REQUEST_BYTES + 1)
                if not stream.eof and len(body) <= REQUEST_BYTES:
                    raise EOFError("it is cut short")
            case "" | "identity":
                pass
            case _:
                raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Content-Encoding must be gzip or deflate")
    except (OSError, EOFError, zlib.error) as error:
        raise malformed(f"not valid {encoding}: {error}") from error
    if len(body) > REQUEST_BYTES:
        raise too_large()
    return body


def from_json(body: bytes) -> Json:
    try:
        request = load_json(body)
    except ValueError as error:
        raise malformed(error) from error
    if not isinstance(request, dict):
        raise malformed("not a JSON object")
    return request


def from_protobuf(body: bytes, kind: type[Message]) -> Json:
    try:
        return _as_json(kind.FromString(body))
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise malformed(error) from error


def _as_json(message: Message) -> Json:
    """Convert a message as protobuf's `MessageToDict` does, with ids in hex.

    That function alone would take most of a request's time.
    """
    converted = {}
    for field, value in message.ListFields():
        name, convert = _conversion(field)
        converted[name] = convert(value)
    return converted


@cache
def _conversion(field: FieldDescriptor) -> tuple[str, Callable[[Any], object]]:
    convert = _conversion_of_one(field)
    return field.json_name, (lambda values: list(map(convert, values))) if field.is_repeated else convert


def _conversion_of_one(field: FieldDescriptor) -> Callable[[Any], object]:
    if field.message_type:
        return _as_json
    if field.type == FieldDescriptor.TYPE_BYTES:
        return bytes.hex if field.name in _IDS else lambda value: b64encode(value).decode()
    if field.type == FieldDescriptor.TYPE_DOUBLE:
        return lambda value: value if math.isfinite(value) else _NOT_FINITE[str(value)]
    return str if field.cpp_type in _LONG else lambda value: value
