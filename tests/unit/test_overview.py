"""The overview: its sums through every kind of write, and what its marks lead to."""

import asyncio
import html
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtree.analysis.filters import Filter
from runtree.analysis.overview.answers import Question, answer
from runtree.analysis.overview.messages import pattern_of
from runtree.analysis.overview.rollups import roll_up
from runtree.analysis.overview.slices import DAY_MS, Zone
from runtree.analysis.overview.sums import Scope, add_up, totals_by
from runtree.analysis.sessions import summarise
from runtree.model import Action, Flag, Status, Totals
from runtree.store import upkeep
from runtree.store.database import Put, Range, Table
from runtree.store.overview import queries, refreshing, shelves
from runtree.views import overview
from runtree.views.address import Address
from runtree.views.overview.question import question_of
from tests import stored
from tests.generate import webbrain
from tests.laws import as_file, assert_rollups_kept_up, clean, keep_up
from tests.library import Library
from tests.unit.families import error, family, model, run, tool
from tests.unit.formats.claude_code.script import Script
from tests.unit.test_laws import claude_family
from tests.unit.test_upgrades import filled_by_the_release, saved

UTC, TOKYO = Zone(), Zone("Asia/Tokyo", lambda _: 9 * 3_600_000)
DAY, HOUR_MS = 20_000, 3_600_000
MIDNIGHT = DAY * DAY_MS


def ask(library, question=None, zone=UTC):
    asyncio.run(refreshing.refresh(library.database, zone))
    return asyncio.run(queries.ask(library.database, question or Question(), zone))


def assert_adds_up(library):
    found, everything = ask(library), library.everything()
    sessions = [
        summarise([everything.by_key[key] for key in group.keys]) for group in everything.forest.groups.values()
    ]
    assert (found.sessions, found.runs, found.is_partial) == (len(sessions), len(everything.runs), False)
    assert found.totals == pytest.approx(Totals.sum(each.totals for each in sessions))
    assert found.usage_unknown == sum(each.usage_unknown for each in sessions)
    spent = getattr(found.totals, found.measure) or 0
    assert sum(each.total for each in found.chart.series) + found.chart.undated == pytest.approx(spent)


def session(name, *members):
    for record, _ in members:
        record.session, record.project, record.key = name, "/code/shop", f"{name}-{record.id}"
    return roll_up(family(*members), UTC)


def costing(name, dollars):
    return session(name, run(name, model("m", MIDNIGHT, usage=(1, 1, 0, 0, dollars)), started_at=MIDNIGHT))


@pytest.mark.slow
@settings(max_examples=8, deadline=None)
@given(st.integers(0, 10**6))
def test_totals_equal_the_sum_of_the_sessions_through_growth_linking_and_deletion(seed):
    chance, library, files = random.Random(seed), Library(), claude_family(seed)
    for share in (0.5, 1):
        for path in chance.sample(sorted(files), len(files)):
            lines = files[path].splitlines(keepends=True)
            library.add_files([as_file(path, b"".join(lines[: int(len(lines) * share) + 1]))])
            assert_adds_up(library)
    assert ask(library) == ask(clean(files))
    for _ in range(3):
        library.delete(*chance.sample(library.runs(), 3))
        assert_adds_up(library)


@pytest.mark.slow
def test_the_samples_add_up(samples):
    assert_adds_up(Library(samples))


def assert_adds_up_through_upkeep(library):
    before = ask(library)
    assert (before.runs, before.is_partial) == (len(library.runs()), asyncio.run(upkeep.is_owed(library.database)))
    keep_up(library)
    assert_adds_up(library)
    assert_rollups_kept_up(library)


@pytest.mark.parametrize("version", stored.VERSIONS)
def test_a_store_of_each_version_adds_up(version):
    assert_adds_up_through_upkeep(stored.opened(stored.fixture(version)["tables"]))


@pytest.mark.slow
def test_what_the_release_stored_adds_up_as_its_ghosts_heal(tmp_path):
    files = claude_family(1)
    first_lines = {path: data.splitlines(keepends=True)[0] for path, data in files.items()}
    library, _ = filled_by_the_release(saved(tmp_path / "early", first_lines), saved(tmp_path / "late", files))
    assert_adds_up_through_upkeep(library)
    assert ask(library).totals == ask(clean(files)).totals


