import asyncio

import pytest

from runtree.analysis.variants.answers import Question
from runtree.formats import example
from runtree.model import Kind, Part, Status
from runtree.store.changes import changes_of
from runtree.store.variants.queries import ask
from tests.library import Library

NOON = 20_800.5 * example.DAY


@pytest.fixture
def library():
    library = Library()
    report = library.add_files(example.files(NOON))
    assert report.problems == []
    return library


def test_the_tree(library):
    rows = zip(library.tree(), library.runs(), strict=True)
    assert [(row["depth"], run.title, run.status, run.rewound) for row, run in rows][:7] == [
        (0, "Why did Sunday's reminders go out early?", Status.DONE, False),
        (0, "Find the cause and fix it", Status.DONE, False),
        (1, "Trace the reminder's time", Status.DONE, False),
        (1, "Reproduce the early reminder", Status.DONE, False),
        (2, "Find the first bad commit", Status.DONE, False),
        (0, "Add an hour to everything in the queue", Status.FAILED, True),
        (0, "Recompute the queued reminders instead", Status.DONE, False),
    ]
    assert [row["lineage"] for row in library.tree()[7:11]] == ["root", "root", "attached", "missing-parent"]


def test_every_view_has_something_to_show(library):
    events = [(run, event) for run in library.runs() for event in library.outline(run)]
    parts = {block.part for run, event in events for block in library.content(run, event)}
    assert parts >= {Part.THINKING, Part.EDIT, Part.SUMMARY, Part.IMAGE, Part.ERROR}
    assert not any(event.kind is Kind.UNKNOWN for _, event in events)
    assert all(run.totals.dollars and not run.totals.unpriced_calls for run in library.runs())


def test_it_has_variants_and_exact_changes(library):
    found = asyncio.run(ask(library.database, Question(library.runs()[-1].key, split="prompt.version")))
    assert [row.on_sides for row in found.rows] == [[5, 2], [0, 3], [1, 0], [0, 1]]
    coding = library.family(library.runs()[1])
    assert [file.is_exact for file in asyncio.run(changes_of(library.database, coding)).files] == [True]


def test_subagents_run_inside_their_calls(library):
    for run in library.runs():
        if run.spawn_event:
            (call,) = [event for event in library.outline(library.run(run.parent_id)) if event.id == run.spawn_event]
            assert call.started_at <= run.started_at < run.ended_at <= call.ended_at


def test_loading_it_again_adds_nothing_until_the_next_day(library):
    report = library.add_files(example.files(NOON + 11 * 60 * example.MINUTE))
    assert (report.added, report.updated) == (0, 0)
    assert max(run.ended_at for run in library.runs()) < NOON - example.DAY / 2
    library.add_files(example.files(NOON + example.DAY))
    assert "duplicate-id" not in {row["lineage"] for row in library.tree()}
