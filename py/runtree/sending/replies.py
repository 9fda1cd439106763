"""What a receiver's reply says. A status of 200 alone confirms nothing: sign-in pages and proxies give it too."""

import json
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from runtree.formats.otlp.export import PROTOBUF
from runtree.formats.values import as_count, as_dict, as_text, parsed
from runtree.sending.transport import Reply


class UnconfirmedError(Exception):
    """The reply's status is a success, but its body is no OTLP reply."""


def confirmation(reply: Reply) -> tuple[int, str]:
    """Read a successful reply: how many spans were rejected, and the receiver's message."""
    if not reply.body:
        return 0, ""
    if (document := _json_object(reply)) is not None:
        if _tells_of_failure(document):
            raise UnconfirmedError(f"with an error: {_message_in(document)}")
        partial = as_dict(_either(document, "partialSuccess", "partial_success"))
        rejected = as_count(_either(partial, "rejectedSpans", "rejected_spans")) or 0
        return rejected, as_text(_either(partial, "errorMessage", "error_message"))
    # Much text also parses as protobuf, but an OTLP reply has one field, and begins with its tag.
    if _content_type(reply) == PROTOBUF and reply.body.startswith(b"\n") and (found := _protobuf(reply, True)):
        return found
    kind = "something" if _content_type(reply) == PROTOBUF else _content_type(reply)
    raise UnconfirmedError(f"with {kind} that is no OTLP reply; check the endpoint's path and your credentials")


def complaint(reply: Reply) -> str:
    """The message of a reply with a status of failure."""
    if (document := _json_object(reply)) is not None:
        return _message_in(document)
    if _content_type(reply) == PROTOBUF and (found := _protobuf(reply, False)):
        return found[1]
    return reply.body.decode(errors="replace")


def retry_after(reply: Reply) -> float | None:
    value = reply.headers.get("retry-after", "")
    try:
        date = parsedate_tz(value)
        return max(mktime_tz(date) - time.time(), 0) if date else as_count(value)
    except (ValueError, OverflowError):
        return None


def _content_type(reply: Reply) -> str:
    return reply.headers.get("content-type", PROTOBUF).partition(";")[0].strip().lower()


def _json_object(reply: Reply) -> dict[str, Any] | None:
    """The body as a JSON object, whatever its content type.

    Some receivers answer protobuf with JSON, and call it either.
    """
    document = parsed(reply.body.decode("utf-8-sig", errors="replace"))
    return document if isinstance(document, dict) else None


def _protobuf(reply: Reply, succeeded: bool) -> tuple[int, str] | None:
    from runtree.formats.otlp.messages import decode_reply

    try:
        rejected, message = decode_reply(reply.body, succeeded)
    except ValueError:
        return None
    return max(rejected, 0), message


def _tells_of_failure(document: dict[str, Any]) -> bool:
    """Whether a JSON reply reports an error. Unknown fields are ignored, as OTLP requires."""
    code = as_count(document.get("code")) or 0
    return (
        any(document.get(name) for name in ("error", "errors"))
        or any(document.get(name) is False for name in ("success", "ok"))
        or as_text(document.get("status")).lower() in ("error", "fail", "failed", "failure")
        or not (code == 0 or 200 <= code < 300)
    )


def _message_in(document: dict[str, Any]) -> str:
    said = (document.get("message"), document.get("error"), as_dict(document.get("error")).get("message"))
    return next(filter(None, map(as_text, said)), None) or json.dumps(document, ensure_ascii=False)


def _either(fields: dict[str, Any], name: str, other_spelling: str) -> object:
    return fields.get(name, fields.get(other_spelling))
