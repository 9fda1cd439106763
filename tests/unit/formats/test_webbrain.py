import copy
import io
import json
from dataclasses import replace

import pytest

from runtree import formats
from runtree.formats import webbrain
from runtree.formats.source import InputError, Source
from runtree.model import Flag, FullRun, Kind, Lineage, Part, Status, Totals, Usage
from tests.generate.webbrain import (
    PIXEL,
    START,
    call,
    document,
    error,
    event,
    long_run,
    note,
    request,
    response,
    run,
    screenshot,
    store,
    tool,
)


def read_file(file):
    source = Source("trace.json", io.BytesIO(file if isinstance(file, bytes) else json.dumps(file, indent=2).encode()))
    assert formats.detect(source) is webbrain.FORMAT
    return list(webbrain.FORMAT.read(source)), source.problems


def read(entry):
    (recording,), problems = read_file(document([entry]))
    assert problems == []
    return recording


def events(*recorded, **fields):
    return read(run("a", events=recorded, **fields)).events[1:]


def full(recording):
    records = [json.loads(record) for record in recording.records]
    contents = [formats.content(recording.run, e, [records[i] for i in e.records]) for e in recording.events]
    return FullRun(recording.run, Lineage.ROOT, None, 0, recording.events, contents, recording.records)


def export(*files):
    return json.loads(b"".join(webbrain.write([full(each) for file in files for each in read_file(file)[0]])))


def test_a_run_record():
    found = read(run(" b ", "s", "a", parentSessionId="t", tabUrl="https://me:pw@shop.example/x?y")).run
    assert (found.id, found.session, found.parent_id, found.parent_session) == ("b", "s", "a", "t")
    assert (found.title, found.model, found.project, found.links) == ("Task b", "demo-7b", "shop.example", None)


@pytest.mark.parametrize(
    ("word", "status"),
    [
        ("running", Status.RUNNING),
        (None, Status.DONE),
        ("max_steps", Status.FAILED),
        ("failed", Status.FAILED),
        ("cancelled", Status.INTERRUPTED),
        ("something_new", Status.UNKNOWN),
    ],
)
def test_status(word, status):
    found = read(run("a", status=word, events=[tool(ok=False)])).run
    assert (found.status, found.status_word) == (status, word or "")


def test_an_old_run_that_looped_is_not_done():
    assert read(run("a", events=[error(phase="loop")])).run.status_word == "loop_stopped"


def test_a_request_and_its_response_are_one_call_with_its_tools_under_it():
    model, click, oldest = events(*call(1, "Looking", cost=0.5), tool(), tool(step=None))
    assert (model.kind, model.records, model.preview, model.duration) == (Kind.MODEL, (2, 3), "Looking", 1000)
    assert model.usage == Usage(100, 10, cost=0.5)
    assert (click.span_parent, click.started_at, click.duration) == (model.id, model.ended_at, 200)
    assert (oldest.step, oldest.span_parent, oldest.history_parent) == (1, model.id, click.id)


def test_a_retried_request_is_counted_once():
    found = events(request(), note("llm_retry", 1, code="RATE_LIMIT"), *call())
    assert found[1].flags & Flag.RATE_LIMITED
    assert (Totals.of(found).model_calls, Totals.of(found).retries, found[0].ended_at) == (1, 1, None)
    assert events(request(), status="running")[0].status is Status.RUNNING


def test_marks_keep_their_step_and_failure():
    step, turn = events(event("step_end", 3, ok=False, code="QUOTA"), event("turn_end", 3, status="max_steps"))
    assert (step.kind, step.step, step.status, step.error) == (Kind.MARK, 3, Status.FAILED, "QUOTA")
    assert (turn.step, turn.status, turn.flags & Flag.LIMIT_REACHED) == (None, Status.FAILED, Flag.LIMIT_REACHED)


def cut(head):
    return {"_truncated": True, "length": 300_000, "head": head}


@pytest.mark.parametrize(
    ("data", "status", "cause"),
    [
        ({"result": None}, Status.FAILED, "No result was recorded"),
        ({"result": {"error": {"message": "gone"}}}, Status.FAILED, "gone"),
        ({"result": ""}, Status.DONE, ""),
        ({"result": None, "resultStatus": "success"}, Status.DONE, ""),
        ({"result": None, "resultStatus": "unknown"}, Status.UNKNOWN, ""),
        ({"result": None, "resultStatus": "error", "resultErrorCode": "TOOL_TIMEOUT"}, Status.FAILED, "TOOL_TIMEOUT"),
        ({"result": cut("…"), "outcome": {"success": False, "error": "covered"}}, Status.FAILED, "covered"),
        ({"result": cut("(per-run lossless budget reached)") | {"success": False}}, Status.FAILED, "The call failed"),
        ({"result": cut('{"success":false,"error":"covered","page":"…')}, Status.FAILED, "covered"),
        ({"result": cut('{"url":"x","error":"too lo')}, Status.FAILED, "too lo"),
        ({"result": cut('{"success":true,"rows":[{"success":false,"error":"theirs"')}, Status.DONE, ""),
    ],
)
def test_tool_verdicts(data, status, cause):
    (found,) = events(tool(**data))
    assert (found.status, found.error) == (status, cause)


