"""Which runs a trace makes, and how its spans are counted."""

import json
from itertools import permutations

import pytest

from runtree.formats.otlp import reader
from runtree.model import Flag, Kind, Part, Status
from tests.generate.otlp import (
    agent,
    chat,
    generate,
    key_values,
    point,
    run_id,
    span,
    span_id,
    tool,
    trace_id,
    write,
)
from tests.library import Library


@pytest.fixture
def load(tmp_path):
    return lambda *spans: Library(write(tmp_path / "trace.jsonl", list(spans)))


def shape(library):
    return [(row["id"], row["lineage"], row["depth"]) for row in library.tree()]


def events(library):
    return {event.id: event for run in library.runs() for event in library.outline(run)}


def tokens(library):
    total = library.stats()["total"]
    return total["modelCalls"], total["input"], total["output"]


def flagged(library, flag):
    return {int(event.id, 16) for event in events(library).values() if event.flags & flag}


def test_the_samples_match_what_is_expected(samples):
    for name, expected in json.loads((samples / "otlp/expected.json").read_text()).items():
        library = Library(samples / "otlp" / name)
        spans = [event for event in events(library).values() if "/" not in event.id]
        total = library.stats()["total"]
        assert library.report.problems == []
        assert {
            "spans": len(spans),
            "traces": len({run.pool for run in library.runs()}),
            "parent_absent": len(flagged(library, Flag.PARENT_ABSENT)),
            "llm_spans": sum(event.kind is Kind.MODEL for event in spans),
            "llm_calls": total["modelCalls"],
            "tool_spans": sum(event.is_tool_call for event in spans),
            "input_tokens": total["input"] + total["cacheRead"] + total["cacheWrite"],
            "output_tokens": total["output"],
        }.items() <= expected.items(), name


def test_top_spans_and_agent_spans_are_runs(load):
    library = load(span(1), agent(2, 1), tool(3, 2), span(4, 3), agent(5, 4), chat(6, 5))
    assert shape(library) == [(run_id(1), "root", 0), (run_id(2), "attached", 1), (run_id(5), "attached", 2)]
    assert library.run(run_id(5)).spawn_event == span_id(3)
    outline = library.outline(library.run(run_id(2)))
    assert [(event.kind, event.span_parent) for event in outline] == [
        (Kind.SPAN, None),
        (Kind.SPAWN, span_id(2)),
        (Kind.SPAN, span_id(3)),
    ]


def test_a_plain_trace_keeps_its_names_times_attributes_and_events(load):
    query = span(2, 1, {"db.query.text": "SELECT 1"}, name="query", events=[point("cache miss", {"key": "k"}, at=22)])
    library = load(span(1, name="GET /cart", lasts=50), query)
    [run] = library.runs()
    assert (run.title, run.project, run.session, run.duration) == ("GET /cart", "shop", trace_id(), 50)
    _, query, miss = library.outline(run)
    assert (query.name, query.preview, query.duration) == ("query", "SELECT 1", 5)
    assert (miss.name, miss.span_parent, miss.started_at) == ("cache miss", query.id, query.started_at + 2)
    assert [block.value for block in library.content(run, miss)] == [{"key": "k"}]


def test_the_session_may_be_on_any_span_and_the_topmost_decides(load):
    library = load(span(1), span(2, 1, {"session.id": "outer"}), agent(3, 2, {"gen_ai.conversation.id": "inner"}))
    assert {run.session for run in library.runs()} == {"outer"}


def test_two_roots_of_one_trace_keep_their_own_sessions(load):
    library = load(agent(1, None, {"session.id": "a"}), agent(2, None, {"session.id": "b"}))
    assert {run.id: run.session for run in library.runs()} == {run_id(1): "a", run_id(2): "b"}


@pytest.mark.parametrize(("relation", "state"), [("child_of", "cross-session-parent"), ("follows_from", "root")])
def test_a_link_is_a_parent_only_where_it_says_so(load, relation, state):
    link = {"traceId": trace_id(), "spanId": span_id(1), "attributes": key_values({"opentracing.ref_type": relation})}
    assert shape(load(agent(1), agent(2, trace=2, links=[link])))[0] == (run_id(2, trace=2), state, 0)


def test_strays_join_the_one_root(load):
    library = load(span(1), span(2, 90), span(3, 2), span(4, 91))
    assert shape(library) == [(run_id(1), "root", 0)]
    assert flagged(library, Flag.PARENT_ABSENT) == {2, 4}


