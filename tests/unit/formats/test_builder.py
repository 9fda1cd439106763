"""The builder's own rules, on a format whose records spell their items."""

import json
from dataclasses import replace
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree import formats
from runtree.formats import builder
from runtree.formats.builder import Entry, Reader, Thread
from runtree.formats.meanings import COMMON_TOOLS
from runtree.formats.source import Source, StaleCheckpointError
from runtree.formats.usage import OPENAI_CHAT, UsageRule
from runtree.model import Flag, Kind, Part, Status, Totals, Usage
from runtree.store import versions
from tests.laws import clean, keep_up, state
from tests.library import Library
from tests.unit.formats.rollouts import check_growth, line_ends, of_kind, read, said, shown


def decode(record):
    items = [
        getattr(builder, kind)(**fields | {"status": Status(fields.get("status", "done"))})
        for kind, fields in record["items"]
    ]
    return Entry(items, record.get("time"), record.get("id"), record.get("parent"), record.get("agent"))


def read_spelled(source):
    if source.path.endswith(".json"):
        return READER.read_records(source, Thread("t"), source.objects())
    return READER.read_lines(source, Thread("t"))


READER = Reader("spelled", decode, COMMON_TOOLS)


@pytest.fixture(autouse=True, scope="module")
def _spelled_format():
    with pytest.MonkeyPatch.context() as patch:
        known = READER.format("Spelled", lambda source: any("items" in each for each in source.opening), read_spelled)
        patch.setitem(formats.FORMATS, "spelled", known)
        yield


def one(kind, text="", record=(), **fields):
    return {"items": [(kind, {"text": text, **fields})], **dict(record)}


def turn(name, **record):
    return [one("Prompt", name, {"id": name, **record}), one("Response", "Done", {"id": f"{name}!"})]


def lines(*records):
    timed = ({"time": 2e12 + 1000 * at} | record for at, record in enumerate(records))
    return b"".join(json.dumps(record).encode() + b"\n" for record in timed)


def run_of(*records):
    [recording] = read(lines(one("Prompt", "Go"), *records))
    return recording


@pytest.mark.parametrize("order", [1, -1])
def test_a_result_pairs_with_its_call_in_either_order(order):
    pair = [one("Call", id="c", name="ls", arguments={"path": "."}), one("Result", "a.txt", id="c")]
    recording = run_of(one("Response"), *pair[::order], one("Response", "Done"))
    _, model, tool, last = recording.events
    assert (tool.id, tool.name, tool.status, tool.step, tool.span_parent) == ("c", "ls", Status.DONE, 1, model.id)
    assert (last.history_parent, model.preview, Totals.of(recording.events).tool_calls) == ("c", "ls", 1)
    assert said(recording, tool) == [(Part.ARGUMENTS, '{"path": "."}'), (Part.RESULT, "a.txt")]


def test_results_with_no_id_answer_in_order_and_a_stray_one_is_not_counted():
    step = {"items": [("Response", {}), ("Call", {"name": "a"}), ("Call", {"name": "b"})]}
    recording = run_of(step, one("Result", "1"), one("Result", "2"), one("Result", "3"))
    assert [(tool.name, said(recording, tool)[0][1]) for tool in of_kind(recording, Kind.TOOL)] == [
        ("a", "1"),
        ("b", "2"),
        ("result without a call", "3"),
    ]
    assert Totals.of(recording.events).tool_calls == 2


def test_a_call_id_that_comes_again_in_a_later_step_is_another_call():
    step = [one("Response"), one("Call", id="0", name="ls"), one("Call", id="0"), one("Result", id="0")]
    assert [tool.step for tool in of_kind(run_of(*step, *step), Kind.TOOL)] == [1, 2]


