"""A backup restores everything, merges as an import does, and is trusted no more than any other file."""

import asyncio
import copy
import io
import json
import random
import zlib
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtree.cli.main import main
from runtree.formats import example, limits
from runtree.formats.files import File, zstd
from runtree.store import backup, codec, layout
from runtree.store.annotations.reading import notebook
from runtree.store.database import Delete, Put, Range, StoreError, Table
from tests.generate import claude_code, otlp, webbrain
from tests.generate.webbrain import call, run, screenshot, tool
from tests.library import Library
from tests.unit.formats.specimens import specimens
from tests.unit.formats.test_damaged_files import as_lines, damage, imported

FIRST_VERSION = Path(__file__).parents[1] / "fixtures" / "backup-1.jsonl"


def file(data, name="backup.jsonl.zst"):
    return File(name, len(data), random.random(), lambda: io.BytesIO(data))


def backed_up(library, tally=None):
    async def write():
        return b"".join([data async for data in backup.back_up(library.database, tally or backup.Tally())])

    return asyncio.run(write())


def restored(data, into=None):
    library = into or Library()
    library.add_files([file(data)])
    return library


def everything_in(library):
    """Every stored row that says something about a run."""

    async def read(table):
        keys = await library.database.keys(table, Range.under("", 10**6))
        return dict(zip(keys, await library.database.get(table, keys), strict=True))

    def meaning(table, key, value):
        if table is Table.RUNS:
            return json.dumps(asdict(codec.decode_run(key, value)))
        if key.endswith(layout.Piece.OUTLINE):
            return json.dumps([*map(asdict, codec.decode_outline(value))])
        return set(json.loads(value)) if key.endswith(layout.Piece.MARKS) else value

    tables = {table: asyncio.run(read(table)) for table in (Table.RUNS, Table.PARTS, Table.TEXTS)}
    return {(table, key): meaning(table, key, value) for table, rows in tables.items() for key, value in rows.items()}


def assert_survives(library):
    copy = restored(backed_up(library))
    assert (copy.report.problems, copy.report.added) == ([], len(library.runs()))
    assert everything_in(copy) == everything_in(library)


def of_runs(*runs):
    library = Library()
    library.add_files([file(json.dumps(webbrain.document(runs)).encode(), "runs.json")])
    return library


def entries(data):
    """Each run of a backup, as its lines, parsed."""
    stream, found = io.BytesIO(zstd.decompress(data)), []
    stream.readline()
    while size := json.loads(stream.readline()).get("bytes"):
        found.append([json.loads(line) for line in stream.read(size).splitlines()])
    return found


def forged(runs, version=1):
    """A backup whose frames are right, whatever its runs say."""
    lines = [b'{"format":"runtree-backup","version":%s}\n' % json.dumps(version).encode()]
    for body in map(as_lines, runs):
        lines += [as_lines([{"bytes": len(body), "crc32": zlib.crc32(body)}]), body]
    return b"".join([*lines, as_lines([{"runs": len(runs)}])])


def causes(library):
    assert {problem.path for problem in library.report.problems} == {"backup.jsonl.zst"}
    return " | ".join(problem.cause for problem in library.report.problems)


@pytest.fixture(scope="module")
def every_format():
    library = Library()
    library.add_files(
        [*example.files(), *(file(as_lines(lines), f"{name}.jsonl") for name, lines in specimens().items())]
    )
    return library


def test_every_format_survives(every_format):
    assert_survives(every_format)


def test_the_samples_survive(samples):
    assert_survives(Library(samples))


def test_oddities_survive():
    odd = run("odd\ud800", events=[*call(1, "\0 \u2028 \ud800"), screenshot(), {"kind": "new", "data": {"x": 1}}])
    assert_survives(of_runs(odd, run("twin"), run("twin"), run(None, None, started=None), run("lost", parent="gone")))


def test_an_empty_store_survives():
    assert_survives(Library())


