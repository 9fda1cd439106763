"""The session tree: markers, paging, keys, filters and deleting."""

from runtree.store.catalog import PAGE_BUDGET, PAGE_RUNS, SESSION_PAGE
from tests.generate.webbrain import START, call, run, tool

DAY = 86_400_000
SESSIONS_WHILE_SCROLLING = """async () => {
    const scroller = document.getElementById("tree-scroller"), seen = [];
    for (let top = 0; top < scroller.scrollHeight; top += scroller.clientHeight) {
        scroller.scrollTop = top;
        scroller.dispatchEvent(new Event("scroll"));
        seen.push(...[...scroller.querySelectorAll("[data-session]")].map(row => row.dataset.session));
    }
    return seen;
}"""

ROWS_IN_SIGHT = """() => {
    const {top, bottom} = document.getElementById("tree-scroller").getBoundingClientRect();
    return [...document.getElementById("tree").children]
        .filter(row => row.getBoundingClientRect().bottom > top && row.getBoundingClientRect().top < bottom)
        .map(row => [row.id, row.dataset.at, row.offsetTop, row.ariaSelected, row.ariaExpanded, row.innerText]);
}"""


def focused(tab):
    return tab.page.evaluate("document.activeElement.dataset.run ?? document.activeElement.dataset.session")


def sessions(count, started=START):
    return [run(f"r{number:04}", f"s{number:04}", started=started) for number in range(count)]


def test_each_marker_shows_explains_itself_and_opens(tab, tmp_path):
    runs = [
        run("top"),
        run("child", parent="top", started=START + 1),
        run("orphan", parent="gone", started=START + 2),
        run("twin", started=START + 3, events=call(1, "First copy")),
        run("twin", started=START + 4, events=call(1, "Second copy")),
        run("unsure", parent="twin", started=START + 5),
        run("ping", parent="pong", started=START + 6),
        run("pong", parent="ping", started=START + 7),
        run("fork", parent="far", started=START + 8),
        run("far", "other", started=START - 1, userMessage=None),
    ]
    tab.import_runs(tmp_path, runs)
    assert tab.rows() == ["s", "other"]
    assert not tab.page.is_visible("#incomplete")
    tab.click(tab.session("s")).click(tab.run("top"))
    assert tab.rows() == [
        "s",
        "  top",
        "    child",
        "  orphan [missing-parent]",
        "  twin [duplicate-id]",
        "  twin [duplicate-id]",
        "  unsure [ambiguous-parent]",
        "  ping [cycle]",
        "  pong [cycle]",
        "  fork [cross-session-parent]",
        "other",
    ]
    explanations = {"orphan": "gone, which is not stored", "unsure": "Several", "ping": "leads back", "fork": "another"}
    for run_id, words in explanations.items():
        tab.click(tab.run(run_id).locator(".grow"))
        assert tab.shown_run == run_id
        assert words in tab.text("#header .notice")
    for at, words in enumerate(["First copy", "Second copy"]):
        assert words in tab.click(tab.run("twin").nth(at).locator(".grow")).text("#view")
    assert "Second copy" in tab.reload().text("#view")
    assert tab.click(tab.run("fork").get_by_role("link")).shown_run == "far"
    assert tab.text("#header h2") == "demo-7b · far"


def test_relatives_beyond_the_page_bound(tab, tmp_path):
    """The oldest runs of a large session come first, so a parent that started late is left out."""
    filler = [run(f"f{number}", started=START + 10 + number) for number in range(PAGE_BUDGET + SESSION_PAGE + 10)]
    late = START + DAY
    early = [run("child", parent="late"), run("twin", started=START + 1), run("unsure", "s", "twin", START + 2)]
    beyond = [run("late", started=late), run("twin", started=late + 1), run("small", "other", started=START - DAY)]
    tab.import_runs(tmp_path, early + filler + beyond)
    assert tab.rows() == ["s", "other"]
    assert "partial" in tab.session("s").inner_text()

    tab.click(tab.session("s").locator(".twisty"))
    assert tab.rows()[1:4] == ["  child [parent-not-loaded]", "  twin [duplicate-id]", "  unsure [ambiguous-parent]"]
    assert len(tab.rows()) < 100
    assert f"of {len(filler) + 6:,} runs" in tab.text("#incomplete")
    tab.click(tab.run("child").get_by_role("link"))
    assert tab.shown_run == "late"
    tab.open_run("child")
    assert tab.run("child").get_attribute("data-lineage") == "attached"
    tab.press_button("Load more runs")
    assert not tab.page.is_visible("#incomplete")