def test_without_a_root_strays_stay_together_under_their_trace(load):
    library = load(*(tool(number, 100 + number) for number in range(1, 40)), agent(50, 99, {"session.id": "s"}))
    assert shape(library) == [(trace_id(), "missing-parent", 0), (run_id(50), "missing-parent", 0)]
    assert {run.session for run in library.runs()} == {"s"}
    assert library.stats()["total"]["toolCalls"] == 39


def test_a_cycle_is_cut_at_its_earliest_span(load):
    library = load(span(1), span(2, 4, start=90), span(3, 2), span(4, 3), span(5, 5))
    assert flagged(library, Flag.PARENT_ABSENT) == {3, 5}
    assert len(events(library)) == 5


def test_a_cycle_of_agents_is_marked_in_the_tree(load):
    library = load(agent(1, 2), agent(2, 1), agent(3, 2))
    assert shape(library) == [(run_id(1), "cycle", 0), (run_id(2), "cycle", 0), (run_id(3), "attached", 1)]


def test_a_repeated_span_counts_once_and_a_differing_copy_is_kept(load):
    call = chat(2, 1, tokens=(10, 1))
    library = load(agent(1), call, call, chat(2, 1, tokens=(10, 7), lasts=9))
    assert tokens(library) == (1, 10, 7)
    assert len(events(library)[span_id(2)].records) == 2
    assert [problem.cause for problem in library.report.problems] == ["exact repeats of a span, which is kept once: 1"]


def test_spans_with_no_id_or_unreadable_numbers_are_kept_and_reported(load):
    odd = chat(3, 1, {"gen_ai.usage.input_tokens": "many"}, startTimeUnixNano="noon")
    library = load(span(1), tool(2, 1, spanId=None), tool(2, 1, spanId="0" * 16), odd)
    assert len(events(library)) == 4
    assert {problem.cause for problem in library.report.problems} == {
        "spans with no id, which were given one: 2",
        "spans whose gen_ai.usage.input_tokens could not be read: 1",
        "spans whose startTimeUnixNano could not be read: 1",
    }


def test_a_trace_spread_over_imports_ends_the_same_in_any_order(tmp_path):
    parts = [
        [chat(4, 3, tokens=(5, 1)), tool(2, 1)],
        [agent(3, 2, tokens=(5, 1))],
        [span(1, None, {"session.id": "s"})],
    ]
    files = [write(tmp_path / f"{number}.jsonl", part) for number, part in enumerate(parts)]
    whole = Library(write(tmp_path / "whole.jsonl", *parts))
    for order in permutations(files):
        library = Library()
        for file in order:
            library.add(file)
        assert (library.tree(), library.stats(), events(library)) == (whole.tree(), whole.stats(), events(whole))
    report = library.add(tmp_path / "whole.jsonl")
    assert (report.added, report.updated, report.unchanged) == (0, 0, 2)


def test_a_long_file_is_read_in_portions_with_the_same_result(tmp_path, monkeypatch):
    traces = [1, 2, 1, 2, 2, 3, 1, 3, 3, 1, 2]
    calls = [[chat(10 + at, 1, tokens=(at, 1), trace=trace)] for at, trace in enumerate(traces)]
    file = write(tmp_path / "long.jsonl", *calls, [agent(1, trace=trace) for trace in (1, 2, 3)])
    whole = Library(file)
    for size in (1, 1000, 2000):
        monkeypatch.setattr(reader, "PORTION_BYTES", size)
        library = Library(file)
        assert (library.tree(), library.stats()) == (whole.tree(), whole.stats())


def test_a_chain_of_5000_spans_needs_no_recursion(load):
    assert tokens(load(*(span(n, n - 1) for n in range(1, 5000)), chat(5000, 4999, tokens=(3, 2)))) == (1, 3, 2)


def test_every_generated_span_is_stored_and_reachable(tmp_path):
    runs = Library(generate(tmp_path / "many.jsonl", 700)).full_runs()
    assert sum(len(full.records) for full in runs) == 700
    for full in runs:
        assert {at for event in full.events for at in event.records} == set(range(len(full.records)))


