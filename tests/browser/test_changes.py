"""A session from its Outline to its Changes."""

from tests.browser.questions import violations
from tests.unit.changes.editing import Editing, after_git_apply

HOSTILE = "<img data-live src=x>\u202e"


def test_a_session_reads_from_outline_to_patch(tab, axe_path, tmp_path):
    script = Editing().turn("first").user("Fix it", "fix").bash("pytest", "Exit code 1", failed=True)
    script.edit("a.py", "1\r\n2", "1", "3").create(HOSTILE, HOSTILE).edit("unseen.py", None, "a", "b")
    script.bash("pytest").bash(f"git commit -m '{HOSTILE}'", f"[main 7c1e90b] {HOSTILE}").answer(HOSTILE)
    other = Editing("other", second=100).user("Again").edit("a.py", "3\r\n2", "2", "4").answer()
    page = tab.import_files(script.save(tmp_path), other.save(tmp_path)).go("#session=s").page

    def check():
        assert violations(tab, axe_path, "#detail") == []
        assert page.locator("[data-live]").count() == 0

    assert "3 files +3 −2 tests fail → pass commit 7c1e90b" in tab.text("#outline tbody tr:nth-child(2)")
    assert tab.text(".findings > p").startswith("1 failed tool call")
    check()
    assert tab.press("v", "ArrowDown", "Enter").shown_run == "fix"

    tab.go("#session=s").view("Timeline").click("#timeline-1 .twisty").click("#view .row:has-text('unseen.py')")
    assert tab.text("#timeline-0").startswith("Turn 1")
    assert "unseen.py" in tab.text("#inspector")
    tab.press("Escape").view("Changes")
    assert "original text was not recorded" in tab.text("#changed-2")
    tab.click("#changed-1 .others button")
    assert tab.text("#changed-1 .others a") == "Again"
    saved = tab.extension.download(page, lambda: tab.press_button("Save as patch"))
    assert after_git_apply({"a.py": "1\r\n2"}, saved.read_bytes().decode()) == {"a.py": "3\r\n2", HOSTILE: HOSTILE}
    assert "unseen.py: left out" in tab.text("#changes [role=status]")
    check()

    page.focus("#changed-0 .stop")
    tab.press("ArrowDown", "Enter")
    assert page.locator("#changed-1 .code").count() == 0
    assert "file=a.py" in tab.press("Enter").address
    assert tab.text("#changed-1 .step") == "turn 2, step 2"
    assert "view=history" in tab.click("#changed-1 .step").address

    tab.go("#session=s&view=changes&scope=commands").click("#changes td a >> nth=0")
    assert "Exit code 1" in tab.text("#inspector")
    check()
    assert "No recorded edit" in tab.go("#run=first&view=changes").text("#changes")
