"""Each shortcut that makes import quick gives what the plain way gives."""

import asyncio
import json
import math
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree import formats
from runtree.formats.files import File, newest_first, open_source
from runtree.model import quick_json
from runtree.store import file_reading, keys, layout, mirror, shares, staging, tombstones
from runtree.store.database import Delete, Put, Range, StoreError, Table
from runtree.store.importer import Importer
from runtree.store.keys import Index
from runtree.store.rehearsal import rehearse
from runtree.store.selection import Selection
from runtree.store.sqlite import ScratchDatabase
from tests import laws
from tests.generate import claude_code
from tests.library import Library
from tests.unit.test_laws import specimen_files

ODD = [
    rb'"\ud800 and \udc00"',
    b'"\xed\xa0\x80"',
    b"[NaN, Infinity, -Infinity, 1e999, -0.0, 1E5, 1.0]",
    b"[18446744073709551616, -9223372036854775809, 123456789012345678901234567890]",
    b'{"a": 1, "b": 2, "a": 3}',
    b'\xef\xbb\xbf{"a": 1}',
    '{"a": "é"}'.encode("utf-16"),
]


@pytest.mark.parametrize("text", ODD)
def test_odd_json_means_what_it_means_to_the_standard_library(text):
    assert ascii(quick_json.loads(text)) == ascii(json.loads(text))


def test_broken_json_gets_the_standard_librarys_error():
    with pytest.raises(json.JSONDecodeError, match="column 7"):
        quick_json.loads(b'{"a": }')


def test_odd_values_survive_being_stored():
    values = ["\ud800", "在庫\0", 2**70, 1e-7, 1e22]
    assert [json.loads(quick_json.dumps([each]).decode()) for each in values] == [[each] for each in values]


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("Aa\0ßİΣK在")))
def test_folding_is_casefold(text):
    assert layout.fold(text) == text.casefold().replace("\0", " ").encode(errors="surrogatepass")


def test_digests_are_the_same_from_a_readers_exchanges_as_from_its_records(tmp_path):
    path = claude_code.write_session(tmp_path, 200_000, subagents=False).path
    with open_source(laws.as_file(path.name, path.read_bytes())) as source:
        recordings = list(formats.detect(source).read(source))
    assert any(each.exchanges for each in recordings)
    for quick in recordings:
        plain = replace(quick, events=[replace(event) for event in quick.events], exchanges={})
        formats.add_digests(quick)
        formats.add_digests(plain)
        assert quick.events == plain.events


def test_the_newest_transcript_comes_first_with_its_own_files():
    times = {"p/a.jsonl": 5, "p/b/subagents/x.jsonl": 9, "p/b.jsonl": 1, "p/b.meta.json": 2, "p/bc.jsonl": 7}
    ordered = newest_first(File(path, 0, time, None) for path, time in times.items())
    assert [file.path[2:] for file in ordered] == [
        "b.jsonl",
        "b.meta.json",
        "b/subagents/x.jsonl",
        "bc.jsonl",
        "a.jsonl",
    ]


@pytest.mark.parametrize("most_bytes", [0, 20_000, mirror.MOST_BYTES])
def test_a_long_import_links_its_first_session_early_and_ends_the_same(tmp_path, monkeypatch, most_bytes):
    written = claude_code.write_sessions(tmp_path / "in", 1_200_000, 4, seed=3, subagents=True)
    files = laws.files_in(tmp_path / "in")
    expected = laws.clean(files)
    monkeypatch.setattr(file_reading, "LONG_IMPORT_BYTES", 0)
    monkeypatch.setattr(mirror, "MOST_BYTES", most_bytes)
    library, links = Library(), []
    write = library.database.write

    async def watched(changes):
        await write(changes)
        if any(isinstance(each, Delete) and each.prefix.startswith("unlinked") for each in changes):
            links.append(await library.database.count())

    monkeypatch.setattr(library.database, "write", watched)
    ordered = newest_first(laws.as_file(*each) for each in files.items())
    asyncio.run(Importer(library.database).run(ordered))
    [first] = [each for each in written if each.session in ordered[0].path]
    assert links[0] == first.totals["runs"]
    laws.assert_same(library, expected)


def shared_import(library, files, monkeypatch):
    """The report, and how many shares came back and how many did not."""
    monkeypatch.setattr(shares, "LEAST_BYTES", 1)
    monkeypatch.setattr(shares, "SHARE_FILES", 2)
    monkeypatch.setattr(shares, "MOST_REFUSALS_IN_A_ROW", math.inf)
    came_back = Counter()

    async def read(positions):
        share = await rehearse(Selection(files), positions)
        came_back[bool(share)] += 1
        return share and shares.Share.from_bytes(share.as_bytes())

    return asyncio.run(Importer(library.database).run(files, readers=[read, partial(read)])), came_back