@pytest.mark.parametrize(
    ("records", "status", "calls"),
    [
        ([], "running", 0),
        ([one("Request")], "running", 0),
        ([one("Request"), one("Response", "Done")], "done", 1),
        ([one("Request"), one("Failure", "Boom")], "failed", 0),
        ([one("Failure", "Boom"), one("Response", "Done")], "done", 1),
        ([one("Response"), one("Call", id="c"), one("Result", id="c", status="failed")], "running", 1),
        ([one("Response", status="running")], "running", 1),
        ([one("Request"), one("Note", status="interrupted")], "interrupted", 0),
        ([one("Response"), one("Call"), one("End")], "done", 1),
        ([one("End"), one("Request")], "running", 0),
        ([one("Response", "A"), one("Response", "B", continues=True), one("Compaction")], "done", 1),
    ],
)
def test_a_run_is_judged_by_how_it_ended(records, status, calls):
    recording = run_of(*records)
    assert (recording.run.status, Totals.of(recording.events).model_calls) == (status, calls)


def test_a_run_that_the_next_one_cuts_short_is_interrupted():
    first, second = read(lines(one("Prompt"), one("Request"), one("Prompt", "More", begins_run=False), one("Prompt")))
    assert (first.run.status, first.events[1].status, second.run.follows) == ("interrupted", "interrupted", "t:1")


def test_what_is_not_recorded_is_unknown():
    [recording] = read(lines(*(each | {"time": None} for each in turn("a"))))
    totals = Totals.of(recording.events)
    assert (recording.run.started_at, recording.run.duration, totals.tokens, totals.model_ms) == (None,) * 4


def test_a_record_that_comes_again_wins_in_its_first_place():
    again = {"id": "m", "items": [("Response", {"text": "New"}), ("Call", {"id": "c", "name": "ls"})]}
    recording = run_of(one("Response", "Old", {"id": "m"}), one("Note", "Between"), again)
    assert [event.preview for event in recording.events] == ["Go", "New", "", "Between"]
    assert (said(recording, "m"), recording.events[1].records) == ([(Part.ANSWER, "New")], [1, 3])


def test_a_rewind_takes_back_a_turn_and_all_after_it(tmp_path):
    records = [*turn("a"), *turn("b"), *turn("c"), one("Rewind", to="b")]
    for more in ([], turn("d")):
        (tmp_path / "t.jsonl").write_bytes(lines(*records, *more))
        library = Library(tmp_path)
        assert [run.id for run in library.runs() if run.rewound] == ["t:b", "t:c"]
    assert library.run("t:d").follows == "t:a"


def test_a_subagent_in_the_same_file_may_outlive_its_turn(tmp_path):
    def child(kind, text=""):
        return one(kind, text, {"agent": "c"})

    spawn = [one("Prompt", "Go"), one("Response"), one("Call", id="c", name="task"), child("Prompt", "Look")]
    data = lines(*spawn, *turn("b"), child("Response", "Found"), child("End"), *turn("d"), *turn("e"))
    (tmp_path / "t.jsonl").write_bytes(data)
    [run] = [run for run in Library(tmp_path).runs() if run.agent]
    assert (run.parent_id, run.spawn_event, run.session, run.status) == ("t:1", "c", "t", Status.DONE)
    assert data[check_growth(data, line_ends(data)[1:]).offset :].splitlines() == read(data)[-1].records


def test_a_document_that_is_rewritten_updates_its_runs(tmp_path):
    def state(*records):
        (tmp_path / "t.json").write_text(json.dumps([one("Prompt", "Go", {"time": 2e12}), *records]))
        library.add(tmp_path / "t.json")
        [full] = library.full_runs()
        return [event.preview for event in full.events[1:]]

    library = Library()
    assert state(one("Response", "Hal", status="running")) == ["Hal"]
    assert state(one("Response", "Half done"), one("Note", "A")) == ["Half done", "A"]
    assert state(one("Response", "Hal", status="running")) == ["Half done", "A"]
    assert state(one("Response", "Redone", {"time": 3e12})) == ["Redone"]


def test_the_checkpoint_does_not_grow_with_the_session():
    def size(turns):
        records = [record for at in range(turns) for record in turn(f"{at:04}", parent=f"{at - 1:04}!")]
        source = Source("t.jsonl", BytesIO(lines(*records, *turn("last", parent="0001!"))))
        assert list(read_spelled(source))[-1].run.follows == "t:0001"
        # Even the turn that went back is read again from its own first line.
        assert [each.run.follows for each in read_spelled(source)] == ["t:0001"]
        return len(json.dumps(source.checkpoint.state))

    assert size(100) == size(900)


