"""The retry rules and the fates of spans, over a scripted transport."""

import asyncio
import json
import time
from email.utils import formatdate

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from runtree.formats.otlp.export import JSON, PROTOBUF, Batch
from runtree.sending.client import send
from runtree.sending.delivery import Delivery
from runtree.sending.endpoint import Endpoint, EndpointError, header_lines_of
from runtree.sending.environment import FOR_TRACES, GENERAL, Environment
from runtree.sending.transport import HIDDEN_REDIRECT, REPLY_LIMIT, Reply, UnreachedError

SECRET = "sk-0123456789"
URL = "http://receiver.invalid/v1/traces"
OK = Reply(200, {}, b"")


class Exchange:
    """Sends batches of ten spans, and answers with these replies in turn."""

    def __init__(self, *replies, batches=1):
        self.replies, self.requests, self.waits, self.progress = list(replies), [], [], []
        endpoint = Endpoint.parse(URL, [f"Authorization: Bearer {SECRET}"])
        bodies = [Batch(bytes([number]), PROTOBUF, 10) for number in range(batches)]
        self.delivery = asyncio.run(send(bodies, endpoint, self.post, self.sleep, self.progress.append))
        assert self.replies == []
        assert SECRET not in repr((self.delivery, self.progress, self.requests, endpoint))

    async def post(self, request):
        self.requests.append(request)
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return reply

    async def sleep(self, seconds):
        self.waits.append(seconds)


