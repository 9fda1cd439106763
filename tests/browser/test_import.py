"""The ways in, the report, and imports that are cut off."""

import gzip
import json
import re
import shutil
import zipfile

import pytest

from runtree.formats.files import zstd
from tests.browser.drivers import wait_until
from tests.browser.dropping import drop
from tests.browser.extension import launch
from tests.browser.tab import Tab
from tests.generate import claude_code, webbrain
from tests.unit.formats.claude_code.script import Script

# Does something at the moment that the progress line first counts stored runs.
_IN_MID_IMPORT = """() => {
    const post = Worker.prototype.postMessage;
    let worker;
    Worker.prototype.postMessage = function (message) { (worker = this, post).call(this, message) };
    const report = document.getElementById("report");
    new MutationObserver((_, observer) => {
        if (!/· [1-9][\\d,]* runs? stored/.test(report.textContent)) return;
        observer.disconnect();
        %s;
    }).observe(report, {subtree: true, childList: true, characterData: true});
}"""
_CUTS = {
    "cancelled": "report.querySelector('button').click()",
    "killed": "worker.terminate(), worker.dispatchEvent(new ErrorEvent('error', {message: 'out of memory'}))",
    # Closing a tab ends its worker like this. Doing so first keeps the import from outrunning the test.
    "closed": "worker.terminate(), window.isCut = true",
}

