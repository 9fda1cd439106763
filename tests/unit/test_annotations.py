"""The third law: what the user wrote survives growth, rebuilding, backup and restore, and a second tab."""

import asyncio
import json
from dataclasses import replace

import pytest

from runtree.analysis.annotations import merged, revised, tags_in
from runtree.formats.claude_code import transcript
from runtree.formats.claude_code.records import Voice
from runtree.formats.files import zstd
from runtree.model.annotation import BLANK, About, Annotation
from runtree.store import deletion, upkeep
from runtree.store.annotations import keeping, reading, writing
from runtree.store.database import Put, StoreError, Table
from tests import stored
from tests.generate import codex, harness, otlp
from tests.laws import as_file, assert_same, clean, keep_up
from tests.unit.formats.claude_code.script import Script, notification
from tests.unit.test_backup import backed_up, causes, restored
from tests.unit.test_laws import SESSION
from tests.unit.test_upgrades import MAIN, with_reader

STAR = Annotation(is_starred=True)


def annotate(library, about, run, event="", before=BLANK, **fields):
    async def write():
        anchor = await writing.anchor_at(library.database, about, run, event)
        return await writing.revise(library.database, anchor, before, replace(before, **fields))

    return asyncio.run(write())


def entries(library):
    return asyncio.run(reading.notebook(library.database)).entries


def written(library):
    """By run id."""
    return {run.id: run.annotations for run in library.runs()}


def two_turns():
    return Script(SESSION).turn("one").turn("two")


@pytest.fixture
def library():
    library = clean({MAIN: two_turns().data})
    one = library.run("one")
    annotate(library, About.SESSION, one, name="Checkout", tags=("shop",))
    annotate(library, About.RUN, one, is_starred=True, note="The good one")
    annotate(library, About.EVENT, one, one.answer_event, note="Wrong here")
    return library


def test_a_run_is_read_with_its_own_its_session_s_and_its_events(library):
    one, two = library.runs()
    assert one.annotations.own == Annotation(is_starred=True, note="The good one")
    assert one.annotations.events == {one.answer_event: "Wrong here"}
    assert (two.annotations.own, two.annotations.session.name, two.annotations.tags) == (BLANK, "Checkout", ("shop",))


def test_runs_are_found_by_their_annotations(library):
    runs = asyncio.run(reading.AnnotatedRuns(library.database).reload())
    assert [run.id for run in asyncio.run(runs.having(lambda each: each.is_starred))] == ["one"]
    assert [run.id for run in asyncio.run(runs.having(lambda each: "shop" in each.tags))] == ["two", "one"]


def test_an_annotation_that_says_nothing_is_not_kept(library):
    annotate(library, About.RUN, library.run("two"), is_starred=True)
    annotate(library, About.RUN, library.run("two"), before=STAR, is_starred=False)
    assert len(entries(library)) == 3


def test_they_survive_growth_and_rebuilding(library, monkeypatch):
    before = written(library)
    library.add_files([as_file(MAIN, two_turns().turn("three").data)])
    with_reader(monkeypatch, "claude-code")
    keep_up(library)
    assert written(library) == before | {"three": before["two"]}
    assert not asyncio.run(upkeep.is_owed(library.database))


@pytest.fixture
def noticed():
    """A session whose second run another reader takes for part of the first."""
    files = {MAIN: Script(SESSION).turn("one").user(notification("a", "c"), "notice").answer().turn("two").data}
    library = clean(files)
    notice = library.run("notice")
    annotate(library, About.RUN, library.run("one"), name="First", note="A")
    annotate(library, About.RUN, notice, name="Second", tags=("late",), note="B")
    annotate(library, About.EVENT, notice, notice.answer_event, note="On the answer")
    return library, files, notice.answer_event


def merge_notices(monkeypatch):
    with_reader(monkeypatch, "claude-code")
    monkeypatch.setattr(transcript, "_STARTS", (Voice.PROMPT,))


JOINED = Annotation(name="First", tags=("late",), note="A\n\nB\n\nAlso named: Second")


def test_they_follow_records_that_are_divided_anew(noticed, monkeypatch):
    library, _, event = noticed
    with monkeypatch.context() as merging:
        merge_notices(merging)
        keep_up(library)
    assert (written(library)["one"].own, written(library)["one"].events) == (JOINED, {event: "On the answer"})
    keep_up(library)
    assert (written(library)["one"].events, written(library)["notice"].events) == ({}, {event: "On the answer"})


def test_a_backup_of_runs_as_an_older_reader_divided_them_finds_today_s(noticed, monkeypatch):
    library, files, event = noticed
    data = backed_up(library)
    merge_notices(monkeypatch)
    one = written(restored(data, into=clean(files)))["one"]
    assert (one.own, one.events) == (JOINED, {event: "On the answer"})


def test_settling_that_was_cut_off_is_done_at_the_next_start(noticed, monkeypatch):
    async def cut_off(_):
        raise StoreError("killed")

    library, _, _ = noticed
    merge_notices(monkeypatch)
    with monkeypatch.context() as killing, pytest.raises(StoreError):
        killing.setattr(keeping, "settle", cut_off)
        keep_up(library)
    assert asyncio.run(keeping.is_owed(library.database))
    keep_up(library)
    assert written(library)["one"].own == JOINED