def test_actions_lie_inside_their_batch():
    model, action, batch = events(response(), tool(batch={"parentId": "c", "index": 0}), tool("browser_batch"))
    assert (action.span_parent, batch.span_parent) == (batch.id, model.id)


@pytest.mark.parametrize(
    ("reported", "usage"),
    [
        (None, None),
        ({"prompt_tokens": "12", "completion_tokens": 3, "cost": 0}, Usage(12, 3)),
        ({"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 80}}, Usage(20, None, 80)),
        ({"input_tokens": 100, "output_tokens": 3, "prompt_cache_hit_tokens": 80}, Usage(20, 3, 80)),
        ({"input_tokens": 100, "cache_read_input_tokens": 80}, Usage(100, None, 80)),
    ],
)
def test_usage(reported, usage):
    assert events(response(usage=reported))[0].usage == usage


def test_side_calls_are_counted():
    helper = note("system_one", decision="usage", usage={"prompt_tokens": 7}, estimatedCostUsd=0.25, latencyMs=5)
    found = events(helper, event("vision_sub_call", model="eye", description="A cart"))
    assert all(each.flags & Flag.SIDE_CALL for each in found)
    assert (Totals.of(found).model_calls, Totals.of(found).input, Totals.of(found).cost) == (2, 7, 0.25)


def test_events_go_by_seq_and_repeats_keep_apart():
    entry = run("a", events=[tool("c"), tool("b"), tool("a"), tool("again")])
    for each, seq in zip(entry["events"], [None, "10", 9, 10], strict=True):
        each["seq"] = seq
    found = read(entry).events
    assert [each.name for each in found] == ["task", "a", "b", "again", "c"]
    assert len({each.id for each in found}) == 5


def test_content():
    messages = [{"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url"}]}]
    recorded = [request(messages=messages), response(), tool(result=cut("Some")), screenshot(), event("new", a="b")]
    recording = read(run("a", events=recorded, finalContent="Bought"))
    assert [[(block.part, block.text) for block in blocks] for blocks in full(recording).contents] == [
        [(Part.PROMPT, "Task a")],
        [(Part.CONTEXT, "Hi\n[image_url]")],
        [
            (Part.ARGUMENTS, "{}"),
            (Part.RESULT, "Some"),
            (Part.NOTE, "WebBrain cut this short; its full length was 300,000."),
        ],
        [(Part.IMAGE, PIXEL)],
        [(Part.NOTE, '{"step": null, "a": "b"}')],
        [(Part.ANSWER, "Bought")],
    ]
    assert (recording.events[4].kind, recording.run.answer_event) == (Kind.UNKNOWN, recording.events[-1].id)
    assert {i for each in recording.events for i in each.records} == set(range(len(recording.records)))


def test_an_answer_that_a_response_holds_is_not_repeated():
    recording = read(run("a", events=call(1, "Bought"), finalContent="Bought"))
    assert (len(recording.events), recording.run.answer_event) == (2, recording.events[1].id)


STATED = {"stepCount": 9, "llmResponseCount": 9, "totalInputTokens": 900, "totalOutputTokens": 90, "totalCost": 0}


def test_a_finished_run_whose_events_were_dropped_keeps_its_totals():
    found = read(run("a", events=call(9), **STATED)).run
    assert found.totals_stated
    assert (found.totals.steps, found.totals.model_calls, found.totals.usage) == (9, 9, Usage(900, 90))


@pytest.mark.parametrize(
    "fields", [{"status": "running", **STATED}, {"totalInputTokens": 0}, {"totalInputTokens": 100}]
)
def test_other_runs_take_totals_from_events(fields):
    assert not read(run("a", events=call(), **fields)).run.totals_stated


def test_a_repaired_run_ends_when_it_died():
    later = START + 10**9
    repair = error(phase="repair", code="SERVICE_WORKER_EVICTED") | {"ts": later}
    found = read(run("a", events=[*call(), repair], status="error", repairedBy="service-worker-eviction", stepCount=5))
    assert (found.run.duration, found.run.status, found.run.totals_stated) == (1010, Status.FAILED, False)
    assert found.events[-1].flags & Flag.REPAIRED