class TestCountingOnce:
    def test_an_agents_sum_is_left_out(self, load):
        library = load(agent(1, tokens=(30, 3)), chat(2, 1, tokens=(10, 1)), chat(3, 1, tokens=(20, 2)))
        assert (tokens(library), flagged(library, Flag.USAGE_REPEATED)) == ((2, 30, 3), {1})

    def test_an_agents_usage_counts_where_no_call_reports_any(self, load):
        assert tokens(load(agent(1, tokens=(30, 3)), chat(2, 1))) == (1, 30, 3)

    def test_usage_that_is_marked_as_a_runs_own_counts(self, load):
        own = [agent(n, n - 1, {"webbrain.run.id": f"run_{n}"}, tokens=(10, 1)) for n in (1, 2)]
        assert tokens(load(*own)) == (0, 20, 2)

    def test_nested_spans_of_one_call_count_once(self, load):
        library = load(chat(1, tokens=(10, 1)), span(2, 1), chat(3, 2, tokens=(10, 1)))
        assert (tokens(library), flagged(library, Flag.USAGE_REPEATED)) == ((1, 10, 1), {1})

    def test_the_outer_span_is_the_call_where_only_it_has_usage(self, load):
        library = load(chat(1, tokens=(10, 1)), chat(2, 1), chat(3, 2))
        assert (tokens(library), library.runs()[0].totals.unmetered_calls) == ((1, 10, 1), 0)

    def test_a_call_keeps_its_usage_when_a_tool_runs_inside_it(self, load):
        assert tokens(load(chat(1, tokens=(10, 1)), tool(2, 1), chat(3, 2, tokens=(5, 2)))) == (2, 15, 3)

    @pytest.mark.parametrize(("start", "expected"), [(21, (1, 10, 1)), (40, (2, 20, 2))])
    def test_siblings_are_one_call_if_they_share_a_response_and_overlap(self, load, start, expected):
        same = {"attributes": {"gen_ai.response.id": "r"}, "tokens": (10, 1)}
        assert tokens(load(span(1), chat(2, 1, **same), chat(3, 1, **same, start=start))) == expected

    def test_nested_spans_of_one_tool_count_once(self, load):
        assert load(tool(1), tool(2, 1), tool(3, 2, name="other")).stats()["total"]["toolCalls"] == 2

    def test_missing_usage_is_unknown(self, load):
        assert load(chat(1)).runs()[0].totals.input is None


def test_steps_task_answer_and_inferred_history(load):
    library = load(agent(1), chat(2, 1, asked="Find it"), tool(3, 1), tool(4, 1), chat(5, 1, says="Found"))
    [run] = library.runs()
    _, task, *calls = library.outline(run)
    assert (run.title, run.task_event, run.answer_event) == ("Find it", task.id, span_id(5))
    assert [(block.part, block.text) for block in library.content(run, task)] == [(Part.PROMPT, "Find it")]
    assert [call.step for call in calls] == [1, 1, 1, 2]
    assert [call.history_parent for call in calls] == [task.id, span_id(2), span_id(3), span_id(4)]
    assert all(call.flags & Flag.HISTORY_PARENT_INFERRED for call in calls)


def test_a_model_call_inside_a_tool_counts_but_is_no_step_and_no_answer(load):
    library = load(agent(1), chat(2, 1, says="Looking"), tool(3, 1), chat(4, 3, tokens=(5, 1), says="A summary"))
    [run] = library.runs()
    assert (run.totals.steps, run.answer_event, tokens(library)) == (1, span_id(2), (2, 5, 1))
    assert flagged(library, Flag.SIDE_CALL) == {4}


def test_an_agents_own_input_and_output_are_its_task_and_answer(load):
    library = load(agent(1, None, {"input.value": "Plan", "output.value": "Planned"}), chat(2, 1, asked="Long prompt"))
    [run] = library.runs()
    answer = events(library)[run.answer_event]
    assert run.title == "Plan"
    assert [(block.part, block.text) for block in library.content(run, answer)] == [(Part.ANSWER, "Planned")]


def test_a_failed_tool_says_why_and_does_not_fail_its_run(load):
    thrown = point("exception", {"exception.type": "KeyError", "exception.message": "x", "exception.stacktrace": "at"})
    library = load(agent(1), tool(2, 1, status={"code": 2}, events=[thrown]), agent(3, None, {"error.type": "timeout"}))
    assert [(run.status, run.totals.failed_calls) for run in library.runs()] == [(Status.DONE, 1), (Status.FAILED, 0)]
    assert [event.error for event in events(library).values()] == ["", "KeyError: x", "timeout"]
