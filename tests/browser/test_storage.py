"""What is stored: older and newer versions, damage, and upgrades."""

import pytest

from runtree.store.indexeddb import NAME, UPGRADES
from tests import released, stored
from tests.browser.drivers import wait_until
from tests.browser.extension import launch
from tests.browser.tab import Tab
from tests.generate.webbrain import START, call, run
from tests.laws import assert_same, clean
from tests.library import Library, aside
from tests.unit.test_laws import claude_family, codex_family
from tests.unit.test_upgrades import saved

WITH_DATABASE = """async ([name, version, argument]) => {
    const result = request => new Promise((resolve, reject) =>
        Object.assign(request, {onsuccess: () => resolve(request.result), onerror: () => reject(request.error)}));
    const request = indexedDB.open(name, version ?? undefined);
    request.onupgradeneeded = () => { const database = request.result; %s };
    const database = await result(request);
    const table = name => database.transaction(name, "readwrite").objectStore(name);
    try { %s } finally { database.close() }
}"""
FIRST_SCHEMA = """for (const [name, rows] of Object.entries(argument)) {
    const table = database.createObjectStore(name);
    if (name === "runs") table.createIndex("entries", "entries", {multiEntry: true});
    for (const [key, text, entries] of rows) table.put({value: new TextEncoder().encode(text), entries}, key);
}"""


def in_database(page, script="", *, version=None, upgrade="", argument=None):
    return page.evaluate(WITH_DATABASE % (upgrade, script), [NAME, version, argument])


@pytest.mark.parametrize("version", stored.VERSIONS)
def test_a_store_of_each_version_opens_whole(extension, version):
    fixture = stored.fixture(version)
    in_database(extension.blank_tab(), version=version, upgrade=FIRST_SCHEMA, argument=fixture["tables"])
    tab = Tab(extension)
    assert tab.rows() == [session["id"] or "" for session in fixture["stats"]["sessions"]]
    wait_until(lambda: tab.page.is_hidden("#upkeep"), "the stored runs to be up to date")
    for each in fixture["tree"]:
        tab.open_run(each["id"])
        assert (tab.shown_run, tab.page.locator("#view .row").count() > 0) == (each["id"], True)
    assert "Do it" in tab.fill("#search", "do it").text("#hits")


def test_a_profile_that_the_release_filled_heals_and_equals_a_clean_import(playwright, browser_name, tmp_path):
    files = claude_family(0) | {f"p/{path}": data for path, data in codex_family(0).items()}
    first_lines = {path: data.splitlines(keepends=True)[0] for path, data in files.items()}
    options = {"playwright": playwright, "profile": tmp_path / "profile"}
    with launch(browser_name, folder=released.extension(browser_name), **options) as old:
        tab = Tab(old).import_folder(saved(tmp_path / "early", first_lines))
        tab.import_folder(saved(tmp_path / "late", files)).open_run("t0")
        assert "  t0 [duplicate-id]" in tab.rows()
        address = tab.address

    with launch(browser_name, **options) as new:
        tab = Tab(new, new.new_tab(address))
        wait_until(lambda: tab.page.is_hidden("#upkeep"), "the stored runs to be up to date")
        assert (tab.ready().shown_run, "  t0" in tab.rows()) == ("t0", True)
        backup = tab.back_up()
        aside(lambda: assert_same(Library(backup), clean(files)))
        assert new.take_errors() == []


def test_damage_spoils_only_its_own_row_and_importing_mends_it(tab, tmp_path):
    runs = [run(name, name, started=START - at, events=call(1, "Sound")) for at, name in enumerate("abcd")]
    tab.import_runs(tmp_path, runs)
    spoil = """const [record, outline, , body] = await result(table("runs").getAllKeys());
        await result(table("runs").put("no record", record));
        await result(table("parts").put({value: new Uint8Array([123])}, `${outline}outline`));
        await result(table("parts").put({value: new Uint8Array([123])}, `${body}body000000000`));"""
    in_database(tab.page, spoil)
    assert tab.reload().rows() == ["", "b", "c", "d"]
    assert "This record is damaged" in tab.click(tab.session("")).text("#header")
    assert "run b is damaged" in tab.open_run("b").text("#view")
    assert "Sound" in tab.view("Timeline").open_run("c").text("#view")
    assert "run d is damaged" in tab.open_run("d").text("#header")
    assert "Sound" in tab.text("#view")

    tab.import_runs(tmp_path, runs, "again.json")
    assert "Sound" in tab.open_run("a").text("#view")


def test_a_tab_lets_go_for_an_upgrade_and_the_newer_store_is_refused_untouched(tab, tmp_path):
    tab.import_runs(tmp_path, [run("a")])
    newer, other = len(UPGRADES) + 1, tab.extension.blank_tab()
    in_database(other, version=newer)
    wait_until(lambda: "let go" in tab.page.text_content("#failure"), "the tab to let go")

    tab.extension.reload(tab.page, wait=False)
    wait_until(lambda: "A newer version of Runtree" in tab.page.text_content("#failure"), "the refusal")
    assert tab.page.get_attribute("html", "data-state") == "failed"
    assert in_database(other, "return [database.version, await result(table('runs').count())]") == [newer, 1]