def test_copies_of_a_run_are_ordered_by_what_they_hold():
    work = [*call(1, "Signing in"), tool(args={"password": "hunter2"}), screenshot()]
    finished = run("a", events=work, finalContent="In")
    masked = json.loads(json.dumps(finished).replace("hunter2", "[redacted]"))
    reduced = copy.deepcopy(finished)
    del reduced["run"]["userMessage"], reduced["run"]["finalContent"], reduced["events"][:2]
    reduced["events"][0]["data"] = {"step": 1, "name": "click", "resultStatus": "success"}
    whole = read(finished)
    for poorer in map(read, (run("a", events=work[:2], status="running"), masked, reduced)):
        assert poorer.run.identity == whole.run.identity
        assert set(poorer.marks) < set(whole.marks)
    for old, new in [("hunter2", "other"), ('"done"', '"error"'), ("Task a", "Task b"), (": 100,", ": 101,")]:
        other = set(read(json.loads(json.dumps(finished).replace(old, new))).marks)
        assert other - set(whole.marks) and set(whole.marks) - other


def test_identity():
    entries = [run("a"), run("a", "t"), run("a", started=START + 1), run(None), run(None, model="m")]
    assert len({read(entry).run.identity for entry in entries}) == len(entries)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (document([run("a")], schema="webbrain-trace/2"), "'webbrain-trace/2'.*newer Runtree"),
        (document([run("a")], schema="sincetoggle-trace/1"), "only 'webbrain-trace/1'"),
        (document([run("a", traceFormatVersion="2")], standalone=True), "version 2 is newer"),
        (document([]), "no runs"),
    ],
)
def test_refusals(file, cause):
    with pytest.raises(InputError, match=cause):
        read_file(file)


def test_bad_parts_of_a_bundle_are_reported_and_the_rest_kept():
    good = run("a", started="last week", events=[response(input="many")], traceFormatVersion="odd")
    good["events"].append(7)
    recordings, problems = read_file(document([good, run("b", traceFormatVersion=2), {"run": {}}]) | {"x": 1})
    assert [each.run.id for each in recordings] == ["a", None]
    assert problems == [
        "run a: startedAt is not a time: 'last week'",
        "run a: event 1: prompt_tokens is not a number of 0 or more: 'many'",
        "run a: event 2 is not an object, and was left out",
        "run without an id: there is no list of events",
        "run 2: trace format version 2 is newer than 1; it needs a newer Runtree",
    ]


@pytest.mark.parametrize("standalone", [True, False])
def test_what_came_in_goes_out(standalone):
    entry = run("a", events=[*call(1, "\ud83d"), screenshot(), event("new", x=[1])], future={"a": None}) | {"tag": 1}
    file = document([entry], standalone, feedbackOmissions=["Cut."])
    assert export(file) == file


def test_several_files_share_one_envelope():
    older = document([run("a")], standalone=True, feedbackOmissions=["One."], only="here")
    newer = document([run("b")], exportedAt=START + 1, feedbackOmissions=["Two."])
    assert export(newer, older) == newer | {
        "runs": [run("b"), run("a")],
        "only": "here",
        "feedbackOmissions": ["One.", "Two."],
    }


def test_a_run_of_another_format_keeps_its_lineage_and_totals():
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "cached_tokens": 60, "cost": 0.5}
    work = [response(1, "Hm", usage=usage), tool(ok=False), error(), screenshot()]
    original = full(read(run("b", parent="a", events=work, status="error", finalContent="No")))
    totals = Totals.of(original.events)
    foreign = replace(original, run=replace(original.run, source="other", totals=totals), records=[])
    (back,), problems = read_file(b"".join(webbrain.write([foreign])))
    assert (back.run.id, back.run.parent_id, back.run.status, back.run.title) == ("b", "a", Status.FAILED, "Task b")
    assert (Totals.of(back.events), back.run.totals_stated, problems) == (totals, False, [])


def test_generators():
    assert store(50) == store(50)
    assert any(each.run.parent_id for each in read_file(document(store(50)))[0])
    assert len(read(long_run(200)).events) == 201


def test_samples_match_their_own_totals_and_go_out_intact(samples):
    paths = list((samples / "webbrain").glob("*.json"))
    assert paths
    for path in paths:
        file = json.loads(path.read_bytes())
        (recording,), problems = read_file(file)
        totals = Totals.of(recording.events)
        assert (totals.input, totals.output) == (file["run"]["totalInputTokens"], file["run"]["totalOutputTokens"])
        assert (problems, recording.run.totals_stated, export(file)) == ([], False, file)