# The extension's storage is unlimited, so no setting makes a browser refuse a write. This refuses as one would.
_SMALL_DISK = """
let room = 2e6;
const put = IDBObjectStore.prototype.put;
IDBObjectStore.prototype.put = function (row, key) {
  if ((room -= row.value.length) < 0) throw new DOMException("", "QuotaExceededError");
  return put.call(this, row, key);
};
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return claude_code.write_session(tmp_path_factory.mktemp("session"), 14_000_000, subagents=False)


def outcome(tab):
    found = re.search(r"([\d,]+) added, ([\d,]+) updated, ([\d,]+) unchanged", tab.text("#report"))
    return tuple(int(each.replace(",", "")) for each in found.groups())


def stored_runs(tab):
    return tab.page.evaluate("bridge.database.count()")


def bundle(name):
    return json.dumps(webbrain.document([webbrain.run(name, name)])).encode()


def test_packed_files_come_in_and_bad_ones_are_named(extension, tmp_path):
    (tmp_path / "plain.json").write_bytes(bundle("plain"))
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(bundle("gzip")))
    (tmp_path / "b.jsonl.zst").write_bytes(zstd.compress(Script("zstd").turn("t").data))
    with zipfile.ZipFile(tmp_path / "c.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inside/c.json", bundle("zip"))
    (tmp_path / "cut.json").write_bytes(bundle("cut")[:-20])
    (tmp_path / "future.json").write_bytes(bundle("future").replace(b"webbrain-trace/1", b"webbrain-trace/2"))
    (tmp_path / "notes.md").write_text("Not a trace")

    tab = Tab(extension).import_files(*tmp_path.iterdir())
    assert (outcome(tab), sorted(tab.rows())) == ((4, 0, 0), ["gzip", "plain", "zip", "zstd"])
    # Files are read newest first, and these two may or may not share a millisecond.
    cut, future = sorted(tab.page.locator("#report details[open] li").all_inner_texts())
    assert cut.startswith("cut.json: not valid JSON")
    assert future.startswith("future.json:")
    assert "newer" in future
    assert "1 file is not a trace" in tab.text("#report")
    assert outcome(tab.import_files(*tmp_path.iterdir())) == (0, 0, 4)
    assert tab.press_button("Dismiss").page.is_hidden("#report")


def test_a_folder_is_chosen_and_then_dropped_with_a_loose_file(extension, tmp_path):
    project = tmp_path / "projects" / "shop"
    main = Script("s").user("Go", "one").call("c", "Agent").result("c", toolUseResult={"agentId": "a1"}).answer()
    main.save(project)
    Script("s", "a1", second=2).turn("look").save(project, meta={"description": "Survey"})
    tab = Tab(extension).import_folder(project.parent)
    assert tab.text("#report") == "Import finished. 2 added, 0 updated, 0 unchanged. Dismiss"

    Script("t", second=60).turn("two").save(project)
    (tmp_path / "loose.json").write_bytes(bundle("loose"))
    drop(extension, tab.page, project.parent, tmp_path / "loose.json")
    assert outcome(tab.ready()) == (2, 0, 2)
    assert [row for row in tab.open_run("a1").rows() if row != "loose"] == ["t", "s", "  one", "    a1"]


@pytest.mark.parametrize("cut", _CUTS)
def test_an_import_that_is_cut_off_leaves_whole_runs_and_can_be_completed(extension, session, cut):
    tab = Tab(extension)
    tab.page.evaluate(_IN_MID_IMPORT % _CUTS[cut])
    tab.page.set_input_files("#import-files", session.path)
    if cut == "closed":
        wait_until(lambda: tab.page.evaluate("window.isCut"), "the first runs")
        extension.close(tab.page)
        tab = Tab(extension)
    else:
        said = {"cancelled": "Import cancelled.", "killed": "Import stopped. The background worker stopped (out of"}
        assert tab.ready().text("#report").startswith(said[cut])

    kept, runs = stored_runs(tab), session.totals["runs"]
    assert 0 < kept < runs
    # A run that had been stored in part would count as updated.
    assert outcome(tab.import_files(session.path)) == (runs - kept, 0, kept)


def test_cancel_does_not_wait_for_the_end_of_one_huge_run(extension, tmp_path):
    tab, huge = Tab(extension), claude_code.write_run(tmp_path, 200).path
    lines = huge.read_bytes().splitlines(keepends=True)
    huge.write_bytes(b"".join(lines) + b'{"type":"progress"}\n' * 1_500_000)
    tab.page.set_input_files("#import-files", huge)
    wait_until(lambda: "0 of 1 file" in tab.text("#report"), "the import to begin")
    assert tab.press_button("Cancel").text("#report").startswith("Import cancelled.")
    assert stored_runs(tab) == 0
    assert outcome(tab.import_runs(tmp_path, [webbrain.run("next")])) == (1, 0, 0)


def test_two_tabs_that_import_the_same_file_at_once_store_one_copy(extension, session):
    tabs, runs = [Tab(extension), Tab(extension)], session.totals["runs"]
    for tab in tabs:
        tab.page.set_input_files("#import-files", session.path)
    assert sorted(outcome(tab.ready()) for tab in tabs) == [(0, 0, runs), (runs, 0, 0)]
    assert stored_runs(tabs[0]) == runs


def test_a_full_quota_is_explained_and_earlier_runs_are_intact(playwright, extension, session, tmp_path):
    build = shutil.copytree(extension.folder, tmp_path / "build")
    (build / "worker.js").write_text((build / "worker.js").read_text() + _SMALL_DISK)
    with launch(extension.browser, playwright=playwright, folder=build) as cramped:
        tab = Tab(cramped).import_runs(tmp_path, [webbrain.run("earlier", events=[webbrain.tool("pay")])])
        tab.import_files(session.path)
        assert tab.text("#report").startswith("Import stopped. The disk, or the browser's quota, is full.")
        assert 0 < outcome(tab)[0] == stored_runs(tab) - 1 < session.totals["runs"]
        assert "pay" in tab.open_run("earlier").text("#view")
        assert not cramped.take_errors()


def test_a_long_import_is_shared_with_a_reading_worker(tab, tmp_path):
    count, workers = 14, []
    for number in range(count):
        long_answer = webbrain.call(1, "word " * 400_000)
        webbrain.write(tmp_path / f"{number}.json", [webbrain.run(f"run-{number}", events=long_answer)])
    tab.page.on("worker", lambda worker: workers.append(worker))
    tab.import_folder(tmp_path)
    assert f"{count} added, 0 updated, 0 unchanged" in tab.text("#report")
    if tab.extension.browser == "chrome" and tab.page.evaluate("navigator.hardwareConcurrency") > 1:
        assert any(worker not in tab.page.workers for worker in workers)