def test_they_move_with_a_subagent_to_its_parent_s_session():
    parent = [harness.meta("top"), *harness.start("t"), *harness.model("", ("c1", "Task", {})), harness.started("c1")]
    child = [harness.meta("middle", "top", "c1"), *harness.start("m"), *harness.model("", ("c2", "Task", {}))]
    grandchild = [harness.meta("low", "middle", "c2"), *harness.start("l"), *harness.model("Done")]
    library = clean({"low.jsonl": codex.as_lines(*grandchild)})
    alone = library.run("l")
    annotate(library, About.SESSION, alone, tags=("orphan",))
    annotate(library, About.RUN, alone, is_starred=True)
    library.add_files([as_file("top.jsonl", codex.as_lines(*parent)), as_file("mid.jsonl", codex.as_lines(*child))])
    assert alone.session != library.run("l").session == "top"
    assert (written(library)["l"].own, written(library)["t"].session.tags) == (STAR, ("orphan",))


def test_they_move_to_the_run_that_takes_the_place_of_a_trace_s_strays(tmp_path):
    calls = [otlp.chat(2, parent=1, tokens=(100, 20)), otlp.tool(3, parent=1, name="search")]
    otlp.write(tmp_path / "a.json", calls)
    otlp.write(
        tmp_path / "b.json", [otlp.span(1, attributes={"gen_ai.operation.name": "invoke_agent", "session.id": "s"})]
    )
    library = clean({})
    library.add(tmp_path / "a.json")
    stray = library.runs()[-1]
    event = library.outline(stray)[-1].id
    annotate(library, About.SESSION, stray, name="Live")
    annotate(library, About.RUN, stray, is_starred=True)
    annotate(library, About.EVENT, stray, event, note="Slow")
    library.add(tmp_path / "b.json")
    [run] = library.runs()
    assert run.identity != stray.identity and run.session == "s"
    assert (run.annotations.session.name, run.annotations.own, run.annotations.events) == (
        "Live",
        STAR,
        {event: "Slow"},
    )


@pytest.mark.parametrize("version", stored.VERSIONS[1:])
def test_those_in_a_store_of_each_version_outlast_its_upkeep(version):
    library = stored.opened(stored.fixture(version)["tables"])
    keep_up(library)
    assert library.runs()[0].annotations.own == Annotation(is_starred=True, tags=("kept",), note="For good")


def test_a_backup_restores_them(library):
    copy = restored(backed_up(library))
    assert (copy.report.annotations, copy.report.problems) == (3, [])
    assert_same(copy, library)


def test_restoring_merges_loses_nothing_and_adds_nothing_the_second_time(library):
    other = clean({MAIN: two_turns().data})
    annotate(other, About.SESSION, other.run("two"), name="Basket", tags=("bug",))
    annotate(other, About.RUN, other.run("one"), note="Mine")
    for _ in range(2):
        one = written(restored(backed_up(library), into=other))["one"]
        assert one.session == Annotation(name="Basket", tags=("bug", "shop"), note="Also named: Checkout")
        assert one.own == Annotation(is_starred=True, note="Mine\n\nThe good one")


def test_the_same_backup_brings_back_what_was_removed_since(library):
    backup, before = as_file("backup.jsonl.zst", backed_up(library)), written(library)
    library.add_files([backup])
    annotate(library, About.RUN, library.run("one"), before=before["one"].own, note="")
    library.add_files([backup])
    assert written(library) == before


def test_a_damaged_backup_gives_up_all_the_annotations_that_are_whole(library):
    data = zstd.decompress(backed_up(library))
    changed = restored(data.replace(b"Wrong here", b"Wrong there"[:10]))
    assert "a star, tag, name or note of the backup was left out: its checksum" in causes(changed)
    assert len(entries(changed)) == 2
    cut = restored(data[: data.index(b'{"run":')])
    cut.add_files([as_file(MAIN, two_turns().data)])
    assert written(cut) == written(library)


def test_a_damaged_row_is_backed_up_as_text(library):
    asyncio.run(library.database.write([Put(Table.ANNOTATIONS, "0" * 16, b'{"note": "half')]))
    assert json.dumps('{"note": "half').encode() in zstd.decompress(backed_up(library))


def test_they_go_with_the_last_run_that_they_are_about(library):
    going = asyncio.run(writing.going_with(library.database, [library.run("one")]))
    assert {entry.anchor.about for entry in going} == {About.RUN, About.EVENT}
    library.delete(library.run("one"))
    assert [entry.annotation.name for entry in entries(library)] == ["Checkout"]
    asyncio.run(deletion.delete_session(library.database, SESSION))
    assert entries(library) == []


def test_two_tabs_lose_nothing_of_each_other_s():
    seen = Annotation(name="Old", tags=("a", "b"), note="Old note")
    theirs = Annotation(is_starred=True, name="Theirs", tags=("a", "b", "c"), note="Their note")
    assert revised(theirs, seen, replace(seen, tags=("b", "d"))) == replace(theirs, tags=("b", "c", "d"))
    both = revised(theirs, seen, replace(seen, name="Ours", note="Our note"))
    assert (both.name, both.note) == ("Ours", "Our note\n\nTheir note\n\nAlso named: Theirs")
    assert revised(seen, seen, BLANK) == BLANK


def test_a_short_note_is_not_lost_inside_a_longer_one():
    assert merged(Annotation(note="not ok"), Annotation(note="ok")).note == "not ok\n\nok"


def test_tags_are_read_as_they_are_typed():
    assert tags_in(" #Flaky, prompt-v2  flaky,# ") == ("flaky", "prompt-v2")
