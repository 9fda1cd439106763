"""OTLP, against a real server."""

import gzip
import json
import shutil
import stat
import zlib

import grpc
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from runtree.companion import decoding, intake
from runtree.companion.decoding import REQUEST_BYTES
from runtree.companion.spool import SMALLEST_FILE, FullError, Spool
from runtree.formats.otlp.messages import as_json
from tests.companion import serving
from tests.generate import otlp
from tests.library import Library

JSON, PROTOBUF = "application/json", "application/x-protobuf"
SPANS = [otlp.agent(1), otlp.chat(2, parent=1, tokens=(100, 20)), otlp.tool(3, parent=1)]
BODIES = {JSON: json.dumps(otlp.request(SPANS)).encode(), PROTOBUF: otlp.message(SPANS).SerializeToString()}
PACKERS = {"identity": bytes, "gzip": gzip.compress, "deflate": zlib.compress}
BOMB = gzip.compress(bytes(REQUEST_BYTES)) * 40


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as served:
        yield served
    assert served.process.returncode == 0
    assert "Traceback" not in (served.home / "errors").read_text()


@pytest.fixture
def served(running):
    for file in running.received.iterdir():
        file.unlink()
    return running


def export(served, body, signal=intake.SPANS, **options):
    with grpc.insecure_channel(served.grpc, [("grpc.enable_http_proxy", 0)]) as channel:
        return channel.unary_unary(f"/{signal.service}/Export")(body, timeout=60, **options)


def totals(served):
    [full] = Library(served.received).full_runs()
    return full.run.totals.tokens, full.run.totals.tool_calls


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("kind", BODIES)
def test_spans_over_http_are_kept_where_only_the_user_can_read(served, kind, packing):
    reply = served.post("/v1/traces", PACKERS[packing](BODIES[kind]), Content_Type=kind, Content_Encoding=packing)
    assert (reply.status, reply.headers["content-type"], reply.body) == (200, kind, b"{}" if kind == JSON else b"")
    assert totals(served) == (120, 1)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (served.received, *served.received.iterdir())] == [
        0o700,
        0o600,
    ]


def test_spans_over_grpc_are_kept(served):
    assert export(served, BODIES[PROTOBUF], compression=grpc.Compression.Gzip) == b""
    assert totals(served) == (120, 1)


def test_protobuf_is_kept_as_the_library_would_write_it():
    attributes = {"list": [1, "é", 2.5, True], "map": {"zero": 0, "empty": ""}, "large": 2**62}
    message = otlp.message([*SPANS, otlp.span(4, 1, attributes, events=[otlp.point("log", {"no": False})])])
    span = message.resource_spans[0].scope_spans[0].spans[0]
    span.links.add(trace_id=b"t" * 16, span_id=b"s" * 8, flags=1)
    span.attributes.add(key="bytes").value.bytes_value = b"\xff\x00"
    for number in ("nan", "inf", "-inf"):
        span.attributes.add(key=number).value.double_value = float(number)
    assert json.dumps(decoding.from_protobuf(message.SerializeToString(), type(message))) == json.dumps(
        as_json(message)
    )


def test_a_span_without_ids_is_rejected_and_the_rest_is_kept(served):
    message = otlp.message([*SPANS, otlp.span(4), otlp.span(5)])
    *_, short, zeros = message.resource_spans[0].scope_spans[0].spans
    short.span_id, zeros.trace_id = b"abc", bytes(16)
    partial = ExportTraceServiceResponse.FromString(export(served, message.SerializeToString())).partial_success
    assert (partial.rejected_spans, "trace id" in partial.error_message) == (2, True)
    reply = served.post("/v1/traces", json.dumps(as_json(message)), Content_Type=f"{JSON}; charset=utf-8")
    assert reply.json() == {"partialSuccess": {"rejectedSpans": "2", "errorMessage": partial.error_message}}
    assert totals(served) == (120, 1)
    assert any("rejected" in warning for warning in served.news().warnings)


@pytest.mark.parametrize(("kind", "body"), [(JSON, b"{}"), (JSON, b'{"resourceSpans": null}'), (PROTOBUF, b"")])
def test_an_empty_request_succeeds_and_leaves_no_file(served, kind, body):
    assert served.post("/v1/traces", body, Content_Type=kind).status == 200
    assert list(served.received.iterdir()) == []


