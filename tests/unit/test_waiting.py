"""A trace whose top span has not ended yet."""

import asyncio
import re
import time

import pytest

from runtree.analysis.filters import Filter
from runtree.analysis.findings import Topic, findings
from runtree.analysis.overview.answers import Question
from runtree.analysis.overview.slices import Zone
from runtree.analysis.overview.sums import Scope
from runtree.analysis.waiting import PATIENCE_MS, shown_status, under_way
from runtree.model import Status
from runtree.store.catalog import Catalog
from runtree.store.overview import queries, refreshing
from runtree.store.runs import Runs
from runtree.views.address import Address, Hrefs
from runtree.views.detail.header import worth_telling
from runtree.views.export.document import Chapter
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
    assert chips(runs, lapse) == ["2 orphans", "orphan ", "orphan "]
    assert list(under_way(runs, LATEST).values()) == [lapse, lapse]
    assert {run.parent_id for run in runs} == {run_id(1)}


def statuses_by_filter(library):
    async def admitted(status):
        catalog = await Catalog(Runs(library.database)).reloaded(Filter(status=status))
        paged = [run.key async for page in Runs(library.database).pages(catalog.wanted) for run in page]
        assert {key for key, run in catalog.runs.items() if catalog.wanted.admits(run)} == set(paged)
        return sorted(catalog.runs[key].status for key in paged)

    return {status: found for status in Status if (found := asyncio.run(admitted(status)))}


def test_the_overview_filters_by_the_status_that_the_row_shows(tmp_path, monkeypatch):
    library, memory = Library(write(tmp_path / "t.json", BELOW)), {}
    asyncio.run(refreshing.refresh(library.database, Zone()))

    def runs_with(status):
        question = Question(Scope(Filter(status=status)))
        return asyncio.run(queries.ask(library.database, question, Zone(), memory)).runs

    monkeypatch.setattr(time, "time", lambda: LATEST / 1000)
    assert [runs_with(status) for status in ("running", "unknown", "done")] == [2, 0, 1]
    monkeypatch.setattr(time, "time", lambda: (LATEST + PATIENCE_MS) / 1000)
    assert [runs_with(status) for status in ("running", "unknown", "done")] == [0, 1, 1]


def test_the_commands_the_filter_and_exports_agree_with_the_row(tmp_path, monkeypatch):
    library = Library(write(tmp_path / "t.json", BELOW))
    monkeypatch.setattr(time, "time", lambda: LATEST / 1000)
    assert [run.status for run in library.runs()] == ["running", "done"]
    assert [row["lineage"] for row in library.tree()] == ["missing-parent"] * 2
    assert statuses_by_filter(library) == {"running": ["done", "running"], "done": ["done"]}
    exported = [(full.run.status, Chapter(1, full).markers) for full in library.full_runs()]
    assert exported == [("running", []), ("done", ["parent running"])]

    monkeypatch.setattr(time, "time", lambda: (LATEST + PATIENCE_MS) / 1000)
    assert [run.status for run in library.runs()] == ["unknown", "done"]
    assert statuses_by_filter(library) == {"unknown": ["unknown"], "done": ["done"]}
    assert [Chapter(1, full).markers for full in library.full_runs()] == [["orphan"]] * 2


def test_a_subagent_exported_alone_knows_that_a_top_span_has_ended(tmp_path, monkeypatch):
    library = Library(write(tmp_path / "t.json", [span(9), *BELOW]))
    monkeypatch.setattr(time, "time", lambda: LATEST / 1000)
    [full] = library.full_runs([library.run(run_id(4))])
    assert Chapter(1, full).markers == ["orphan"]


def test_the_addresses_of_a_trace_under_way_lead_to_the_run_that_it_becomes(tmp_path):
    library, shown = Library(), []
    for at, part in enumerate([[chat(2, 1)], [tool(3, 1)], [agent(1, None, {"session.id": "named at last"})]]):
        library.add(write(tmp_path / f"{at}.json", part))
        shown += library.runs()
    runs, top = Runs(library.database), shown[-1]
    assert len({run.id for run in shown}) == 3
    assert {asyncio.run(runs.named(run.id, "")) for run in shown} == {top.key}
    assert {asyncio.run(runs.first_of(run.session)) for run in shown} == {top.key}


def test_a_run_at_work_is_not_warned_of_for_lacking_an_end(tmp_path, monkeypatch):
    library = Library(write(tmp_path / "t.json", BELOW[:2]))
    monkeypatch.setattr(time, "time", lambda: LATEST / 1000)
    found = findings(library.family(library.runs()[0]))
    assert worth_telling(found, LATEST) == []
    assert [each.topic for each in worth_telling(found, LATEST + PATIENCE_MS)] == [Topic.NEVER_ENDED]


def test_once_a_top_span_has_ended_an_absent_parent_makes_an_orphan(load):
    assert chips(load([span(9), *BELOW]), LATEST) == ["1 orphan", "orphan "]