def test_a_total_is_partial_until_its_subagent_arrives():
    def totals_line():
        page = overview.draw(ask(library), Question(), Address(period="all"), {}, MIDNIGHT)
        return page[page.index("<p") : page.index("</p>")].striptags()

    main = Script("main").user("Look around").call("call", "Agent", prompt="Look")
    library = clean({"p/main.jsonl": main.result("call", toolUseResult={"agentId": "scout"}).answer().data})
    assert totals_line().endswith("partial: 1 subagent missing")
    assert ask(library).rows[0].is_short
    scout = Script("main", "scout", second=2).user("Look").answer()
    library.add_files([as_file("p/main/subagents/agent-scout.jsonl", scout.data)])
    assert "partial" not in totals_line()


def test_remembered_sums_follow_the_question_and_the_store(tmp_path):
    def sessions(**wanted):
        asyncio.run(refreshing.refresh(library.database, UTC))
        return asyncio.run(queries.ask(library.database, Question(Scope(Filter(**wanted))), UTC, memory)).sessions

    runs, memory = [webbrain.run("a", "a"), webbrain.run("b", "b", status="error")], {}
    library = Library(webbrain.write(tmp_path / "runs.json", runs))
    assert [sessions(), sessions(), sessions(status="done")] == [2, 2, 1]
    library.add(webbrain.write(tmp_path / "more.json", [webbrain.run("c", "b")]))
    assert sessions(status="done") == 2


def test_only_an_estimated_series_is_marked_so():
    estimated = model("e", MIDNIGHT, name="b", usage=(1, 1, 0, 0, None, 2))
    rollup = session("s", run("r", model("m", MIDNIGHT, name="a", usage=(1, 1, 0, 0, 3)), estimated))
    question = Question(by="model")
    page = overview.draw(answer(add_up([rollup]), question), question, Address(), {}, MIDNIGHT)
    assert "a $3.00 b ~$2.00" in page.striptags()


def test_a_rate_limit_that_ended_a_session_is_a_limit():
    ended = session("s", run("r", error("e", error="429", flags=Flag.RATE_LIMITED), status=Status.FAILED))
    assert [lead.concern.reason for lead in add_up([ended]).leads] == ["limit"]


@given(
    st.lists(st.tuples(st.none() | st.integers(0, 72), st.sampled_from("ab"), st.integers(0, 99))), st.integers(0, 999)
)
def test_slices_hold_each_call_once_whatever_the_source_states(calls, stated):
    events = [
        model(str(at), hour and MIDNIGHT + hour * HOUR_MS, name=name, usage=(tokens, 1), step=at + 1)
        for at, (hour, name, tokens) in enumerate(calls)
    ]
    for totals in (Totals.of(events), Totals.of(events)._replace(input=stated)):
        assert add_up([session("s", run("r", *events, totals=totals))]).totals == totals


def test_a_call_counts_on_its_own_day_in_the_users_zone():
    calls = [model(str(hour), MIDNIGHT + hour * HOUR_MS, usage=(hour, 0)) for hour in (14, 16, 25)]
    runs = family(run("r", *calls, model("copy", MIDNIGHT, usage=(99, 0), flags=Flag.INHERITED), started_at=MIDNIGHT))
    for zone, expected in ((UTC, {DAY: 30, DAY + 1: 25}), (TOKYO, {DAY: 14, DAY + 1: 41})):
        days = totals_by(roll_up(runs, zone).slices, lambda part: part.day)
        assert {day: totals.tokens for day, totals in days.items()} == expected


def test_periods_filters_and_pages_cover_all_shelves(tmp_path, monkeypatch):
    monkeypatch.setattr(shelves, "SESSIONS_ON_A_SHELF", 7)
    runs = [
        webbrain.run(f"r{at}", f"s{at}", started=MIDNIGHT + at * DAY_MS, status="error" if at % 4 else "done")
        for at in range(40)
    ]
    library = Library(webbrain.write(tmp_path / "runs.json", runs))
    assert asyncio.run(queries.ask(library.database, Question(), UTC)).is_partial
    assert ask(library, Question(Scope(Filter(), DAY + 5, DAY + 24))).sessions == 20
    assert ask(library, Question(Scope(Filter(status="done")))).sessions == 10
    assert ask(library, Question(Scope(first_day=DAY + 99), widens=True)).sessions == 40
    pages = [ask(library, Question(order="latest", descending=False, page=page)).rows for page in (0, 1)]
    assert [row.session for rows in pages for row in rows] == [f"s{at}" for at in range(40)]
    assert len(asyncio.run(queries.rollups(library.database, Scope(), TOKYO))) == 40


