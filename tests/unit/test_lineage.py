import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.lineage import Holder, build_lineage
from runtree.analysis.tree import branches, visible_nodes, with_ancestors
from runtree.model import Lineage, Run, Status, Totals


def run(id, parent=None, session="s", at=1, key=None, **fields):
    return Run("test", "", id, session, parent, started_at=at, key=key or id, **fields)


def drawn(*runs, stored=None):
    return [
        "  " * node.depth + node.key + ("" if node.state in ("root", "attached") else f" [{node.state}]")
        for node in build_lineage(runs, stored).in_order()
    ]


def test_children_sit_under_their_parents():
    assert drawn(run("c", "b"), run("d", "a", at=2), run("b", "a"), run("a")) == ["a", "  b", "    c", "  d"]


def test_an_orphan_keeps_its_own_children():
    assert drawn(run("a", "gone"), run("b", "a")) == ["a [missing-parent]", "  b"]


def test_every_copy_of_an_id_is_marked_and_none_takes_the_child():
    runs = run("top"), run("a", "top", key="a1", at=2), run("a", key="a2", at=2), run("b", "a", at=3)
    assert drawn(*runs) == ["top", "a1 [duplicate-id]", "a2 [duplicate-id]", "b [ambiguous-parent]"]


def test_a_run_with_no_id_is_a_root_and_no_duplicate():
    assert drawn(run("a"), run(None, "a", key="x"), run(None, key="y")) == ["x", "y", "a"]


@pytest.mark.parametrize("child", [run("b", "a", session="t", at=2), run("b", "a", at=2, parent_session="t")])
def test_a_parent_in_another_session_is_only_a_link(child):
    node = build_lineage([run("a"), child]).nodes["b"]
    assert (node.state, node.parent, node.depth) == (Lineage.CROSS_SESSION_PARENT, "a", 0)


def test_runs_with_no_session_are_groups_of_their_own():
    forest = build_lineage([run("a", session=None), run("b", "a", session=None, at=2)])
    assert [group.keys for group in forest.groups.values()] == [["b"], ["a"]]
    assert forest.nodes["b"].state is Lineage.CROSS_SESSION_PARENT


def test_only_the_members_of_a_cycle_are_marked():
    runs = run("a", "b"), run("b", "a"), run("c", "a"), run("self", "self")
    assert drawn(*runs) == ["a [cycle]", "  c", "b [cycle]", "self [cycle]"]


@pytest.mark.parametrize(
    ("stored", "state"),
    [
        ({"a": [Holder("a", "s")]}, "parent-not-loaded"),
        ({"a": [Holder("a", "t")]}, "cross-session-parent"),
        ({"a": [Holder("a1", "s"), Holder("a2", "s")]}, "ambiguous-parent"),
        ({"a": []}, "missing-parent"),
        ({"b": [Holder("b", "s"), Holder("twin", "t")]}, "duplicate-id"),
    ],
)
def test_the_whole_store_decides_what_is_absent_or_repeated(stored, state):
    assert drawn(run("b", "a"), stored=stored) == [f"b [{state}]"]


def test_nothing_attaches_through_a_duplicate_whose_twin_is_not_loaded():
    stored = {"a": [Holder("twin", "s")]}
    assert drawn(run("a"), run("b", "a"), stored=stored) == ["a [duplicate-id]", "b [ambiguous-parent]"]


def test_groups_go_newest_first_and_siblings_by_time_then_code_point():
    runs = run("é", at=2), run("a", at=2), run("Z", at=2), run("first"), run("new", session="t", at=3)
    assert drawn(*runs) == ["new", "first", "Z", "a", "é"]


@pytest.mark.parametrize(("top_parent", "deepest"), [(None, 49_999), ("49999", 0)], ids=["chain", "ring"])
def test_fifty_thousand_deep(top_parent, deepest):
    runs = [run(str(number), str(number - 1) if number else top_parent) for number in range(50_000)]
    nodes = list(build_lineage(runs).in_order())
    assert (len(nodes), max(node.depth for node in nodes)) == (50_000, deepest)


def test_a_filter_keeps_the_ancestors_of_a_match():
    forest = build_lineage([run("a"), run("b", "a"), run("c", "b"), run("d", "a"), run("e")])
    [group] = forest.groups.values()
    kept = with_ancestors(forest, ["c"])
    assert [node.key for node in visible_nodes(forest, group, lambda _: True, kept)] == ["a", "b", "c"]
    assert [node.key for node in visible_nodes(forest, group, lambda key: key != "b", None)] == ["a", "b", "d", "e"]


def test_a_branch_sums_known_tokens_and_tells_of_failures_below():
    runs = [run("a"), run("b", "a", totals=Totals(input=5)), run("c", "b", status=Status.FAILED)]
    found = branches(build_lineage(runs), ["a", "b", "c"], {each.key: each for each in runs})
    assert found == {"a": (5, True, 0), "b": (5, True, 0), "c": (None, False, 0)}


ids = st.none() | st.sampled_from("abcdefgh")
sessions = st.sampled_from(["s", "s", "s", "t", None])
stores = st.lists(st.tuples(ids, ids, sessions, st.none() | st.integers(1, 3)), max_size=12).map(
    lambda rows: [run(*row, key=f"key-{number}", title="private words") for number, row in enumerate(rows)]
)


@given(stores)
def test_each_record_appears_exactly_once(runs):
    assert sorted(node.key for node in build_lineage(runs).in_order()) == sorted(each.key for each in runs)


@given(stores, st.randoms())
def test_input_order_does_not_matter(runs, chance):
    assert drawn(*chance.sample(runs, len(runs))) == drawn(*runs)


@given(stores)
def test_no_message_text_reaches_a_node(runs):
    assert "private" not in repr(dataclasses.asdict(build_lineage(runs)))


@given(stores, st.data())
def test_no_link_passes_through_a_duplicate_whatever_is_loaded(runs, data):
    stored = {id: [Holder(each.key, each.session) for each in runs if each.id == id][:2] for id in "abcdefgh"}
    forest = build_lineage([each for each in runs if data.draw(st.booleans())], stored)
    for node in forest.in_order():
        for child in map(forest.nodes.get, node.children):
            assert len(stored[node.id]) == len(stored[child.id]) == 1
            assert (child.group, child.depth) == (node.group, node.depth + 1)
