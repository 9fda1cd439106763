"""A database goes through the companion as its conversations' rows, and as nothing else."""

import gzip
import shutil
import zipfile
from dataclasses import replace

from runtree.companion.mirror import Mirror
from runtree.model.companion import Role
from tests.companion import eventually, serving
from tests.generate.opencode import SECRET, Database, Session, second_version, text
from tests.laws import as_file, state
from tests.library import Library


def contents(library):
    return [(replace(run, path=""), *rest) for run, *rest in state(library)]


def test_a_change_costs_only_the_last_turn_and_ends_as_a_clean_import(tmp_path):
    session, database, library = Session(), Database(tmp_path / "opencode.db"), Library()
    mirror, sizes = Mirror(database.path, tmp_path / "rows"), {}

    def follow():
        """Returns how many bytes the tab had to read."""
        database.save(session)
        starts = []
        for name, status in mirror.refresh().items():
            if sizes.get(name) == status.st_size:
                continue
            sizes[name] = status.st_size
            file = as_file(f"db/{name}", (mirror.folder / name).read_bytes())
            library.add_files([replace(file, expect=lambda offset, size=file.size: starts.append(size - offset))])
            assert library.report.problems == []
        assert contents(library) == contents(Library(database.path))
        return sum(starts)

    database.save(second_version(), "session_v2")
    session.turn("x" * 50_000).turn("Two")
    assert follow() > 50_000
    assert follow() == 0
    for step in (
        lambda: session.user("Three"),
        lambda: session.call("bash", {"command": "make"}, status="running"),
        lambda: session.messages[-1]["parts"][1]["state"].update(status="completed"),
        session.compact,
        lambda: session.step(text("Done")).turn("Four"),
        lambda: session.info.update(title="Renamed") or session.turn("Five"),
    ):
        step()
        assert 0 < follow() < 15_000

    session.messages[1]["parts"][1]["text"] = "Done, and written again"
    assert follow() > 50_000
    session.info["revert"] = {"messageID": "msg_a002"}
    follow()
    assert sum(run.rewound for run in library.runs()) == 4

    database.run("delete from session")
    assert list(mirror.refresh().values()) == [None]
    assert len(list(mirror.folder.iterdir())) == 1
    database.close()


def test_only_conversation_rows_are_handed_out(tmp_path):
    home, named, session = tmp_path / ".local/share/opencode", tmp_path / "named", Session().turn("One")
    database = Database(home / "opencode.db").save(session)
    (home / "auth.json").write_text(SECRET)
    for path, data in Session("old").turn("Old").folder.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_bytes(data)
    Database(named / "renamed.sqlite").save(Session("b").turn("Renamed")).close()
    (named / "opencode.db.gz").write_bytes(gzip.compress((named / "renamed.sqlite").read_bytes()))
    shutil.copy(named / "renamed.sqlite", home / "storage/session/p/ses_disguised.json")
    (named / "opencode-broken.db").write_text(SECRET)
    with zipfile.ZipFile(named / "all.zip", "w") as archive:
        archive.writestr("export.json", session.data)
        archive.write(named / "renamed.sqlite", "renamed.sqlite")

    with serving(tmp_path, named) as served:

        def titles():
            replies = {file.path: served.read(file.path) for file in served.news().files}
            assert not any(SECRET.encode() in reply.body for reply in replies.values())
            handed = {path: reply.body for path, reply in replies.items() if reply.status == 200}
            library = Library()
            library.add_files(as_file(path, data) for path, data in handed.items())
            return {run.title for run in library.runs()}

        eventually(lambda: titles() == {"Renamed"})
        served.call("add", origins=["OpenCode"])
        eventually(lambda: titles() == {"Renamed", "One", "Old"})
        database.save(session.turn("Two"))
        eventually(lambda: "Two" in titles())

        roles = served.roles()
        assert [roles[name] for name in ("all.zip", "opencode.db.gz", "rows")] == [Role.SKIPPED] * 3
        assert {served.read(path).status for path in (*home.glob("*.*"), *named.iterdir())} == {403}
        [copy] = tmp_path.rglob("companion/rows/*/ses_a-*")
        served.call("remove", origins=["OpenCode"])
        assert (titles(), copy.exists()) == ({"Renamed"}, False)
    database.close()
