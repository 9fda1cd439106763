"""What an import adds, updates and leaves alone, and that nothing is lost on the way."""

import asyncio
import json
import tempfile
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtree import formats
from runtree.formats import example
from runtree.formats.files import File
from runtree.store import intake, staging
from runtree.store.bodies import Bodies
from runtree.store.database import StoreError
from runtree.store.faults import OwnBug
from runtree.store.importer import Importer
from runtree.store.linker import is_linking_owed
from tests.generate import claude_code, codex, harness, otlp, webbrain
from tests.library import Library
from tests.unit.formats.claude_code.script import Script

SESSION = "0b1c2d3e-0000-4000-8000-000000000001"
MAIN, AGENT = f"p/{SESSION}.jsonl", f"p/{SESSION}/subagents/agent-a1.jsonl"
META, OUTPUT = AGENT.replace(".jsonl", ".meta.json"), f"p/{SESSION}/tool-results/big.txt"
PREVIEW = "<persisted-output>\nFull output saved to: /x/tool-results/big.txt\nPreview"


class Disk:
    """Files in memory, which count the bytes that are read of them."""

    def __init__(self, files=()):
        self.files, self.read, self._clock = {}, {}, 0.5
        for path, data in dict(files).items():
            self.write(path, data)

    def write(self, path, data, modified=None):
        disk, self._clock = self, self._clock + 1

        class Counted(BytesIO):
            def read(self, size=-1):
                piece = super().read(size)
                disk.read[path] = disk.read.get(path, 0) + len(piece)
                return piece

            read1 = read

        self.files[path] = File(path, len(data), modified or self._clock, lambda: Counted(data))
        return self

    def into(self, library, *paths):
        self.read.clear()
        return library.add_files([self.files[path] for path in paths or sorted(self.files)])

    def fresh(self):
        self.into(library := Library())
        return library


def counts(report):
    return report.added, report.updated, report.unchanged


def stored(library):
    """Without former names, which keep old addresses working, and so tell of the way in."""
    bodies, runs = Bodies(library.database), [replace(run, former_names=()) for run in library.runs()]
    return [(run, library.outline(run), asyncio.run(bodies.all_records(run))) for run in runs]


def bundle(*runs):
    return json.dumps(webbrain.document(list(runs))).encode()


def turns(*names):
    script = Script(SESSION)
    for name in names:
        script.turn(name)
    return script


def test_a_copy_is_added_updates_changes_nothing_or_stays_beside_the_other():
    first, second = webbrain.tool("look"), webbrain.tool("pay", 2)
    begun = webbrain.run("a", events=[first], status="running")
    whole = webbrain.run("a", events=[first, second])
    other = webbrain.run("a", events=[first, webbrain.tool("leave", 2)])
    library = Library()
    outcomes = [counts(Disk({"a.json": bundle(run)}).into(library)) for run in (begun, whole, whole, begun, other)]
    assert outcomes == [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 1), (1, 0, 0)]
    assert sorted(library.outline(run)[-1].name for run in library.runs()) == ["leave", "pay"]


def test_two_equal_records_of_one_file_both_stay_however_often_it_is_imported():
    disk = Disk({"a.json": bundle(webbrain.run("a"), webbrain.run("a"))})
    library = disk.fresh()
    assert (counts(disk.into(library)), len(library.runs())) == ((0, 0, 2), 2)


@pytest.mark.parametrize(("path", "modified"), [("trace.json", 1234.5), ("unpacked/trace.json", 5000)])
def test_two_files_with_one_name_size_and_time_are_both_read(path, modified):
    library = Library()
    for name in "ab":
        Disk().write(path, bundle(webbrain.run(name)), modified).into(library)
    assert sorted(run.id for run in library.runs()) == ["a", "b"]


def test_two_files_with_one_name_in_one_import_are_both_read():
    library = Library()
    library.add_files([Disk({"t.json": bundle(webbrain.run(name))}).files["t.json"] for name in "ab"])
    assert len(library.runs()) == 2


