"""Reading a run or a session as a conversation."""

import pytest

from tests.browser.tab import Tab
from tests.generate.webbrain import START, call, run, tool

# Where each row in sight begins, and whether together they fill the scroller.
SIGHT = """() => {
    const frame = document.getElementById("history-scroller").getBoundingClientRect();
    const rows = [...document.querySelectorAll("#history article")].map(row => [row, row.getBoundingClientRect()]);
    const seen = rows.filter(([, box]) => box.bottom > frame.top && box.top < frame.bottom);
    return {
        tops: Object.fromEntries(seen.map(([row, box]) => [row.dataset.at, box.top])),
        isFull: seen[0][1].top <= frame.top + 1 && seen.at(-1)[1].bottom >= frame.bottom - 1,
        nodes: document.querySelectorAll("*").length,
    };
}"""
SCROLL = """async by => {
    document.getElementById("history-scroller").scrollTop += by;
    await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""
SELECTED = "#history article[aria-current]"


@pytest.fixture
def example(extension):
    tab = Tab(extension).load_example()
    session = tab.page.locator("[role=treeitem][data-session]").first.get_attribute("data-session")
    return tab.go(f"#session={session}")


def row(tab, text):
    return tab.page.locator("#history article", has_text=text).first


def scroll(tab, pixels):
    tab.page.evaluate(SCROLL, pixels)
    return tab.ready().page.evaluate(SIGHT)


def selected_in_sight(tab):
    assert tab.page.get_attribute(SELECTED, "data-at") in tab.page.evaluate(SIGHT)["tops"]
    return tab.text(SELECTED)


def violations(tab):
    found = tab.page.evaluate("async () => (await axe.run('#view')).violations")
    return [(each["id"], each["nodes"][0]["html"]) for each in found]


def test_a_subagent_a_compaction_and_a_rewind_can_be_followed(example, axe_path):
    tab = example
    tab.page.evaluate(axe_path.read_text())
    assert tab.text("[role=tab][aria-selected=true]") == "Outline"
    tab.view("History")
    assert row(tab, "Every early reminder").locator("table td").first.inner_text() == "Europe/Lisbon"

    tab.click(row(tab, "Reproduce the early reminder").locator("button"))
    asked, given, back = tab.page.locator(".hand-off dd").all_inner_texts()
    assert "general-purpose" in asked
    assert given.endswith("Reproduce the early reminder across a clock change.")
    assert "has failed since commit 7c1e90b" in back
    assert tab.view("Statistics").view("History").page.locator(".hand-off").count() == 1
    tab.press("v")
    tab.press("ArrowDown", "ArrowRight", "ArrowDown", "ArrowDown")
    assert "I'll run the schedule tests in every zone." in selected_in_sight(tab)
    assert violations(tab) == []

    tab.press("Escape", "End", "Escape")
    scroll(tab, -300)
    assert row(tab, "forks here").locator(".chip").all_inner_texts() == ["abandoned", "continued"]
    tab.click(row(tab, "forks here").get_by_role("link", name="Add an hour"))
    assert "abandoned" in row(tab, "Shifting the queue").inner_text()
    assert row(tab, "Running it once").count() == 0
    assert violations(tab) == []

    tab.click(row(tab, "Shifting the queue").get_by_role("link", name="in context"))
    assert "7 recorded messages on its branch, since the last compaction" in tab.text("#history-context")
    assert row(tab, "Both point to one commit").count() == 0
    compaction = row(tab, "History compacted")
    assert "19,000 after" in compaction.inner_text()
    assert "Reminders come an hour early" in compaction.inner_text()
    tab.click(compaction.get_by_role("link", name="See what was replaced"))
    assert "History compacted" in selected_in_sight(tab)
    assert row(tab, "Both point to one commit").count() == 1
    assert violations(tab) == []


def test_one_selection_is_shared_with_the_other_views(example):
    tab = example.click(example.page.locator("[role=treeitem][data-run]", has_text="Find the cause"))
    # Pressed for longer than the axis waits to follow the scrolling.
    tab.page.click("#timeline a:text('see what was replaced')", delay=400)
    tab.ready()
    assert "What the compaction replaced" in tab.text("#history-context")

    tab.press("e")
    assert tab.page.locator("#history-context").count() == 0
    assert "pytest tests/test_schedule.py" in selected_in_sight(tab)
    tab.click(row(tab, "It fails for Lisbon").locator("p")).view("Timeline")
    assert "It fails for Lisbon" in tab.text("#timeline [aria-selected=true]")

    tab.click(tab.page.get_by_role("link", name="See the messages in its context"))
    assert "3 recorded messages" in tab.reload().text("#history-context")
    assert "It fails for Lisbon" in selected_in_sight(tab)
    assert tab.press("c").page.locator("#history-context").count() == 0


def test_find_and_next_error_step_through_a_whole_session(tab, tmp_path):
    runs = [
        run("one", events=[*call(1, "First needle"), tool("click", ok=False)]),
        run("two", started=START + 60_000, status="error"),
        run("three", started=START + 120_000, events=call(1, "Delegating")),
        run("helper", parent="three", started=START + 121_000, events=[*call(1, "Last needle"), tool("pay", ok=False)]),
    ]
    tab.import_runs(tmp_path, runs).go("#session=s")
    assert "click" in selected_in_sight(tab.press("e"))
    assert tab.press("e").page.locator(SELECTED).count() == 0
    assert "pay" in selected_in_sight(tab.press("e"))
    assert "click" in selected_in_sight(tab.press("E", "E"))

    assert tab.page.get_attribute("#find", "aria-label") == "Find in session"
    assert "First needle" in selected_in_sight(tab.fill("#find", "NEEDLE"))
    assert "Last needle" in selected_in_sight(tab.press("Enter"))
    assert (tab.text("#find-count"), tab.shown_run) == ("2 of 2", None)


def test_a_long_history_draws_little_and_holds_still(extension, tmp_path):
    def step(number):
        text = f"Reply {number}." + "\n\nAnother paragraph." * (200 if number == 7000 else number % 5)
        return *call(number, text + f" End {number}."), tool("click", number, ok=number != 9000)

    tab = Tab(extension)
    tab.import_runs(tmp_path, [run("long", events=[each for number in range(1, 10_001) for each in step(number)])])
    tab.go("#run=long&view=history")
    assert int(tab.page.get_attribute("#history article", "aria-setsize")) > 20_000

    sight = scroll(tab, 300_000)
    for pixels in [-250] * 8 + [250] * 3:
        before, sight = sight, scroll(tab, pixels)
        shifts = [sight["tops"][at] - top for at, top in before["tops"].items() if at in sight["tops"]]
        assert shifts
        assert shifts == pytest.approx([-pixels] * len(shifts), abs=1.5)
        assert sight["isFull"]
        assert sight["nodes"] < 3000
    assert tab.press_button("Refresh").page.evaluate(SIGHT)["tops"] == sight["tops"]

    assert "click" in selected_in_sight(tab.press("e"))
    assert "End 7000" not in selected_in_sight(tab.fill("#find", "Reply 7000."))
    assert "End 7000" in selected_in_sight(tab.click(f"{SELECTED} button:has-text('Show all')"))
    assert "Reply 10000" in tab.press("End").text("#history-rows")
