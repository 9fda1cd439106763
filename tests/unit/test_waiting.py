"""A trace whose top span has not ended yet."""

import re

import pytest

from runtree.analysis.waiting import PATIENCE_MS, shown_status, under_way
from runtree.model import Status
from runtree.views.address import Address, Hrefs
from runtree.views.tree import Tree
from tests.generate.otlp import START, agent, chat, run_id, span, tool, write
from tests.library import Library
from tests.unit.families import family

BELOW = [chat(2, 1), tool(3, 1), agent(4, 1, start=100, lasts=20)]
LATEST = START + 120


@pytest.fixture
def load(tmp_path):
    return lambda spans: [full.run for full in Library(write(tmp_path / "t.json", spans)).full_runs()]


def chips(runs, now):
    found = family(*((run, []) for run in runs))
    tree = Tree(found.forest, found.by_key, lambda _: None)
    tree.arrange(lambda _: True, None, now)
    html = tree.draw(list(range(len(tree.rows))), Hrefs(Address(), found.forest), lambda _: True, None, "", 0)
    return re.findall(r'class="chip[^>]*>([^<]*)', html)


def test_it_is_running_until_it_has_been_quiet_for_long(load):
    runs, lapse = load(BELOW), LATEST + PATIENCE_MS
    assert chips(runs, lapse - 1) == ["running", "running", "parent running"]
    assert [shown_status(run, True) for run in runs] == [Status.RUNNING, Status.DONE]
    assert chips(runs, lapse) == ["2 orphans", "orphan", "orphan"]
    assert list(under_way(runs, LATEST).values()) == [lapse, lapse]
    assert {run.parent_id for run in runs} == {run_id(1)}


def test_once_a_top_span_has_ended_an_absent_parent_makes_an_orphan(load):
    assert chips(load([span(9), *BELOW]), LATEST) == ["1 orphan", "orphan"]
