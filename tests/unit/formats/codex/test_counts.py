"""Codex's model calls, which are inferred from token counts, and its compactions."""

import json

import pytest

from runtree.model import Kind, Part, Totals, Usage
from tests.generate.codex import (
    answer,
    as_lines,
    call,
    compaction,
    count,
    end,
    event,
    meta,
    output,
    record,
    start,
    tokens,
    turn,
)
from tests.unit.formats.codex.turns import read_turn
from tests.unit.formats.rollouts import of_kind, read, said


def test_a_call_counts_when_the_running_total_changes():
    counts = [event("token_count", info=None), count(5000, 100, cached=60), count(5000, 100, cached=60)]
    recording = read_turn(answer("A"), counts, answer("B"), count(40, 40))
    assert [event.usage for event in of_kind(recording, Kind.MODEL)] == [Usage(40, 10, 60, 0), Usage(40, 10, 0, 0)]


def test_a_total_that_the_next_turn_repeats_is_no_call():
    _, second = read(as_lines(meta("thread"), turn("one", "A", 100), turn("two", "B", 200, [count(100)])))
    assert Totals.of(second.events).model_calls == 1


@pytest.mark.parametrize("counts", [[count(100)], []])
def test_a_usage_record_counts_only_where_no_token_count_does(counts):
    usage = record("token_usage_record", response_id="r", usage=tokens(100), thread_token_usage=tokens(100))
    totals = Totals.of(read_turn(answer("A"), usage, counts, end()).events)
    assert (totals.model_calls, totals.input) == (1, 100)


def test_the_model_can_change_between_turns():
    data = as_lines(meta("thread"), turn("one", "A", 100), start("two", "gpt-5-mini"), answer("B"), count(200))
    assert [of_kind(recording, Kind.MODEL)[0].name for recording in read(data)] == ["gpt-5", "gpt-5-mini"]


def test_a_compaction_is_one_event_and_no_call():
    work = [call("a"), output("a"), count(9100, 9000), *compaction(9100, 700, kept=["A", "C"], summary="So far")]
    first, _, last = read(
        as_lines(meta("t"), turn("1st", "A", 50), turn("2nd", "B", 100), turn("3rd", "C", 9200, work))
    )
    [compacted] = of_kind(last, Kind.COMPACTION)
    assert (compacted.tokens_before, compacted.tokens_after) == (9010, 700)
    assert compacted.kept == [first.run.task_event, last.run.task_event]
    assert said(last, compacted) == [(Part.SUMMARY, "So far")]
    assert (Totals.of(last.events).model_calls, len(of_kind(last, Kind.PROMPT))) == (2, 1)
    assert of_kind(last, Kind.MODEL)[1].history_parent == compacted.id


def test_a_manual_compaction_is_a_run_with_no_prompt():
    _, second = read(as_lines(meta("thread"), turn("one", "A", 100), start("two"), compaction(100, 30), end()))
    assert (second.run.title, second.run.task_event) == ("Compaction", None)
    assert of_kind(second, Kind.COMPACTION)[0].tokens_before == 110


def test_a_count_that_tells_only_the_size_is_no_call_when_its_numbers_are_text():
    size = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 30}
    info = json.loads(json.dumps({"total_token_usage": size, "last_token_usage": size}), parse_int=str)
    recording = read_turn(
        answer("A"), count(100), record("compacted", message="So far"), event("token_count", info=info)
    )
    assert Totals.of(recording.events).model_calls == 1
    assert of_kind(recording, Kind.COMPACTION)[0].tokens_after == 30


def test_a_call_has_the_same_key_in_a_copy_whose_numbers_have_a_decimal_point():
    original = as_lines(meta("thread"), start("turn"), answer("A"), count(100))
    copy = "\n".join(json.dumps(json.loads(line, parse_int=float)) for line in original.splitlines()).encode()
    [first], [second] = (of_kind(read(data)[0], Kind.MODEL) for data in (original, copy))
    assert first.call_key == second.call_key is not None