def reply(status, body=b"", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if isinstance(body, dict):
        return Reply(status, {"content-type": f"{JSON}; charset=utf-8", **headers}, json.dumps(body).encode())
    return Reply(status, headers, body)


def test_batches_go_in_order_with_headers_and_progress():
    exchange = Exchange(OK, OK, batches=2)
    assert [(request.url, request.body) for request in exchange.requests] == [(URL, b"\0"), (URL, b"\1")]
    assert exchange.requests[0].headers == {"authorization": f"Bearer {SECRET}", "content-type": PROTOBUF}
    assert exchange.progress == [Delivery(20, 0, unconfirmed=10), Delivery(20, 10, unconfirmed=10)]
    assert exchange.delivery == Delivery(20, 20)


@pytest.mark.parametrize(
    ("fault", "fate"),
    [
        (UnreachedError("refused"), "not sent"),
        (reply(429), "rejected"),
        (reply(503), "rejected"),
        (reply(502), "unconfirmed"),
        (reply(504), "unconfirmed"),
        (ConnectionResetError(), "unconfirmed"),
    ],
)
def test_passing_faults_are_retried_and_each_has_its_fate(fault, fate):
    exchange = Exchange(fault, OK)
    assert exchange.delivery.is_accepted
    assert "trying again in 1 s" in exchange.progress[1].waiting
    assert any("arrived twice" in warning for warning in exchange.delivery.warnings) == (fate == "unconfirmed")
    assert (
        exchange.progress[1].summary == Exchange(*[fault] * 5).delivery.summary == f"0 of 10 spans accepted, 10 {fate}"
    )


def test_a_silent_receiver_gets_one_copy():
    delivery = Exchange(OK, TimeoutError(), batches=3).delivery
    assert delivery.summary == "10 of 30 spans accepted, 10 unconfirmed, 10 not sent"
    assert delivery.error.startswith("no reply in 30 s")


@pytest.mark.parametrize("later", [[reply(400)], [UnreachedError("refused")] * 4])
def test_no_later_fault_undoes_a_copy_that_may_have_arrived(later):
    assert Exchange(ConnectionResetError(), *later).delivery.summary == "0 of 10 spans accepted, 10 unconfirmed"


@pytest.mark.parametrize("status", [400, 401, 404, 413, 415, 500])
def test_other_faults_stop_the_sending(status):
    delivery = Exchange(OK, reply(status, {"message": "no thanks"}), batches=3).delivery
    assert delivery.summary == "10 of 30 spans accepted, 10 rejected, 10 not sent"
    assert delivery.error == f"the receiver answered {status}: no thanks"


def test_waits_double_with_jitter_and_attempts_end():
    exchange = Exchange(*[reply(503)] * 5)
    assert exchange.waits == pytest.approx([1, 2, 4, 8], rel=0.2)
    assert exchange.waits != [1, 2, 4, 8]
    assert exchange.delivery.error == "the receiver answered 503 (5 attempts)"


def test_retry_after_is_seconds_or_a_date():
    dates = [formatdate(time.time() + offset, usegmt=True) for offset in (60, -60)]
    waits = Exchange(*(reply(429, retry_after=value) for value in ("7", *dates, "soon")), OK).waits
    assert waits == [7, pytest.approx(55, abs=5), 0, pytest.approx(8, rel=0.2)]


def test_a_very_long_pause_is_reported_instead_of_waited_out():
    assert "pause of 3600 s" in Exchange(reply(429, retry_after="3600")).delivery.error


PARTIAL = ExportTraceServiceResponse(partial_success={"rejected_spans": 3, "error_message": "too old"})


@pytest.mark.parametrize(
    "answer",
    [
        reply(200, PARTIAL.SerializeToString(), content_type=PROTOBUF),
        reply(200, {"partialSuccess": {"rejectedSpans": "3", "errorMessage": "too old"}}),
    ],
)
def test_partial_success_is_counted_and_never_sent_again(answer):
    assert Exchange(answer, answer, batches=2).delivery == Delivery(20, 14, 6, ("too old",))


@pytest.mark.parametrize(
    "answer",
    [
        reply(202),
        reply(200, b"\n\0", content_type=PROTOBUF),
        reply(200, b"{}", content_type=PROTOBUF),
        reply(200, {"partialSuccess": {}, "error": None, "code": 0, "job": {"id": 7}}),
    ],
)
def test_every_spelling_of_success_is_accepted(answer):
    assert Exchange(answer).delivery == Delivery(10, 10)


def test_a_message_with_no_rejected_span_is_a_warning():
    answer = reply(200, {"partial_success": {"error_message": "deprecated"}})
    assert Exchange(answer).delivery == Delivery(10, 10, 0, ("deprecated",))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply(200, b"<html>Sign in", content_type="text/html"), "text/html that is no OTLP reply"),
        (reply(200, b"hi"), "no OTLP reply"),
        (reply(200, b"\n\xff", content_type=PROTOBUF), "no OTLP reply"),
        (reply(200, b"[1]", content_type=JSON), "no OTLP reply"),
        (reply(200, {"error": f"bad key {SECRET}"}), "with an error: bad key [hidden]"),
        (reply(200, {"error": {"message": "quota"}}), "with an error: quota"),
        (reply(200, {"errors": ["no"]}), "with an error"),
        (reply(200, {"success": False}), "with an error"),
        (reply(200, {"code": 16, "message": "who?"}), "with an error: who?"),
        (reply(200, bytes(REPLY_LIMIT + 1)), "over 4 MiB"),
    ],
)
def test_a_success_that_is_no_otlp_reply_confirms_nothing_and_stops_the_sending(answer, cause):
    delivery = Exchange(answer, batches=2).delivery
    assert delivery.summary == "0 of 20 spans accepted, 10 unconfirmed, 10 not sent"
    assert cause in delivery.error


def test_a_huge_reply_is_final_whatever_its_status():
    assert "answered 503 with over 4 MiB" in Exchange(reply(503, bytes(REPLY_LIMIT + 1))).delivery.error


def test_the_message_of_a_protobuf_status_is_shown():
    assert Exchange(reply(400, b"\x08\x03\x12\x03bad", content_type=PROTOBUF)).delivery.error.endswith("400: bad")


def test_a_quoted_credential_is_hidden_and_a_message_is_one_short_line():
    body = f"bad key {SECRET}\n\x1b[2J{'x' * 999}".encode()
    error = Exchange(OSError(f"lost {SECRET}"), reply(401, body, content_type="text/plain")).delivery.error
    assert error.startswith("the receiver answered 401: bad key [hidden] [2Jxx")
    assert error.endswith("…")


