"""`runtree send`, against a small receiver on the loopback interface."""

from contextlib import ExitStack

import pytest

from runtree.cli.main import main
from tests.generate.leaks import GITHUB, leaky_runs
from tests.generate.webbrain import call, run, write
from tests.library import Library
from tests.receiver import HANG_UP, receiver

SECRET = "sk-0123456789"


@pytest.fixture
def serve(monkeypatch):
    """Starts a receiver that gives these answers, and after them success."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_HEADERS", raising=False)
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


def test_a_dropped_connection_and_a_busy_receiver_are_retried(serve, file, capsys):
    server = serve(HANG_UP, (503, {"Retry-After": "0"}, {"message": "busy"}))
    assert send(server, file) == 0
    assert len(server.received) == 3
    assert "503: busy; trying again in 0 s" in capsys.readouterr().err


def test_a_refusal_is_one_line_without_the_credential(serve, file, capsys):
    assert send(serve((401, {}, {"message": f"bad key {SECRET}"})), file, "-H", f"x-key: {SECRET}") == 1
    assert capsys.readouterr().err == (
        "runtree: the receiver answered 401: bad key [hidden]; 0 of 3 spans accepted, 3 not sent\n"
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
