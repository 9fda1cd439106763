"""What an earlier version stored opens whole, and is brought up to date, however often that is killed."""

import asyncio
import json
from dataclasses import replace
from itertools import count

import pytest

from runtree import formats
from runtree.analysis import filters, prices
from runtree.analysis.filters import Filter
from runtree.formats.claude_code import transcript
from runtree.formats.claude_code.records import Voice
from runtree.store import rebuilding, sweeps, upkeep, versions
from runtree.store.database import Delete, Put, Range, StoreError, Table
from runtree.store.faults import OwnBug
from runtree.store.runs import Runs
from runtree.views.address import Address
from tests import released, stored
from tests.generate import codex, harness
from tests.laws import as_file, assert_same, clean, files_in, keep_up, state
from tests.library import Library
from tests.unit.formats.claude_code.script import Script, notification
from tests.unit.test_laws import SESSION, claude_family, codex_family, spelt
from tests.unit.test_store import first_page, found

# Imports each folder in turn, as the release does, and prints the store's rows and a backup.
FILL = """
import base64, collections, json, os, pathlib, sys
from tests.library import Library
from tests.unit.test_backup import backed_up
library, tables = Library(), collections.defaultdict(list)
for folder in map(pathlib.Path, sys.argv[1:]):
    os.chdir(folder.parent)
    library.add(folder.name)
sql = library.database._sql
for table, key, value in sql.execute("SELECT kind, key, value FROM items").fetchall():
    entries = sql.execute("SELECT entry FROM entries WHERE key = ?", (key,)) if table == "runs" else ()
    tables[table].append((key, value.decode(), [entry for (entry,) in entries]))
print(json.dumps([tables, base64.b16encode(backed_up(library)).decode()]))
"""
MAIN = f"p/{SESSION}.jsonl"


def filled_by_the_release(*folders):
    tables, backup = json.loads(released.run(FILL, *folders))
    return stored.opened(tables), as_file("backup.jsonl.zst", bytes.fromhex(backup))


