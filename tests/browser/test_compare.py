"""The Compare view."""

import pytest

from tests.browser.questions import damage, refresh_in_place, violations
from tests.browser.tab import Tab
from tests.generate.webbrain import START, call, long_run, request, response, run, tool


def clicking(id, texts, failing=(), task="Buy a kettle", **fields):
    events = []
    for step, text in enumerate(texts, 1):
        events += [*call(step), tool("click", step, {"text": text}, ok=step not in failing)]
    fields.setdefault("session", f"session-{id}")
    return run(id, events=events, userMessage=task, **fields)


PATH = ["Shop", "Kitchen", "Kettles", "Sort", "Add to basket", "Basket", "Checkout", "Address", "Delivery", "Pay"]
WORKED = clicking("worked", PATH)
FAILED = clicking(
    "failed", [*PATH[:4], "Add to list", *PATH[5:]], failing=[10], status="error", started=START + 100_000
)


@pytest.fixture
def tab(extension, tmp_path):
    return Tab(extension).import_runs(tmp_path, [WORKED, FAILED, clicking("other", ["Trains"], task="Book a train")])


def current(tab):
    return tab.text(".compare-pair[aria-current] > button")


def marked(tab):
    return [tab.page.locator(f".compare-open {tag}").all_inner_texts() for tag in ("del", "ins")]


def is_in_sight(tab, selector):
    box, pane = (tab.page.locator(each).bounding_box() for each in (selector, "#compare-scroller"))
    return pane["y"] <= box["y"] and box["y"] + box["height"] <= pane["y"] + pane["height"] + 1


def test_the_menu_the_keys_and_the_address(tab, axe_path):
    tab.open_run("worked").click("#compare-menu summary")
    assert tab.page.locator(".compare-offer").count() == 1
    tab.click(".compare-offer")
    assert tab.address == "#run=worked&compare=failed"
    assert tab.text("#compare-verdict") == "They part at step 5. Both called click, with different arguments."
    assert marked(tab) == [["basket"], ["list"]]
    assert tab.text("[data-figure=failedCalls]") == "+1"
    assert violations(tab.click("#compare-menu summary"), axe_path, "#compare, #compare-menu") == []

    tab.press("Escape", "n", "n")
    assert ("Step 10" in current(tab), tab.text("#compare-place")) == (True, "2 of 2 differences")
    tab.page.evaluate("history.back()")
    tab.page.locator("#compare").wait_for(state="detached")
    tab.page.evaluate("history.forward()")
    tab.page.locator("#compare").wait_for()
    assert "Step 10" in current(tab.ready())
    assert "Step 10" in current(tab.reload())
    assert "Step 5" in current(tab.press("p"))
    assert "Failed" in current(tab.press("End"))

    tab.press("p", "p").click(tab.page.get_by_role("link", name="Open in B").first)
    assert (tab.shown_run, "Add to list" in tab.text("#inspector")) == ("failed", True)


def test_folds_scroll_and_focus_survive_a_refresh_and_a_longer_run(tab, tmp_path):
    tab.import_runs(tmp_path, [clicking("live", PATH[:9], status="running")], "live.json")
    tab.go("#run=failed&compare=live")
    assert tab.page.locator(".compare-fold").all_inner_texts() == ["3 steps with no difference"] * 2
    tab.click("#compare-fold-1").press("ArrowDown", "Enter")
    assert ("Kitchen" in current(tab), marked(tab)) == (True, [[], []])
    refresh_in_place(tab, "#compare-scroller")

    tab.import_runs(tmp_path, [clicking("live", PATH)], "live.json")
    assert (tab.text("[data-figure=steps]"), "Kitchen" in current(tab)) == ("same", True)
    assert tab.page.locator(".compare-fold").count() == 1