@pytest.mark.parametrize("name", ["t.jsonl", "t.json"])
@pytest.mark.parametrize("deleted", [[], [1], [2], [3, 4], [1, 3, 5], [1, 3, 4, 5]])
def test_runs_are_rebuilt_as_they_were_whichever_were_deleted(name, deleted, monkeypatch):
    spawn = [one("Prompt", "Go"), one("Response"), one("Call", id="c", name="task"), one("Prompt", "", {"agent": "c"})]
    data = lines(*spawn, one("End", "", {"agent": "c"}), *turn("b"), one("Prompt", "Unanswered"), *turn("d"))

    def without_deleted():
        library = clean({name: data})
        library.delete(*(run for run in library.runs() if run.position in deleted))
        return library

    with monkeypatch.context() as older:
        older.setattr(versions, "DERIVATION", 0)
        library = without_deleted()
    assert keep_up(library)
    for (run, events, *rest), (its_run, its_events, *its_rest) in zip(
        state(library), state(without_deleted()), strict=True
    ):
        assert (run, events[1:], rest) == (its_run, its_events[1:], its_rest)
        # Which event of a deleted run it follows is no longer known.
        assert replace(events[0], history_parent=None) == replace(its_events[0], history_parent=None)


IDS = st.sampled_from("abcdef")
ITEMS = st.one_of(
    st.tuples(st.sampled_from(["Prompt", "Request", "Response", "Failure", "Note", "Start", "End"]), st.just({})),
    st.tuples(st.sampled_from(["Call", "Result", "Response"]), st.fixed_dictionaries({"id": IDS | st.none()})),
    st.tuples(st.just("Rewind"), st.fixed_dictionaries({"to": IDS})),
    st.tuples(st.just("Compaction"), st.fixed_dictionaries({"kept_from": IDS})),
)
RECORDS = st.fixed_dictionaries(
    {"items": st.lists(ITEMS, max_size=2)}, optional={"parent": IDS, "agent": st.sampled_from([None, None, "x"])}
)


@given(st.lists(RECORDS, max_size=14))
def test_any_records_grow_into_a_clean_read_and_none_is_lost(records):
    named = [record | {"id": chr(ord("a") + at)} for at, record in enumerate(records)]
    data = lines(one("Start"), one("Note"), *named)
    stored, checkpoint = {}, None
    for cut in line_ends(data)[1:]:
        source = Source("t.jsonl", BytesIO(data[:cut]), checkpoint=checkpoint)
        try:
            recordings = list(read_spelled(source))
        except StaleCheckpointError:
            recordings = list(read_spelled(source := Source("t.jsonl", BytesIO(data[:cut]))))
        stored |= {each.run.identity: each for each in recordings}
        checkpoint = source.checkpoint and source.checkpoint._replace(
            state=json.loads(json.dumps(source.checkpoint.state))
        )
    assert list(stored.values()) == read(data)
    assert sorted(record for each in stored.values() for record in each.records) == sorted(data.splitlines())


@pytest.mark.parametrize(
    ("rule", "fields", "usage", "faults"),
    [
        (OPENAI_CHAT, {"prompt_tokens": 9, "completion_tokens": 1}, Usage(9, 1, None, 0), 0),
        (OPENAI_CHAT, {"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 4}}, Usage(5, None, 4, 0), 1),
        (UsageRule("i", "o", further_output="t", cost="c"), {"i": "9", "o": 1, "t": 2, "c": 0}, Usage(9, 3), 0),
        (UsageRule("i", "o", cost="c"), {"c": 0.5}, Usage(cost=0.5), 0),
        (UsageRule("i", "o"), {"i": -1}, None, 1),
        (UsageRule("i", "o"), None, None, 0),
    ],
)
def test_one_rule_for_usage(rule, fields, usage, faults):
    counts = rule.read(fields)
    assert (counts.usage, len(counts.faults)) == (usage, faults)


def test_a_side_call_is_no_step():
    recording = run_of(one("Response", "Done"), one("Response", flags=Flag.SIDE_CALL))
    assert [event.step for event in shown(recording)] == [None, 1, None]
