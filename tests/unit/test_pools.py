"""A trace that arrives in parts: the store ends as after one clean import, and a part costs the same at any size."""

import asyncio
import json
import random
import re
from dataclasses import replace
from io import BytesIO

import pytest

from runtree import formats
from runtree.analysis import cost
from runtree.formats.files import File
from runtree.store import layout, skeletons
from runtree.store.database import END, Put, Range, Table
from runtree.store.search import find_events
from tests.generate import live_spans
from tests.generate.otlp import agent, chat, message, nanoseconds, request, run_id, span, span_id, tool, trace_id
from tests.library import Library

SHAPES = [live_spans.one_run, live_spans.many_runs]


@pytest.fixture
def small(monkeypatch):
    """So that a short trace has hidden spans, and several segments and chunks."""
    monkeypatch.setattr(skeletons, "WINDOW", 8)
    monkeypatch.setattr(skeletons, "WIDEST_WINDOW", 16)
    monkeypatch.setattr(layout, "SEGMENT_EVENTS", 7)
    monkeypatch.setattr(layout, "CHUNK_BYTES", 2500)


@pytest.fixture
def merged(monkeypatch):
    """Every record that the format has been asked to merge."""
    known, records = formats.FORMATS["otlp"], []
    monkeypatch.setitem(
        formats.FORMATS, "otlp", replace(known, merge=lambda some: records.extend(some) or known.merge(some))
    )
    return records


def line(items):
    logs = [item for item in items if "body" in item]
    found = request([item for item in items if "body" not in item])
    return json.dumps(found | {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}).encode() + b"\n"


def frame(spans):
    data = message(spans).SerializeToString()
    return len(data).to_bytes(4) + data


def file(data):
    return File("trace.jsonl", len(data), len(data) + 0.5, lambda: BytesIO(data))


def add(library, data):
    report = library.add_files([file(data)])
    assert [each for each in report.problems if each.whole_file] == []
    return report


def holding(data):
    library = Library()
    add(library, data)
    return library


def rows(library, tables=(Table.RUNS, Table.PARTS, Table.TEXTS)):
    """All that is stored of the runs, byte for byte: records, totals, outlines, bodies and search text.

    Former names are left out, because they tell of the way in.
    """

    async def read(table):
        keys = await library.database.keys(table, Range("", END, 10**6))
        values = await library.database.get(table, keys)
        if table is Table.RUNS:
            values = [re.sub(rb',"former_names":\[.*?\]', b"", value) for value in values]
        return dict(zip(keys, values, strict=True))

    return {(table, key): value for table in tables for key, value in asyncio.run(read(table)).items()}


def shown(library):
    return [(each.lineage, each.depth, each.events, each.contents, each.records) for each in library.full_runs()]


def skeleton_rows(library):
    return [row for row in rows(library, [Table.NOTES]).items() if row[0][1].startswith(skeletons.PREFIX)]


def hits(library, text):
    async def find():
        return [each async for found in find_events(library.database, text) for each in found.items()]

    return asyncio.run(find())


def written(library, monkeypatch):
    """The list to which each later change is added."""
    changes, write = [], library.database.write
    monkeypatch.setattr(library.database, "write", lambda some: changes.extend(some) or write(some))
    return changes


def log_of(owner):
    ids = {"traceId": trace_id(), "spanId": owner["spanId"]}
    return ids | {"timeUnixNano": owner.get("endTimeUnixNano", "0"), "body": {"stringValue": "a ledger entry"}}


def with_logs(spans):
    """A log record is exported as it is made, so before its span."""
    return [item for each in spans for item in ([log_of(each), each] if "chat" in each["name"] else [each])]


