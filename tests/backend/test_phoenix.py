"""`runtree send` to a real tracing backend, read back through that backend's own API."""

from hashlib import sha256

import pytest

from tests.backend.phoenix import running
from tests.generate import otlp
from tests.generate.webbrain import call, run, tool, write

# The first run installs 650 MB.
pytestmark = pytest.mark.timeout(1200)


@pytest.fixture(scope="module")
def phoenix(tmp_path_factory):
    with running(tmp_path_factory.mktemp("home")) as started:
        yield started


def trace_of(session):
    return sha256(f"webbrain:session:{session}".encode()).hexdigest()[:32]


def parents(spans):
    names = {span["context"]["span_id"]: span["name"] for span in spans}
    return sorted((span["name"], span["parent_id"] and names[span["parent_id"]]) for span in spans)


def test_parents_arrive_and_sending_again_adds_nothing(phoenix, tmp_path):
    runs = [
        run("top", events=[*call(1, "private"), tool()], status="error"),
        run("child", parent="top"),
        run("grandchild", parent="child"),
        run("twin"),
        run("twin", events=call()),
        run("unsure", parent="twin"),
        run("hen", parent="egg"),
        run("egg", parent="hen"),
        run("orphan", parent="gone"),
    ]
    for given in (runs, [*runs, run("guest", session="other", parent="top", started=1_790_000_100_000)]):
        sent = phoenix.send("--batch-size", "4", write(tmp_path / "runs.json", given))
        assert (sent.stdout, sent.stderr) == (f"{len(given)} of {len(given)} spans accepted\n", "")

    [guest] = phoenix.spans(trace_of("other"), 1)
    lineage = [guest["attributes"][f"runtree.parent.{name}.id"] for name in ("run", "session")]
    assert (guest["parent_id"], lineage) == (None, ["top", "s"])

    spans = phoenix.spans(trace_of("s"), len(runs))
    assert len(spans) == len(runs)
    assert [pair for pair in parents(spans) if pair[1]] == [
        ("invoke_agent child", "invoke_agent top"),
        ("invoke_agent grandchild", "invoke_agent child"),
    ]
    [top] = [span for span in spans if span["name"] == "invoke_agent top"]
    assert (top["span_kind"], top["status_code"]) == ("AGENT", "ERROR")
    assert {"runtree.model", "runtree.tool"} <= {event["name"] for event in top["events"]}
    assert "private" not in str(spans)


def test_calls_arrive_as_child_spans_with_content(phoenix, tmp_path):
    spans = [
        otlp.agent(1, None, {"session.id": "calls"}, name="lead", lasts=90),
        otlp.chat(2, 1, tokens=(100, 7), asked="Where?", says="In the drawer"),
        otlp.tool(3, 1),
        otlp.agent(4, 3, name="scout"),
    ]
    assert phoenix.send("--call-spans", "--content", otlp.write(tmp_path / "trace.json", spans)).returncode == 0
    stored = phoenix.spans(trace_of("calls"), 4)
    assert parents(stored) == [
        ("chat gpt-4.1", "invoke_agent lead"),
        ("execute_tool search", "invoke_agent lead"),
        ("invoke_agent lead", None),
        ("invoke_agent scout", "invoke_agent lead"),
    ]
    [model] = [span["attributes"] for span in stored if span["span_kind"] == "LLM"]
    assert (model["llm.token_count.prompt"], model["llm.token_count.completion"]) == (100, 7)
    assert "In the drawer" in model["gen_ai.output.messages"]


def test_its_refusal_of_json_is_reported(phoenix, tmp_path):
    sent = phoenix.send("--encoding", "json", write(tmp_path / "runs.json", [run("refused")]))
    assert sent.returncode == 1
    assert sent.stderr.startswith("runtree: the receiver answered 415")