def test_a_redirect_within_the_origin_is_followed():
    exchange = Exchange(reply(308, location="/otlp/v1/traces"), OK)
    assert (exchange.requests[1].url, exchange.delivery.accepted) == ("http://receiver.invalid/otlp/v1/traces", 10)


@pytest.mark.parametrize(
    "replies",
    [
        [reply(307, location="http://other.invalid/v1/traces")],
        [reply(307, location="http://receiver.invalid:81/v1/traces")],
        [reply(307, location="http://[broken")],
        [reply(302, location="/login")],
        [reply(HIDDEN_REDIRECT)],
        [reply(307, location=URL)] * 4,
    ],
)
def test_no_other_redirect_is_followed(replies):
    exchange = Exchange(*replies)
    assert "not followed" in exchange.delivery.error
    assert {request.url for request in exchange.requests} == {URL}


def test_the_standard_path_is_added_only_to_a_bare_host():
    assert Endpoint.parse(" http://receiver.invalid/ ").url == URL
    assert Endpoint.parse("https://receiver.invalid/api/otel").url == "https://receiver.invalid/api/otel"


def test_headers_from_the_environment_variable():
    lines = header_lines_of("Authorization=Basic%20YTpi==, x-team=a%2Cb,")
    assert Endpoint.parse(URL, lines).headers == {"authorization": "Basic YTpi==", "x-team": "a,b"}


@pytest.mark.parametrize(
    ("url", "line"),
    [
        ("receiver.invalid:4318", ""),
        ("ftp://receiver.invalid", ""),
        ("http://receiver.invalid:port", ""),
        (f"http://me:{SECRET}@receiver.invalid", ""),
        (URL, SECRET),
        (URL, f"Key: {SECRET}\r\nOther: x"),
        (URL, f"Content-Type: {SECRET}"),
    ],
)
def test_a_bad_endpoint_or_header_is_refused_without_quoting_it(url, line):
    with pytest.raises(EndpointError) as refusal:
        Endpoint.parse(url, [line])
    assert SECRET not in str(refusal.value)


def test_permission_is_wanted_for_one_host_and_never_for_a_wildcard():
    assert Endpoint.parse("https://Traces.example:4318/a?b").host_pattern == "https://traces.example/*"
    assert Endpoint.parse("http://[::1]").host_pattern == "http://[::1]/*"
    with pytest.raises(EndpointError):
        Endpoint.parse("https://*.example")


@pytest.mark.parametrize(
    ("variables", "url"),
    [
        ({f"{GENERAL}ENDPOINT": "http://receiver.invalid/"}, URL),
        ({f"{GENERAL}ENDPOINT": "http://receiver.invalid/otel"}, "http://receiver.invalid/otel/v1/traces"),
        ({f"{GENERAL}ENDPOINT": "http://receiver.invalid", f"{FOR_TRACES}ENDPOINT": " "}, URL),
        ({f"{GENERAL}ENDPOINT": URL, f"{FOR_TRACES}ENDPOINT": "http://receiver.invalid"}, "http://receiver.invalid/"),
    ],
)
def test_the_general_endpoint_is_a_base_and_the_one_for_traces_is_whole(variables, url):
    assert Environment(variables).endpoint(None, []).url == url
    assert Environment(variables).endpoint("http://given.invalid", []).url == "http://given.invalid/v1/traces"


@pytest.mark.parametrize(
    ("setting", "value"),
    [("ENDPOINT", "nowhere"), ("HEADERS", SECRET), ("TIMEOUT", "soon"), ("COMPRESSION", "zstd"), ("PROTOCOL", "grpc")],
)
def test_a_variable_that_cannot_be_obeyed_is_named(setting, value):
    environment = Environment({f"{GENERAL}ENDPOINT": URL, FOR_TRACES + setting: value})
    with pytest.raises(EndpointError, match=FOR_TRACES + setting) as refusal:
        environment.endpoint(None, [])
        environment.content_type(has_own_endpoint=False)
    assert SECRET not in str(refusal.value)


def test_grpc_in_the_environment_does_not_stop_a_sending_elsewhere():
    assert Environment({f"{GENERAL}PROTOCOL": "grpc"}).content_type(has_own_endpoint=True) == PROTOBUF
