"""The detail pane, the address, refreshing and searching."""

from playwright.sync_api import expect

from tests.browser.drivers import wait_until
from tests.browser.tab import Tab
from tests.generate.webbrain import START, call, event, long_run, run, screenshot, store, tool

WORK = [
    *call(1, "Looking at the page", cost=0.25),
    tool("click", 1, {"selector": "#buy"}, ok=False),
    screenshot(),
    event("novelty", flavour="plum"),
    *call(2, "Trying the menu", cost=0.25),
]
FAMILY = [
    run("top", events=WORK, finalContent="It is **bought**"),
    run("child", parent="top", started=START + 500, events=call(1, "Reading the Straße in 東京", cost=0.5)),
]


def row(tab, words):
    return tab.page.locator("#view .row", has_text=words)


def test_header_timeline_inspector_and_trajectory(tab, tmp_path):
    header = tab.import_runs(tmp_path, FAMILY).open_run("top").text("#header")
    for words in (
        "Task top",
        "✓ Done",
        "2 steps + 1 delegated",
        "330 tokens (220 own)",
        "$1.00 ($0.50 own)",
        "It is bought",
    ):
        assert words in header

    assert row(tab, "Reading the").get_attribute("aria-level") == "2"
    inspected = tab.click(row(tab, "click")).text("#inspector")
    assert all(words in inspected for words in ("selector: #buy", "click failed", "Task top › Step 1"))
    assert '"latencyMs": 200' in tab.click("#raw-toggle").text("#inspector")
    assert "Copied" in tab.press_button("Copy input").text("#message")
    assert "plum" in tab.click("#raw-toggle").click(row(tab, "novelty")).text("#inspector")
    tab.click(row(tab, "Image")).click("#inspector .picture")
    wait_until(lambda: tab.page.evaluate("document.querySelector('dialog img').naturalWidth"), "the enlarged image")

    tab.press("Escape").click(row(tab, "click")).view("Trajectory")
    step = tab.text("#view .row[aria-selected=true]")
    assert all(words in step for words in ("Looking at the page", "✕ click", "Failed", "1.2 s", "$0.25"))
    assert "Step 2" in tab.press("v", "End").text("#inspector h3")

    assert tab.click("#header summary:has-text('Children')").click("#header li a").shown_run == "child"
    assert tab.click("#header [rel=up]").shown_run == "top"


def test_the_timeline_folds_zooms_and_finds_rows_that_are_not_drawn(tab, tmp_path):
    long = long_run(3000)
    long["events"][-1]["data"] |= {"args": {"text": "the last needle"}, "content": "the last needle"}
    tab.import_runs(tmp_path, [long]).open_run("long")
    assert tab.page.locator("*").count() < 3000

    def row_count():
        return int(tab.page.get_attribute("#view [role=treegrid]", "aria-rowcount"))

    def bar_width():
        return tab.page.locator("#view .bar.model").first.bounding_box()["width"]

    unfolded, narrow = row_count(), bar_width()
    tab.press_button("Fold all")
    assert row_count() < unfolded / 2
    tab.press(*"+++++++")
    assert bar_width() > 4 * narrow
    tab.press("0").fill("#find", "LAST needle")
    assert tab.text("#find-count") == "1 of 1"
    assert "the last needle" in tab.text("#view .row[aria-selected=true]")


