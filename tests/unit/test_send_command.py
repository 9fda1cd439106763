"""`runtree send`, against a small receiver on the loopback interface."""

import gzip
import json
import os
import socket
from contextlib import ExitStack

import pytest

from runtree.cli.main import main
from tests.generate.leaks import GITHUB, leaky_runs
from tests.generate.webbrain import call, run, write
from tests.library import Library
from tests.receiver import HANG_UP, SILENCE, receiver

SECRET = "sk-0123456789"


@pytest.fixture(autouse=True)
def _no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def serve(monkeypatch):
    """Starts a receiver that gives these answers, and after them success."""
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as servers:
        yield lambda *answers: servers.enter_context(receiver(*answers))


@pytest.fixture
def file(tmp_path):
    return write(tmp_path / "runs.json", [run("a", events=call()), run("b", parent="a"), run("c", parent="b")])


def send(server, file, *options):
    return main(["send", "--endpoint", server.url, *options, str(file)])


@pytest.mark.parametrize(("encoding", "content_type"), [("protobuf", "x-protobuf"), ("json", "json")])
def test_the_receiver_gets_the_tree_in_batches(serve, file, tmp_path, capsys, encoding, content_type):
    server = serve()
    assert send(server, file, "--batch-size", "2", "--encoding", encoding) == 0
    assert capsys.readouterr().out == "3 of 3 spans accepted\n"
    arrived = Library()
    for number, (path, headers, body) in enumerate(server.received):
        assert (path, headers["content-type"]) == ("/v1/traces", f"application/{content_type}")
        (tmp_path / str(number)).write_bytes(body)
        arrived.add(tmp_path / str(number))
    assert (len(server.received), arrived.tree()) == (2, Library(file).tree())


def test_headers_come_from_the_environment_and_the_command_line(serve, file, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"authorization=Bearer%20{SECRET},x-team=old")
    server = serve()
    send(server, file, "-H", "X-Team: new")
    [(_, headers, body)] = server.received
    assert (headers["authorization"], headers.get_all("x-team")) == (f"Bearer {SECRET}", ["new"])
    assert SECRET.encode() not in body


def test_the_variables_for_traces_win_over_the_general_ones(serve, file, monkeypatch):
    server, other = serve(), serve()
    general = {"ENDPOINT": other.url, "HEADERS": "x-key=general", "PROTOCOL": "grpc", "COMPRESSION": "none"}
    own = {"ENDPOINT": f"{server.url}/in", "HEADERS": "x-key=own", "PROTOCOL": "http/json", "COMPRESSION": "gzip"}
    for name, value in own.items():
        monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{name}", general[name])
        monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_TRACES_{name}", value)
    assert main(["send", str(file)]) == 0
    [(path, headers, body)] = server.received
    assert (path, headers["x-key"], headers["content-encoding"], other.received) == ("/in", "own", "gzip", [])
    assert "resourceSpans" in json.loads(gzip.decompress(body))


def test_a_certificate_that_cannot_be_loaded_is_named(serve, file, monkeypatch, capsys):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE", str(file))
    assert send(serve(), file) == 1
    assert f"OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE={file}: cannot be loaded" in capsys.readouterr().err


@pytest.mark.parametrize(
    "answer", [SILENCE, (200, {"Content-Type": "text/html"}, b"<h1>Sign in</h1>"), (200, {}, {"error": "no"})]
)
def test_spans_that_arrive_and_are_not_confirmed_fail_the_command(serve, file, monkeypatch, capsys, answer):
    if answer is SILENCE:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "1000")
    server = serve(answer)
    assert send(server, file) == 1
    assert capsys.readouterr().err.endswith("; 0 of 3 spans accepted, 3 unconfirmed\n")
    assert len(server.received) == 1


def test_a_reply_that_is_cut_short_is_no_success(serve, file, monkeypatch, capsys):
    monkeypatch.setattr("runtree.sending.client.ATTEMPTS", 1)
    assert send(serve((200, {"Content-Length": "9"}, b"")), file) == 1
    assert "cut short (1 attempts); 0 of 3 spans accepted, 3 unconfirmed" in capsys.readouterr().err


@pytest.mark.usefixtures("serve")
def test_spans_for_a_closed_port_are_not_sent(file, monkeypatch, capsys):
    monkeypatch.setattr("runtree.sending.client.ATTEMPTS", 1)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        assert main(["send", "--endpoint", f"http://127.0.0.1:{held.getsockname()[1]}", str(file)]) == 1
    assert capsys.readouterr().err.endswith("; 0 of 3 spans accepted, 3 not sent\n")


def test_a_dropped_connection_and_a_busy_receiver_are_retried(serve, file, capsys):
    server = serve(HANG_UP, (503, {"Retry-After": "0"}, {"message": "busy"}))
    assert send(server, file) == 0
    assert len(server.received) == 3
    assert "503: busy; trying again in 0 s" in capsys.readouterr().err


def test_a_refusal_is_one_line_without_the_credential(serve, file, capsys):
    assert send(serve((401, {}, {"message": f"bad key {SECRET}"})), file, "-H", f"x-key: {SECRET}") == 1
    assert capsys.readouterr().err == (
        "runtree: the receiver answered 401: bad key [hidden]; 0 of 3 spans accepted, 3 rejected\n"
    )


def test_rejected_spans_fail_the_command(serve, file, capsys):
    assert send(serve((200, {}, {"partialSuccess": {"rejectedSpans": 1, "errorMessage": "old"}})), file) == 1
    assert capsys.readouterr() == ("2 of 3 spans accepted, 1 rejected\n", "runtree: warning: old\n")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_to_another_receiver_carries_nothing_there(serve, file, capsys, status):
    other = serve()
    assert send(serve((status, {"Location": other.url}, {})), file, "-H", f"x-key: {SECRET}") == 1
    assert f"redirects to {other.url}, which was not followed" in capsys.readouterr().err
    assert other.received == []


def test_there_is_no_default_endpoint(file, capsys):
    with pytest.raises(SystemExit):
        main(["send", str(file)])
    assert "--endpoint" in capsys.readouterr().err


def test_content_stays_behind_unless_asked_for_and_is_then_masked(serve, tmp_path, capsys):
    server, file = serve(), write(tmp_path / "leaky.json", leaky_runs())
    for options in ([], ["--content"], ["--content", "--no-mask"]):
        send(server, file, *options)
    held = [(b"Deploy with" in body, GITHUB.encode() in body) for _, _, body in server.received]
    assert held == [(False, False), (True, False), (True, True)]
    assert capsys.readouterr().err.count("runtree: masked GitHub token, 1 value") == 1