def in_any_order(report):
    return replace(report, **{name: sorted(value) for name, value in vars(report).items() if isinstance(value, list)})


def test_several_readers_give_the_store_and_the_report_of_one(tmp_path, monkeypatch):
    claude_code.write_sessions(tmp_path / "in", 300_000, 3, seed=3, subagents=True)
    contents = laws.files_in(tmp_path / "in") | {"in/broken.json": b"{", "in/notes.txt": b"words"}
    for name in ("codex", "otlp", "webbrain"):
        # Copies meet each other within a share, and across shares.
        contents |= {f"in/{name}/{copy}.jsonl": specimen_files()[name][f"{name}/{name}.jsonl"] for copy in "abc"}
    files, alone, shared = [laws.as_file(*each) for each in contents.items()], Library(), Library()
    report, came_back = shared_import(shared, files, monkeypatch)
    assert came_back[True] and came_back[False]
    assert in_any_order(report) == in_any_order(alone.add_files(files))
    assert [replace(run, path="") for run in shared.runs()] == [replace(run, path="") for run in alone.runs()]
    assert [each[1:] for each in laws.state(shared)] == [each[1:] for each in laws.state(alone)]
    assert shared.add_files(files).added == 0


def test_a_share_brings_back_what_was_deleted_as_any_import_does(tmp_path, monkeypatch):
    claude_code.write_sessions(tmp_path / "in", 30_000, 4)
    contents = laws.files_in(tmp_path / "in")
    library = laws.clean(contents)
    library.delete(*library.runs())
    shared_import(library, [laws.as_file(*each) for each in contents.items()], monkeypatch)
    laws.assert_same(library, laws.clean(contents))
    assert asyncio.run(tombstones.all_scopes(library.database)) == []


KEYS = ["1-a.", "1-b.", "1-c."]
PREFIXES = [keys.prefix(index, keys.token(value)) for index in (Index.IDENTITY, Index.LINK) for value in "xy"]
_keys, _values = st.sampled_from(KEYS), st.binary(max_size=1)


def _record(key, value, links):
    """A key never changes its identity."""
    return Put(Table.RUNS, key, value, [prefix + key for prefix in (PREFIXES[key == KEYS[0]], *links)])


_changes = st.one_of(
    st.builds(_record, _keys, _values, st.sets(st.sampled_from(PREFIXES[2:]))),
    st.builds(Put, st.sampled_from([Table.NOTES, Table.PARTS]), _keys.map("{}ledger".format), _values, st.just(())),
    st.builds(Delete, st.sampled_from([Table.RUNS, Table.NOTES, Table.PARTS]), _keys, st.sampled_from(["", KEYS[2]])),
)
_reads = st.sampled_from(
    [
        *(("find", [Range.under(prefix, 2, after)]) for prefix in PREFIXES for after in ("", KEYS[0])),
        *(("get", table, [f"{key}ledger"]) for table in (Table.NOTES, Table.PARTS) for key in KEYS),
        ("get", Table.RUNS, KEYS),
        ("keys", Table.RUNS, Range(KEYS[0], "2", 1)),
        ("count",),
    ]
)


@given(st.lists(_changes, max_size=1), st.lists(st.tuples(st.lists(_changes, max_size=3), _reads)))
def test_a_staged_database_answers_as_the_database_would(before, steps):
    async def compare():
        plain, behind = ScratchDatabase(), ScratchDatabase()
        await plain.write(before)
        await behind.write(before)
        staged = staging.StagedDatabase(behind)
        await staged.begin()
        for changes, (method, *arguments) in steps:
            await plain.write(changes)
            await staged.write(changes)
            assert await getattr(staged, method)(*arguments) == await getattr(plain, method)(*arguments)
        await staged.flush()
        for table in Table:
            assert await behind.rows(table, Range.under("", 99)) == await plain.rows(table, Range.under("", 99))

    asyncio.run(compare())


def test_nothing_is_written_or_counted_after_a_write_that_failed():
    class Full(ScratchDatabase):
        async def write(self, changes):
            await asyncio.sleep(0)
            if changes[0].key == "first":
                raise StoreError("full")
            await super().write(changes)

    async def work():
        staged, told = staging.StagedDatabase(Full()), []
        await staged.begin()
        with pytest.raises(StoreError):
            for key in ("first", "second"):
                await staged.write([Put(Table.NOTES, key, b"")], lambda: told.append(True))
            await staged.flush()
        await staged.flush()
        return await staged.get(Table.NOTES, ["first", "second"]), told

    assert asyncio.run(work()) == ([None, None], [])
