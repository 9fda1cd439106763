"""Starting: the snapshot, the worker, the policy, the toolbar button, and what the page says when Python fails."""

import shutil
import socket
from contextlib import contextmanager

import pytest

from runtree.cli.extension import CHECKOUT, pins
from runtree.cli.extension.build import build
from tests.browser.drivers import press_toolbar_button, wait_until
from tests.browser.extension import launch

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
    for (const message of messages) worker.postMessage(message);
})"""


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
        extension.reset()
        path.write_bytes(original)


def test_pyscript_runs_python_from_the_snapshot(page):
    """Our modules are loaded though no file holds them."""
    assert python(page, "import sys; 'pyscript' in sys.modules")
    assert not python(page, "import os, runtree.tab.main as main; os.path.exists(main.__file__)")


def test_each_start_has_its_own_random_numbers(extension, page):
    draw = "import random; random.random()"
    assert python(page, draw) != python(extension.reload(page), draw)


def test_a_standard_module_outside_the_snapshot_can_be_imported(page):
    assert python(page, "b'\\x80'.decode('cp1252')") == "€"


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


def test_the_policy_blocks_requests_and_the_page_records_it(extension, page):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        page.evaluate("address => { new Image().src = address; fetch(address).catch(() => {}); }", address)
        wait_until(lambda: page.evaluate("pageErrors.length") >= 2, "two violations")
    assert {error.split()[0] for error in extension.take_errors()} == {"img-src", "connect-src"}


def test_unhandled_errors_are_recorded(extension, page):
    python(page, "import js; js.Promise.reject('unhandled'); None")
    wait_until(lambda: page.evaluate("pageErrors.length"), "the error")
    assert extension.take_errors() == ["unhandled"]


def test_the_toolbar_button_opens_the_tab(extension):
    with extension.context.expect_page() as opened:
        press_toolbar_button(extension.browser, extension.context)
    page = opened.value
    page.wait_for_url(f"{extension.origin}/traces.html", wait_until="commit")
    page.mouse.move(0, 0)
    extension.wait_until_ready(page)


def test_the_toolbar_button_returns_to_an_open_tab(extension, page):
    shown = "async () => (await chrome.tabs.getCurrent()).active"
    extension.context.new_page().bring_to_front()
    tabs = len(extension.context.pages)
    assert not page.evaluate(shown)
    press_toolbar_button(extension.browser, extension.context)
    wait_until(lambda: page.evaluate(shown), "the tab to be shown")
    assert len(extension.context.pages) == tabs
