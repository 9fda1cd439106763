"""What holds for Codex and harness files however they are cut, ordered or damaged."""

from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree import formats
from runtree.formats.source import Source
from tests.generate import codex, harness
from tests.generate.codex import as_lines, uuid7
from tests.unit.formats.rollouts import blocks, check_growth, line_ends, mutate, read

ROOT, FORK = uuid7(0), uuid7(100)
WORK = [
    codex.item("reasoning", summary=[{"text": "Hm"}]),
    codex.call("a", command=["bash", "-lc", "ls"]),
    codex.event("exec_command_end", call_id="a", exit_code=1, duration={"secs": 1, "nanos": 0}),
    codex.output("a", [{"text": "Exit code: 1"}, {"image_url": codex.IMAGE}]),
    codex.event("patch_apply_end", call_id="p", changes={"a.py": {"unified_diff": "+x"}}),
    codex.event("mcp_tool_call_end", call_id="m", invocation={"tool": "t"}, result={"Ok": {"content": []}}),
    *codex.spawn("b", "child"),
    codex.completed("SubAgentActivity", kind="started", id="b", agent_thread_id="child"),
    codex.record("token_usage_record", usage=codex.tokens(50)),
    codex.count(150, rate_limits={"rate_limit_reached_type": "primary"}),
    *codex.compaction(150, 20, kept=["A"]),
]
TURNS = [
    *codex.turn(uuid7(1), "A", 100),
    *codex.turn(uuid7(2), "B", 200, WORK),
    codex.event("thread_rolled_back", num_turns=1),
    *codex.start(uuid7(3)),
    *codex.prompt("Never finished"),
]
UNDECLARED = [*codex.prompt("A"), *WORK, *codex.answer("B"), codex.count(200), *codex.prompt("C"), codex.count(300)]
OWN = [*codex.turn(uuid7(101), "F", 300), *codex.start(uuid7(102)), codex.end(error={"message": "Boom"})]
RUNS = [
    *harness.start("one"),
    *harness.model("", ("a", "task", {"prompt": "Look"}), ("b", "edit", {"edits": [{"oldText": "x"}]})),
    harness.started("a", span=harness.span("sa", "one")),
    harness.finished("b", isError=True, result={"error": {"message": "No"}}),
    *harness.start("two"),
    harness.repair("a"),
    *harness.model("Done"),
    codex.item("compaction_summary", content="So far"),
    harness.event("history_compacted", tokenUsageBeforeCompaction={"totalTokens": 9000}),
    harness.succeeded(),
    *harness.start("three"),
    *harness.request(),
    harness.event("run_failed", error="Boom"),
]
FILES = {
    "turns": as_lines(codex.meta(ROOT), TURNS, OWN),
    "no turn events": as_lines(codex.meta(ROOT), UNDECLARED),
    "oldest": as_lines(
        {"id": ROOT, "timestamp": "2025-08-01T00:00:00Z", "instructions": None},
        [record["payload"] for record in [*UNDECLARED, *codex.answer("D")] if record["type"] == "response_item"],
    ),
    "fork": as_lines(codex.meta(FORK, forked_from_id=ROOT), codex.meta(ROOT), UNDECLARED, TURNS, OWN),
    "paginated": as_lines(
        codex.child_meta(FORK, ROOT, subagent_history_start_ordinal=len(TURNS) + 1),
        TURNS,
        codex.record("world_state"),
        OWN,
        first_ordinal=0,
    ),
    "harness": as_lines(harness.meta("one", "top", "call"), RUNS),
}
each_file = pytest.mark.parametrize("data", FILES.values(), ids=FILES)


@each_file
def test_a_file_that_grows_line_by_line_is_read_on_from_its_last_run(data):
    checkpoint = check_growth(data, line_ends(data))
    assert data[checkpoint.offset :].splitlines() == read(data)[-1].records


@given(st.data())
def test_growth_from_any_byte(choices):
    data = FILES[choices.draw(st.sampled_from(list(FILES)))]
    check_growth(data, choices.draw(st.lists(st.integers(0, len(data)), max_size=4)))


@given(st.data())
def test_growth_of_records_in_any_order(choices):
    headers = [codex.meta(ROOT), codex.meta(FORK, forked_from_id=ROOT), harness.meta("one")]
    header = choices.draw(st.sampled_from(headers))
    pool = RUNS if header is headers[-1] else TURNS + OWN
    positions = choices.draw(st.lists(st.sampled_from(range(len(pool))), unique=True, min_size=8, max_size=20))
    data = as_lines(header, [pool[position] for position in positions])
    check_growth(data, line_ends(data))


@each_file
def test_every_line_is_kept_unchanged_in_exactly_one_run(data):
    assert sorted(record for recording in read(data) for record in recording.records) == sorted(data.splitlines())


@each_file
def test_a_run_is_given_before_the_rest_is_read(data):
    source = Source("rollout.jsonl", BytesIO(data))
    next(iter(formats.detect(source).read(source)))
    assert source.stream.tell() < len(data)


@each_file
@given(st.data())
def test_fields_of_the_wrong_type_lose_no_record(data, choices):
    """`read` checks that each record is reachable from an event."""
    for recording in read(mutate(data, choices.draw)):
        assert isinstance(recording.run.title, str)
        for event in recording.events:
            assert all(isinstance(block.text, str) for block in blocks(recording, event))


@pytest.mark.parametrize("format_name", ["codex", "harness"])
def test_growth_of_the_samples(samples, format_name):
    for path in (samples / format_name).rglob("*.jsonl"):
        data = path.read_bytes()
        check_growth(data, [len(data) // 3, len(data) * 2 // 3])
