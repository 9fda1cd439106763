"""An agent's SQLite database, in the tab."""

from playwright.sync_api import expect

from tests.browser.drivers import wait_until
from tests.companion import serving
from tests.generate.opencode import Database, Session


def test_a_database_is_read_with_its_write_ahead_log(tab, tmp_path):
    session = Session().user("Go").call("task", {"prompt": "Look"}, sessionId="ses_b")
    database = Database(tmp_path / "opencode/opencode.db").save(session)
    database.save(Session("b", 2, parentID="ses_a").turn("Look"))
    tab.import_folder(database.path.parent).open_run("msg_b000")
    assert tab.rows() == ["ses_a", "  msg_a000", "    msg_b000"]

    database.save(session.turn("More")).close()
    assert tab.import_files(database.path).rows()[-1] == "  msg_a002"


def test_the_companion_brings_a_databases_new_rows(tab, tmp_path):
    session = Session().turn("One").turn("Two")
    database = Database(tmp_path / ".local/share/opencode/opencode.db").save(session)
    with serving(tmp_path) as served:
        tab.press_button("pair with the companion").fill("#pairing-code", served.pair).press_button("Pair")
        expect(tab.page.locator("#live")).to_contain_text("Live")
        tab.press("Escape")
        assert tab.press_button("Add all").rows() == ["ses_a"]
        tab.open_run("msg_a000")
        database.save(session.turn("Three"))
        wait_until(lambda: tab.rows() == ["ses_a", "  msg_a000", "  msg_a002", "  msg_a004"], "the new turn")
    database.close()