def test_any_run_a_subagent_or_a_twin_can_be_compared(tab, tmp_path):
    tab.open_run("worked").click("#compare-menu summary").press_button("Pick any run…")
    tab.click(tab.session("session-other")).click(tab.run("other"))
    assert tab.address == "#run=worked&compare=other"
    tab.click(tab.page.get_by_role("link", name="Swap"))
    assert (tab.address, marked(tab)) == ("#run=other&compare=worked", [["Trains"], ["Shop"]])
    assert marked(tab.press_button("Their prompts differ.")) == [["Book", "train"], ["Buy", "kettle"]]

    runs = [clicking(side, ["Shop"]) for side in "ab"]
    for at, (side, text) in enumerate((("a", "Steel"), ("b", "Glass"))):
        runs.append(clicking(f"{side}-child", ["Find", text], task="Find one", session=f"session-{side}", parent=side))
        runs.append(clicking("twin", [text], task="Twice", started=START + at))
    tab.import_runs(tmp_path, runs, "more.json").go("#run=a&compare=b")
    assert "In the subagent “Find one”, step 2" in tab.text("#compare-verdict")
    assert marked(tab) == [["Steel"], ["Glass"]]
    tab.open_run("a-child").click("#compare-menu summary")
    assert tab.page.locator("#compare-offers h3").all_text_contents() == ["Same task", "Parent"]

    tab.press("Escape").open_run("twin").click("#compare-menu summary").click(".compare-offer")
    assert marked(tab.reload()) == [["Steel"], ["Glass"]]


def test_the_setup_and_the_results_are_compared_and_a_run_is_not_its_own_partner(tab, tmp_path, axe_path):
    def checking(state, manner):
        asked = request(messages=[{"role": "system", "content": f"Be {manner}"}])
        return run(state, state, events=[asked, response(), tool("status", args={"of": "shop"}, result=state)])

    tab.import_runs(tmp_path, [checking("healthy", "brief"), checking("DOWN", "thorough")], "states.json")
    tab.go("#run=healthy&compare=DOWN")
    assert "the same tool calls, but a result differs at step 1" in tab.text("#compare-verdict")
    assert (marked(tab), tab.text("#compare-place")) == ([["healthy"], ["DOWN"]], "1 of 1 different result")
    assert marked(tab.press_button("Instructions: different"))[1][0] == "thorough"
    assert violations(tab, axe_path, "#compare") == []
    assert "A run cannot be compared with itself." in tab.go("#run=DOWN&compare=DOWN").text("#view")


def test_a_run_that_is_damaged_or_deleted_is_named(tab):
    tab.go("#run=worked&compare=failed")
    damage(tab, "parts", "body000000000")
    assert "What is stored of run failed is damaged" in tab.reload().text(".compare-pair[aria-current]")
    damage(tab, "parts", "outline")
    assert "nothing to compare with. What is stored of run failed is damaged" in tab.reload().text("#view")
    damage(tab, "runs")
    assert "Run failed has a damaged record" in tab.reload().text("#view")

    tab.go("#run=worked&compare=other")
    elsewhere = Tab(tab.extension).open_run("other").click("#more-menu summary").press_button("Delete run…")
    elsewhere.click("dialog .danger")
    tab.page.bring_to_front()
    tab.page.get_by_text("Run other is not stored. It was deleted").wait_for()
    assert tab.click(tab.page.get_by_role("link", name="Close the comparison")).address == "#run=worked"


def test_long_runs_keep_the_page_small(extension, tmp_path):
    a, b = ["Retry"] * 2000, ["Retry"] * 1000 + ["Wait"] * 1000
    runs = [clicking("a", a), clicking("b", b), long_run(20_000)]
    tab = Tab(extension).import_runs(tmp_path, runs).go("#run=a&compare=b")
    assert tab.page.get_attribute("#compare", "data-first-divergence") == "1001"
    assert is_in_sight(tab, ".compare-pair[aria-current]")

    tab.page.eval_on_selector("#compare-scroller", "list => { list.scrollTop = list.scrollHeight }")
    tab.page.locator("#compare-pair-1035").wait_for(state="attached")
    assert "Step 1002" in current(tab.press("n"))
    assert is_in_sight(tab, ".compare-pair[aria-current]")
    assert "Step 1969" in current(tab.click(".compare-overview i:last-of-type"))

    for view in ("compare=a", "view=statistics"):
        assert tab.go(f"#run=long&{view}").page.locator("*").count() < 3000
        assert tab.page.locator(".compare-pair, .column").count() > 20
    assert "Reduced: each column is the largest of" in tab.text("#statistics")