def saved(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder / "p"


def records_in(library):
    return sorted(record for _, _, records, _ in state(library) for record in records)


def made_by_older_code(files, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(versions, "DERIVATION", 0)
        return clean(files)


def with_reader(monkeypatch, name, **changes):
    known = formats.FORMATS[name]
    monkeypatch.setitem(formats.FORMATS, name, replace(known, version=known.version + 1, **changes))


def is_owed(library):
    return asyncio.run(upkeep.is_owed(library.database))


@pytest.mark.parametrize("version", stored.VERSIONS)
def test_a_store_of_each_version_opens_whole_before_and_after_its_upkeep(version):
    fixture = stored.fixture(version)
    library = stored.opened(fixture["tables"])
    records = records_in(library)
    for _ in range(2):
        assert all(now.items() >= then.items() for now, then in zip(library.tree(), fixture["tree"], strict=True))
        sums = ([stats["total"], *stats["sessions"]] for stats in (library.stats(), fixture["stats"]))
        assert all(now.items() >= then.items() for now, then in zip(*sums, strict=True))
        assert all(len(full.events) == full.run.event_count for full in library.full_runs())
        assert len({library.everything().by_key[hit.run].source for hit in found(library, "do it")}) >= 4
        keep_up(library)
    assert not any(versions.is_outdated(run) or run.not_rebuilt for run in library.runs())
    assert (records_in(library), is_owed(library)) == (records, False)


def test_the_release_s_ghosts_heal_in_its_store_and_in_its_backup(tmp_path):
    files = claude_family(0)
    first_lines = {path: data.splitlines(keepends=True)[0] for path, data in files.items()}
    library, backup = filled_by_the_release(saved(tmp_path / "early", first_lines), saved(tmp_path / "late", files))
    assert "duplicate-id" in {row["lineage"] for row in library.tree()}
    keep_up(library)
    assert_same(library, clean(files))

    restored = Library()
    assert restored.add_files([backup]).added == len(library.runs())
    assert_same(restored, library)
    again = restored.add_files([backup])
    assert ((again.added, again.updated), is_owed(restored)) == ((0, 0), False)
    assert_same(restored, library)


def test_a_first_line_that_the_release_stored_is_updated_by_its_file_before_any_upkeep(tmp_path):
    data = spelt(Script(SESSION).user("Go — now", "one").answer().records)
    library, _ = filled_by_the_release(saved(tmp_path, {MAIN: data.splitlines(keepends=True)[0]}))
    report = library.add_files([as_file(MAIN, data)])
    assert (report.added, report.updated) == (0, 1)
    assert_same(library, clean({MAIN: data}))


@pytest.mark.parametrize("name", ["claude-code", "codex", "harness", "atif", "otlp", "webbrain"])
def test_the_real_samples_as_the_release_stored_them_become_a_clean_import(samples, name):
    library, backup = filled_by_the_release(samples / name)
    keep_up(library)
    assert_same(library, clean(files_in(samples / name)))
    (restored := Library()).add_files([backup])
    assert_same(restored, library)


def test_upkeep_can_be_killed_at_every_write(monkeypatch):
    monkeypatch.setattr(sweeps, "PAGE", 3)
    monkeypatch.setattr(rebuilding, "BATCH_RUNS", 1)
    monkeypatch.setitem(filters.FACETS, "agent", lambda run: run.agent)
    tables = stored.fixture(1)["tables"]
    records = records_in(expected := stored.opened(tables))
    keep_up(expected)
    for writes in count():
        library = stored.opened(tables)
        write, allowed = library.database.write, iter(range(writes))

        async def dying(changes, write=write, allowed=allowed):
            if next(allowed, None) is None:
                raise StoreError("Killed")
            await write(changes)

        library.database.write = dying
        try:
            keep_up(library)
            break
        except StoreError:
            library.database.write = write
        assert (records_in(library), is_owed(library)) == (records, True)
        keep_up(library)
        assert_same(library, expected)
    assert writes > 12


def test_the_newest_runs_are_rebuilt_first(monkeypatch):
    monkeypatch.setattr(sweeps, "PAGE", 1)
    files = {f"p/{name}.jsonl": Script(name, second=at).turn(name).data for at, name in enumerate("abc")}
    library = made_by_older_code(files, monkeypatch)
    asyncio.run(upkeep.REBUILDING.advance(library.database))
    assert [run.id for run in library.runs() if not versions.is_outdated(run)] == ["c"]


def test_another_price_table_reaches_stored_runs(monkeypatch):
    library = clean({MAIN: Script(SESSION).user("Go").answer(model="claude-sonnet-4-5").data})
    assert not is_owed(library)
    monkeypatch.setattr(prices, "TABLE_DIGEST", "other")
    monkeypatch.setattr("runtree.analysis.cost.quote", lambda *_: None)
    assert library.runs()[0].totals.estimate > 0
    keep_up(library)
    assert library.runs()[0].totals.estimate is None


def test_a_reader_may_divide_records_anew_and_addresses_keep_working(monkeypatch):
    script = Script(SESSION).turn("one").user(notification("a", "c"), "notice").answer().turn("two")
    library = clean({MAIN: script.data})
    records, notice = records_in(library), library.run("notice")
    with monkeypatch.context() as merging:
        with_reader(merging, "claude-code")
        merging.setattr(transcript, "_STARTS", (Voice.PROMPT,))
        keep_up(library)
        assert_same(library, clean({MAIN: script.data}))
        library.add_files([as_file(MAIN, script.turn("three").data)])
    runs = Runs(library.database)
    assert [run.id for run in library.runs()] == ["one", "two", "three"]
    assert {asyncio.run(runs.named(*name)) for name in [("notice", ""), ("", notice.key)]} == {library.run("one").key}

    keep_up(library)
    assert [run.id for run in library.runs()] == ["one", "notice", "two", "three"]
    assert set(records_in(library)) > set(records)


def test_two_versions_of_a_file_both_stay(monkeypatch):
    start = Script(SESSION).turn("one").user("Do two", "two")
    other = Script(SESSION).turn("one").user("Do two", "two").answer("Otherwise").turn("else")
    files = [as_file(MAIN, data) for data in (start.answer().turn("three").data, other.data)]
    library, expected = Library(), Library()
    with monkeypatch.context() as older:
        older.setattr(versions, "DERIVATION", 0)
        library.add_files(files)
    keep_up(library)
    expected.add_files(files)
    assert [run.id for run in library.runs()].count("two") == 2
    assert_same(library, expected)


def harness_file(_):
    runs = ([*harness.start(run), *harness.model("Done"), *[harness.succeeded()] * (run in "ace")] for run in "abcdefg")
    return {"h/top.jsonl": codex.as_lines(harness.meta("top"), *runs)}


@pytest.mark.parametrize("family", [claude_family, codex_family, harness_file])
def test_the_runs_around_deleted_ones_are_rebuilt_as_they_were(family, monkeypatch):
    library = made_by_older_code(family(0), monkeypatch)
    turns = [run for run in library.runs() if run.thread == run.session]
    library.delete(turns[2], turns[3], turns[-1])

    def facts():
        return [(run.id, run.status, run.totals, [each.id for each in events]) for run, events, *_ in state(library)]

    before = facts()
    keep_up(library)
    assert (facts(), [run.not_rebuilt for run in library.runs() if run.not_rebuilt]) == (before, [])


def test_a_run_that_cannot_be_rebuilt_stays_and_says_so_until_its_file_comes(monkeypatch):
    files = {"s/r.jsonl": codex.as_lines(codex.meta("t"), codex.turn("a", "One", 100), codex.turn("b", "Two", 200))}
    library = made_by_older_code(files, monkeypatch)
    library.delete(library.run("a"))
    totals = library.run("b").totals
    keep_up(library)
    assert (library.run("b").totals, library.run("b").not_rebuilt) == (totals, rebuilding.INCOMPLETE)
    library.add_files([as_file(*each) for each in files.items()])
    assert_same(library, clean(files))


def test_a_reader_that_drops_a_record_or_crashes_loses_no_run(monkeypatch):
    library = clean({MAIN: Script(SESSION).turn("one").turn("two").turn("three").data})
    records, read = records_in(library), formats.FORMATS["claude-code"].read

    def lossy(source):
        for recording in read(source):
            yield replace(recording, records=recording.records[:1]) if recording.run.id == "two" else recording

    with_reader(monkeypatch, "claude-code", read=lossy)
    keep_up(library)
    assert ([bool(run.not_rebuilt) for run in library.runs()], records_in(library)) == ([False, True, False], records)

    with_reader(monkeypatch, "claude-code", read=lambda _: {}["oops"])
    with pytest.warns(OwnBug):
        keep_up(library)
    assert (all("KeyError" in run.not_rebuilt for run in library.runs()), records_in(library)) == (True, records)


@pytest.mark.parametrize("harm", [b"{", None])
def test_a_run_with_damaged_records_stays_and_the_others_are_rebuilt(monkeypatch, harm):
    library = made_by_older_code({MAIN: Script(SESSION).turn("one").turn("two").turn("three").data}, monkeypatch)
    key = library.run("two").key + "body000000000"
    asyncio.run(library.database.write([Put(Table.PARTS, key, harm) if harm else Delete(Table.PARTS, key)]))
    keep_up(library)
    assert {run.id: bool(run.not_rebuilt) for run in library.runs()} == {"one": False, "two": True, "three": False}


def test_a_new_facet_is_one_row_and_hides_no_stored_run(monkeypatch):
    library = clean(claude_family(0))
    monkeypatch.setitem(filters.FACETS, "agent", lambda run: run.agent)
    address = Address.parse("", "#agent=subagent")
    assert (str(address), address.filter) == ("#agent=subagent", Filter(more=(("agent", "subagent"),)))
    assert not address.unfiltered().filter
    expected = {run.key for run in library.runs() if run.agent == "subagent"}

    async def matching():
        return {run.key async for page in Runs(library.database).pages(address.filter) for run in page}

    assert asyncio.run(matching()) == expected <= first_page(library, address.filter).runs.keys()
    assert is_owed(library)
    keep_up(library)
    assert set(asyncio.run(Runs(library.database).matching_keys(address.filter, "", 100))) == expected != set()


def test_a_new_store_owes_nothing():
    library = clean(claude_family(0))
    assert (is_owed(library), keep_up(library)) == (False, [])
    assert asyncio.run(library.database.keys(Table.NOTES, Range.under("unlinked", 1))) == []
