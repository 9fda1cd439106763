"""`--store`: whatever happened before, the answer is that of one clean reading of the paths given."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import runtree
from runtree.formats import example
from runtree.store import file_reading, store_file, versions
from tests.generate import refunds, webbrain

RUNTREE = [sys.executable, "-c", "from runtree.cli.main import main; raise SystemExit(main())"]


@pytest.fixture
def folder(tmp_path):
    for file in example.files():
        (tmp_path / file.path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file.path).write_bytes(file.open().read())
    webbrain.write(tmp_path / "example" / "twelve.json", refunds.twelve())
    return tmp_path / "example"


@pytest.fixture
def store(folder):
    return folder / "kept.db"


@pytest.fixture
def opened(monkeypatch):
    """The paths of the files that readers are given."""
    paths, open_source = [], file_reading.open_source
    monkeypatch.setattr(
        file_reading, "open_source", lambda file, *more: paths.append(file.path) or open_source(file, *more)
    )
    return paths


def assert_as_if_clean(store, *paths):
    with runtree.load(*paths, store=store) as kept, runtree.load(*paths) as clean:
        assert (kept.rows(), kept.event_rows()) == (clean.rows(), clean.event_rows())


def test_a_second_reading_opens_only_what_changed(folder, store, opened, monkeypatch):
    first = runtree.load(folder, store=store)
    opened.clear()
    added = webbrain.write(folder / "new.json", [refunds.run("new", [])])
    monkeypatch.chdir(folder)
    second = runtree.load(".", store="kept.db")
    assert (opened, len(second.runs), second.skipped) == ([added.as_posix()], len(first.runs) + 1, first.skipped)
    assert os.name == "nt" or store.stat().st_mode & 0o077 == 0


def test_results_cover_only_the_paths_given(folder, store, opened):
    transcript = max(folder.rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    subagent = next(folder.rglob("agent-*.jsonl"))
    for paths in ([folder], [transcript], [subagent], [transcript, subagent], [folder / "twelve.json"], [subagent]):
        assert_as_if_clean(store, *paths)
    opened.clear()
    runtree.load(folder, store=store)
    assert opened == []


def test_files_that_grow_shrink_change_or_go(folder, store):
    transcript = max(folder.rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    whole = transcript.read_bytes()
    for length in (len(whole) // 3, len(whole), len(whole) // 2):
        transcript.write_bytes(whole[:length])
        assert_as_if_clean(store, folder)
    webbrain.write(folder / "written-again.json", refunds.twelve()[:3])
    assert_as_if_clean(store, folder)
    webbrain.write(folder / "twelve.json", [refunds.run("r5", refunds.LOOPING)])
    assert_as_if_clean(store, folder)
    for gone in (transcript, folder / "written-again.json", *folder.rglob("*.meta.json")):
        gone.unlink()
        assert_as_if_clean(store, folder)


def test_a_library_keeps_its_runs_while_another_command_writes(folder, store):
    earlier = runtree.load(folder, store=store)
    (folder / "twelve.json").unlink()
    assert "r8" not in {hit.run.id for hit in runtree.load(folder, store=store).search("Refund order")}
    assert earlier.run("r8").tool_calls[-1].arguments == {"order": "A1", "amount": 400}


def test_runs_are_rebuilt_from_their_records_by_newer_code(folder, store, opened, monkeypatch):
    rows = runtree.load(folder, store=store).rows()
    opened.clear()
    monkeypatch.setattr(versions, "DERIVATION", versions.DERIVATION + 1)
    library = runtree.load(folder, store=store)
    assert (library.rows(), opened) == (rows, [])
    assert not any(versions.is_outdated(run.record) for run in library.runs)


@pytest.mark.parametrize("kind", ["newer", "foreign", "trace"])
def test_a_file_that_is_not_ours_to_write_is_refused_untouched(folder, store, kind):
    if kind == "newer":
        runtree.load(folder, store=store).close()
    with closing(sqlite3.connect(store)) as sql:
        sql.execute(f"PRAGMA user_version = {store_file.VERSION + 1}" if kind == "newer" else "CREATE TABLE mine (a)")
    store = folder / "twelve.json" if kind == "trace" else store
    before = store.read_bytes()
    with pytest.raises(runtree.RuntreeError, match=f"{store.name}: cannot be used as a store"):
        runtree.load(folder, store=store)
    assert store.read_bytes() == before


@pytest.mark.slow
def test_commands_at_once_agree(folder, tmp_path):
    command = [*RUNTREE, "stats", "--json", str(folder)]
    sharing = [subprocess.Popen([*command, "--store", tmp_path / "s.db"], stdout=subprocess.PIPE) for _ in range(3)]
    assert [each.communicate()[0] for each in sharing] == [subprocess.check_output(command)] * 3