def test_the_keys_reach_every_call_and_the_inspector_and_nothing_is_left_out_of_sight(tab, tmp_path):
    long_error = tool("pay", 1, {"note": "line\n" * 200}, ok=False)
    steps = [each for step in range(2, 60) for each in call(step, f"Step text {step}")]
    work = [*call(1), long_error, *(tool(f"look{at}", 1) for at in range(11)), *steps]
    tab.import_runs(tmp_path, [run("top", events=work, userMessage="word " * 3000 + "finis")]).open_run("top").reload()
    page, chosen = tab.page, tab.page.locator("#view .row[aria-selected=true]")

    def focused():
        return page.evaluate("document.activeElement.id")

    def scroll(name):
        page.evaluate("name => { document.getElementById(name).scrollTop = 1500 }", name)

    assert tab.press("e").page.locator("#view").bounding_box()["height"] >= 0.75 * page.evaluate("innerHeight")
    scroll("timeline-scroller")
    scroll("inspector")
    tab.click(".findings > p a")
    expect(chosen).to_be_in_viewport()
    scroll("inspector")
    tab.click("#inspector .close").press("e")
    assert page.evaluate("document.getElementById('inspector').scrollTop") == 0

    tab.view("Trajectory").press("i")
    assert focused() == "inspector"
    tab.press("Escape")
    assert focused() == chosen.get_attribute("id")
    expect(chosen.locator(".more")).to_be_in_viewport(ratio=1)
    assert "look10" in tab.press(*["ArrowRight"] * 11).text("#view .call[aria-current]")
    tab.press("f", "Escape")
    assert focused() == chosen.get_attribute("id")

    assert "finis" in tab.click("#header summary:has-text('Task')").press_button("Show all").text("#header .whole")


def test_a_search_hit_opens_its_event(tab, tmp_path):
    tab.import_runs(tmp_path, FAMILY + store(600)).press("/")
    tab.page.keyboard.type("strasse in 東京")
    assert tab.ready().text("#hits mark") == "Straße in 東京"
    assert tab.rows() == ["s", "  top", "    child"]
    assert tab.press("ArrowDown", "Enter").shown_run == "child"
    assert "Reading the Straße" in tab.text("#inspector")
    assert tab.fill("#search", "selector").text("#hits h2") == "No match"


def test_back_forward_reload_and_restart(tab, tmp_path):
    tab.import_runs(tmp_path, FAMILY).open_run("top").click(row(tab, "click")).view("Trajectory")
    address = tab.address
    tab.click(tab.run("top").locator(".twisty")).click(tab.run("child"))

    def shown():
        return tab.address, tab.shown_run, tab.text("#tabs [aria-selected=true]"), tab.page.is_visible("#inspector")

    for move, expected in [("back", "top"), ("forward", "child"), ("back", "top")]:
        tab.page.evaluate(f"history.{move}()")
        wait_until(lambda expected=expected: tab.shown_run == expected, f"going {move}")
    tab.ready()
    assert shown() == (address, "top", "Trajectory", True)
    tab.reload()
    assert shown() == (address, "top", "Trajectory", True)
    tab.page = tab.extension.restart(address)
    assert shown() == (address, "top", "Trajectory", True)
    assert "Run absent is not stored" in tab.open_run("absent").text("#nothing")


def test_a_write_in_another_tab_updates_this_one_and_moves_nothing(tab, tmp_path):
    others = [run(f"r{number}", f"s{number}", started=START + number + 1) for number in range(60)]
    tab.import_runs(tmp_path, [*others, run("a", events=call(1, "One"), status="running"), run("b", parent="a")])
    tab.go("#model=demo-7b&run=b").click(tab.run("a").locator(".grow"))

    def place():
        return (
            tab.address,
            tab.rows()[-3:],
            tab.run("a").bounding_box(),
            tab.page.evaluate("document.activeElement.dataset.run"),
        )

    before, other = place(), Tab(tab.extension)
    finished = run("a", events=[*call(1, "One"), *call(2, "Two")])
    other.import_runs(tmp_path, [finished, run("new", "new", started=START + 99)], "more.json")
    tab.page.bring_to_front()
    wait_until(lambda: "Two" in tab.text("#view"), "the new step")
    assert "Done" in tab.ready().text("#header")
    assert place() == before
    tab.press_button("Refresh")
    assert place()[:3] == before[:3]

    other.page.bring_to_front()
    other.open_run("a").click("#more-menu summary").press_button("Delete run…").press_button("Delete")
    tab.page.bring_to_front()
    wait_until(lambda: tab.page.is_visible("#nothing"), "the deletion")
    assert tab.text("#nothing") == "Run a is not stored. It was deleted, or has not been imported."
