"""Runs that are exported and imported again are the runs that left."""

import json
from dataclasses import fields, replace
from pathlib import Path

import pytest

from runtree.formats import atif, otlp, webbrain
from runtree.model import Event, Flag, Kind, Part, Run
from runtree.model.codec import to_json
from tests.generate.exports import write_sessions
from tests.library import Library

WRITERS = {
    "webbrain": webbrain.write,
    "atif": atif.write,
    "otlp": lambda runs: otlp.write_json(runs, content=True, call_spans=True),
}
FIRST_RELEASE = Path(__file__).parents[2] / "fixtures" / "exports-1"
# Where a run came from and how it is stored. All other fields must survive, whenever they were added.
OF_THE_FILE = {"source", "identity", "path", "links", "pool", "key", "records_digest", "totals_stated", "follows"}
OF_THE_FILE |= {"versions", "met_want", "revision"}
OF_THE_STORE = {"inheritance_digest", "had_original", "event_count", "reader_version"}
RUN_FIELDS = [each.name for each in fields(Run) if each.name not in OF_THE_FILE | OF_THE_STORE]
OF_THE_RECORDS = {"records", "items", "call_key", "result_digest"}
EVENT_FIELDS = [each.name for each in fields(Event) if each.name not in OF_THE_RECORDS]


@pytest.fixture
def library(tmp_path):
    return Library(write_sessions(tmp_path / "sessions"))


@pytest.fixture(scope="module")
def sample_libraries(samples):
    libraries = [Library(folder) for folder in sorted(samples.iterdir()) if folder.is_dir()]
    return [(library, library.full_runs()) for library in libraries]


def read_back(runs, target, folder, change=lambda file: None):
    file = json.loads(b"".join(WRITERS[target](runs)))
    change(file)
    (folder / "export.json").write_text(json.dumps(file))
    return Library(folder / "export.json")


def described(full):
    """Inherited events come back as declared copies."""
    events = [replace(event, flags=event.flags & ~Flag.COPIED) for event in full.events]
    return {
        "place": (full.lineage, full.depth),
        **{name: to_json(getattr(full.run, name)) for name in RUN_FIELDS},
        **{event.id: {name: to_json(getattr(event, name)) for name in EVENT_FIELDS} for event in events},
        "order": [event.id for event in events],
    }


def assert_same(runs, library, back):
    assert back.report.problems == []
    assert list(map(described, back.full_runs())) == list(map(described, runs))
    assert back.stats() == library.stats()


@pytest.mark.parametrize("target", WRITERS)
def test_lineage_markers_titles_and_totals_survive(library, tmp_path, target):
    back = read_back(library.full_runs(), target, tmp_path)
    assert_same(library.full_runs(), library, back)
    assert (back.run("x").agent, back.run("x").spawn_event, back.run("given-up").rewound) == ("Explore", "c", True)
    assert "Counting crates" in {run.session_title for run in back.runs()}
    assert sum(run.totals.steps for run in back.runs() if run.session == "t") == 1
    assert (back.run("b@t").is_copy, back.run("c").follows) == (True, "b@t")


@pytest.mark.parametrize("target", WRITERS)
def test_content_survives(library, tmp_path, target):
    def told(block):
        """ATIF has one field for a call's result and its error."""
        return Part.RESULT if block.part is Part.ERROR else block.part, block.text

    def said(runs):
        rows = [row for full in runs for row in zip(full.events, full.contents, strict=True)]
        return [(event.id, sorted(map(told, blocks))) for event, blocks in rows if event.kind is not Kind.MARK]

    runs = library.full_runs()
    assert Part.EDIT in {block.part for full in runs for blocks in full.contents for block in blocks}
    assert said(read_back(runs, target, tmp_path).full_runs()) == said(runs)


@pytest.mark.parametrize("target", WRITERS)
def test_the_samples_of_every_format_survive(sample_libraries, tmp_path, target):
    assert any(runs for _, runs in sample_libraries)
    for library, runs in sample_libraries:
        if runs:
            assert_same(runs, library, read_back(runs, target, tmp_path))


def test_webbrains_own_viewer_is_told_no_inherited_step(library):
    entries = json.loads(b"".join(webbrain.write(library.full_runs())))["runs"]
    events = [event for entry in entries if entry["run"]["conversationId"] == "t" for event in entry["events"]]
    assert [event["kind"] for event in events if event["data"]["step"]] == ["llm_response"]


def test_no_text_but_ids_and_names_leaves_without_content(library):
    def planted(record):
        texts = {each.name: f"private {each.name}." for each in fields(record) if each.type is str}
        return replace(record, **{name: text for name, text in texts.items() if name != "source"})

    runs = [replace(full, run=planted(full.run), events=[planted(full.events[0])]) for full in library.full_runs()]
    written = b"".join(otlp.write_json(runs)).decode()
    left = {each.name for kind in (Run, Event) for each in fields(kind) if f"private {each.name}." in written}
    assert left == {"id", "name", "agent", "model", "status_word", "prices_date"}


def test_fields_of_a_later_version_are_passed_over(library, tmp_path):
    def extend(file):
        own = file["runs"][-1]["run"]["runtree"]
        own["novel"] = own["totals"]["novel"] = 1

    assert_same(library.full_runs(), library, read_back(library.full_runs(), "webbrain", tmp_path, extend))


@pytest.mark.parametrize(
    ("target", "change", "cause"),
    [
        ("atif", lambda file: file["steps"].append({"source": "user", "message": "More"}), "step 3 is new"),
        ("atif", lambda file: file["extra"]["runtree"].update(started_at=1e300), "started_at: 1e+300 is no time"),
        ("webbrain", lambda file: file["runs"][0]["events"].append({"kind": "note"}), "event 2 is new"),
        ("webbrain", lambda file: file["runs"][0]["run"]["runtree"]["totals"].update(input=-1), "totals: "),
    ],
)
def test_a_changed_export_is_read_as_a_plain_file_and_says_so(library, tmp_path, target, change, cause):
    back = read_back(library.full_runs([library.run("c")]), target, tmp_path, change)
    [problem] = back.report.problems
    assert "changed after Runtree exported it" in problem.cause
    assert cause in problem.cause
    assert back.run("c").totals.output == 10


@pytest.mark.parametrize("name", ["webbrain.json", "atif.json", "otlp.pb"])
def test_exports_of_the_first_release_still_open(library, name):
    def facts(each):
        return [
            (run.id, run.session, run.parent_id, run.totals.usage[:4], run.totals.tool_calls) for run in each.runs()
        ]

    back = Library(FIRST_RELEASE / name)
    assert (back.report.problems, facts(back)) == ([], facts(library))
    [full] = back.full_runs([back.run("a")])
    assert {(Part.PROMPT, "Go"), (Part.ANSWER, "Done")} <= {block[:2] for blocks in full.contents for block in blocks}
    if name != "webbrain.json":
        assert back.run("b@t").is_copy
        assert [event.kind for event in full.events if event.id == back.run("x").spawn_event] == [Kind.SPAWN]
