"""Backing up in one browser, and restoring in the other."""

from base64 import b64encode
from random import Random

from runtree.formats.files import zstd
from runtree.packaging import BROWSERS
from runtree.worker.backups import PIECE_BYTES
from tests.browser.extension import launch
from tests.browser.tab import Tab
from tests.generate.webbrain import call, run, screenshot

HOLD_THE_STORE = """() => new Promise(held => navigator.locks.request("runtree",
    () => new Promise(release => { window.releaseStore = release; held(); })))"""


def from_menu(tab, name):
    return tab.click("#top-menu summary").press_button(name)


def restore(tab, path):
    from_menu(tab, "Restore…")
    # The system's file dialog is out of a test's reach.
    tab.page.eval_on_selector("#import-files", "input => { input.click = () => { window.wasAsked = true } }")
    assert tab.press_button("Choose a backup").page.evaluate("wasAsked")
    return tab.import_files(path)


def test_a_backup_restores_everything_in_the_other_browser(playwright, extension, tmp_path):
    odd = run("odd", events=[*call(1, "在庫 \ud800"), screenshot()])
    # Noise does not compress, so the worker must hand this over in more than one piece.
    noise = screenshot("data:image/png;base64," + b64encode(Random(0).randbytes(PIECE_BYTES + 2**20)).decode())
    runs = [odd, run("twin"), run("twin"), run("large", parent="gone", events=[noise])]
    tab = Tab(extension).load_example().import_runs(tmp_path, runs)
    path = tab.back_up()
    sessions = Tab(extension).rows()
    count = tab.text("#report").removeprefix("Backup finished. ").split()[0]
    assert path.name.startswith("runtree-backup-") and path.name in tab.text("#report")

    [other] = set(BROWSERS) - {extension.browser}
    with launch(other, playwright=playwright) as elsewhere:
        there = restore(Tab(elsewhere), path)
        assert f"{count} added, 0 updated, 0 unchanged." in there.text("#report")
        assert there.rows() == sessions
        assert f"0 added, 0 updated, {count} unchanged." in there.import_files(there.back_up()).text("#report")
        assert zstd.decompress(there.back_up().read_bytes()) == zstd.decompress(path.read_bytes())
        assert there.open_run("odd").fill("#search", "在庫").page.locator(".hit").count() == 1
        assert not elsewhere.take_errors()


def test_a_cancelled_backup_frees_the_store_and_a_cut_one_is_named(extension, tmp_path, axe_path):
    tab = Tab(extension).import_runs(tmp_path, [run("a"), run("b")])
    tab.page.evaluate(HOLD_THE_STORE)
    from_menu(tab, "Back up…").page.evaluate(axe_path.read_text())
    violations = "async () => (await axe.run()).violations.map(({id}) => id)"
    assert tab.page.evaluate(violations) == []
    tab.page.keyboard.press("Enter")
    tab.page.locator("#cancel-backup:focus").wait_for()
    assert tab.page.evaluate(violations) == []
    tab.page.keyboard.press("Enter")
    tab.page.wait_for_timeout(200)
    tab.page.evaluate("releaseStore()")
    assert tab.ready().text("#report").startswith("Backup cancelled. No file was saved.")

    cut = tmp_path / "cut.jsonl"
    cut.write_bytes(zstd.decompress(tab.back_up().read_bytes())[:-40])
    assert "cut.jsonl: the backup is damaged or incomplete: it ends too soon" in tab.import_files(cut).text("#report")
