"""The address, the history, the selection and the loop of updates."""

import asyncio

import pytest

from runtree.store.database import StoreError
from runtree.tab import main
from runtree.tab.feature import Feature
from tests.generate.webbrain import START, run
from tests.unit.tab.conftest import bundles


def shown(tab):
    """The id of the run in the detail pane, and the name of its view."""
    chosen = tab.document.querySelector('#detail:not([hidden]) [role="tab"][aria-selected="true"]')
    return tab["#detail"].getAttribute("data-detail-run"), chosen and chosen.textContent.strip()


def test_a_step_makes_one_entry_in_the_history_and_back_undoes_it(tab):
    tab.go("#run=buy").click("#tab-history").click("#tab-history")
    assert (tab.window.entries[-2:], shown(tab)) == (["#run=buy", "#run=buy&view=history"], ("buy", "History"))
    assert shown(tab.back()) == ("buy", "Timeline")
    assert (shown(tab.back()), tab["#overview"].hidden, tab.document.title) == ((None, None), False, "Traces")


@pytest.mark.parametrize("modifier", ["ctrlKey", "metaKey", "shiftKey"])
def test_a_link_with_a_modifier_is_left_to_the_browser(tab, modifier):
    assert tab.go("#run=buy").click("#tab-history", **{modifier: True}).address == "#run=buy"


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("?runId=pay", ("pay", "Timeline")),
        ("?runId=pay#run=fare", ("fare", "Timeline")),
        ("#run=buy&view=outline", ("buy", "Timeline")),
        ("#run=buy&view=nonsense", ("buy", "Timeline")),
        ("#session=shop", (None, "Outline")),
        ("#session=shop&view=trajectory", (None, "Outline")),
        ("#session=shop&scope=filter", (None, "Statistics")),
    ],
)
def test_an_address_opens_a_view_that_fits(browser, tab, address, expected):
    assert shown(browser.open(address)) == expected


@pytest.mark.parametrize(("address", "named"), [("#run=gone", "Run gone"), ("#session=gone", "Session gone")])
def test_an_address_of_nothing_stored_says_so(tab, address, named):
    tab.go("#run=buy").go(address)
    assert tab.text("#nothing").startswith(f"{named} is not stored")
    assert tab["#detail"].hidden


def test_runs_with_one_id_are_told_apart_by_their_key(browser):
    twins = [run("twin", started=START + at, userMessage=title) for at, title in enumerate(["Elder", "Younger"])]
    tab = browser.open().import_files(bundles(*twins)).go("#run=twin")
    assert tab.document.title == "Elder – Traces"
    tab.click('[data-run="twin"] + [data-run="twin"]')
    assert browser.open(tab.address).document.title == "Younger – Traces"


def test_an_import_in_one_tab_shows_in_the_others(browser, tab):
    other = browser.open("#run=late")
    tab.import_files(bundles(run("late", "new")))
    assert shown(other.do(lambda: None)) == ("late", "Timeline")


class Probe(Feature):
    updates, fault = 0, None

    async def update(self):
        self.updates += 1
        await asyncio.sleep(0)
        if self.fault:
            raise self.fault


def test_updates_that_pile_up_are_answered_together(browser, monkeypatch):
    monkeypatch.setattr(main, "FEATURES", [Probe])
    tab = browser.open()
    tab.do(lambda: [tab.state.go(tab.state.address.but(q=letter)) for letter in "abcde"])
    # The first of the tab, the one that began at once, and one for the other four.
    assert (tab.state.use(Probe).updates, tab.state.generation) == (3, 1)


@pytest.mark.parametrize(
    ("fault", "told", "is_logged"),
    [(StoreError("No room"), "No room", False), (KeyError("x"), "Something went wrong. KeyError: 'x'", True)],
)
def test_a_failed_update_is_shown_and_the_tab_goes_on(browser, monkeypatch, capsys, fault, told, is_logged):
    monkeypatch.setattr(main, "FEATURES", [Probe])
    tab = browser.open()
    tab.state.use(Probe).fault = fault
    tab.click('[data-click="refresh"]')
    assert tab.text("#message").startswith(told)
    assert (tab["html"].dataset.state, "Traceback" in capsys.readouterr().err) == ("ready", is_logged)


def test_a_filter_goes_into_the_address_and_keeps_the_ancestors_of_a_match(tab):
    tab.fill("#filter-status", "failed", "change")
    rows = {row.dataset.run: row.matches(".dimmed") for row in tab.all("[data-run]")}
    assert (tab.address, rows) == ("#status=failed", {"buy": True, "pay": False})
    assert tab.click("#filter-failures").address == "#status=failed&failures=1"


def test_typing_a_date_makes_one_entry_in_the_history(tab):
    for typed in ("0002-01-01", "0202-01-01", "2026-01-01", "2026-01-02"):
        tab.fill('[name="since"]', typed, "change")
    assert tab.window.entries == ["", "#since=2026-01-02"]