def test_nothing_of_a_deleted_session_lingers_and_a_damaged_shelf_is_made_again(tmp_path):
    runs = [webbrain.run("a", "gone", userMessage="Quetzalcoatl"), webbrain.run("b", "kept")]
    library = Library(webbrain.write(tmp_path / "runs.json", runs))
    database = library.database
    assert "Quetzalcoatl" in [row.title for row in ask(library).rows]
    library.delete(library.run("a"))
    keys = asyncio.run(database.keys(Table.NOTES, Range.under(shelves.PREFIX, 99)))
    assert b"Quetzalcoatl" not in b"".join(asyncio.run(database.get(Table.NOTES, keys)))
    asyncio.run(database.write([Put(Table.NOTES, key, b"{") for key in keys if "sum" in key]))
    assert ask(library).is_partial
    assert_adds_up(library)


@pytest.mark.parametrize(
    ("message", "pattern"),
    [
        ("Request timed out after 30000ms", "Request timed out after …ms"),
        ("Permission denied: /etc/a b", "Permission denied: … b"),
        ("No such file 'C:\\a\\b.txt'", "No such file '…'"),
        ("gate.py:12:3: bad indent", "…: bad indent"),
        ("No task toolu_01AbCdEf or 0b1c2d3e-0000-4000-8000-000000000001", "No task … or …"),
        ("python3: command not found", "python3: command not found"),
    ],
)
def test_a_message_loses_its_numbers_ids_and_paths(message, pattern):
    assert pattern_of(message) == pattern


def test_each_reason_is_told_and_leads_to_its_event():
    repeated = [tool(f"t{step}", digest=1, step=step, preview="make") for step in (1, 2, 3)]
    cached = [
        model(name, MIDNIGHT + at * HOUR_MS, name="claude-opus-4-8", usage=(1, 1, 0, 200_000))
        for at, name in enumerate(["warm", "cold"])
    ]
    rollups = [
        session("failed", run("r", error("boom", error="stream <lost>"), status=Status.FAILED)),
        session("recovered", run("a", status=Status.FAILED, started_at=1), run("b", started_at=2)),
        session("limit", run("r", error("cap", error="Too long", flags=Flag.LIMIT_REACHED), status=Status.FAILED)),
        session("loop", run("r", *repeated, looped=True)),
        session("cache", run("r", *cached)),
        *(costing(name, dollars) for name, dollars in {"a": 1, "b": 1, "c": 1, "dear": 9}.items()),
    ]
    page = overview.draw(answer(add_up(rollups), Question()), Question(), Address(), {}, MIDNIGHT)
    cards = re.findall(r'class="lead" href="([^"]*)".*?cut muted"[^>]*>([^<]*)', page, re.DOTALL)
    assert [tuple(map(html.unescape, card)) for card in cards] == [
        ("#key=failed-r&event=boom", "Its last turn ended on “stream <lost>”"),
        ("#key=limit-r&event=cap", "A limit stopped a run: “Too long”"),
        ("#key=loop-r&event=t1", "It made the same call 3 times: Bash make"),
        ("#key=dear-dear&view=statistics", "It cost $9.00, where the usual session of shop costs $1.00"),
        ("#key=cache-r&event=cold", "It lost its cache after 60 min idle; filling it again cost ~$1.15 more"),
        ("#variants=cache-r", "4 runs of this task in this period took 2 paths"),
    ]


def test_a_file_has_one_name_in_every_worktree_and_a_failed_edit_is_none():
    def editing(project, path, **fields):
        return roll_up(family(run("r", tool("t", action=Action.CHANGE, paths=[path], **fields), project=project)), UTC)

    rollups = [
        editing("/code/shop", "src/a.py"),
        editing("/code/shop/.claude/worktrees/9/src", "a.py"),
        editing("/home/kim/.codex/worktrees/3fa1/shop", "/home/kim/.codex/worktrees/3fa1/shop/src/a.py"),
        editing("/code/shop", "src/a.py", failed=True),
    ]
    assert answer(add_up(rollups), Question()).files == [("/code/shop\tsrc/a.py", 3, 3)]


def test_every_mark_leads_to_what_it_counts(samples):
    library = Library(samples / "codex", samples / "otlp")
    found = ask(library, Question(most_repeats=9))
    assert found.failures
    assert found.files
    for field, repeats in (("failure", found.failures), ("file", found.files)):
        for subject, times, sessions in repeats:
            listed = ask(library, Question(**{field: subject}))
            assert (listed.call_count, listed.sessions) == (times, sessions)
    for by in ("project", "model", "source"):
        for series in ask(library, Question(by=by)).chart.series:
            if series.name:
                asked = question_of(Address(period="all").but(**{by: series.name}), {}, 0)
                assert ask(library, asked).totals.dollars == pytest.approx(series.total)
