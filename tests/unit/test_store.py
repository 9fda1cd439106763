"""Paging, filtering, searching and deleting, on the terminal's database."""

import json
from asyncio import run as wait

import pytest

from runtree.analysis.filters import Filter
from runtree.formats import example
from runtree.model import Lineage
from runtree.store import catalog as paging
from runtree.store import layout
from runtree.store.bodies import Bodies
from runtree.store.catalog import Catalog
from runtree.store.database import Put, Range, StoreError, Table
from runtree.store.deletion import clear
from runtree.store.layout import Piece
from runtree.store.runs import Runs
from runtree.store.search import search
from tests.generate import otlp as spans
from tests.generate.webbrain import START, call, long_run, run, store, tool, write
from tests.library import Library


@pytest.fixture
def stored(tmp_path):
    return lambda runs: Library(write(tmp_path / "runs.json", runs))


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    for name, size in {"PAGE_RUNS": 10, "PAGE_SESSIONS": 3, "PAGE_BUDGET": 12, "SESSION_PAGE": 10}.items():
        monkeypatch.setattr(paging, name, size)


def first_page(library, wanted=None):
    return wait(Catalog(Runs(library.database)).reloaded(wanted or Filter()))


def load_all(catalog):
    while not catalog.is_complete:
        wait(catalog.load_more())
    return catalog


def states(catalog):
    return {node.id: node.state for node in catalog.forest.in_order()}


def found(library, text, wanted=None, limit=50):
    async def gather():
        return [hit async for hits in search(library.database, text, wanted or Filter(), limit) for hit in hits]

    return wait(gather())


def test_paging_to_the_end_gives_the_tree_of_the_whole_store(stored):
    library = stored(store(200, session_size=15))
    catalog = first_page(library)
    assert len(catalog.runs) < 40
    assert load_all(catalog).forest == library.everything().forest


@pytest.mark.parametrize("session", ["one", None, "each"])
def test_equal_start_times_are_neither_skipped_nor_repeated(stored, session):
    runs = [run(f"r{number}", f"s{number}" if session == "each" else session) for number in range(55)]
    assert len(states(load_all(first_page(stored(runs))))) == 55


def test_runs_written_between_pages_skip_none(stored, tmp_path):
    library = stored([run(f"r{number}", f"s{number}", started=START + number) for number in range(40)])
    catalog = first_page(library)
    library.add(write(tmp_path / "newer.json", [run(f"n{number}", "n", started=START + 99) for number in range(5)]))
    assert {f"r{number}" for number in range(40)} <= states(load_all(catalog)).keys()


def test_one_huge_session_does_not_hide_the_others(stored):
    huge = [run(f"h{number}", "huge", started=START + 1 + number) for number in range(300)]
    catalog = first_page(stored([run("small", "small"), *huge]))
    assert [group.session for group in catalog.forest.groups.values()] == ["huge", "small"]
    assert (catalog.stored_size("huge"), catalog.stored_size("small"), catalog.is_complete) == (300, None, False)


def test_a_parent_beyond_the_page_is_not_called_missing_and_can_be_loaded(stored):
    filler = [run(f"f{number}", started=START + 1 + number) for number in range(40)]
    catalog = first_page(stored([run("child", parent="late"), *filler, run("late", started=START + 20)]))
    assert states(catalog)["child"] is Lineage.PARENT_NOT_LOADED
    wait(catalog.load(node.parent for node in catalog.forest.in_order() if node.parent))
    assert states(catalog)["child"] is Lineage.ATTACHED
    assert states(wait(catalog.reloaded(Filter())))["child"] is Lineage.ATTACHED


def test_a_filter_reaches_the_whole_store_and_brings_ancestors(stored):
    old = [run("top", "old"), run("odd", "old", "top", START + 1, model="rare")]
    newer = [run(f"r{number}", f"s{number}", started=START + 10 + number) for number in range(50)]
    library = stored(old + newer)
    assert states(first_page(library, Filter(model="rare"))) == {"top": "root", "odd": "attached"}
    assert states(first_page(library, Filter(since=START + 10, before=START + 12))).keys() == {"r0", "r1"}


def test_search_ignores_case_and_escapes_and_matches_content_only(stored):
    events = [*call(1, "Die STRASSE"), tool(args={"selector": '東京 "quoted"'})]
    library = stored([run("a", events=events)])
    assert [hit.match for hit in found(library, "straße")] == ["STRASSE"]
    assert [hit.label for hit in found(library, '東京 "QUOTED"')] == ["click"]
    assert found(library, "selector") == found(library, "latencyMs") == []


