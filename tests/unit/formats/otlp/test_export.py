"""The identity mapping, and reading an export back."""

import json
from dataclasses import replace
from hashlib import sha256

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from runtree.formats.otlp import export, write_batches, write_json, write_proto
from runtree.formats.otlp.fields import attributes_of
from runtree.formats.otlp.messages import as_json
from runtree.model import Flag, Lineage, Part
from tests.generate import otlp
from tests.generate.webbrain import call, error, run, screenshot, tool, write
from tests.library import Library

SECRET = "private words"
WORK = [*call(1, SECRET, input=100, output=10), tool(args={"text": SECRET}), screenshot(caption=SECRET), error(SECRET)]
EVERY_MARKER = [
    run("top", events=WORK, userMessage=SECRET, status="error"),
    run("child", parent="top", events=call(input=7, output=1)),
    run("twin", parent="top"),
    run("twin", events=call()),
    run("ambiguous", parent="twin"),
    run("orphan", parent="gone"),
    run("far orphan", parent="gone", parentSessionId="elsewhere"),
    run("guest", session="other", parent="top"),
    run("hen", parent="egg"),
    run("egg", parent="hen"),
    run("chick", parent="hen"),
    run(None, userMessage="no id"),
]


def hashed(text, digits):
    return sha256(text.encode()).hexdigest()[:digits]


@pytest.fixture
def library(tmp_path):
    return Library(write(tmp_path / "bundle.json", EVERY_MARKER))


def spans_in(runs, **options):
    document = json.loads(b"".join(write_json(runs, **options)))
    return [span for resource in document["resourceSpans"] for span in resource["scopeSpans"][0]["spans"]]


def by_run(library):
    return {attributes_of(span).get("runtree.run.id"): span for span in spans_in(library.full_runs())}


def saved(path, runs, writer=write_proto, **options):
    path.write_bytes(b"".join(writer(runs, **options)))
    return path


def summary(library):
    """Order among runs with one id and one start is the store's own."""
    runs = [(run.id, run.status, run.started_at, run.totals, run.inherited, run.rewound) for run in library.runs()]
    stats = library.stats()
    return (
        sorted(map(repr, library.tree())),
        sorted(map(repr, runs)),
        stats["total"],
        sorted(map(repr, stats["sessions"])),
    )


def test_a_session_is_a_trace_and_a_run_is_a_span_with_webbrains_ids(library):
    spans = spans_in(library.full_runs())
    assert len({span["spanId"] for span in spans}) == len(EVERY_MARKER)
    assert {span["traceId"] for span in spans} == {hashed(f"webbrain:session:{name}", 32) for name in ("s", "other")}
    names = ["top", "twin:duplicate:0", "twin:duplicate:1"]
    assert {hashed(f"webbrain:run:{name}", 16) for name in names} <= {span["spanId"] for span in spans}


def test_a_run_with_no_session_is_a_trace_of_its_own(tmp_path):
    library = Library(write(tmp_path / "run.json", [run("run_1", session=None)], standalone=True))
    [span] = spans_in(library.full_runs())
    assert (span["traceId"], span["spanId"]) == (hashed("webbrain:session:run:run_1", 32), "246cdf36b3c0260c")


def test_only_an_attached_run_has_a_parent_span(library):
    spans = by_run(library)
    parents = {name: span["parentSpanId"] for name, span in spans.items() if "parentSpanId" in span}
    assert parents == {"child": spans["top"]["spanId"], "chick": spans["hen"]["spanId"]}


def test_a_parent_in_another_session_is_a_link_and_attributes(library):
    spans = by_run(library)
    links = {name: (link["traceId"], link["spanId"]) for name, span in spans.items() for link in span.get("links", ())}
    assert links == {
        "guest": (spans["top"]["traceId"], spans["top"]["spanId"]),
        "far orphan": (hashed("webbrain:session:elsewhere", 32), hashed("webbrain:run:gone", 16)),
    }
    lineage = {"runtree.parent.run.id": "top", "runtree.parent.session.id": "s"}
    assert attributes_of(spans["guest"]["links"][0]) == lineage
    assert lineage.items() <= attributes_of(spans["guest"]).items()


def test_a_run_has_the_same_span_when_exported_alone(library):
    assert spans_in(library.full_runs([library.run("child")])) == [by_run(library)["child"]]


def test_a_run_span_carries_its_own_usage_and_its_steps_as_events(library):
    top = by_run(library)["top"]
    own = {"gen_ai.usage.input_tokens": 100, "runtree.usage.scope": "own", "runtree.usage.tool_calls": 1}
    assert own.items() <= attributes_of(top).items()
    assert top["status"] == {"code": 2}
    assert {"runtree.model", "runtree.tool", "exception"} <= {event["name"] for event in top["events"]}


