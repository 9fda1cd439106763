"""What a case is given: a browser with the instrumented extension, sizes to scale, and a clock inside the page."""

import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Playwright

from runtree.packaging import CHECKOUT
from runtree.packaging.cache import cached, fingerprint
from tests import released
from tests.browser.extension import launch
from tests.browser.tab import Tab

PATIENCE_SECONDS = 1800
MIB = 2**20

# A stored profile is made again when any of these changes.
STORED_FORMAT = (
    "model/*.py",
    "store/keys.py",
    "store/layout.py",
    "store/codec.py",
    "store/compressing.py",
    "store/indexeddb.py",
    "store/sketches.py",
    "store/overview/*.py",
)

_WORKER_GAUGE = """
const gauge = new BroadcastChannel("benchmark");
started.then(() => loadPyodide()).then(({ _module }) => {
  if (!self.name) return void (gauge.onmessage = () => gauge.postMessage(_module.HEAPU8.length));
  // A reader is gone by the time that anyone asks, so it tells its size with each answer.
  const [readers, id, post] = [new BroadcastChannel("readers"), Math.random(), self.postMessage];
  self.postMessage = (message) => (readers.postMessage([id, _module.HEAPU8.length]), post(message));
});
"""


class Figure(NamedTuple):
    work: str
    value: float
    unit: str = "ms"
    target: float | None = None  # the most that it should be
    peer: str = ""  # which of the peer's figures it is held against


class Timing(NamedTuple):
    times: list[float]
    values: list
    stall: float


@dataclass
class Bench:
    browser: str
    playwright: Playwright
    folder: Path
    scale: float
    repeats: range
    commit: str = ""  # that `folder` was built from, unless that is this checkout

    def scaled(self, size, least=1):
        return max(round(size * self.scale), least)

    @contextmanager
    def launched(self, profile=None):
        with launch(self.browser, playwright=self.playwright, profile=profile, folder=self.folder) as extension:
            yield extension
            errors = extension.take_errors()
            assert not errors, errors

    def holding(self, data):
        """A browser whose store has this data. The profile is kept for later runs, so a case must not write to it."""

        def fill(profile):
            with self.launched(profile) as extension:
                tab = Tab(extension).import_files(*data.paths, seconds=PATIENCE_SECONDS)
                check_import(tab, data)
                await_rollups(tab)

        sources = sorted(path for pattern in STORED_FORMAT for path in (CHECKOUT / "py/runtree").glob(pattern))
        layout = self.commit or fingerprint(map(Path.read_bytes, sources))
        return self.launched(cached(f"bench/{self.browser}-{layout}-{data.folder.parent.name}", fill))

    def tabs(self, extension, suffix=""):
        """A new tab for each repeat, so that none profits from what an earlier one has cached."""
        for _ in self.repeats:
            with idle_tab(extension, suffix) as tab:
                yield tab


@contextmanager
def instrumented(browser, commit=""):
    """The built extension, with the stopwatch added to its page and a gauge to its worker."""
    with tempfile.TemporaryDirectory(prefix="runtree-bench-") as scratch:
        built = released.extension(browser, commit) if commit else CHECKOUT / "dist" / browser
        folder = shutil.copytree(built, Path(scratch, "extension"))
        shutil.copy(Path(__file__).with_name("stopwatch.js"), folder)
        page, worker = folder / "traces.html", folder / "worker.js"
        page.write_bytes(page.read_bytes().replace(b"<title>", b'<script src="stopwatch.js"></script><title>', 1))
        worker.write_bytes(worker.read_bytes() + _WORKER_GAUGE.encode())
        yield folder


@contextmanager
def idle_tab(extension, suffix=""):
    """Ready, and with its worker started, which would otherwise compete with what is timed."""
    tab = Tab(extension, extension.new_tab(suffix))
    worker_memory(tab)
    yield tab
    extension.close(tab.page)


def timed(tab, event_type, action, *looks):
    """Calls `action`. Times from the event that it causes until each look, a JavaScript expression, is drawn true."""
    functions = ", ".join(f"() => {look}" for look in looks)
    tab.page.evaluate(f"() => {{ window.timing = stopwatch.time('{event_type}', [{functions}]) }}")
    action()
    return Timing(**awaited(tab, "timing"))


def awaited(tab, promise):
    """Gives up when the tab shows an error, which may well mean that the promise will never be kept."""
    return tab.page.evaluate(f"""() => Promise.race([{promise}, new Promise((_, reject) => {{
        setTimeout(() => reject(new Error("it never ended")), {PATIENCE_SECONDS * 1000});
        setInterval(() => pageErrors.length && reject(new Error(pageErrors.join("\\n"))), 1000);
    }})])""")


def worker_memory(tab):
    """In MiB, with that of its readers. WebAssembly memory never shrinks, so this is also its peak."""
    return awaited(tab, "stopwatch.workerMemory()") / MIB


def await_rollups(tab):
    """The worker goes on making them after the tab is ready, which would compete with what is timed."""
    if not tab.page.locator("#overview").count():
        return  # An earlier build has none.
    tab.page.wait_for_selector(
        "#overview:has(#overview-totals):not(:has([role=status]))", timeout=PATIENCE_SECONDS * 1000
    )


def check_import(tab, data):
    report = tab.text("#report")
    assert f"Import finished. {data.runs:,} added, 0 updated, 0 unchanged." in report, report
