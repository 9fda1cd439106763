"""What a deletion takes, what it says beforehand, and that following does not undo it."""

import json
from asyncio import run as wait

import pytest

from runtree.store import deletion
from runtree.store.database import Delete, Range, Table
from runtree.store.deletion_preview import fates_of_children
from runtree.views.storage.deletion import fates
from tests.generate import otlp, webbrain
from tests.laws import as_file, assert_same, clean
from tests.library import Library
from tests.unit.formats.claude_code.script import Script
from tests.unit.test_laws import OTHER, SESSION, claude_family


def ids(library):
    return sorted(run.id for run in library.runs())


def follow(library, files):
    return library.add_files([as_file(*each) for each in files.items()], is_following=True)


def bundle(*runs):
    return {"p/runs.json": json.dumps(webbrain.document(runs)).encode()}


def test_a_deleted_session_stays_deleted_while_followed_until_it_is_imported_on_purpose():
    gone, kept = Script("gone").turn("g1"), Script("kept").turn("k1")

    def files():
        agent = Script("gone", "a1", second=1).turn("look")
        return {f"p/{each.path}": each.data for each in (gone, kept, agent)}

    library = clean(files())
    assert wait(deletion.delete_session(library.database, "gone")) == 2
    gone.turn("g2"), kept.turn("k2")
    follow(library, files())
    assert ids(library) == ["k1", "k2"]

    disk = [as_file(*each) for each in files().items()]
    library.add_files(disk, is_following=True)
    library.add_files(disk[:1])
    assert ids(library) == ["g1", "g2", "k1", "k2"]
    library.add_files(disk, is_following=True)
    assert_same(library, clean(files()))


def test_a_deleted_run_stays_deleted_and_its_session_goes_on():
    script = Script("s").turn("one").turn("two")
    library = clean({"p/s.jsonl": script.data})
    library.delete(library.run("one"))
    library.delete(library.run("two"))
    follow(library, {"p/s.jsonl": script.turn("three").data})
    assert ids(library) == ["three"]


def test_clearing_holds_against_following_for_every_kind_of_run():
    spans = [otlp.agent(1, attributes={"session.id": "chat"}), otlp.chat(2, 1, tokens=(9, 1))]
    files = {f"p/{at}.json": json.dumps(otlp.request([span])).encode() for at, span in enumerate(spans)}
    files |= {"p/s.jsonl": Script("s").turn("one").data, **bundle(webbrain.run("alone", None))}
    library = clean(files)
    library.delete(library.run("alone"))
    wait(deletion.clear(library.database, holds=True))
    follow(library, files | {"p/new.jsonl": Script("new").turn("fresh").data})
    assert ids(library) == ["fresh"]
    assert library.add_files([as_file(*each) for each in files.items()]).added == 3


def test_a_deletion_leaves_no_text_behind_and_other_files_unread():
    secret = Script("s").turn("one").aside("custom-title", customTitle="Secret").turn("two").turn("three")
    other, library = as_file("p/t.jsonl", Script("t").turn("else").data), Library()
    library.add_files([as_file("p/s.jsonl", secret.data), other])
    wait(deletion.delete_session(library.database, "s"))
    assert not [row for row in library.database._sql.execute("SELECT value FROM items") if b"Secret" in row[0]]
    unreadable = type(other)(other.path, other.size, other.modified, lambda: 1 / 0)
    assert library.add_files([unreadable]).unchanged == 1


def test_neighbours_go_in_one_range_and_the_runs_between_them_stay(monkeypatch):
    monkeypatch.setattr(deletion, "RUNS_AT_ONCE", 40)
    runs = [webbrain.run(f"r{at}", "other" if at == 30 else "big", started=webbrain.START + at) for at in range(61)]
    library, ranges, told = clean(bundle(*runs)), [], []
    write = library.database.write

    async def noting(changes):
        ranges.extend(each for each in changes if isinstance(each, Delete) and each.table is Table.RUNS)
        await write(changes)

    library.database.write = noting
    wait(deletion.delete_session(library.database, "big", told.append))
    assert (len(ranges), told) == (3, [(0, 60), (40, 60)])
    assert [full.run.id for full in library.full_runs()] == ["r30"]
    assert len({key.partition(".")[0] for key in wait(library.database.keys(Table.PARTS, Range.under("", 99)))}) == 1


@pytest.mark.parametrize("seed", [1, 3])
def test_deleting_an_original_hands_its_calls_to_the_fork(seed):
    files = claude_family(seed)
    library = clean(files)
    wait(deletion.delete_session(library.database, SESSION))
    assert library.stats() == clean({path: data for path, data in files.items() if OTHER in path}).stats()


def launching():
    main = Script("s").user("Go", "top").call("c", "Agent").result("c", toolUseResult={"agentId": "a1"})
    return {f"p/{each.path}": each.data for each in (main, Script("s", "a1", second=2).turn("look"))}


def forking():
    first, fork = Script("s").turn("top"), Script("f", second=9)
    fork.last = first.last
    return {f"p/{each.path}": each.data for each in (first, fork.turn("on"))}


def twins():
    second = webbrain.run("top", started=webbrain.START + 1)
    return bundle(webbrain.run("top"), second, webbrain.run("child", parent="top", started=webbrain.START + 2))


@pytest.mark.parametrize(
    ("files", "said", "lineage"),
    [
        (launching, "1 child run stays, as an orphan.", "missing-parent"),
        (forking, "1 child run stays, and becomes a root.", "root"),
        (twins, "1 child run stays, and moves under another run.", "attached"),
    ],
)
def test_the_question_says_what_will_become_of_a_child(files, said, lineage):
    library = clean(files())
    doomed = next(run for run in library.runs() if run.id == "top")
    assert fates(wait(fates_of_children(library.database, [doomed]))) == [said]
    library.delete(doomed)
    assert library.tree()[-1]["lineage"] == lineage