def test_importing_a_folder_again_reads_only_what_changed(tmp_path):
    data = claude_code.write_session(tmp_path, 8_000_000, subagents=False).path
    path, whole = f"p/{data.name}", data.read_bytes()
    disk = Disk({path: whole[:-2000], MAIN: turns("a").data, "p/notes.md": b"Notes"})
    library = disk.fresh()
    runs = len(library.runs())
    assert (counts(disk.into(library)), disk.read, library.report.other_files) == ((0, 0, runs), {}, ["p/notes.md"])

    assert counts(disk.write(path, whole).into(library)) == (0, 1, runs - 1)
    assert list(disk.read) == [path]
    assert disk.read[path] < len(whole) / 2


def test_a_rewritten_or_shortened_file_is_read_again_and_takes_nothing_away():
    disk = Disk({MAIN: turns("a", "b").data})
    library = disk.fresh()
    assert counts(disk.write(MAIN, turns("a").data).into(library)) == (0, 0, 1)
    assert counts(disk.write(MAIN, turns("x", "y", "z").data).into(library)) == (3, 0, 0)
    assert sorted(run.id for run in library.runs()) == ["a", "b", "x", "y", "z"]


def test_a_deleted_run_comes_back_with_its_file():
    disk = Disk({MAIN: turns("a", "b").data})
    library = disk.fresh()
    library.delete(library.run("a"))
    assert counts(disk.into(library)) == (1, 0, 1)


