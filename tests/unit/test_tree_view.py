"""The rows of the tree as HTML."""

import re
from dataclasses import replace

import pytest

from runtree.analysis.findings.loops import has_loop
from runtree.model import Flag, Kind, Status
from runtree.views.address import Address, Hrefs
from runtree.views.tree import Tree
from tests.unit.families import family, model, run, tool

COPIED = model("copied", flags=Flag.INHERITED)


@pytest.mark.parametrize(
    ("member", "chips"),
    [
        (run("r", model("own")), []),
        (run("r", COPIED, model("own")), ["partly inherited"]),
        (run("r", COPIED, is_copy=True), ["inherited"]),
    ],
)
def test_a_run_says_how_much_of_it_is_inherited(member, chips):
    runs = family(member)
    tree = Tree(runs.forest, runs.by_key, lambda _: None)
    tree.arrange(lambda _: True, None, now=0)
    html = tree.draw([len(tree.rows) - 1], Hrefs(Address(), runs.forest), lambda _: True, None, "", 0)
    assert re.findall(r'class="chip"[^>]*>([^<]*)', html) == chips


def drawn(*members, now=0):
    runs = family(*members)
    tree = Tree(runs.forest, runs.by_key, lambda _: None)
    tree.arrange(lambda _: True, None, now)
    return tree.draw(list(range(len(tree.rows))), Hrefs(Address(), runs.forest), lambda _: True, None, "", 0)


@pytest.mark.parametrize(
    ("members", "marks"),
    [
        ([run("recovered", tool("t", failed=True))], []),
        ([run("first", status=Status.FAILED, started_at=1), run("second", started_at=2)], []),
        ([run("top"), run("child", parent="top", status=Status.FAILED, started_at=2)], []),
        ([run("first", started_at=1), run("second", status=Status.FAILED, started_at=2)], ["failed"]),
        ([run("stuck", looped=True)], ["loop", "loop"]),
        ([run("busy", status=Status.RUNNING, started_at=10**9)], ["running"]),
        ([run("long dead", status=Status.RUNNING, started_at=1)], []),
    ],
)
def test_only_what_needs_attention_is_marked(members, marks):
    assert re.findall(r'class="chip [^>]*>([^<]*)', drawn(*members, now=10**9)) == marks


def test_the_only_run_of_a_session_does_not_repeat_its_title():
    assert drawn(run("r", title="Mend the gate")).count(">Mend the gate<") == 1


def test_launches_that_no_recorded_call_made_are_no_loop():
    launches = [replace(tool(str(step), digest=1, step=step), kind=Kind.SPAWN) for step in (1, 2, 3)]
    assert has_loop(launches)
    assert not has_loop([replace(each, flags=Flag.UNCOUNTED) for each in launches])