def disturbed(spans, chance):
    """Late, repeated, corrected and circular spans, and log records, each in some traces only."""
    spans = with_logs(spans) if chance.random() < 0.25 else list(spans)
    for _ in range(chance.choice([0, 0, 2, 6])):
        at = chance.randrange(len(spans))
        chosen, later = spans[at], min(at + chance.choice([1, 3, 10, 60]), len(spans))
        others = [
            chosen,
            chosen
            | {"name": "corrected", "startTimeUnixNano": nanoseconds(10**7), "endTimeUnixNano": nanoseconds(10**8)},
            chosen | {"endTimeUnixNano": nanoseconds(10**7), "attributes": []},
            chosen | {"spanId": span_id(9000 + at), "startTimeUnixNano": "0"},
            chosen | {"spanId": chosen.get("parentSpanId", ""), "parentSpanId": chosen["spanId"]},
            chat(9000 + at, int(chosen["spanId"], 16), tokens=(5, 5), start=10**6),
            span(9000 + at, None, {"session.id": "late"}, start=10**6),
            log_of(chosen),
        ]
        spans.insert(later, chance.choice(others) if chance.random() < 0.8 else spans.pop(at))
    return spans


def cut(spans, chance):
    while spans:
        size = chance.choice([1, 1, 1, 2, 5, 15])
        yield spans[:size]
        spans = spans[size:]


@pytest.mark.parametrize("seed", range(12))
def test_however_a_trace_arrives_the_store_is_as_after_a_clean_import(seed, small):
    chance = random.Random(seed)
    parts = list(cut(disturbed(live_spans.unruly(100, seed), chance), chance))
    if seed % 6 == 5:
        chance.shuffle(parts)
    library, data, grows = Library(), b"", seed % 2
    for part in parts:
        data += line(part)
        add(library, data if grows else line(part))
        if chance.random() < 0.15:
            assert rows(library) == rows(holding(data))
    clean = holding(data)
    assert rows(library) == rows(clean)
    assert shown(library) == shown(clean)
    assert hits(library, "ledger") == hits(clean, "ledger")


def calls(parent=1, numbers=range(10, 50), **fields):
    return [chat(number, parent, tokens=(number, 1), says="done", **fields) for number in numbers]


def reply(number, parent=1, **fields):
    return chat(number, parent, {"gen_ai.response.id": "same"}, tokens=(7, 7), **fields)


REACHING_BACK = {
    "a child of an old call": (calls(), chat(99, 20, tokens=(1, 1))),
    "a child of the first call": (calls(), chat(99, 10, tokens=(1, 1))),
    "an old call again, with a later start": (calls(), chat(20, 1, start=900)),
    "the parent of an old call": ([*calls(), span(9, 2, start=205)], tool(2, 1, start=900)),
    "a span from long ago": (calls(), span(99, 1, start=205)),
    "the twin of an old call": ([*calls(), reply(9, start=205, lasts=20)], reply(99, start=210, lasts=900)),
    "the twin of a call that lasted": ([*calls(), reply(9, start=205, lasts=900)], reply(99, start=900)),
    "a twin in another run": ([*calls(), reply(9, start=205, lasts=20), agent(98, 1)], reply(99, 98, start=204)),
    "the first tool call": ([*calls(numbers=[2, 3]), *calls(asked="why"), *calls(numbers=range(50, 70))], tool(99, 1)),
    "the first model call": ([tool(number, 1) for number in range(10, 50)], chat(99, 1)),
    "the first name of the session": (
        [agent(number, 1) for number in range(10, 50)],
        agent(99, 1, {"session.id": "s"}),
    ),
    "a second top span": ([span(2), *calls()], span(99)),
    "a first top span": (calls(), span(99)),
    "a top span beside orphans": ([agent(number, 1) for number in range(10, 50)], span(99)),
}


@pytest.mark.parametrize("case", REACHING_BACK)
def test_a_span_that_changes_old_ones_does_change_them(case, small):
    old, new = REACHING_BACK[case]
    library = holding(line(old))
    assert skeleton_rows(library)
    add(library, line([new]))
    assert rows(library) == rows(holding(line([*old, new])))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("encode", [line, frame])