def test_a_deleted_run_stays_deleted_from_a_trace_that_lies_across_pages(tmp_path, monkeypatch):
    monkeypatch.setattr("runtree.store.runs.PAGE", 2)
    spans = [otlp.agent(n, parent=n - 1, trace=trace) for n in range(1, 5) for trace in (1, 2)]
    library = Library(otlp.write(tmp_path / "spans.jsonl", spans))
    library.delete(library.run(otlp.run_id(2)))
    assert_survives(library)


def test_restoring_twice_changes_nothing(every_format):
    data = backed_up(every_format)
    library = restored(data, restored(data))
    assert (library.report.added, library.report.updated) == (0, 0)
    assert everything_in(library) == everything_in(every_format)


def test_the_richer_copy_of_a_run_wins_on_either_side():
    def at(name, steps):
        return run(name, events=[tool(step=step) for step in range(1, steps + 1)], status="running")

    library = restored(backed_up(of_runs(at("a", 1), at("b", 3), at("c", 1))), of_runs(at("a", 3), at("b", 1)))
    assert (library.report.added, library.report.updated, library.report.unchanged) == (1, 1, 1)
    assert {each.id: each.totals.tool_calls for each in library.runs()} == {"a": 3, "b": 3, "c": 1}


def test_restored_subagents_attach_to_stored_parents(tmp_path):
    written = claude_code.write_session(tmp_path, 2_000_000)
    children = Library(written.path.with_suffix(""))
    assert {row["lineage"] for row in children.tree()} == {"missing-parent"}
    library, whole = restored(backed_up(children), Library(written.path)), Library(tmp_path)
    assert (library.tree(), library.stats()) == (whole.tree(), whole.stats())


def test_restored_spans_join_their_stored_trace(tmp_path):
    top = otlp.write(tmp_path / "top.jsonl", [otlp.agent(1)])
    rest = otlp.write(tmp_path / "rest.jsonl", [otlp.chat(2, 1, tokens=(10, 2)), otlp.agent(3, 1)])
    library, whole = restored(backed_up(Library(rest)), Library(top)), Library(top, rest)
    assert (library.tree(), library.stats()) == (whole.tree(), whole.stats())


def test_the_terminal_reads_a_backup(every_format, tmp_path, capsys, monkeypatch):
    path = tmp_path / "any name"
    path.write_bytes(backed_up(every_format))
    monkeypatch.setattr("sys.argv", ["runtree", "stats", "--json", str(path)])
    assert not main()
    assert json.loads(capsys.readouterr().out) == every_format.stats()


def test_the_first_version_still_opens():
    library = Library(FIRST_VERSION)
    assert library.report.problems == []
    assert {each.source for each in library.runs()} == {"webbrain", "claude-code", "otlp"}
    assert [row["depth"] for row in library.tree() if row["id"] == "child"] == [1]
    assert all(full.records for full in library.full_runs())


def test_a_backup_of_the_second_version_opens_whole():
    library = restored(FIRST_VERSION.with_name("backup-2.jsonl").read_bytes())
    assert (library.report.problems, sorted(each.id for each in library.runs())) == ([], ["a", "b"])
    assert [entry.annotation.note for entry in asyncio.run(notebook(library.database)).entries] == ["Look here"]


def test_a_newer_version_is_refused():
    library = restored(forged(entries(backed_up(of_runs(run("a")))), version=3))
    assert "a newer Runtree wrote this backup, in version 3" in causes(library)
    assert library.runs() == []


