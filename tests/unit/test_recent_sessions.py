"""Keeping sessions in memory makes their rollups cheaper, and never changes them."""

import asyncio
import random

import pytest

from runtree.analysis.overview.slices import Zone
from runtree.store import tidying
from runtree.store.database import Table
from runtree.store.overview import refreshing, sessions
from tests.generate import claude_code, live_spans, otlp
from tests.laws import as_file, assert_rollups_kept_up
from tests.library import Library
from tests.sketching import sketching_library
from tests.unit.test_laws import claude_family

UTC = Zone()


@pytest.fixture
def refresh(monkeypatch):
    monkeypatch.setattr(sessions, "FEWEST_RUNS_KEPT", 1)
    recent = sessions.Recent()
    return lambda library, zone=UTC: asyncio.run(refreshing.refresh(library.database, zone, recent))


def test_one_more_turn_has_only_the_last_ones_read(refresh, tmp_path):
    library, (_, turns) = sketching_library(), claude_code.turns(tmp_path, 21)
    for count in (20, 21):
        library.add_files([as_file("p/main.jsonl", b"".join(turns[:count]))])
        library.database.read.clear()
        refresh(library)
    assert library.database.read[Table.RUNS] <= 2
    assert_rollups_kept_up(library)


@pytest.mark.parametrize("make", [Library, sketching_library])
def test_rollups_follow_growth_linking_and_deletion(refresh, make):
    chance, library, files = random.Random(0), make(), claude_family(0)
    for share in (0.5, 1):
        for path in chance.sample(sorted(files), len(files)):
            lines = files[path].splitlines(keepends=True)
            library.add_files([as_file(path, b"".join(lines[: int(len(lines) * share) + 1]))])
            refresh(library)
            assert_rollups_kept_up(library)
    library.delete(*chance.sample(library.runs(), 3))
    refresh(library)
    assert_rollups_kept_up(library)


def test_a_write_is_noticed_after_another_tab_has_added_up_and_tidied(refresh, tmp_path):
    library, path, spans = sketching_library(), tmp_path / "spans.jsonl", list(live_spans.many_runs(60))
    for count, is_elsewhere in ((20, False), (40, True), (60, False)):
        otlp.write(path, *([span] for span in spans[:count]))
        library.add(path)
        if is_elsewhere:
            assert_rollups_kept_up(library)
            asyncio.run(tidying.tidy(library.database))
        else:
            refresh(library)
    assert_rollups_kept_up(library)


def test_another_time_zone_keeps_nothing(refresh, tmp_path):
    library, (_, turns) = sketching_library(), claude_code.turns(tmp_path, 3)
    library.add_files([as_file("p/main.jsonl", b"".join(turns))])
    refresh(library, Zone("Far", lambda _: 86_400_000))
    refresh(library)
    assert_rollups_kept_up(library)
