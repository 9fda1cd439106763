"""Why did it fail, where did the tokens go, where did they part? Each takes two clicks once a run is in sight."""

import json

from tests.browser.tab import Tab

KETTLE_FAILED = "run_1784538888618_s0y0nc"
# A prompt with two subagents.
CODING = "5877060c-0a35-4f68-90a6-fdaa3727859a"


def titled(tab, title):
    return tab.page.locator("#tree [data-run]").filter(has_text=title)


def selected(tab):
    return tab.text("#timeline-rows [aria-selected=true]")


def hiding_failures(tab):
    return [
        " ".join(row.split()) for row in tab.page.locator("#timeline-rows .row:has(.fails-below)").all_inner_texts()
    ]


def test_on_the_example(extension):
    tab = Tab(extension).load_example()
    delegating = titled(tab, "Find the cause and fix it")
    tab.click(delegating)
    assert tab.text(".findings").startswith("1 failed tool call. In “Reproduce the early reminder”, step 1: Bash")
    assert tab.text(".findings .verdict") == "recovered"
    assert hiding_failures(tab) == []
    [step] = hiding_failures(tab.press_button("Fold all"))
    assert step.startswith("Step 1 One agent can trace")
    tab.click(".findings a >> nth=0")
    assert "reminder.hour = 8" in tab.text("#inspector")
    assert ("pytest tests/test_schedule.py" in selected(tab), hiding_failures(tab)) == (True, [])

    tab.view("Statistics")
    assert tab.page.locator('[data-card="By run and subagent"] tbody tr').count() == 4
    assert tab.page.locator('[data-card="By model"] tbody th').all_inner_texts() == [
        "claude-sonnet-4-5",
        "claude-haiku-4-5",
    ]
    tab.click(".plot a.compaction circle")
    assert "Reminders come an hour early" in tab.text("#inspector")

    tab.click(titled(tab, "Add an hour")).click("#compare-menu summary")
    assert tab.page.locator("#compare-offers h3").all_text_contents() == ["Other branch"]
    assert "Recompute the queued" in tab.click(".compare-offer").text(".compare-head")

    tab.click(tab.page.locator("#tree [data-session]").filter(has_text="Renew my library books"))
    tab.click(titled(tab, "Renew my library books").first)
    assert "Stopped: the same click failed four times" in tab.text(".findings.fatal > p")
    tab.click("#compare-menu summary").click(".compare-offer")
    assert tab.text("#compare-verdict").startswith("They part at step 4.")
    assert "No thanks" in tab.text(".compare-open")


def test_on_the_samples(extension, samples):
    transcripts = samples / "claude-code"
    tab = Tab(extension).import_files(*samples.glob("webbrain/*.json"), *transcripts.glob("projects/*-Demo/*.jsonl"))
    tab.open_run(KETTLE_FAILED)
    assert tab.text(".findings.fatal > p").startswith("An error ended the run. openrouter error 429")
    assert "The same call 3 times in a loop" in tab.click(".findings summary").text(".findings")
    assert "Rate limit exceeded" in tab.click(".findings > p a").text("#inspector")

    # The keys go round, and set out from whatever is selected.
    assert [selected(tab.press(key)).split()[1] for key in "eeeE"] == ["click_ax"] * 2 + [
        "wait_for_element",
        "click_ax",
    ]
    tab.click(tab.page.locator("#timeline-rows .row").filter(has_text="Step 5"))
    assert "wait_for_element" in selected(tab.press("e"))

    tab.click("#compare-menu summary").click(".compare-offer")
    assert tab.text("#compare-verdict").startswith("They part at step 4. B also called click “Reject all”.")
    assert "Cookie settings" in tab.text(".compare-open")

    tab.open_run(CODING).view("Statistics").click("#scope-session")
    sessions = json.loads((transcripts / "expected.json").read_text())["sessions"]
    [expected] = [each for each in sessions if "-Demo/" in each["file"]]
    for row, totals in (("own", expected["own"]), ("total", expected["withSubagents"])):
        counts = [f"{totals[name]:,}" for name in ("cacheRead", "cacheWrite", "input", "output")]
        assert tab.text(f".ledger .{row}").split()[1:5] == counts
    largest = tab.page.locator('[data-card="Largest results"]').get_by_role("link").first
    name = largest.inner_text().split()[0]
    assert name in selected(tab.click(largest))
