"""What the readers pass on to pricing, and what is then said beside the cost."""

import csv

import pytest

from runtree.analysis.sessions import StatedCost, stated_cost
from runtree.cli.main import main
from runtree.model import Flag, Kind, Status, Totals, Usage
from tests.generate import codex
from tests.library import Library
from tests.unit.formats.claude_code.script import Script
from tests.unit.formats.codex.turns import read_turn
from tests.unit.formats.rollouts import check_growth, line_ends, of_kind, read

NOTHING = {"input_tokens": 0, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
MILLION = NOTHING | {"input_tokens": 1_000_000}


def claude(usage, model="claude-opus-4-8"):
    return Script().user("Go").answer(model=model, output=0, usage=usage)


@pytest.mark.parametrize(
    ("usage", "dollars", "low"),
    [
        (MILLION | {"speed": "standard", "service_tier": "standard", "inference_geo": "global"}, 5, 0),
        (MILLION | {"speed": "fast", "service_tier": "standard"}, 10, 0),
        (MILLION | {"service_tier": "batch"}, 2.5, 0),
        (MILLION | {"service_tier": "priority"}, 5, 1),
        (MILLION | {"inference_geo": "us"}, 5, 1),
        (
            NOTHING | {"cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}},
            0.0225,
            0,
        ),
    ],
)
def test_claude_code_tells_the_speed_tier_and_cache_lifetime(tmp_path, usage, dollars, low):
    total = Library(claude(usage).save(tmp_path)).stats()["total"]
    assert (total["cost"], total["lowEstimates"]) == (pytest.approx(dollars), low)


def test_codex_cache_writes_are_a_part_of_its_input():
    count = codex.count(1000, 1000, cached=300)
    count["payload"]["info"]["last_token_usage"]["cache_write_input_tokens"] = 500
    [call] = of_kind(read_turn(codex.answer("A"), count), Kind.MODEL)
    assert call.usage == Usage(200, 10, 300, 500)


def test_a_codex_tier_holds_until_the_settings_name_another():
    parts = [codex.meta("thread")]
    changes = [
        {},
        {"service_tier": "priority"},
        {"model": "gpt-5"},
        {"service_tier": None},
        {"service_tier": "default"},
    ]
    for number, settings in enumerate(changes, 1):
        parts += [
            codex.event("thread_settings_applied", thread_settings=settings),
            codex.turn(f"t{number}", "Go", number * 100),
        ]
    data = codex.as_lines(*parts)
    assert [of_kind(each, Kind.MODEL)[0].usage.tier for each in read(data)] == [
        None,
        "priority",
        "priority",
        None,
        None,
    ]
    check_growth(data, line_ends(data))


REQUEST = codex.record(
    "token_usage_record", response_id="r", usage=codex.tokens(900), thread_token_usage=codex.tokens(1000)
)
COMPACTED = codex.record("compacted", message="", compaction_response_id="r")
FIRST_CALL = [*codex.answer("A"), codex.count(100)]


@pytest.mark.parametrize(
    "records",
    [
        [REQUEST, COMPACTED, codex.count(100)],
        [COMPACTED, REQUEST],
        [REQUEST, REQUEST, COMPACTED],
        [REQUEST, codex.count(1000, 900), COMPACTED],
        [codex.count(1000, 900), REQUEST, COMPACTED],
    ],
)
def test_a_codex_compaction_request_counts_once(records):
    totals = Totals.of(read_turn(FIRST_CALL, records, codex.end()).events)
    assert (totals.model_calls, totals.input) == (2, 1000)


def test_a_codex_compaction_request_is_no_step_and_no_message():
    recording = read_turn(FIRST_CALL, REQUEST, COMPACTED, codex.end())
    (call, request), [compaction] = of_kind(recording, Kind.MODEL), of_kind(recording, Kind.COMPACTION)
    assert (request.preview, request.step, bool(request.flags & Flag.SIDE_CALL)) == ("Compaction request", None, True)
    assert (compaction.history_parent, recording.run.status) == (call.id, Status.DONE)


def test_the_last_stated_cost_is_the_sessions(tmp_path):
    script = Script().turn("a").aside("cost-state", totalCostUSD=1).turn("b").aside("cost-state", totalCostUSD=2)
    assert stated_cost(Library(script.save(tmp_path)).runs()) == StatedCost(2, is_low=False, later_runs=0)
    script.aside("cost-state", totalCostUSD=3, hasUnknownModelCost=True).turn("c")
    script.aside("cost-state", totalCostUSD=9, sessionId="origin").aside("cost-state", totalCostUSD=-1).turn("d")
    library = Library(script.save(tmp_path))
    assert stated_cost(library.runs()) == StatedCost(3, is_low=True, later_runs=2)
    assert library.stats()["sessions"][0]["statedCost"] == 3


@pytest.fixture
def short_session(tmp_path):
    """Its estimate is low, a subagent is missing, and it states a cost of its own."""
    script = (
        Script()
        .user("Go")
        .reply(
            {"type": "tool_use", "id": "call", "name": "Agent", "input": {"prompt": "Look"}},
            model="claude-haiku-4-5",
            output=0,
            usage=MILLION | {"speed": "fast"},
        )
    )
    script.result("call", toolUseResult={"agentId": "absent"}).aside("cost-state", totalCostUSD=7.5)
    return script.save(tmp_path)


def exported(source, target):
    out = source.with_name(f"export.{target}")
    assert main(["export", "--to", target, "-o", str(out), str(source)]) == 0
    return out.read_text(encoding="utf-8-sig")


def test_the_terminal_says_why_a_cost_is_short(short_session, capsys):
    assert main(["stats", str(short_session)]) == 0
    headings, session, _total, _estimate, low, missing = capsys.readouterr().out.splitlines()
    assert headings.endswith("Cost  Missing subagents  Stated cost")
    assert session.split()[-3:] == ["~$1.00+", "1", "$7.50"]
    assert low.startswith("+ The estimate is low for 1 call")
    assert missing == "+ The totals are partial: at least 1 subagent is missing."


def test_exports_say_why_a_cost_is_short(short_session):
    markdown, page = exported(short_session, "markdown"), exported(short_session, "html")
    for words in ("$1.00+", "low for 1 call", "1 subagent is missing", "its own cost as $7.50."):
        assert words in markdown
    assert "estimated · partial · low for 1 call · 1 subagent missing" in page
    assert "<b>$7.50</b>" in page
    [row] = csv.DictReader(exported(short_session, "csv").splitlines())
    assert (row["low_estimates"], row["missing_subagents"], row["stated_session_cost_usd"]) == ("1", "1", "7.5")


def test_the_claude_code_samples_come_to_their_list_price(samples):
    """The figure was worked out from the raw lines with `genai-prices` alone."""
    stats = Library(samples / "claude-code").stats()
    assert (stats["total"]["cost"], stats["total"]["lowEstimates"]) == (pytest.approx(44.7904, abs=1e-4), 0)
    assert [each["missingSubagents"] for each in stats["sessions"] if each["id"].startswith("2f7a33aa")] == [1]
