"""What the tab does to be quick: each must show the same as the slow way, and leave out the work that it claims to."""

import asyncio

import pytest

from runtree.jobs import requests
from runtree.store import codec, layout
from runtree.store.database import Table
from runtree.tab.common import outlines, pacing
from runtree.tab.detail import selection
from runtree.tab.detail.pane import Detail
from runtree.tab.filters import FilterBar
from runtree.tab.search import box
from runtree.views.tree import Tree
from runtree.worker.main import JOBS
from tests.generate.webbrain import long_run, run
from tests.unit.tab.conftest import bundles


def calls_of(monkeypatch, owner, name):
    """Lists the arguments of every later call."""
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments) or original(*arguments))
    return calls


@pytest.fixture
def long_tab(browser, monkeypatch):
    for module in (layout, outlines, selection):
        monkeypatch.setattr(module, "LONG_OUTLINE", 300)
    return browser.open().import_files(bundles(long_run(399)))


def events_drawn(monkeypatch, action):
    drawn = calls_of(monkeypatch, Detail, "_draw")
    action()
    return list(dict.fromkeys(len(subject.family.outlines[subject.run.key]) for _, subject in drawn))


def test_a_long_run_shows_its_first_rows_and_then_all(long_tab, monkeypatch):
    assert events_drawn(monkeypatch, lambda: long_tab.go("#run=long")) == [layout.SEGMENT_EVENTS, 400]
    assert long_tab["#timeline .grid"].getAttribute("aria-rowcount") == "401"
    assert "failed" in long_tab.text(".findings")


@pytest.mark.parametrize("address", ["#run=long&view=statistics", "#run=long&event=e300"])
def test_first_rows_alone_are_not_shown_where_they_would_mislead(long_tab, monkeypatch, address):
    assert events_drawn(monkeypatch, lambda: long_tab.go(address)) == [400]


def push_down(tab, selector):
    return tab.do(lambda: tab.document.dispatch("pointerdown", tab[selector]))


def test_what_a_run_needs_is_read_while_the_button_is_down(browser, tab, monkeypatch):
    fresh = browser.open().click('[data-session="shop"] .twisty')
    push_down(fresh, '[data-run="return"]')
    assert fresh.address == ""
    reads = calls_of(monkeypatch, fresh.state.database, "get")
    fresh.click('[data-run="return"]')
    assert [keys for table, keys in reads if table is Table.PARTS] == []
    assert fresh.text("#detail") == tab.go("#run=return").text("#detail")


def test_what_was_read_ahead_is_read_again_after_a_refresh(tab, monkeypatch):
    push_down(tab, '[data-session="trip"]').click('[data-click="refresh"]')
    reads = calls_of(monkeypatch, tab.state.outlines, "task_and_answer")
    tab.click('[data-session="trip"]')
    assert [read.id for read, _ in reads] == ["fare"]


@pytest.mark.parametrize("pressed", ["[data-session]", "[data-session] .twisty", ".day"])
def test_nothing_is_read_ahead_for_a_long_run_or_beside_a_row(long_tab, monkeypatch, pressed):
    reads = calls_of(monkeypatch, long_tab.state.database, "get")
    push_down(long_tab, f"#tree {pressed}")
    assert reads == []


@pytest.mark.parametrize("pressed", ['[data-session="trip"] .twisty', '[data-run="return"]'])
def test_nothing_is_read_ahead_for_a_press_that_selects_nothing_new(tab, monkeypatch, pressed):
    reads = calls_of(monkeypatch, tab.go("#run=return").state.database, "get")
    push_down(tab, pressed)
    assert reads == []


def marks(tab):
    return [[row.getAttribute(name) for name in ("id", "aria-selected", "tabindex")] for row in tab.all("#tree .row")]


def test_selecting_moves_the_marks_of_the_tree_and_keeps_its_rows(browser, tab, monkeypatch):
    replaced = calls_of(monkeypatch, tab.go("#run=pay").click('[data-run="pay"]').state.page, "replace")
    tab.click('[data-run="return"]')
    assert "tree" not in dict(replaced)
    fresh = browser.open("#run=return").click('[data-run="buy"] .twisty').click('[data-run="return"]')
    assert marks(tab) == marks(fresh)


def test_a_row_is_selected_and_opened_in_one_drawing_of_only_what_changes(tab, monkeypatch):
    drawn = calls_of(monkeypatch, Tree, "draw")
    tab.click('[data-session="shop"]')
    [(_, places, *_)] = drawn
    assert places == [int(row.dataset.at) for row in tab.all('#tree :is([data-session="shop"], [data-run])')]
    assert tab['[data-run="buy"]']
    assert tab.document.activeElement is tab['#tree [aria-selected="true"]']


def test_a_refresh_decodes_only_the_runs_that_have_changed(browser, monkeypatch):
    decoded = calls_of(monkeypatch, codec, "decode_run")
    tab = browser.open().import_files(bundles(run("old", "one")))
    [old] = tab.state.catalog.runs.values()
    tab.import_files(bundles(run("new", "two")))
    assert (tab.state.catalog.runs[old.key] is old, len(decoded)) == (True, 2)


@pytest.mark.parametrize(("update", "pauses"), [("refresh", True), ("update", False)])
def test_news_from_the_store_is_drawn_with_pauses_and_the_users_own_step_without(tab, monkeypatch, update, pauses):
    monkeypatch.setattr(pacing, "STRETCH_SECONDS", -1)
    slept, drawn = calls_of(monkeypatch, asyncio, "sleep"), calls_of(monkeypatch, FilterBar, "update")
    tab.run(getattr(tab.state, update)())
    assert ((pacing.PAUSE_SECONDS,) in slept, len(drawn)) == (pauses, 1)


def test_an_import_that_is_cancelled_while_its_files_are_measured_stores_nothing(browser, monkeypatch):
    tab = browser.open()

    async def cancel(_pace):
        tab.document.dispatch("click", tab['[data-click="cancel-import"]'])
        await asyncio.sleep(0)

    monkeypatch.setattr(pacing.Pace, "keep", cancel)
    assert tab.import_files(bundles(run("one"))).text("#report").startswith("Import cancelled. 0 added")


def test_a_search_that_the_next_key_overtakes_never_reaches_the_worker(tab, monkeypatch):
    asked, search = [], JOBS[requests.Search]
    monkeypatch.setitem(JOBS, requests.Search, lambda request, job: asked.append(request.text) or search(request, job))
    monkeypatch.setattr(box, "DRAWING_SECONDS", 3600)
    tab["#search"].value = "t"
    tab.run(_typed(tab))
    tab.wait_until(lambda: tab.all("[data-run]"))
    assert tab.fill("#search", "train").all(".hit")
    assert asked == ["train"]


async def _typed(tab):
    tab.document.dispatch("input", tab["#search"])
