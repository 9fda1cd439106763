"""The session tree: its keys, picking a run, long lists, and the picture that a new tab starts with."""

import json

import pytest

from runtree.store import catalog
from runtree.tab.tree import picture
from tests.generate.webbrain import START, run
from tests.unit.tab.conftest import bundles


def name_of(row):
    return row.getAttribute("data-run") or row.getAttribute("data-session")


def rows(tab):
    return [name_of(row) for row in tab.all('[role="treeitem"]')]


def test_sessions_start_closed_and_an_address_opens_the_way_to_its_run(tab):
    assert rows(tab) == ["trip", "shop"]
    assert rows(tab.go("#run=pay")) == ["trip", "shop", "buy", "pay", "return"]
    assert [name_of(row) for row in tab.all('#tree [aria-selected="true"]')] == ["pay"]


def test_the_arrows_walk_open_and_close_without_selecting(tab):
    tab.press("t")
    walk = [
        ("ArrowUp", "trip"),  # and not the day above it
        ("ArrowDown", "shop"),
        ("ArrowRight", "shop"),  # opens
        ("ArrowRight", "buy"),
        ("ArrowRight", "buy"),
        ("ArrowRight", "pay"),
        ("ArrowRight", "pay"),
        ("End", "return"),
        ("ArrowLeft", "shop"),
        ("ArrowLeft", "shop"),  # closes
        ("Home", "trip"),
    ]
    assert [(key, name_of(tab.press(key).document.activeElement)) for key, _ in walk] == walk
    assert (rows(tab), tab.window.entries) == (["trip", "shop"], [""])


def test_choosing_a_row_selects_and_opens_it_and_choosing_it_again_closes_it(tab):
    tab.press("t", "ArrowDown", "Enter")
    assert (tab.address, rows(tab)) == ("#session=shop", ["trip", "shop", "buy", "return"])
    assert rows(tab.press("Enter")) == ["trip", "shop"]


def test_a_session_of_one_run_selects_that_run(tab):
    assert tab.click('[data-session="trip"]').address == "#run=fare"


def start_picking(tab):
    return tab.go("#run=buy").click('[data-click="offer-comparisons"]').click('[data-click="compare-pick"]')


def test_while_picking_a_session_only_opens_and_a_run_is_compared(tab):
    assert start_picking(tab).click('[data-session="trip"]').address == "#run=buy"
    assert tab.click('[data-run="fare"]').address == "#run=buy&compare=fare"
    assert tab["#message"].hidden
    assert tab.click('[data-run="return"]').address == "#run=return"


def test_escape_ends_picking(tab):
    assert start_picking(tab).press("Escape").click('[data-run="return"]').address == "#run=return"


def test_older_sessions_are_said_to_be_missing_until_they_are_loaded(browser, monkeypatch):
    monkeypatch.setattr(catalog, "PAGE_RUNS", 3)
    monkeypatch.setattr(catalog, "PAGE_SESSIONS", 3)
    many = [run(f"r{at}", f"s{at}", started=START + at) for at in range(4)]
    tab = browser.open().import_files(bundles(*many))
    assert "3 of 4 runs" in tab.text("#incomplete")
    assert tab.click('[data-click="load-more"]')["#incomplete"].hidden
    assert name_of(tab.press("t", "End").document.activeElement) == "s0"


def test_scrolling_draws_the_rows_in_sight_and_keeps_the_focused_one(browser):
    tab = browser.open().import_files(bundles(*(run(f"r{at}", started=START + at) for at in range(80))))
    before = rows(tab.click('[data-session="s"]'))
    focused, *after = rows(tab.scroll("#tree-scroller", 700))
    first = int(after[0][1:])
    assert (focused, after) == ("s", [f"r{at}" for at in range(first, first + len(after))])
    assert 0 < first < len(before) - 1 < first + len(after) < 80


@pytest.fixture
def pictured(browser, monkeypatch):
    """Waits until the tab has saved a picture, and returns that."""
    monkeypatch.setattr(picture, "PAUSE_SECONDS", 0)

    def saved(tab):
        tab.wait_until(lambda: picture.TreePicture.setting in browser.local_storage)
        return json.loads(browser.local_storage[picture.TreePicture.setting])

    return saved


def test_the_picture_has_every_session_closed_and_a_click_on_it_is_honoured(browser, pictured, tab):
    browser.local_storage.clear()
    saved = pictured(browser.open("#run=pay"))
    assert ('data-session="shop"' in saved["rows"], "data-run" in saved["rows"]) == (True, False)

    def click_on_picture(document):
        tree = document.getElementById("tree")
        tree.dataset.groups, tree.dataset.chosen = saved["groups"], "2"

    assert browser.open(prepare=click_on_picture).address == "#session=shop"


def test_a_filtered_tree_is_not_pictured(browser, pictured, tab):
    browser.local_storage.clear()
    filtered = browser.open("#model=large")
    assert picture.TreePicture.setting not in browser.local_storage
    assert 'data-session="shop"' in pictured(filtered.go("#"))["rows"]
