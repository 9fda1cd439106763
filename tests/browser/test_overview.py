"""The overview, from each of its cards to the event behind it."""

import time

from tests.browser.tab import Tab
from tests.browser.test_accessibility import AUDIT
from tests.generate.webbrain import call, run, tool

HOSTILE = "<img src=x onerror=alert()>"
DAY_MS = 86_400_000


def timing_out(step, ms):
    return tool("fetch", step, {"try": step}, result={"success": False, "error": f"{HOSTILE} after {ms} ms"})


def card(tab, name):
    return tab.page.locator(f'#overview [data-card="{name}"]')


def test_each_card_leads_to_its_event_and_the_sums_follow_the_store(extension, axe_path, tmp_path):
    now = int(time.time() * 1000)
    runs = [
        run(
            "broke",
            "a",
            started=now - DAY_MS,
            events=[*call(1), timing_out(1, 30)],
            status="error",
            userMessage=HOSTILE,
        ),
        run("fine", "b", started=now - 10 * DAY_MS, events=[*call(1), timing_out(1, 45), *call(2)], userMessage="Fine"),
        run("old", "c", started=now - 50 * DAY_MS, events=call(1), userMessage="Old"),
    ]
    tab = Tab(extension).import_runs(tmp_path, runs)
    assert tab.text("#overview-totals").startswith("Last 30 days · 2 sessions")
    assert tab.page.locator("#overview img").count() == 0
    tab.page.evaluate(axe_path.read_text())
    assert tab.page.evaluate(AUDIT) == []

    tab.click("#overview .lead")
    assert (tab.shown_run, tab.page.is_visible("#overview")) == ("broke", False)
    assert "after 30 ms" in tab.text("#inspector")

    card(tab.click("#overview-entry a"), "Failures that repeat").locator("a").focus()
    assert "2 failed calls in 2 sessions" in tab.press("Enter").text("#overview")
    assert tab.page.evaluate(AUDIT) == []
    assert "after 45 ms" in tab.reload().click("#overview .lead >> nth=1").text("#inspector")

    tab.click("#overview-entry a").click("#period-all").press_button("Last active")
    assert card(tab, "Sessions").locator("tbody th").all_inner_texts() == [HOSTILE, "Fine", "Old"]
    tab.click("#overview .stack .whole >> nth=0")
    assert card(tab, "Sessions").locator("tbody th").all_inner_texts() == ["Old"]
    assert tab.click(tab.session("c")).shown_run == "old"

    tab.go("#period=7").import_runs(tmp_path, [run("new", "d", started=now, events=call(1))], "more.json")
    assert tab.text("#overview-totals").startswith("Last 7 days · 2 sessions")
    assert "No session that passes the filters" in tab.go("#status=running").text("#overview")
