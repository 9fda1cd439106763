"""The built extension in a real browser, behind one interface that hides how the two differ.

Outside pytest:

    with launch("firefox", color_scheme="dark", viewport=(900, 700)) as extension:
        page = extension.new_tab("#run=first")
        page.screenshot(path="dark.png")

Navigate, reload and close through these methods: in Firefox, Playwright's own can hang on an extension's page.
"""

import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from playwright.sync_api import sync_playwright

from runtree.packaging import CHECKOUT
from runtree.packaging.build import build
from runtree.packaging.identity import ORIGINS
from tests.browser.drivers import LAUNCHERS, choose_folder_in_firefox, wait_until

_WITHOUT_PYTHON = "/icons/16.png"
# Waits inside the page for up to a second, because asking again and again would take a core from it.
_STATE_ONCE_SETTLED = """() => new Promise(resolve => {
    const state = () => document.documentElement?.dataset.state;
    const finish = () => { observer.disconnect(); resolve(state()) };
    const look = () => ["ready", "failed"].includes(state()) && finish();
    const observer = new MutationObserver(look);
    observer.observe(document, {subtree: true, attributeFilter: ["data-state"]});
    setTimeout(finish, 1000);
    look();
})"""
# Firefox does not tell Playwright when an extension's page has loaded.
_LOADED = """() => document.readyState === "complete"
    || new Promise(resolve => addEventListener("load", () => resolve()))"""
_CLEAR_STORAGE = """async () => {
    localStorage.clear();
    for (const {name} of await indexedDB.databases()) await new Promise((onsuccess, onerror) =>
        Object.assign(indexedDB.deleteDatabase(name), {onsuccess, onerror}));
}"""


@contextmanager
def launch(browser, *, playwright=None, profile=None, folder=None, viewport=(1440, 900), **options):
    """Rebuilds if sources have changed. Options are Playwright's: color_scheme, locale, timezone_id and so on.

    Pass `playwright` where one is already running, `profile` to keep the data, and `folder` to load another build.
    """
    build(CHECKOUT)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="runtree-")))
        extension = Extension(
            browser,
            playwright or stack.enter_context(sync_playwright()),
            profile or scratch / "profile",
            scratch / "downloads",
            folder or CHECKOUT / "dist" / browser,
            {"viewport": {"width": viewport[0], "height": viewport[1]}, "locale": "en-US", **options},
        )
        stack.callback(extension.quit)
        yield extension


class Extension:
    def __init__(self, browser, playwright, profile, downloads, folder, options):
        self.browser = browser
        self.origin = ORIGINS[browser]
        self.profile = profile
        self.folder = folder
        self._playwright = playwright
        self._downloads = downloads
        self._options = options
        self._errors = []
        downloads.mkdir()
        self._start()

    def new_tab(self, suffix="", *, wait=True):
        page = self._spare_tabs.pop() if self._spare_tabs else self.context.new_page()
        return self.open(page, suffix, wait=wait)

    def open(self, page, suffix="", *, wait=True):
        """Loads traces.html afresh, with a suffix such as "#run=a", and waits until it is ready."""
        return self._load(page, f"{self.origin}/traces.html{suffix}", wait)

    def reload(self, page, *, wait=True):
        return self._load(page, page.evaluate("location.href"), wait)

    def blank_tab(self):
        """A page at the extension's origin in which Python does not run, for preparing or inspecting storage."""
        return self._load(self.context.new_page(), self.origin + _WITHOUT_PYTHON, wait=False)

    def close(self, page):
        self._leave(page)
        page.close()

    def restart(self, suffix=""):
        """Quits the browser, starts it on the same profile, and returns a new Traces tab."""
        self.quit()
        self._start()
        return self.new_tab(suffix)

    def wait_until_ready(self, page, seconds=60):
        def settled():
            state = page.evaluate(_STATE_ONCE_SETTLED)
            assert state != "failed", page.evaluate("document.getElementById('failure').textContent")
            return state == "ready"

        wait_until(settled, "the tab to be ready", seconds)

    def download(self, page, action):
        """Calls `action`, and returns the path of the file that it downloads, under the name that the page gave."""
        if self.browser == "chrome":
            with page.expect_download(timeout=120_000) as expected:
                action()
            path = Path(tempfile.mkdtemp(dir=self._downloads.parent), expected.value.suggested_filename)
            expected.value.save_as(path)
            return path

        # Firefox sends no download events. It keeps an empty file and a ".part" beside it until it has finished.
        def finished():
            paths = list(self._downloads.iterdir())
            with suppress(FileNotFoundError):  # It was renamed just now.
                return len(paths) == 1 and paths[0].suffix != ".part" and paths[0].stat().st_size and paths[0]

        action()
        path = wait_until(finished, "a download", 120)
        return path.rename(Path(tempfile.mkdtemp(dir=self._downloads.parent), path.name))

    def choose_folder(self, page, selector, folder):
        """Picks a folder in a webkitdirectory input."""
        if self.browser == "chrome":
            page.set_input_files(selector, folder)
        else:
            choose_folder_in_firefox(self.context, page, selector, folder)

    def take_errors(self):
        """The errors of every page since the last call, closed pages included. Call it to accept expected ones."""
        for page in self._tabs():
            self._collect_errors(page)
        errors, self._errors = self._errors, []
        return errors

    def reset(self):
        """Empties IndexedDB and localStorage. One blank tab is kept, because a new one is a whole window in Firefox."""
        page, *others = self._tabs() or [self.context.new_page()]
        for other in others:
            self.close(other)
        self._load(page, self.origin + _WITHOUT_PYTHON, wait=False).evaluate(_CLEAR_STORAGE)
        self._leave(page)
        self._spare_tabs = [page]
        for leftover in self._downloads.iterdir():
            leftover.unlink()

    def quit(self):
        try:
            self._close_tabs()
        finally:
            self.context.close()

    def _start(self):
        self.context = LAUNCHERS[self.browser](
            self._playwright, self.profile, self._downloads, self.folder, **self._options
        )
        # The browser's first tab stays open, or closing the last of ours would quit it.
        self._first_tabs = list(self.context.pages)
        self._spare_tabs = []

    def _tabs(self):
        return [page for page in self.context.pages if page not in self._first_tabs]

    def _close_tabs(self):
        for page in self._tabs():
            self.close(page)

    def _load(self, page, address, wait):
        self._leave(page)
        page.goto(address, wait_until="commit")
        if self.browser == "firefox":
            # Firefox announces an extension page's script context only after some command has reached it.
            page.mouse.move(0, 0)
        if wait:
            self.wait_until_ready(page)
        return page

    def _leave(self, page):
        if page.url != "about:blank":
            # If a load ends just as the next begins, Firefox gives the next one two ids, and Playwright rejects it.
            page.evaluate(_LOADED)
            self._collect_errors(page)
            page.goto("about:blank")

    def _collect_errors(self, page):
        self._errors += page.evaluate("window.pageErrors?.splice(0) ?? []")