def test_hits_come_newest_first_within_the_filter_and_the_limit(stored):
    runs = [run(f"r{at}", started=START + at, model=f"m{at % 2}", events=call(1, f"needle {at}")) for at in range(6)]
    assert [hit.after for hit in found(stored(runs), "needle", Filter(model="m0"), limit=2)] == [" 4", " 2"]


def test_deleting_a_run_leaves_its_child_an_orphan_and_importing_again_brings_it_back(stored, tmp_path):
    library = stored([run("a", events=call(1, "needle")), run("b", parent="a")])
    library.delete(library.run("a"))
    assert [(row["id"], row["lineage"]) for row in library.tree()] == [("b", "missing-parent")]
    assert found(library, "needle") == []
    assert library.add(tmp_path / "runs.json").added == 1


def test_clearing_leaves_nothing(stored):
    library = stored(store(5))
    wait(clear(library.database))
    assert [wait(library.database.keys(table, Range.under("", 1))) for table in Table] == [[]] * len(Table)


@pytest.mark.parametrize(
    "change",
    [b"\xff{", b"[]", b"{}", {"started_at": "noon"}, {"title": 5}, {"totals": ["many"]}, {"status": "odd"}],
    ids=repr,
)
def test_a_damaged_record_spoils_only_its_own_row(stored, change):
    library = stored([run("a"), run("b", started=START + 1)])
    key = library.run("a").key
    [sound] = wait(library.database.get(Table.RUNS, [key]))
    damaged = change if isinstance(change, bytes) else json.dumps(json.loads(sound) | change).encode()
    wait(library.database.write([Put(Table.RUNS, key, damaged)]))
    assert {run.id: bool(run.damage) for run in first_page(library).runs.values()} == {None: True, "b": False}


@pytest.mark.parametrize("piece", [Piece.OUTLINE, Piece.BODY + "000000000"])
def test_a_damaged_part_names_its_run_and_ends_no_search(stored, piece):
    library = stored([run("a", events=call(1, "needle")), run("b", started=START - 1, events=call(1, "needle"))])
    damaged = library.run("a")
    wait(library.database.write([Put(Table.PARTS, damaged.key + piece, b"{")]))
    with pytest.raises(StoreError, match="run a is damaged"):
        library.content(damaged, library.outline(damaged)[-1])
    assert [hit.label for hit in found(library, "needle")] == ["Unreadable", "model"]


@pytest.mark.parametrize("pieces", [[Piece.LEDGER], [Piece.LEDGER, Piece.OUTLINE]])
def test_a_run_with_a_damaged_ledger_can_be_deleted(pieces):
    library = Library()
    library.add_files(example.files())
    runs = library.runs()
    damaged = next(each for each in runs if each.agent)
    wait(library.database.write([Put(Table.PARTS, damaged.key + piece, b"{") for piece in pieces]))
    library.delete(damaged)
    assert len(library.runs()) == len(runs) - 1


def test_an_update_that_changes_its_key_leaves_nothing_to_match(stored, tmp_path):
    first, second = run("a", events=call(1, "One")), run("a", events=call(1, "Two"), status="running")
    library = stored([first, second])
    library.delete(library.runs()[0])
    library.add(write(tmp_path / "more.json", [run("a", events=[*call(1, "Two"), tool()]), second]))
    assert len(library.runs()) == 2


def test_a_trace_in_many_files_is_rebuilt_once(tmp_path):
    for number in range(2, 30):
        members = [spans.tool(number, 1), *([spans.agent(1)] if number == 2 else [])]
        (tmp_path / f"{number:02}.json").write_text(json.dumps(spans.request(members)))
    library = Library(tmp_path)
    assert (library.report.added, library.report.updated, library.stats()["total"]["toolCalls"]) == (1, 1, 28)
    assert library.add(tmp_path).updated == 0


@pytest.mark.parametrize(("events", "opening"), [(255, 256), (299, 300), (300, 256)])
def test_a_long_outline_is_read_whole_or_only_its_opening(stored, monkeypatch, events, opening):
    monkeypatch.setattr(layout, "LONG_OUTLINE", 300)
    library = stored([long_run(events)])
    [found] = library.runs()
    whole = library.outline(found)
    assert len(whole) == found.event_count == events + 1
    assert wait(Bodies(library.database).opening(found)) == whole[:opening]