def test_only_the_logs_of_a_trace_are_kept_and_no_metric_is(served):
    logs = ExportLogsServiceRequest()
    records = logs.resource_logs.add().scope_logs.add().log_records
    records.add(trace_id=bytes.fromhex(otlp.trace_id()), span_id=bytes.fromhex(otlp.span_id(2)), event_name="ours")
    records.add(event_name="stray")
    answer = ExportLogsServiceResponse.FromString(export(served, logs.SerializeToString(), intake.LOGS))
    assert answer.partial_success.rejected_log_records == 1

    metrics = ExportMetricsServiceRequest()
    points = metrics.resource_metrics.add().scope_metrics.add().metrics.add(name="calls").sum.data_points
    points.add(as_int=1), points.add(as_int=2)
    assert served.post("/v1/metrics", metrics.SerializeToString(), Content_Type=PROTOBUF).status == 200
    body = json.dumps(decoding.from_protobuf(metrics.SerializeToString(), type(metrics)))
    assert served.post("/v1/metrics", body, Content_Type=JSON).json()["partialSuccess"]["rejectedDataPoints"] == "2"

    [file] = served.received.iterdir()
    [record] = json.loads(file.read_bytes())["resourceLogs"][0]["scopeLogs"][0]["logRecords"]
    assert record == {"traceId": otlp.trace_id(), "spanId": otlp.span_id(2), "eventName": "ours"}


REFUSED = {
    "broken JSON": (400, b'{"resourceSpans": [', {"Content_Type": JSON}),
    "not an object": (400, b"[]", {"Content_Type": JSON}),
    "wrong shape": (400, b'{"resourceSpans": [{"scopeSpans": [{"spans": [7]}]}]}', {"Content_Type": JSON}),
    "too deep": (400, b"[" * 100_000, {"Content_Type": JSON}),
    "broken protobuf": (400, BODIES[PROTOBUF][:-3], {}),
    "not gzip": (400, BODIES[PROTOBUF], {"Content_Encoding": "gzip"}),
    "cut deflate": (400, zlib.compress(BODIES[PROTOBUF])[:-9], {"Content_Encoding": "deflate"}),
    "other packing": (415, BODIES[PROTOBUF], {"Content_Encoding": "br"}),
    "a form's type": (415, BODIES[JSON], {"Content_Type": "text/plain"}),
    "oversized": (413, bytes(REQUEST_BYTES + 1), {}),
    "oversized, in chunks": (413, [bytes(REQUEST_BYTES // 4)] * 5, {}),
    "bomb": (413, BOMB, {"Content_Encoding": "gzip"}),
    "web page": (403, BODIES[PROTOBUF], {"Origin": "https://example.com"}),
    "local web page": (403, BODIES[PROTOBUF], {"Origin": "http://localhost:3000"}),
    "sandboxed page": (403, BODIES[PROTOBUF], {"Origin": "null"}),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_request_gets_its_status_and_the_server_goes_on(served, case):
    status, body, headers = REFUSED[case]
    reply = served.post("/v1/traces", body, **{"Content_Type": PROTOBUF} | headers)
    message = reply.json()["message"] if headers.get("Content_Type") == JSON else Status.FromString(reply.body).message
    assert reply.status == status
    assert message in (served.home / "errors").read_text()
    assert list(served.received.iterdir()) == []
    assert served.post("/v1/traces", BODIES[JSON], Content_Type=JSON).status == 200


def test_a_web_page_is_not_given_leave_to_post(served):
    reply = served.post(
        "/v1/traces", method="OPTIONS", Origin="https://example.com", Access_Control_Request_Method="POST"
    )
    assert (reply.status, "access-control-allow-origin" in reply.headers) == (405, False)


@pytest.mark.parametrize(("size", "code"), [(3, "INVALID_ARGUMENT"), (REQUEST_BYTES + 1, "RESOURCE_EXHAUSTED")])
def test_grpc_refuses_what_is_malformed_or_a_bomb(served, size, code):
    with pytest.raises(grpc.RpcError) as error:
        export(served, bytes(size), compression=grpc.Compression.Gzip)
    assert error.value.code().name == code
    assert export(served, BODIES[PROTOBUF]) == b""


def test_what_cannot_be_written_is_to_be_sent_again_and_what_was_answered_outlasts_a_kill(tmp_path):
    with serving(tmp_path) as served:
        shutil.rmtree(served.received)
        served.received.touch()
        reply = served.post("/v1/traces", BODIES[JSON], Content_Type=JSON)
        assert (reply.status, reply.headers["retry-after"]) == (503, "5")
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            export(served, BODIES[PROTOBUF])
        served.received.unlink()
        export(served, BODIES[PROTOBUF])
        served.process.kill()
    assert totals(served) == (120, 1)


def test_a_full_folder_drops_only_what_is_imported_oldest_first(tmp_path):
    def contents():
        return [path.read_bytes() for path in sorted(tmp_path.iterdir())]

    spool = Spool(tmp_path, limit=20 * SMALLEST_FILE)
    for number in range(20):
        spool.keep(b"%d" % number)
    with pytest.raises(FullError, match="not imported yet"):
        Spool(tmp_path, limit=20 * SMALLEST_FILE).keep(b"refused")
    assert len(contents()) == 20

    for path in sorted(tmp_path.iterdir())[1:6]:
        spool.mark_imported(path)
    spool.keep(b"20")
    assert contents() == [b"%d" % number for number in (0, *range(4, 21))]
