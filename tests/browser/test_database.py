"""An agent's SQLite database, in the tab."""

from tests.generate.opencode import Database, Session


def test_a_database_is_read_with_its_write_ahead_log(tab, tmp_path):
    session = Session().user("Go").call("task", {"prompt": "Look"}, sessionId="ses_b")
    database = Database(tmp_path / "opencode/opencode.db").save(session)
    database.save(Session("b", 2, parentID="ses_a").turn("Look"))
    tab.import_folder(database.path.parent).open_run("msg_b000")
    assert tab.rows() == ["ses_a", "  msg_a000", "    msg_b000"]

    database.save(session.turn("More")).close()
    assert tab.import_files(database.path).rows()[-1] == "  msg_a002"