def test_equal_start_times_across_pages_and_opening_a_run_that_is_not_loaded(tab, tmp_path):
    count = 2 * PAGE_RUNS + 50
    old = [run("old", "old", started=START - DAY), run("under", "old", "old", START - DAY, model="rare")]
    tab.import_runs(tmp_path, sessions(count) + old)
    assert tab.text("#incomplete").startswith(f"Lineage may be incomplete. {PAGE_RUNS} of {count + 2:,} runs")

    tab.page.select_option("#filter-model", "rare")
    assert tab.ready().rows() == ["old", "  old", "    under"]
    tab.extension.open(tab.page, "?runId=under")
    assert (tab.shown_run, tab.rows()[-3:]) == ("under", ["old", "  old", "    under"])

    tab.press_button("Load older runs").press_button("Load older runs")
    assert not tab.page.is_visible("#incomplete")
    rows = tab.press("t", "Home").rows()
    assert rows.index(focused(tab.press("PageDown"))) > 5
    assert rows.index(focused(tab.press("PageUp"))) < 5
    assert set(tab.page.evaluate(SESSIONS_WHILE_SCROLLING)) >= {f"s{number:04}" for number in range(count)}


def test_keys(tab, tmp_path):
    tab.import_runs(tmp_path, [run("a"), run("b", parent="a"), run("z", "older", started=START - 3 * DAY)]).press("t")
    moves = [("ArrowRight", "s"), ("ArrowRight", "a"), ("ArrowRight", "a"), ("ArrowDown", "b"), ("ArrowDown", "older")]
    moves += [("Home", "s"), ("End", "older"), ("ArrowUp", "b"), ("Enter", "b"), ("ArrowLeft", "a"), ("ArrowLeft", "a")]
    assert [(key, focused(tab.press(key))) for key, _ in moves] == moves
    assert (tab.shown_run, tab.rows()) == ("b", ["s", "  a", "older"])
    assert tab.run("a").get_attribute("aria-expanded") == "false"
    assert "Next error" in tab.press("?").text("#dialog")


def test_filters_keep_ancestors_and_live_in_the_address(tab, tmp_path):
    failing = run("b", parent="a", model="large", status="error", userMessage="Pay the invoice")
    stumbling = run("c", "t", started=START - 9 * DAY, events=[tool(ok=False)])
    tab.import_runs(tmp_path, [run("a"), failing, run("d", started=START + 1), stumbling])
    assert tab.fill("#search", "INVOICE").rows() == ["s", "  a", "    b"]
    assert "dimmed" in tab.run("a").get_attribute("class")
    assert tab.fill("#search", "nothing has this").text("#tree-note") == "No run matches."
    tab.click("#filters a")
    tab.page.select_option("#filter-status", "failed")
    assert tab.ready().reload().rows() == ["s", "  a", "    b"]
    assert tab.click("#filters a").press_button("Has failures").rows() == ["s", "  a", "    b", "t", "  c"]
    assert tab.click("#date-menu summary").fill("[name=until]", "2026-09-15").rows() == ["t", "  c"]
    assert tab.address == "#failures=1&until=2026-09-15"


def test_deleting_says_what_goes_and_leaves_orphans(tab, tmp_path):
    runs = [run("a", events=call()), run("b", parent="a"), run("z", "other", started=START - 1)]
    tab.import_runs(tmp_path, runs).open_run("a").click("#more-menu summary").press_button("Delete run…")
    assert "This removes 1 run with 2 events. 1 child run stays, as an orphan." in tab.text("#dialog")
    assert tab.press_button("Cancel").shown_run == "a"
    tab.click("#more-menu summary").press_button("Delete run…").press_button("Delete")
    assert tab.rows() == ["s", "  b [missing-parent]", "other"]

    tab.open_run("b").click("#more-menu summary").press_button("Delete session…").press_button("Delete")
    assert tab.rows() == ["other"]
    assert "1 run is stored" in tab.click("#top-menu summary").press_button("Storage…").text("#dialog")
    tab.press_button("Clear all…").press_button("Delete")
    assert "See what your agent did" in tab.reload().text("#nothing")


def test_the_first_import_fills_the_window_with_rows_and_clearing_leaves_none(tab, tmp_path):
    tab.import_runs(tmp_path, [run(f"r{at}", f"s{at}") for at in range(14)])
    assert len(tab.rows()) == 14
    tab.click(tab.session("s1")).click("#top-menu summary").press_button("Clear all…").press_button("Delete")
    assert tab.rows() == []


def test_rows_that_are_moved_by_opening_and_closing_equal_rows_drawn_afresh(tab, tmp_path):
    runs = [
        run(f"{name}{at}", f"s{at}", parent and f"{parent}{at}", START - at // 2 * DAY - at * 10 + depth)
        for at in range(40)
        for depth, (name, parent) in enumerate([("top", None), ("child", "top"), ("leaf", "child")])
    ]
    tab.import_runs(tmp_path, runs)
    steps = [
        *("[data-session=s3] .twisty", "[data-session=s0] b", "[data-run=top0] .grow", "[data-run=top3] .twisty"),
        *("[data-run=child3] .grow", "[data-session=s0] .twisty", "[data-session=s25] b", "[data-session=s25] b"),
    ]
    for step in steps:
        if "s25" in step:
            tab.page.evaluate("document.getElementById('tree-scroller').scrollTop = 1400")
        moved = tab.click(step).page.evaluate(ROWS_IN_SIGHT)
        assert tab.page.evaluate("document.activeElement.matches('[role=treeitem][tabindex=\"0\"]')")
        assert moved == tab.press_button("Refresh").page.evaluate(ROWS_IN_SIGHT), step
        assert len(moved) > 10
