"""Sketches make search read less, and never change what it finds."""

import asyncio
from dataclasses import fields

import pytest

from runtree.analysis.filters import Filter
from runtree.analysis.matching import NAMING_FIELDS, names_of
from runtree.analysis.query import parse
from runtree.model import Run
from runtree.store import sketches, tidying, upkeep
from runtree.store.database import Delete, Put, Range, Table
from runtree.store.search import find_events, find_hits
from runtree.store.sqlite import ScratchDatabase
from tests.generate import otlp
from tests.generate.webbrain import START, run, write
from tests.library import Library
from tests.sketching import sketching_library
from tests.unit.test_search import found, hits, saying

QUERIES = ("needle", "nee", "GRÖSSE", "hay needle", "r1", "kettle", "is:failed", "needle -hay", "a=b", "absent")


@pytest.fixture
def path(tmp_path):
    titled = run("titled", started=START + 1, userMessage="Buy a Kettle")
    return write(tmp_path / "runs.json", [titled, *saying("Größe", "a needle", "needle in hay", *["hay"] * 30)])


def rows(library):
    return dict(asyncio.run(library.database.rows(Table.SKETCHES, Range.under("", 999))))


def told(library):
    packs = [sketches.Pack.decode(value) for key, value in rows(library).items() if key != sketches.COMPLETE]
    return sorted(key for pack in packs for key in (*pack.names, *pack.bitmaps))


def stored_keys(library):
    tables = (Table.RUNS, Table.TEXTS)
    return sorted(key for table in tables for key in asyncio.run(library.database.keys(table, Range.under("", 999))))


def assert_finds_as(library, plain):
    assert [hits(library, text) for text in QUERIES] == [hits(plain, text) for text in QUERIES]


def test_a_search_reads_only_the_runs_and_chunks_that_have_its_text(path):
    library = sketching_library(path)
    assert_finds_as(library, Library(path))
    for text, runs, chunks in (("absent", 0, 0), ("needle", 2, 2), ("kettle", 2, 1)):
        library.database.read.clear()
        hits(library, text)
        assert (library.database.read[Table.RUNS], library.database.read[Table.TEXTS]) == (runs, chunks)


def test_finding_in_a_few_runs_reads_no_sketch_and_in_many_no_other_chunk(path):
    async def positions(run_keys):
        return {key: at async for each in find_events(library.database, "needle", run_keys) for key, at in each.items()}

    library = sketching_library(path)
    first, second = library.run("r1").key, library.run("r2").key
    others = {each.key for each in library.runs()} - {second}
    library.database.read.clear()
    in_one = asyncio.run(positions(first))
    assert (list(in_one), library.database.read) == ([first], {Table.TEXTS: 1})
    assert (asyncio.run(positions(others)), library.database.read[Table.TEXTS]) == (in_one, 2)


@pytest.mark.parametrize("room", [1, 10**6])
def test_a_cache_spares_reading_the_packs_that_fit_and_hides_no_later_text(path, tmp_path, monkeypatch, room):
    async def count():
        library.database.read.clear()
        return sum([len(each) async for each in find_hits(library.database, parse("needle"), Filter(), 9, cache)])

    monkeypatch.setattr(sketches, "MOST_BYTES_CACHED", room)
    library, cache = sketching_library(path), sketches.PackCache()
    asyncio.run(cache.fill(library.database))
    assert (asyncio.run(count()), library.database.read[Table.SKETCHES]) == (2, 0)
    library.add(write(tmp_path / "more.json", [run("later", userMessage="A needle")]))
    assert (asyncio.run(count()), asyncio.run(count()), library.database.read[Table.SKETCHES]) == (3, 3, room == 1)
    library.delete(library.run("r1"))
    assert asyncio.run(count()) == 2


def test_every_name_of_a_run_is_sketched():
    texts = {field.name: field.name for field in fields(Run) if field.type in (str, str | None)}
    assert {name.text for name in names_of(Run(**texts))} == set(NAMING_FIELDS)


def test_a_growing_run_is_found_and_its_packs_are_joined(tmp_path, monkeypatch):
    monkeypatch.setattr(tidying, "MOST_SMALL_PACKS", 3)
    path, lines = tmp_path / "spans.jsonl", [[otlp.agent(1)]]
    otlp.write(path, *lines)
    library = sketching_library(path)
    for number in range(2, 8):
        lines.append([otlp.tool(number, 1, result=f"needle{number}")])
        otlp.write(path, *lines)
        library.add(path)
        assert len(hits(library, "needle")) == number - 1
    asyncio.run(tidying.tidy_if_due(library.database))
    assert (told(library), len(rows(library))) == (stored_keys(library), 3)
    assert [len(hits(library, f"needle{number}")) for number in range(2, 9)] == [1] * 6 + [0]


def test_nothing_of_a_deleted_run_stays_in_the_packs(path):
    library = sketching_library(path)
    library.delete(library.run("titled"), library.run("r1"))
    assert told(library) == stored_keys(library)
    assert sketches.COMPLETE in rows(library)
    assert b"kettle" not in b"".join(rows(library).values())
    assert found(library, "needle") == ["r2 model"]


def test_a_store_without_packs_is_searched_whole_until_its_upkeep(path):
    async def keep_up():
        return [each async for each in upkeep.keep_up(library.database)]

    library, plain = sketching_library(path), Library(path)
    asyncio.run(library.database.write([Delete(Table.SKETCHES, "")]))
    assert_finds_as(library, plain)
    assert asyncio.run(upkeep.is_owed(library.database))
    asyncio.run(keep_up())
    assert not asyncio.run(upkeep.is_owed(library.database))
    assert told(library) == stored_keys(library)
    assert_finds_as(library, plain)


def test_a_damaged_pack_hides_nothing_and_leaves_no_older_sketch_in_charge(path):
    library, plain = sketching_library(path), Library(path)
    outdated = sketches.Pack(dict.fromkeys((each.key for each in library.runs()), "")).rows()
    spoilt = [Put(Table.SKETCHES, key, b"[") for key in rows(library) if key != sketches.COMPLETE]
    asyncio.run(ScratchDatabase.write(library.database, [*spoilt, *outdated]))
    assert_finds_as(library, plain)
    asyncio.run(tidying.tidy(library.database))
    assert told(library) == stored_keys(library)
    assert_finds_as(library, plain)
