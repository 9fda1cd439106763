"""Grouping runs by their path, and telling how the paths differ."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.compare.alignment import compare
from runtree.analysis.filters import Filter
from runtree.analysis.overview.answers import Question as Overview
from runtree.analysis.overview.slices import Zone
from runtree.analysis.overview.sums import Scope
from runtree.analysis.variants.answers import Answer, Question
from runtree.analysis.variants.attempts import attempts_of
from runtree.analysis.variants.differences import Argument, differing_argument
from runtree.analysis.variants.grouping import Middle
from runtree.analysis.variants.paths import path_of, trails_of
from runtree.model.annotation import About
from runtree.model.codec import reader, to_json
from runtree.store.database import Put, StoreError, Table
from runtree.store.overview import queries as overview
from runtree.store.overview import refreshing
from runtree.store.variants import gathering
from runtree.store.variants.offers import offers_for
from runtree.store.variants.queries import ask
from runtree.views.address import Address
from runtree.views.overview import leads
from runtree.views.variants import page, wording
from tests.generate import chat_messages as chat
from tests.generate import refunds, webbrain
from tests.generate.refunds import LOOKUP, OVERPAY, POLICY, REFUND, USUAL, run
from tests.library import Library
from tests.unit import families
from tests.unit.test_annotations import annotate


@pytest.fixture
def stored(tmp_path):
    def store(*runs):
        webbrain.write(tmp_path / "runs.json", list(runs))
        return Library(tmp_path / "runs.json")

    return store


def asked(library, task_of="", **question):
    found = asyncio.run(ask(library.database, Question(task_of, **question)))
    return reader(Answer)(json.loads(json.dumps(to_json(found))))  # as it crosses from the worker


def told(row):
    found = row.difference
    return " · ".join(filter(None, [wording.how(found), wording.where(found), wording.later(found)])) if found else ""


def test_twelve_runs_fall_into_four_variants(stored):
    found = asked(stored(*refunds.twelve(), run("other", USUAL, userMessage="Another task")), "r4")
    assert [(row.count, told(row), wording.path_text(row.sketch), row.has_asker) for row in found.rows] == [
        (7, "", "lookup → policy → refund", False),
        (3, "Skips policy · step 2", "lookup → −policy → refund", False),
        (1, "Loops on lookup, 4 times · step 2", "lookup → *lookup ×3 → policy → refund", True),
        (1, "Calls refund with amount 400, not 40 · step 3", "lookup → policy → *refund", False),
    ]
    assert wording.gist(found) == (
        "12 runs: 7 alike, 3 skip policy, 1 loops on lookup, 1 calls refund with amount 400, not 40"
    )
    assert [row.cost.value for row in found.rows] == pytest.approx([0.04, 0.03, 0.07, 0.04])
    assert (found.rows[0].time.value, found.rows[0].outcomes) == (4650, [("done", 7)])


def test_the_looser_grouping_ignores_arguments(stored):
    found = asked(stored(*refunds.twelve()), "r0", by_arguments=False)
    assert [row.count for row in found.rows] == [8, 3, 1]


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        ([POLICY, LOOKUP, REFUND], "Calls policy in another order · step 1"),
        ([LOOKUP, ("ask", {}), REFUND], "Calls ask instead of policy · step 2"),
        ([*USUAL, ("email", {})], "Also calls email · step 4"),
        ([*USUAL, REFUND], "Repeats refund · step 4"),
        ([LOOKUP, (*POLICY, False), OVERPAY], "Fails at policy · step 2 · 1 later step differs"),
        ([LOOKUP, POLICY, ("refund", {"order": "A1"})], "Calls refund with no amount · step 3"),
        ([], "Skips lookup · step 1 · 2 later steps differ"),
    ],
)
def test_each_departure_is_named(stored, calls, words):
    found = asked(stored(run("a", USUAL), run("b", USUAL), run("c", calls)))
    assert told(found.rows[1]) == words


def test_a_long_path_keeps_its_ends_and_its_first_difference(stored):
    calls = [(f"t{at}", {}) for at in range(1, 41)]
    found = asked(stored(run("a", calls), run("b", calls), run("c", calls[:19] + calls[20:])))
    assert [wording.path_text(row.sketch) for row in found.rows] == [
        "t1 → t2 → t3 → t4 → t5 → t6 → t7 → … 32 steps → t40",
        "t1 → … 16 steps → t18 → t19 → −t20 → t21 → t22 → t23 → … 16 steps → t40",
    ]


def test_subagents_are_part_of_the_path_and_of_the_cost(stored):
    def family(name, calls):
        return run(name, [LOOKUP], session=name), run(
            f"{name}-child", calls, session=name, parent=name, userMessage="Go"
        )

    library = stored(*family("a", USUAL), *family("b", USUAL), *family("c", [LOOKUP, REFUND]), run("d", [LOOKUP]))
    found = asked(library)
    assert [(row.count, told(row)) for row in found.rows] == [
        (2, ""),
        (1, "Skips policy · step 2, in a subagent"),
        (1, "Has other subagents"),
    ]
    assert found.rows[0].cost.value == pytest.approx(0.06)
    assert [row.count for row in asked(library, "a-child").rows] == [2, 1]


def test_a_task_is_the_whole_prompt(stored):
    opening = "Please " * 40
    library = stored(*(run(name, USUAL, userMessage=opening + end) for name, end in ["ax", "bx", "cy"]))
    assert (asked(library, "a").attempts, asked(library, "c").attempts) == (2, 1)


def test_the_filter_applies_to_a_task_too(stored):
    library = stored(*refunds.twelve())
    for task_of in ("", "r0"):
        assert [row.count for row in asked(library, task_of, wanted=Filter(model="new")).rows] == [3, 2, 1]


def test_splits_count_each_side(stored):
    library = stored(*refunds.twelve())
    found = asked(library, split="model")
    assert [(wording.side_name(side, "model"), side.attempts) for side in found.sides] == [("new", 6), ("old", 6)]
    assert [row.on_sides for row in found.rows] == [[3, 4], [2, 1], [0, 1], [1, 0]]
    assert [tuple(side) for side in asked(library, split="day").sides] == [(["2026-09-21"], 10), (["2026-09-22"], 2)]


def test_a_run_with_two_tags_is_on_two_sides(stored):
    library = stored(*refunds.twelve())
    annotate(library, About.RUN, library.run("r1"), tags=("bad", "seen"))
    annotate(library, About.SESSION, library.run("r0"), tags=("seen",))
    found = asked(library, split="tag")
    assert [tuple(side) for side in found.sides] == [(["bad"], 1), (["seen"], 2), ([], 10)]
    assert [row.on_sides for row in found.rows[:2]] == [[0, 1, 6], [1, 1, 2]]


def test_rare_sides_share_a_column(stored):
    found = asked(stored(*(run(f"r{at}", USUAL, model=f"m{at}" if at else "") for at in range(9))), split="model")
    names = [wording.side_name(side, "model") for side in found.sides]
    assert names == ["m1", "m2", "m3", "m4", "m5", "3 others", "None"]
    assert found.rows[0].on_sides == [1, 1, 1, 1, 1, 3, 1]


def test_an_unknown_cost_is_left_out_of_the_median(stored):
    [row] = asked(stored(run("a", USUAL, cost=None), run("b", USUAL, cost=1))).rows
    assert (row.cost, wording.left_out(row.cost, row.count)) == (Middle(4, 1), "of 1")


def test_an_evaluation_is_grouped_by_conversation(tmp_path):
    def trial(number, reward, greetings, amount):
        messages = [
            each for at in range(greetings) for each in (chat.user(f"Hi {number}.{at}"), chat.assistant("Yes?"))
        ]
        for name, arguments in (LOOKUP, ("refund", {"amount": amount})):
            asking = chat.assistant(None, chat.call(name, name, **arguments))
            messages += [chat.user("Go on"), asking, chat.result(name, "Ok"), chat.assistant("Done")]
        return chat.tau(number, reward, messages)

    (tmp_path / "tau.json").write_text(json.dumps([trial(0, 1, 1, 40), trial(1, 0, 2, 40), trial(2, 0, 3, 400)]))
    library = Library(tmp_path / "tau.json")
    for found in (asked(library), asked(library, library.runs()[-1].key)):
        assert wording.gist(found) == "3 conversations: 2 alike, 1 calls refund with amount 400, not 40"
        assert [wording.score(row) for row in found.rows] == ["mean 0.50", "0"]
        turns = [
            library.family(library.everything().by_key[key])
            for key in (found.rows[1].difference.a, found.rows[1].difference.b)
        ]
        assert compare(*turns).first_divergence == found.rows[1].difference.step == 1


def test_what_is_left_out_is_counted(stored, monkeypatch):
    library = stored(*refunds.twelve())
    asyncio.run(library.database.write([Put(Table.PARTS, library.run("r11").key + "outline", b"{")]))
    assert (asked(library).attempts, asked(library).unread, asked(library).is_cut) == (11, 1, False)
    monkeypatch.setattr(gathering, "MOST_RUNS", 5)
    assert (asked(library).attempts, asked(library).is_cut, asked(library, "r0").is_cut) == (4, True, True)
    with pytest.raises(StoreError, match="Run gone is not stored"):
        asked(library, "gone")


def test_the_compare_menu_offers_one_run_of_each_path(stored):
    library = stored(*refunds.twelve())
    offers = asyncio.run(offers_for(library.database, library.run("r0").key, None))
    assert [(offer.run.id, offer.alike, told(offer)) for offer in offers] == [
        ("r1", 3, "Skips policy · step 2"),
        ("r4", 1, "Loops on lookup, 4 times · step 2"),
        ("r8", 1, "Calls refund with amount 400, not 40 · step 3"),
        ("r2", 6, ""),
    ]


def test_the_differing_argument_is_found_at_any_depth():
    assert differing_argument({"a": {"b": 1, "c": "x"}}, {"a": {"b": 1, "c": "y"}}) == Argument("a.c", '"x"', '"y"')
    assert differing_argument({"text": "x" * 99}, {"text": "y"}) == Argument("text", "", "")
    assert differing_argument("x" * 99, "y") is None


_CALLS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 2), st.booleans()), max_size=2)


@given(st.lists(_CALLS, max_size=3), st.lists(_CALLS, max_size=3), st.booleans())
def test_paths_are_equal_exactly_where_compare_finds_no_difference(steps_a, steps_b, by_arguments):
    def family(steps):
        events = []
        for step, calls in enumerate(steps, 1):
            events.append(families.model(f"m{step}", step=step))
            for at, (name, digest, failed) in enumerate(calls):
                events.append(families.tool(f"t{step}.{at}", name=name, digest=digest, failed=failed, step=step))
        return families.family(families.run("r", *events))

    a, b = family(steps_a), family(steps_b)
    paths = {
        path_of(*attempts_of(each), each, trails_of(each, each.runs, by_arguments=by_arguments)) for each in (a, b)
    }
    assert (len(paths) == 1) == (not compare(a, b, by_arguments=by_arguments).differences)


def test_the_overview_points_to_a_task_whose_runs_disagree(stored, monkeypatch):
    alike = [run(f"alike-{at}", USUAL, userMessage="Agreed") for at in range(20)]
    pair = [run(f"pair-{at}", USUAL[:at], userMessage="Only two") for at in range(2)]
    library = stored(*refunds.twelve(), *alike, *pair)

    def card(**wanted):
        asyncio.run(refreshing.refresh(library.database, Zone()))
        found = asyncio.run(overview.ask(library.database, Overview(Scope(Filter(**wanted))), Zone())).disagreement
        return found and leads.disagreement_card(found, Address())

    assert (card().label, card().title, card().sentence[:33]) == (
        "4 variants",
        refunds.TASK,
        "12 runs: 7 alike, 3 skip policy, ",
    )
    assert (card(model="new").label, card(model="demo-7b")) == ("3 variants", None)
    monkeypatch.setattr(overview, "MOST_COMPARED", 5)
    assert card().sentence == "12 runs of this task in this period took 4 paths"


def test_hostile_text_stays_text(stored):
    evil = '"><img src=x>'
    runs = [run(f"r{at}", [(evil, {evil: evil[at:]})], userMessage=evil, model=evil) for at in range(2)]
    library = stored(*runs)
    opened = asked(library).rows[0].path
    html = page.draw(asked(library, "r0", split="model", opened=opened), Address(variants="r0", split=evil))
    assert "<img" not in html and html.count("&lt;img") > 8


def test_the_looser_grouping_opens_compare_at_its_own_divergence(stored):
    library = stored(run("a", USUAL), run("b", USUAL), run("c", [("lookup", {"order": "B2"}), REFUND]))
    difference = asked(library, by_arguments=False).rows[1].difference
    address = page.comparing(Address(variants="all", loose="1"), difference)
    [event] = [each for each in library.outline(library.run("b")) if each.id == address.event]
    assert (address.key, address.compare_key, event.name) == (library.run("b").key, library.run("c").key, "policy")