def test_a_live_span_is_read_and_merged_with_no_old_one_but_a_few(shape, encode, small, merged, monkeypatch):
    monkeypatch.setattr(skeletons, "WINDOW", 40)
    spans = shape(500)
    data = encode(spans[:400])
    library = holding(data)
    for each in spans[400:440]:
        data += encode([each])
        merged.clear()
        report = add(library, data)
        assert report.added + report.updated >= 1
        assert report.added + report.updated + report.unchanged == len(library.runs())
        assert len(set(merged)) < 100
    assert rows(library) == rows(holding(data))

    data += encode(spans[440:])
    add(library, data)
    assert rows(library) == rows(holding(data))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_log_record_that_comes_before_its_span_is_as_cheap(shape, small, merged, monkeypatch):
    monkeypatch.setattr(skeletons, "WINDOW", 50)
    items = with_logs(shape(300))
    library = holding(line(items[:-20]))
    for each in items[-20:-1]:
        merged.clear()
        add(library, line([each]))
        assert len(set(merged)) < 120
    assert rows(library) == rows(holding(line(items[:-1])))


@pytest.mark.parametrize("shape", SHAPES)
def test_one_more_span_writes_no_more_in_a_long_trace(shape, small, monkeypatch):
    def size_written(count):
        spans = shape(count + 50)
        library = holding(line(spans[:count]))
        changes = written(library, monkeypatch)
        for each in spans[count:-1]:
            add(library, line([each]))
        return sum(len(each.value) for each in changes if isinstance(each, Put) and each.table is not Table.NOTES)

    assert size_written(1000) < 1.5 * size_written(100)


def test_the_top_span_rewrites_only_the_runs_that_it_changes(small, monkeypatch):
    spans = [agent(2, 1), tool(3, 2), agent(4, 3), chat(5, 4)]
    library = holding(line(spans))
    changes = written(library, monkeypatch)
    report = add(library, line([span(1), tool(6, 2)]))
    assert (report.added, report.updated, report.unchanged) == (1, 1, 1)
    assert not any(each[1].startswith(library.run(run_id(4)).key) for each in changes)


def test_spans_that_reach_far_back_widen_the_window(small, merged, monkeypatch):
    monkeypatch.setattr(skeletons, "WIDEST_WINDOW", 64)
    library, data, whole_merges = Library(), b"", []
    for head in range(100, 1300, 100):
        for part in ([chat(head + at, head) for at in range(1, 25)], [agent(head, 1)]):
            merged.clear()
            add(library, line(part))
            data += line(part)
        whole_merges.append(len(set(merged)) == head // 4)
    assert whole_merges[0]
    assert not any(whole_merges[-4:])
    assert rows(library) == rows(holding(data))


def test_deleting_a_run_drops_the_skeleton(small):
    spans = live_spans.many_runs(200)
    library = holding(line(spans[:150]))
    assert skeleton_rows(library)
    library.delete(library.runs()[3])
    assert not skeleton_rows(library)
    add(library, line(spans[:151]))
    assert rows(library) == rows(holding(line(spans[:151])))


@pytest.mark.parametrize("spoil", [lambda value: b"[1]", lambda value: value[:-3]])
def test_a_damaged_skeleton_is_done_without(spoil, small):
    spans = live_spans.one_run(100)
    for at in range(2):
        library = holding(line(spans[:90]))
        key, value = skeleton_rows(library)[at]
        asyncio.run(library.database.write([Put(*key, spoil(value))]))
        add(library, line(spans[90:91]))
        assert rows(library) == rows(holding(line(spans[:91])))


def test_new_prices_are_never_spliced_onto_old_ones(small, monkeypatch):
    spans = live_spans.one_run(100)
    library = holding(line(spans[:90]))
    monkeypatch.setattr(cost, "quote", lambda *_: None)
    add(library, line(spans[90:91]))
    assert rows(library) == rows(holding(line(spans[:91])))


@pytest.mark.parametrize("encode", [line, frame])
def test_a_file_cut_at_any_byte_is_read_on_without_loss(encode):
    data = b"".join(encode([each]) for each in live_spans.one_run(8))
    first = len(encode(live_spans.one_run(8)[:1]))
    library = Library()
    for size in sorted({first - 1, first, first + 1, *range(first, len(data), 211), len(data) - 1, len(data)}):
        report = library.add_files([file(data[:size])])
    assert report.problems == []
    assert rows(library) == rows(holding(data))
