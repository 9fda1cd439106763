"""What Harbor's converters write under `extra`."""

import json

import pytest

from runtree.model import Kind, Usage
from tests.library import Library
from tests.unit.formats.test_atif import agent, calling, trajectory, user


@pytest.fixture
def load(tmp_path):
    def load(*steps, **fields):
        path = tmp_path / "trajectory.json"
        path.write_text(json.dumps(trajectory("main", *steps, **fields)))
        return Library(path)

    return load


def launching(agent_id):
    return calling(
        {"content": "Reported", "extra": {"tool_result_metadata": {"tool_use_result": {"agentId": agent_id}}}}
    )


def of(agent_id, step):
    return step | {"extra": {"is_sidechain": True, "agent_id": agent_id}}


def test_interleaved_subagents_are_runs_under_the_calls_that_launched_them(load):
    library = load(
        user(),
        launching("a"),
        of("a", user("Count the goats")),
        of("unclaimed", user("Warm up")),
        of("a", launching("b")),
        of("b", user("Count the kids")),
        of("b", agent("Two")),
        of("a", agent("Five")),
        agent("Five goats"),
    )
    parents = {row["id"]: row["parent"] for row in library.tree()}
    assert parents == {"main": None, "sidechain-a": "main", "sidechain-b": "sidechain-a", "sidechain-unclaimed": "main"}
    main, child = library.run("main"), library.run("sidechain-a")
    assert (main.totals.model_calls, child.totals.model_calls, child.title) == (2, 2, "Count the goats")
    assert [child.spawn_event] == [event.id for event in library.outline(main) if event.kind is Kind.SPAWN]


def test_a_subagent_alone_stays_one_run(load):
    assert [row["id"] for row in load(of("a", user()), of("a", agent())).tree()] == ["main"]


@pytest.mark.parametrize(
    ("extra", "failed"),
    [
        ({"tool_result_is_error": True}, 1),
        ({"tool_result_metadata": {"is_error": True}}, 1),
        ({"status": "FAILED"}, 1),
        ({"execution_status": "error"}, 1),
        ({"success": False}, 1),
        ({"tool_result_is_error": False, "status": "success", "success": True}, 0),
    ],
)
def test_failed_results(load, extra, failed):
    assert load(user(), calling({"content": "Hm", "extra": extra})).run("main").totals.failed_calls == failed


@pytest.mark.parametrize(
    ("name", "extra", "usage"),
    [
        ("codex", {"cache_write_input_tokens": 30}, Usage(10, 10, 60, 30)),
        ("kimi-cli", {"input_cache_creation": 30}, Usage(10, 10, 60, 30)),
        ("pi", {"cache_write_tokens": 30, "reasoning_tokens": 4}, Usage(10, 10, 60, 30)),
        ("opencode", {"cache_write_tokens": 30, "reasoning_tokens": 4}, Usage(40, 14, 60, 30)),
    ],
)
def test_cache_writes_and_reasoning(load, name, extra, usage):
    step = agent()
    step["metrics"]["extra"] = extra
    assert load(user(), step, agent={"name": name, "version": "1"}).run("main").totals.usage == usage


@pytest.mark.parametrize(
    ("version", "reasoning", "output"),
    [
        ("1.3.13", 4, 10),
        ("0.15.2", 4, 10),
        ("1.3.13", 11, 21),
        ("1.3.16", 4, 14),
        ("1.14.3", 4, 14),
        ("unknown", 4, 14),
    ],
)
def test_an_early_opencodes_output_already_includes_reasoning(load, version, reasoning, output):
    step = agent()
    step["metrics"]["extra"] = {"reasoning_tokens": reasoning}
    assert load(user(), step, agent={"name": "opencode", "version": version}).run("main").totals.output == output


def test_claude_codes_one_hour_writes_and_fast_mode(load):
    step, writes = agent(), {"cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_1h_input_tokens": 20}}
    step["metrics"]["extra"] = writes | {"speed": "fast", "service_tier": "standard"}
    library = load(user(), step)
    assert library.outline(library.run("main"))[-1].usage == Usage(10, 10, 60, 30, cache_write_1h=20, tier="fast")


def test_cursors_cache_writes_are_in_the_final_metrics(load):
    final = {"total_prompt_tokens": 100, "extra": {"usage_totals": {"cacheWriteTokens": 30}}}
    assert load(user(), agent(metrics=None), final_metrics=final).run("main").totals.usage == Usage(70, cache_write=30)
