"""Deleting: what is asked, what goes, and that nothing of it is left on show."""

import asyncio

from runtree.jobs.requests import Delete
from runtree.tab.tree import picture
from runtree.worker.main import JOBS
from tests.generate.webbrain import START, run
from tests.unit.tab.conftest import bundles

CONFIRM = '[data-click="confirm-deletion"]'


def stored(tab):
    return sorted(run.id for run in tab.state.catalog.runs.values())


def test_nothing_goes_until_it_is_confirmed(tab):
    tab.go("#run=buy").click('[data-click="ask-delete-run"]')
    assert tab.text("#dialog h2") == "Delete the run “Task buy”?"
    tab.click('#dialog [data-click="close-dialog"]').click('[data-click="refresh"]')
    assert (tab.address, stored(tab)) == ("#run=buy", ["buy", "fare", "pay", "return"])


def test_a_run_goes_alone_and_its_child_becomes_an_orphan(tab):
    tab.go("#run=buy&view=history").click('[data-click="ask-delete-run"]').click(CONFIRM)
    assert (tab.window.entries, stored(tab)) == (["", "#view=history"], ["fare", "pay", "return"])
    assert tab['[data-run="pay"]'].dataset.lineage == "missing-parent"


def test_a_session_goes_with_turns_that_came_after_the_question(browser, tab):
    tab.go("#session=shop").click('[data-click="ask-delete-session"]')
    browser.open().import_files(bundles(run("late", "shop", started=START + 10**6)))
    assert stored(tab.click(CONFIRM)) == ["fare"]


def test_the_question_counts_the_stars_that_would_be_lost(tab):
    tab.go("#run=buy").press("s").click('[data-click="ask-delete-run"]')
    assert "1 star" in tab.text("#dialog .notice")


def test_no_saved_html_outlasts_a_deleted_run(browser, tab):
    def is_saved(text):
        return sum(text in each for each in browser.local_storage.values())

    tab.wait_until(lambda: is_saved("Task fare") == 2)  # in the tree's picture and in the overview
    tab.go("#run=fare").click('[data-click="ask-delete-run"]').click(CONFIRM)
    assert not is_saved("Task fare")


def test_no_html_is_saved_while_a_deletion_is_under_way(browser, tab, monkeypatch):
    tab.wait_until(lambda: picture.TreePicture.setting in browser.local_storage)
    saved_meanwhile, delete = {}, JOBS[Delete]

    async def slowly(request, job):
        await asyncio.sleep(2 * picture.PAUSE_SECONDS)
        saved_meanwhile.update(browser.local_storage)
        return await delete(request, job)

    monkeypatch.setitem(JOBS, Delete, slowly)
    fresh = browser.open("#run=fare").click('[data-click="ask-delete-run"]').click(CONFIRM)
    assert saved_meanwhile == {}
    fresh.wait_until(lambda: "Task buy" in browser.local_storage.get(picture.TreePicture.setting, ""))


def test_what_another_tab_saves_during_a_deletion_is_forgotten(browser, tab, monkeypatch):
    delete = JOBS[Delete]

    async def while_another_opens(request, job):
        browser.local_storage[picture.TreePicture.setting] = '{"rows": "Task fare"}'
        return await delete(request, job)

    monkeypatch.setitem(JOBS, Delete, while_another_opens)
    # A filtered tree is not saved, so nothing would take the old one's place.
    tab.go("#run=fare&q=task").click('[data-click="ask-delete-run"]').click(CONFIRM)
    assert "Task fare" not in str(browser.local_storage)


def test_clearing_all_drops_the_filters_too(tab):
    tab.go("#model=large&q=train").click('[data-click="ask-clear-all"]')
    assert "4 stored runs" in tab.text("#dialog")
    assert (tab.click(CONFIRM).address, stored(tab), tab.text("#tree-note")) == ("#", [], "No runs yet.")