def test_a_cut_anywhere_is_reported_and_whole_runs_are_kept():
    packed = backed_up(of_runs(run("a"), run("b"), run("c")))
    plain = zstd.decompress(packed)
    kept = set()
    for size in [*range(30, len(plain), 41), plain.rindex(b'{"runs"')]:
        library = restored(plain[:size])
        assert "ends too soon" in causes(library)
        kept.add(len(library.full_runs()))
    assert kept == {0, 1, 2, 3}
    for size in (10, len(packed) // 2, len(packed) - 1):
        assert "could not be unpacked" in causes(restored(packed[:size]))


def test_a_cut_backup_says_how_many_runs_are_missing():
    plain = zstd.decompress(backed_up(of_runs(run("a"), run("b"), run("c"))))
    assert "runs kept: 2 of 3; missing: 1" in causes(restored(plain[:-50]))
    assert "The rest is missing" in causes(restored(FIRST_VERSION.read_bytes()[:-50]))


def test_a_changed_byte_spoils_only_its_run():
    plain = zstd.decompress(backed_up(of_runs(run("a"), run("b"), run("c"))))
    library = restored(plain.replace(b"Task b", b"Task x", 1))
    assert "its checksum does not match" in causes(library)
    assert {each.id for each in library.runs()} == {"a", "c"}


def test_a_second_backup_joined_on_is_not_dropped_in_silence():
    data = backed_up(of_runs(run("a")))
    assert "its last line does not agree" in causes(restored(data + data))


@pytest.mark.parametrize(
    ("of_run", "of_event", "cause"),
    [
        ({"title": 5}, {}, "run: title: 5 is no valid str"),
        ({"totals": {"cost": float("nan")}}, {}, "totals: cost: nan is no valid float"),
        ({"status": "<b>"}, {}, "is not a valid Status"),
        ({"colour": "red"}, {}, "'colour' is not a known field"),
        ({"source": "future"}, {}, "'future', is not known to this version"),
        ({"started_at": -5}, {}, "a time is out of range"),
        ({"pool": otlp.trace_id()}, {}, "have no pool"),
        ({}, {"records": [99]}, "a record that is not there"),
        ({}, {"id": "task"}, "two events have one id"),
        ({"source": "otlp"}, {"records": []}, "do not fit its outline"),
    ],
)
def test_a_forged_run_is_left_out_with_its_cause(of_run, of_event, cause):
    sound, bad = entries(backed_up(of_runs(run("a", events=[tool()]), run("b", events=[tool()]))))
    bad[0]["run"] |= of_run
    bad[0]["events"][-1] |= of_event
    library = restored(forged([bad, sound]))
    assert cause in causes(library)
    assert len(library.runs()) == 1


@pytest.fixture(scope="module")
def sound_entries(every_format):
    return entries(backed_up(every_format))


@settings(max_examples=150)
@given(chance=st.randoms(use_true_random=True), times=st.integers(1, 3))
def test_whatever_is_forged_can_be_shown_or_is_refused(sound_entries, chance, times):
    runs = copy.deepcopy(chance.sample(sound_entries, 3))
    for lines in runs:
        for _ in range(times):
            damage(chance.choice((lines[:1], lines)), chance)
    imported(forged(runs))


def test_damaged_stored_runs_are_named_and_the_rest_is_saved():
    library = of_runs(*(run(name, events=[tool()]) for name in "abcd"))
    a, b, c = (library.run(name).key for name in "abc")
    harm = [Put(Table.RUNS, a, b"{"), Put(Table.PARTS, b + "outline", b"["), Delete(Table.PARTS, c + "body")]
    asyncio.run(library.database.write(harm))
    tally = backup.Tally()
    assert [each.id for each in restored(backed_up(library, tally)).runs()] == ["d"]
    assert (tally.total, tally.written) == (4, 1)
    assert all(name in " ".join(tally.left_out) for name in (a, "run b", "run c"))


def test_a_backup_too_large_to_restore_is_not_made(monkeypatch):
    library = of_runs(run("a", events=call(1, "x" * 5000)))
    monkeypatch.setattr(limits, "FILE_BYTES", 4000)
    with pytest.raises(StoreError, match=r"No backup was saved.*larger than the limit"):
        backed_up(library)
