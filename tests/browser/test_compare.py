"""Where did two runs part?"""

import pytest

from tests.browser.tab import Tab
from tests.generate.webbrain import START, call, run, tool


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


def test_two_clicks_lead_to_the_first_divergence(tab):
    tab.open_run("worked").click("#compare-menu summary")
    assert tab.page.locator(".compare-offer").count() == 1
    tab.click(".compare-offer")
    assert tab.address == "#run=worked&compare=failed"
    assert tab.text("#compare-verdict") == "They part at step 5. Both called click, with different arguments."
    assert marked(tab) == [["basket"], ["list"]]
    assert tab.text("[data-figure=failedCalls]") == "+1"


def test_keys_step_through_the_differences_and_the_address_keeps_up(tab):
    tab.open_run("worked").go("#run=worked&compare=failed").press("n", "n")
    assert "Step 10" in current(tab)
    assert tab.text("#compare-place") == "2 of 2 differences"
    assert "Step 10" in current(tab.reload())
    assert "Step 5" in current(tab.press("p"))


def test_back_and_forward_leave_and_restore_a_comparison(tab):
    tab.open_run("worked").click("#compare-menu summary").click(".compare-offer").press("n")
    tab.page.evaluate("history.back()")
    tab.page.locator("#compare").wait_for(state="detached")
    tab.page.evaluate("history.forward()")
    tab.page.locator("#compare").wait_for()
    assert "Step 10" in current(tab.ready())


def test_equal_stretches_unfold_and_survive_a_refresh(tab):
    tab.go("#run=worked&compare=failed")
    assert tab.page.locator(".compare-fold").all_inner_texts() == ["3 steps with no difference"] * 2
    tab.click("#compare-fold-1").press("ArrowDown", "Enter").press_button("Refresh")
    assert "Kitchen" in current(tab)
    assert tab.page.locator(".compare-fold").count() == 1
    assert marked(tab) == [[], []]


def test_any_run_can_be_picked_and_the_sides_swapped(tab):
    tab.open_run("worked").click("#compare-menu summary").press_button("Pick any run…")
    tab.click(tab.session("session-other")).click(tab.run("other"))
    assert tab.address == "#run=worked&compare=other"
    tab.click(tab.page.get_by_role("link", name="Swap"))
    assert tab.address == "#run=other&compare=worked"
    assert marked(tab) == [["Trains"], ["Shop"]]


def test_a_call_opens_in_its_own_run(tab):
    tab.go("#run=worked&compare=failed").click(tab.page.get_by_role("link", name="Open in B").last)
    assert tab.shown_run == "failed"
    assert "Add to list" in tab.text("#inspector")


def test_subagents_are_compared_and_offer_their_parent(extension, tmp_path):
    runs = [clicking(side, ["Shop"]) for side in "ab"]
    runs += [
        clicking(f"{side}-child", ["Search", text], task="Find one", session=f"session-{side}", parent=side)
        for side, text in (("a", "Steel"), ("b", "Glass"))
    ]
    tab = Tab(extension).import_runs(tmp_path, runs).go("#run=a&compare=b")
    assert "In the subagent “Find one”, step 2" in tab.text("#compare-verdict")
    assert marked(tab) == [["Steel"], ["Glass"]]
    tab.open_run("a-child").click("#compare-menu summary")
    assert tab.page.locator("#compare-offers h3").all_text_contents() == ["Same task", "Parent"]


def test_copies_of_one_id_can_be_compared(extension, tmp_path):
    twins = [clicking("twin", [text], started=START + at) for at, text in enumerate(["Steel", "Glass"])]
    tab = Tab(extension).import_runs(tmp_path, twins).open_run("twin")
    tab.click("#compare-menu summary").click(".compare-offer")
    assert marked(tab.reload()) == [["Steel"], ["Glass"]]


def test_a_run_that_is_not_stored_is_named(tab):
    assert "Run gone is not stored" in tab.go("#run=worked&compare=gone").text("#view")


def test_long_runs_keep_the_page_small(extension, tmp_path):
    a, b = ["Retry"] * 2000, ["Retry"] * 1000 + ["Wait"] * 1000
    tab = Tab(extension).import_runs(tmp_path, [clicking("a", a), clicking("b", b)]).go("#run=a&compare=b")
    assert tab.page.get_attribute("#compare", "data-first-divergence") == "1001"
    assert is_in_sight(tab, ".compare-pair[aria-current]")

    tab.page.eval_on_selector("#compare-scroller", "list => { list.scrollTop = list.scrollHeight }")
    tab.page.locator("#compare-pair-1045").wait_for(state="attached")
    assert tab.page.locator("#compare *").count() < 2000
    assert "Step 1002" in current(tab.press("n"))
    assert is_in_sight(tab, ".compare-pair[aria-current]")


def test_it_is_accessible(tab, axe_path):
    tab.go("#run=worked&compare=failed").click("#compare-menu summary").page.evaluate(axe_path.read_text())
    found = tab.page.evaluate("async () => (await axe.run('#compare, #compare-menu')).violations")
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []


def test_the_kettle_samples_part_at_step_4(extension, samples):
    tab = Tab(extension).import_files(*samples.glob("webbrain/*.json")).open_run("run_1784538761815_itmj9n")
    tab.click("#compare-menu summary").click(".compare-offer")
    assert tab.text("#compare-verdict").startswith("They part at step 4.")
    assert "Reject all" in current(tab)
