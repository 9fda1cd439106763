"""Starting: the snapshot, the worker, the policy, the toolbar button, and what the page says when Python fails."""

import shutil
import socket
from contextlib import contextmanager

import pytest

from runtree.packaging import CHECKOUT, pins
from runtree.packaging.build import build
from tests.browser.drivers import press_toolbar_button, wait_until
from tests.browser.extension import launch
from tests.browser.tab import Tab
from tests.generate.webbrain import START, run

# Takes the place of database.js, and through it of the worker's Python, with one that imports what it is sent.
IMPORTING_WORKER = """
import { loadPyodide } from "./interpreter.js";
export const database = {};
loadPyodide().then((pyodide) => pyodide.runPython(`
import importlib, runtree.worker.main
def start(host):
    async def handle(module):
        if module != "json":
            await host.loadLibraries()
        host.scope.postMessage(importlib.import_module(module).__name__)
    return handle
runtree.worker.main.start = start
`));
"""

ASK_WORKER = """messages => new Promise(resolve => {
    const worker = new Worker("/worker.js", {type: "module"}), replies = [];
    worker.onmessage = event => replies.push(event.data) === messages.length && resolve(replies);
    worker.onerror = event => { event.preventDefault(); resolve({error: event.message}); };
    for (const message of [bridge.runtime, ...messages]) worker.postMessage(message);
})"""

COVER = "async () => { await chrome.tabs.create({url: 'about:blank', windowId: chrome.windows.WINDOW_ID_CURRENT}); }"
IS_SHOWN = "async () => (await chrome.tabs.getCurrent()).active"
COUNT_TABS = "async () => (await chrome.tabs.query({})).length"


def python(page, code):
    """The value of the code's last line, in the page's own interpreter."""
    return page.evaluate("async code => (await (await import('/interpreter.js')).loadPyodide()).runPython(code)", code)


@pytest.fixture(scope="module")
def copy(playwright, browser_name, tmp_path_factory):
    """A browser in Tokyo, on a copy of the build that a test may damage."""
    build(CHECKOUT)
    folder = shutil.copytree(CHECKOUT / "dist" / browser_name, tmp_path_factory.mktemp("copy") / "extension")
    with launch(browser_name, playwright=playwright, folder=folder, timezone_id="Asia/Tokyo") as extension:
        yield extension


@contextmanager
def replaced(extension, name, content):
    path = extension.folder / name
    original = path.read_bytes()
    path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(original)
        extension.reset()


def test_python_starts_from_the_snapshot(extension, page):
    assert python(page, "import sys; 'pyscript' in sys.modules")
    # Our modules are loaded though no file holds them, and a standard module outside the snapshot can be imported.
    assert not python(page, "import os, runtree.tab.main as main; os.path.exists(main.__file__)")
    assert python(page, "b'\\x80'.decode('cp1252')") == "€"
    draw = "import random; random.random()"
    assert python(page, draw) != python(extension.reload(page), draw)


def test_local_time_is_the_users(copy):
    code = "from datetime import datetime; datetime.fromtimestamp(86400).astimezone().isoformat()"
    assert python(copy.new_tab(), code) == "1970-01-02T09:00:00+09:00"
    copy.reset()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("start.py", b"raise ValueError('<b>broken</b>')", "ValueError: <b>broken</b>"),
        ("snapshot.bin", b"cut", "RangeError"),
        ("vendor/pyodide/pyodide.asm.wasm", b"no code", "CompileError"),
    ],
    ids=["python", "snapshot", "runtime"],
)
def test_a_failed_start_shows_its_cause(copy, name, content, cause):
    with replaced(copy, name, content):
        page = copy.new_tab(wait=False)
        page.locator("html[data-state=failed] #failure").wait_for()
        assert cause in page.locator("#failure").inner_text()


def test_the_worker_keeps_early_messages_and_loads_libraries_on_demand(copy):
    page = copy.new_tab()
    with replaced(copy, "database.js", IMPORTING_WORKER.encode()):
        modules = ["json", *pins.ON_DEMAND_MODULES]
        assert page.evaluate(ASK_WORKER, modules) == modules


def test_a_worker_that_cannot_start_tells_the_page(copy):
    page = copy.new_tab()
    with replaced(copy, "snapshot.bin", b"cut"):
        assert "RangeError" in page.evaluate(ASK_WORKER, ["anything"])["error"]


def test_blocked_requests_and_unhandled_errors_are_recorded(extension, page):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        page.evaluate("address => { new Image().src = address; fetch(address).catch(() => {}); }", address)
        python(page, "import js; js.setTimeout(js.Promise.reject.bind(js.Promise), 0, 'unhandled')")
        wait_until(lambda: page.evaluate("pageErrors.length") >= 3, "three errors")
    assert {error.split()[0] for error in extension.take_errors()} == {"img-src", "connect-src", "unhandled"}


def test_the_toolbar_button_opens_the_tab_and_then_returns_to_it(extension):
    with extension.context.expect_page() as opened:
        press_toolbar_button(extension.browser, extension.context)
    page = opened.value
    page.wait_for_url(f"{extension.origin}/traces.html", wait_until="commit")
    page.mouse.move(0, 0)
    extension.wait_until_ready(page)

    # Playwright's new pages are windows in Firefox, and would not cover ours.
    with extension.context.expect_page():
        page.evaluate(COVER)
    assert not page.evaluate(IS_SHOWN)
    tabs = page.evaluate(COUNT_TABS)
    press_toolbar_button(extension.browser, extension.context)
    wait_until(lambda: page.evaluate(IS_SHOWN), "the tab to be shown")
    assert page.evaluate(COUNT_TABS) == tabs


def test_the_last_tree_shows_before_python_and_a_click_on_it_is_honoured(copy, tmp_path):
    def is_pictured():
        return tab.page.evaluate("localStorage['tree-picture'] ?? ''")

    runs = [run(name, session, started=START - at) for at, (name, session) in enumerate(["an", "bo", "co"])]
    tab = Tab(copy).import_runs(tmp_path, runs)
    wait_until(is_pictured, "the picture to be saved")
    held_back = b"await new Promise(go => { window.go = go });" + (copy.folder / "boot.js").read_bytes()
    with replaced(copy, "boot.js", held_back):
        copy.reload(tab.page, wait=False)
        tab.session("o").click()
        assert (tab.rows(), tab.page.get_attribute("#tree", "aria-busy")) == (["n", "o"], "true")
        tab.page.evaluate("go()")
        assert (tab.ready().rows(), tab.address) == (["n", "o", "  c", "  b"], "#session=o")
        assert tab.page.get_attribute("#tree", "aria-busy") is None

        tab.click("#more-menu summary").press_button("Delete session…").press_button("Delete")
        assert 'data-session=\\"o\\"' not in is_pictured()
        assert 'data-session=\\"n\\"' in wait_until(is_pictured, "the picture to be saved again")
        tab.click("#top-menu summary").press_button("Clear all…").press_button("Delete")
        assert tab.page.evaluate("Object.keys(localStorage)") == []


def test_the_last_overview_shows_without_the_worker_until_the_store_changes(copy, tmp_path):
    tab = Tab(copy).import_runs(tmp_path, [run("a", "s")])
    totals = tab.text("#overview-totals")
    tab.open_run("a").import_runs(tmp_path, [run("b", "t")], "more.json")
    assert tab.page.evaluate("localStorage['last-overview'] ?? ''") == ""
    later = tab.go("#").text("#overview-totals")
    with replaced(copy, "worker.js", b""):
        assert tab.reload().text("#overview-totals") == later != totals
