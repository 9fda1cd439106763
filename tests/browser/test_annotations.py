"""Stars, tags, names and notes, from the keys to a second tab, a backup and the clipboard."""

from playwright.sync_api import expect

from tests.browser.questions import violations
from tests.browser.tab import Tab
from tests.unit.changes.editing import Editing

HOSTILE = "</textarea><img data-live src=x>"


def test_what_the_user_writes_shows_is_shared_and_comes_back(tab, axe_path, tmp_path):
    script = Editing(cwd="/home/ada/shop").user("Fix it", "fix").bash("make", "/home/ada/a.c: no", failed=True)
    page = tab.import_files(script.answer().turn("next").save(tmp_path)).open_run("fix").page

    tab.press("s", "r").fill("#annotation-name", "Baseline").fill("#annotation-tags", "#Flaky, ci")
    assert violations(tab, axe_path, "#dialog") == []
    tab.press("Enter", "e", "a").fill("#annotation-note", HOSTILE)
    assert "Not saved" in tab.press("Escape").text("#dialog")
    tab.press("Control+Enter")
    assert tab.text("#header h2") == "Baseline"
    assert "originally “Fix it" in tab.text("#header .original")
    assert "Baseline ★ ci +1" in tab.text("#tree [data-run=fix]")
    assert tab.text("#inspector .event-note") == HOSTILE
    for view in ("Timeline", "Trajectory", "History"):
        assert tab.view(view).page.locator("#view :is(.note-sign, .event-note)").count()
    assert violations(tab, axe_path, "main") == []
    assert page.locator("[data-live]").count() == 0

    # Neither browser lets a test read the clipboard, so this pastes.
    tab.click(".findings [data-click=clip-finding] >> nth=0").press("a", "Control+a", "Control+v")
    pasted = page.input_value("#annotation-note")
    assert "**1 failed tool call.**" in pasted and "~/a.c: no" in pasted
    tab.fill("#annotation-note", "From the first")

    other = Tab(tab.extension).go(tab.address)
    other.press("a").fill("#annotation-note", "From the second").press_button("Save")
    page.bring_to_front()
    tab.press_button("Save")
    expect(other.page.locator("#inspector .event-note")).to_have_text("From the first From the second")
    tab.extension.close(other.page)

    backup = tab.back_up()
    tab.click("#top-menu summary").press_button("Clear all…")
    assert "1 note, 1 star, 2 tags and 1 name" in tab.text("#dialog")
    tab.press_button("Delete").import_files(backup).open_run("fix")
    assert tab.text("#header h2") == "Baseline"
    assert "From the first" in tab.text("#header .notes summary")
