"""Runs that arrive by themselves: from a followed folder, and from the companion."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from runtree.jobs import requests
from runtree.model.companion import CompanionState, Connection
from runtree.store.database import StoreError
from runtree.tab import companion
from runtree.tab.following import rounds
from runtree.worker.main import JOBS
from tests.unit.formats.claude_code.script import Script
from tests.unit.tab.browser import Array, Blob
from tests.unit.tab.dom import Event

KEY = "4318-" + "a" * 32


class DroppedFolder(dict):
    """The bytes of each file by its path, behind the bridge of static/folders.js, as for an entry in Firefox."""

    name, observer, error = "logs", None, ""

    async def lookAt(self, paths):  # noqa: N802
        return json.dumps(list(map(self._sight, json.loads(paths))))

    def _sight(self, path):
        if self.error:
            return {"error": self.error}
        return {"size": len(self[path])} if path in self else {"names": [each.split("/")[1] for each in self]}

    def notices(self):
        return "[]"

    def files(self, paths):
        return Array(SimpleNamespace(path=path, file=Blob(self[path])) for path in json.loads(paths))


@pytest.fixture
def followed(browser, monkeypatch):
    """A tab that follows a dropped folder with one turn in it, and that folder."""
    monkeypatch.setattr(rounds, "REST_SECONDS", 0.01)
    tab, folder = browser.open(), DroppedFolder({"logs/s.jsonl": Script().turn("one").data})

    async def dropped(_):
        return SimpleNamespace(roots=[folder], files=Array())

    vars(tab.window.bridge.folders).update(dropped=dropped, open=lambda root: root)
    tab["body"].classList = SimpleNamespace(remove=lambda _: None)
    carried = SimpleNamespace(types=SimpleNamespace(includes=lambda kind: kind == "Files"))
    tab.do(lambda: tab.document.dispatch("drop", tab["body"], dataTransfer=carried))
    return tab.click('[data-click="follow-dropped"]'), folder


def test_a_new_turn_arrives_quietly_and_none_after_stopping(followed):
    tab, folder = followed
    tab.go("#run=one")
    folder["logs/s.jsonl"] = Script().turn("one").turn("two").data
    tab.wait_until(lambda: tab.all('[data-run="two"]'))
    assert (tab.address, tab["#report"].hidden) == ("#run=one", True)

    assert tab.click('[data-click="stop-following"]')["#following"].hidden
    folder["logs/s.jsonl"] = Script().turn("one").turn("two").turn("three").data
    tab.run(asyncio.sleep(0.2))
    assert tab.click('[data-click="refresh"]').state.catalog.total == 2


def test_a_folder_that_cannot_be_read_pauses_and_can_be_resumed(followed):
    tab, folder = followed
    folder.error = "NotFoundError"
    tab.wait_until(lambda: "logs is paused. It cannot be read. NotFoundError" in tab.text("#following"))
    folder.error, folder["logs/t.jsonl"] = "", Script("t").turn("other").data
    tab.click('[data-click="resume-following"]').wait_until(lambda: tab.all('[data-session="t"]'))
    assert tab.state.catalog.total == 2


@pytest.fixture
def follows(monkeypatch):
    """The companion's jobs, with no network. Lists the key of each job that is following."""
    keys = []

    async def pair(request, _):
        if request.code != "good":
            raise StoreError("That is no pairing code.")
        return KEY

    async def follow(request, job):
        keys.append(request.key)
        job.deliver(CompanionState(Connection.LIVE))
        try:
            await asyncio.Future()
        finally:
            keys.remove(request.key)

    monkeypatch.setitem(JOBS, requests.Pair, pair)
    monkeypatch.setitem(JOBS, requests.FollowCompanion, follow)
    return keys


def test_a_code_in_the_address_pairs_and_is_taken_out_and_unpairing_ends_the_following(browser, follows):
    tab = browser.open("#pair=good&view=history")
    assert (tab.window.entries, browser.local_storage[companion.SETTING], follows) == (["#view=history"], KEY, [KEY])
    tab.click('[data-click="show-companion"]').click('[data-click="unpair"]').wait_until(lambda: not follows)
    assert (companion.SETTING in browser.local_storage, tab["#live"].hidden) == (False, True)


def test_a_bad_code_is_explained_and_leaves_the_tab_unpaired(browser, follows):
    tab = browser.open().click('[data-click="show-companion"]').fill("#pairing-code", "bad").press("Enter")
    assert "That is no pairing code." in tab.text("#companion")
    assert (companion.SETTING in browser.local_storage, tab["#live"].hidden) == (False, True)


def test_following_the_companion_begins_again_in_a_new_worker(browser, follows, monkeypatch):
    monkeypatch.setattr(companion, "RESTART_SECONDS", 0.05)
    tab = browser.open("#pair=good")
    feature = tab.state.use(companion.Companion)
    tab.do(lambda: tab.window.workers[0].emit("error", Event(message="gone")))
    for link in (Connection.GONE, Connection.LIVE):
        tab.wait_until(lambda link=link: feature.standing.link is link)
    assert len(tab.window.workers) == 2