def test_both_encodings_say_the_same_and_do_not_change(library, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "BATCH_BYTES", 3000)
    runs = library.full_runs()
    data = b"".join(write_proto(runs))
    assert as_json(ExportTraceServiceRequest.FromString(data)) == json.loads(b"".join(write_json(runs)))
    assert data == b"".join(write_proto(Library(tmp_path / "bundle.json").full_runs()))
    assert len(list(write_proto(runs))) > 1


def test_batches_are_bounded_by_count(library):
    assert [batch.spans for batch in write_batches(library.full_runs(), size=5)] == [5, 5, 2]


@pytest.mark.parametrize("call_spans", [False, True])
def test_content_leaves_only_on_request(library, call_spans):
    runs = library.full_runs()
    assert SECRET.encode() not in b"".join(write_proto(runs, call_spans=call_spans))
    assert SECRET.encode() in b"".join(write_proto(runs, call_spans=call_spans, content=True))


def test_raw_records_are_never_written(library):
    runs = library.full_runs()
    bare = [replace(full, records=[]) for full in runs]
    assert b"".join(write_proto(runs, content=True)) == b"".join(write_proto(bare, content=True))


def test_only_calls_with_recorded_times_become_spans_and_only_on_request(tmp_path):
    spans = [otlp.agent(1), otlp.chat(2, 1), otlp.tool(3, 2), otlp.tool(4, 1, endTimeUnixNano=None), otlp.tool(5, 1)]
    runs = Library(otlp.write(tmp_path / "trace.json", spans)).full_runs()
    runs[0].events[-1].flags |= Flag.TIME_INFERRED
    top, model, nested = spans_in(runs, call_spans=True)
    assert (model["name"], model["parentSpanId"]) == ("chat gpt-4.1", top["spanId"])
    assert (nested["name"], nested["parentSpanId"]) == ("execute_tool search", model["spanId"])
    assert (model["startTimeUnixNano"], model["endTimeUnixNano"]) == (otlp.nanoseconds(20), otlp.nanoseconds(25))
    assert [len(top["events"]), *(len(span["events"]) for span in spans_in(runs))] == [3, 5]


@pytest.mark.parametrize("writer", [write_json, write_proto])
@pytest.mark.parametrize("options", [{}, {"content": True, "call_spans": True}])
def test_reading_back_gives_the_same_tree_and_totals(library, tmp_path, writer, options):
    assert {row["lineage"] for row in library.tree()} == set(Lineage) - {Lineage.PARENT_NOT_LOADED}
    again = Library(saved(tmp_path / "out", library.full_runs(), writer, **options))
    assert again.report.problems == []
    assert summary(again) == summary(library)


def outline_of(full):
    return [(each.id, each.kind, each.span_parent, each.history_parent, each.usage) for each in full.events]


def test_any_text_reads_back(tmp_path):
    odd = "שלום 😀 \x00 \ud800 <b>"
    library = Library(write(tmp_path / "odd.json", [run(odd, events=[*call(1, odd), screenshot()], userMessage=odd)]))
    [full] = Library(saved(tmp_path / "out", library.full_runs(), content=True)).full_runs()
    blocks = [(block.part, block.text) for blocks in full.contents for block in blocks]
    assert (full.run.id, full.run.title) == (odd, library.runs()[0].title)
    assert {(Part.PROMPT, odd), (Part.ANSWER, odd), (Part.NOTE, "An image was left out of the export.")} <= set(blocks)


def test_a_later_export_of_a_run_updates_the_earlier(tmp_path):
    states = [run("a", status="running", events=call()), run("a", events=[*call(), *call(2)])]
    stores = [Library(write(tmp_path / f"{at}.json", [state])) for at, state in enumerate(states)]
    early, late = (saved(tmp_path / f"{at}.pb", each.full_runs(), call_spans=at) for at, each in enumerate(stores))
    for files in ((early, late), (late, early)):
        library = Library(*files)
        assert summary(library) == summary(stores[1])
        assert outline_of(library.full_runs()[0]) == outline_of(stores[1].full_runs()[0])


def test_runs_with_no_id_from_separate_exports_stay_apart(tmp_path):
    stores = [Library(write(tmp_path / f"{task}.json", [run(None, userMessage=task)])) for task in "ab"]
    files = [saved(tmp_path / f"{at}.pb", each.full_runs()) for at, each in enumerate(stores)]
    assert len(Library(*files).runs()) == 2
