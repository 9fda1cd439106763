"""The same trace, as each kind of producer saves it."""

import gzip
import json
import re
import subprocess
import sys

import pytest
from google.protobuf.json_format import MessageToDict
from hypothesis import given, settings
from hypothesis import strategies as st

from runtree.formats.files import zstd
from runtree.formats.otlp import write_json
from runtree.formats.otlp.fields import value_of
from runtree.store.faults import OwnBug
from tests.generate.otlp import ID, agent, any_value, chat, message, point, request, tool, write
from tests.library import Library

SPANS = [
    agent(0xAB1, attributes={"session.id": "s"}, start=0, lasts=90),
    chat(0xAB2, 0xAB1, tokens=(10, 2), asked="Where?", says="Here", start=1),
    tool(0xAB3, 0xAB1, arguments={"q": 1}, status={"code": 2}, events=[point("exception", {"exception.type": "E"})]),
]
TEXT = json.dumps(request(SPANS))


def framed(parts):
    return b"".join(len(part).to_bytes(4) + part for part in parts)


def one_by_one():
    return [message([span]).SerializeToString() for span in SPANS]


def tempo():
    return TEXT.replace("resourceSpans", "batches").replace('"scope', '"instrumentationLibrary')


VARIANTS = {
    "indented": lambda: json.dumps(request(SPANS), indent=2),
    "leading line feed": lambda: "\n" + json.dumps(request(SPANS), indent=0),
    "array of requests": lambda: json.dumps([request([span]) for span in SPANS]),
    "lines": lambda: "\n".join(json.dumps(request([span])) for span in SPANS),
    "upper-case ids": lambda: ID.sub(lambda found: found[0].upper(), TEXT),
    "numbers": lambda: re.sub(r'(Nano|intValue)": "(\d+)"', r'\1": \2', TEXT),
    "null parent": lambda: json.dumps(request([SPANS[0] | {"parentSpanId": None}, *SPANS[1:]])),
    "zero parent": lambda: json.dumps(request([SPANS[0] | {"parentSpanId": "0" * 16}, *SPANS[1:]])),
    "base64 and enum names": lambda: json.dumps(MessageToDict(message(SPANS))),
    "snake case": lambda: json.dumps(MessageToDict(message(SPANS), preserving_proto_field_name=True)),
    "tempo": tempo,
    "utf-16": lambda: TEXT.encode("utf-16-be"),
    "protobuf": lambda: message(SPANS).SerializeToString(),
    "gzipped protobuf": lambda: gzip.compress(message(SPANS).SerializeToString()),
    "framed protobuf": lambda: framed(one_by_one()),
    "framed zstd protobuf": lambda: framed(map(zstd.compress, one_by_one())),
    "framed zstd json": lambda: framed([zstd.compress(TEXT.encode())]),
}


def imported(folder, data, name="trace"):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return Library(folder / name)


def view(library):
    return library.tree(), [(full.run.project, full.events, full.contents) for full in library.full_runs()]


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_reads_the_same(tmp_path, variant):
    library = imported(tmp_path, VARIANTS[variant]())
    assert library.report.problems == []
    assert view(library) == view(imported(tmp_path, TEXT))
    assert library.stats()["total"]["input"] == 10


def test_a_record_holds_its_span_unchanged_with_its_resource_and_scope(tmp_path):
    [full] = imported(tmp_path, json.dumps(request([SPANS[0] | {"future": [1]}]))).full_runs()
    [resource] = request([])["resourceSpans"]
    assert json.loads(full.records[0]) == {
        "span": SPANS[0] | {"future": [1]},
        "resource": resource["resource"],
        "scope": {"name": "test"},
    }


@pytest.mark.parametrize(
    ("data", "cause", "runs"),
    [
        (message(SPANS).SerializeToString()[:-9], "not a valid OTLP protobuf message", 0),
        (framed(one_by_one())[:-9], "message 3 (the last, perhaps still being written) is cut short", 1),
        (framed([*one_by_one(), b"\x28\xb5\x2f\xfd broken"]), "message 4: could not be unpacked", 1),
        (framed(one_by_one()) + b"\x7f\xff\xff\xff", "larger than the limit of 256 MiB", 1),
        (f"{TEXT}\n{TEXT[:50]}", "line 2 (the last, perhaps still being written)", 1),
        ('{"resourceSpans": []}', "it holds no spans", 0),
    ],
    ids=["cut protobuf", "cut frame", "bad frame", "huge frame", "half a line", "no spans"],
)
def test_damage_is_named_and_the_rest_is_kept(tmp_path, data, cause, runs):
    library = imported(tmp_path, data)
    [problem] = library.report.problems
    assert cause in problem.cause
    assert len(library.runs()) == runs


def test_other_files_with_batches_are_not_taken_for_traces(tmp_path):
    assert imported(tmp_path, '{"batches": [{"size": 3}]}').report.other_files


def test_attribute_values_of_every_type():
    value = {"list": [1, 2.5, True, False, {"deep": ["text", ""]}], "empty": []}
    assert value_of(any_value(value)) == value
    assert [value_of(each) for each in ({"doubleValue": "NaN"}, {"bytesValue": "AAE="}, {})] == ["NaN", "AAE=", None]


def test_json_needs_no_protobuf_library(tmp_path):
    script = (
        "import sys; from tests.library import Library; assert Library(sys.argv[1]).runs(); "
        "assert not any(name.startswith(('google.protobuf', 'opentelemetry')) for name in sys.modules)"
    )
    file = write(tmp_path / "trace.json", SPANS)
    subprocess.run([sys.executable, "-c", f"import sys; sys.path[:0] = {sys.path!r}; {script}", file], check=True)


def test_an_unloaded_library_is_a_module_not_found_error(tmp_path, monkeypatch):
    """The worker loads the library on this error, and tries again."""
    data = message(SPANS).SerializeToString()
    monkeypatch.setitem(sys.modules, "runtree.formats.otlp.messages", None)
    with pytest.warns(OwnBug, match="ModuleNotFoundError"):
        imported(tmp_path, data)
    with pytest.raises(ModuleNotFoundError):
        write_json([])


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "{", "[1]", '{"role":1}', "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["values", "key", "a"]), inner),
    max_leaves=3,
)


def places(value):
    found, waiting = [], [value]
    for holder in waiting:
        for key in range(len(holder)) if isinstance(holder, list) else holder:
            found.append((holder, key))
            waiting += [holder[key]] if isinstance(holder[key], list | dict) else []
    return found


@settings(max_examples=150)
@given(data=st.data(), exported=st.booleans())
def test_a_field_of_any_type_never_crashes_reading_showing_or_writing(tmp_path, data, exported):
    runs = imported(tmp_path, TEXT).full_runs()
    document = json.loads(b"".join(write_json(runs, content=True)) if exported else TEXT)
    for _ in range(3):
        holder, key = data.draw(st.sampled_from(places(document)))
        holder[key] = data.draw(JUNK)
    library = imported(tmp_path, json.dumps(document))
    assert library.runs() or library.report.problems or library.report.other_files
    assert json.loads(b"".join(write_json(library.full_runs(), content=True, call_spans=True)))