@cache
def growing(name):
    """A path, and the lines of a file, of which some are broken."""
    with tempfile.TemporaryDirectory() as folder:
        path = "p/rollout.jsonl"
        if name == "claude-code":
            written = claude_code.write_session(folder, 150_000, seed=3, subagents=False).path
            path, data = f"p/{written.name}", written.read_bytes()
        elif name == "codex":
            work = [codex.call("c", cmd="ls"), codex.output("c")]
            made = (codex.turn(codex.uuid7(n), f"Task {n}", 100 * n, work) for n in range(1, 6))
            data = codex.as_lines(codex.meta(codex.uuid7(0)), *made)
        elif name == "harness":
            made = ([*harness.start(run), *harness.model("Done"), harness.succeeded()] for run in "abcd")
            data = codex.as_lines(harness.meta("top"), *made)
        else:
            below = [[otlp.chat(2, 1, tokens=(9, 1))], [otlp.agent(4, 3)], [otlp.tool(3, 1)], [otlp.agent(1)]]
            otlp.write(Path(folder, "t"), *below, [otlp.agent(5, trace=2)], [otlp.chat(6, 5, trace=2)])
            data = Path(folder, "t").read_bytes()
    lines = data.splitlines(keepends=True)
    for at in (len(lines) - 1, len(lines) // 3):
        lines.insert(at, b'{"broken\n')
    return path, b"".join(lines)


@pytest.mark.parametrize("name", ["claude-code", "codex", "harness", "otlp"])
@settings(max_examples=30)
@given(st.lists(st.integers(0, 1000), min_size=1, max_size=4))
def test_a_file_imported_as_it_grows_equals_one_imported_whole(name, thousandths):
    path, data = growing(name)
    disk, library = Disk(), Library()
    for cut in [*sorted(thousandths), 1000]:
        report = disk.write(path, data[: len(data) * cut // 1000]).into(library)
        fresh = disk.fresh()
        assert stored(library) == stored(fresh)
        assert sorted(report.problems) == sorted(fresh.report.problems)
        assert sum(counts(report)) == fresh.report.added
    assert len(report.problems) == 2


def agent(grown=False):
    script = Script(SESSION, "a1", second=2).user("Look").call("t").result("t", PREVIEW)
    return (script.answer() if grown else script).data


def meta(description):
    return json.dumps({"agentType": "Explore", "description": description}).encode()


SIDES = {META: meta("Survey"), OUTPUT: b"All of the output"}


def family(grown=False, sides=SIDES):
    return Disk({MAIN: turns("a").data, AGENT: agent(grown), **sides})


def test_side_files_that_arrive_or_change_update_their_run():
    disk = family(sides={})
    library = disk.fresh()
    for path, data in [(META, meta("Survey")), (OUTPUT, b"Some"), (META, meta("Map")), (OUTPUT, b"Other text")]:
        report = disk.write(path, data).into(library)
        assert (counts(report), report.other_files) == ((0, 1, 1), [])
        assert stored(library) == stored(disk.fresh())
    assert library.run("a1").title == "Map"


@pytest.mark.parametrize("grown", [False, True])
@pytest.mark.parametrize(
    "sides", [{}, {META: meta("Survey")}, {META: b'{"agentT', OUTPUT: b"All of"}], ids=["none", "one", "cut short"]
)
def test_side_files_that_are_absent_later_are_kept(grown, sides):
    library = family().fresh()
    later = family(grown, sides)
    report = later.write(AGENT, agent(grown)).into(library)
    assert counts(report) == ((0, 1, 1) if grown else (0, 0, 2))
    assert stored(library) == stored(family(grown).fresh())


def test_a_side_file_is_kept_when_another_arrives_without_it():
    library = family(sides={META: meta("Survey")}).fresh()
    family(sides={OUTPUT: b"All of the output"}).into(library)
    assert stored(library) == stored(family().fresh())


def test_a_changed_side_file_reaches_its_run_among_files_known_to_be_unchanged():
    disk = family()
    library = disk.fresh()
    changed = disk.write(META, meta("Map")).files[META]
    disk.read.clear()
    report = asyncio.run(Importer(library.database).run([changed], set(disk.files.values()) - {changed}))
    assert (counts(report), library.run("a1").title, MAIN in disk.read) == ((0, 1, 0), "Map", False)


def test_a_broken_side_file_is_reported_once():
    [problem] = family(sides={META: b'{"agentT'}).fresh().report.problems
    assert (problem.path, problem.cause.split(":")[0]) == (AGENT, "agent-a1.meta.json")


def test_the_example_reports_nothing_but_runs():
    library = Library()
    for _ in range(2):
        report = library.add_files(example.files())
        assert (report.other_files, report.problems) == ([], [])


def test_a_crash_in_a_reader_is_reported_against_its_file_and_keeps_what_came_before(monkeypatch):
    known = formats.FORMATS["claude-code"]

    def read(source):
        yield next(iter(known.read(source)))
        raise KeyError("oops")

    detect = formats.detect
    monkeypatch.setattr(formats, "detect", lambda s: replace(known, read=read) if s.path == MAIN else detect(s))
    disk = Disk({MAIN: turns("a", "b").data, "z.json": bundle(webbrain.run("z"))})
    with pytest.raises(OwnBug, match="oops"):  # as in every other test
        disk.fresh()
    with pytest.warns(OwnBug, match="oops"):
        library = disk.fresh()
    [problem] = library.report.problems
    assert (problem.path, problem.is_bug, "KeyError: 'oops'" in problem.cause) == (MAIN, True, True)
    assert sorted(run.id for run in library.runs()) == ["a", "z"]

    monkeypatch.undo()
    assert counts(disk.into(library)) == (1, 0, 2)


@pytest.fixture
def long_family(monkeypatch):
    """A subagent that is read first, and then a file of many batches whose first run launched it."""
    monkeypatch.setattr(intake, "BATCH_RUNS", 2)
    monkeypatch.setattr(staging, "GROUP_CHANGES", 0)
    main = Script(SESSION).user("Go", "first").call("c", "Agent").result("c", toolUseResult={"agentId": "a1"})
    for number in range(20):
        main.turn(f"t{number}")
    return Disk({AGENT: agent(grown=True), MAIN: main.data})


def test_cancelling_inside_a_file_leaves_whole_linked_runs_and_the_rest_can_follow(long_family):
    library = Library()
    running = Importer(library.database, lambda report: report.added > 2 and running.cancel())
    report = asyncio.run(running.run(long_family.files.values()))
    whole = stored(long_family.fresh())
    assert report.cancelled
    assert 2 < report.added == len(library.runs()) < 8
    assert library.run("a1").parent_id == "first"
    assert all(each in whole for each in stored(library))

    long_family.into(library)
    assert stored(library) == whole


def test_a_full_store_stops_the_import_and_leaves_what_was_stored_linked(long_family, monkeypatch):
    library = Library()
    write = library.database.write

    async def refuse(changes):
        if any(b"Do t6" in getattr(change, "value", b"") for change in changes):
            raise StoreError("Full")
        await write(changes)

    monkeypatch.setattr(library.database, "write", refuse)
    report = long_family.into(library, AGENT, MAIN)
    assert (report.stopped_by, report.added, report.problems) == ("Full", len(library.runs()), [])
    assert not asyncio.run(is_linking_owed(library.database))

    monkeypatch.undo()
    long_family.into(library)
    assert stored(library) == stored(long_family.fresh())
