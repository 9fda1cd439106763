"""Following a folder of the real disk while an agent writes to it."""

from tests.browser.drivers import wait_until
from tests.browser.dropping import drop
from tests.browser.tab import Tab
from tests.unit.formats.claude_code.script import Script

_NOTE_DISTURBANCES = """() => {
    window.disturbances = [];
    const note = (changes) => disturbances.push(...changes.map((each) => each.attributeName));
    new MutationObserver(note).observe(document.documentElement, {attributeFilter: ["data-state"]});
    new MutationObserver(note).observe(document.getElementById("report"), {attributeFilter: ["hidden"]});
}"""

# No test can work the system's folder dialog, but the origin's private file system has handles of the same kind.
_WRITE_PRIVATELY = """async ([name, text]) => {
    const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("private", {create: true});
    const stream = await (await folder.getFileHandle(name, {create: true})).createWritable();
    await stream.write(text);
    await stream.close();
    window.showDirectoryPicker = async () => folder;
}"""


def shows(tab, *rows):
    wait_until(lambda: tab.rows() == list(rows), f"the rows {rows}")


def says(tab, text):
    wait_until(lambda: text in " ".join(tab.page.text_content("#following").split()), text)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_a_dropped_folder_is_followed_without_disturbing_the_user(extension, tmp_path):
    project, main = tmp_path / "projects" / "shop", Script("s").turn("one")
    path = main.save(project)
    tab = Tab(extension)
    drop(extension, tab.page, project.parent)
    tab.ready().press_button("Follow projects").open_run("one")
    says(tab, "● Following projects")
    tab.page.focus("#find")
    tab.page.evaluate(_NOTE_DISTURBANCES)

    written = len(main.data)
    main.user("Delegate", "two").call("c", "Agent").result("c", toolUseResult={"agentId": "a1"})
    append(path, main.data[written:])
    shows(tab, "s", "  one", "  two")
    Script("s", "a1", second=4).turn("look").save(project, meta={"description": "Survey"})
    wait_until(lambda: tab.run("two").get_attribute("aria-expanded"), "the subagent")

    append(path, b'{"broken\n')
    says(tab, "1 skipped")
    Script("s", second=50).turn("anew").save(project)
    shows(tab, "s", "  one", "  two", "  anew")
    wait_until(lambda: "skipped" not in tab.text("#following"), "the problem to go with its line")

    path.unlink()
    Script("t", second=90).turn("elsewhere").save(project.parent / "blog")
    shows(tab, "t", "s", "  one", "  two", "  anew")
    assert (tab.shown_run, tab.page.evaluate("document.activeElement.id")) == ("one", "find")
    assert tab.page.evaluate("disturbances") == []

    project.parent.rename(tmp_path / "away")
    says(tab, "projects is paused. It cannot be read.")
    (tmp_path / "away").rename(project.parent)
    Script("u", second=120).turn("back").save(project)
    tab.press_button("Resume projects")
    shows(tab, "u", "t", "s", "  one", "  two", "  anew")

    tab.click("#following summary").press_button("Stop following projects")
    Script("v", second=150).turn("unseen").save(project)
    tab.page.wait_for_timeout(2000)
    assert (tab.page.is_hidden("#following"), tab.press_button("Refresh").rows()[0]) == (True, "u")


def test_a_restart_keeps_the_folder_where_the_browser_can(extension, tmp_path):
    tab, main = Tab(extension), Script("s").turn("one")
    if extension.browser == "firefox":
        main.save(tmp_path / "private")
        assert "cannot remember it" in tab.press_button("Follow a folder").text("#dialog")
        drop(extension, tab.page, tmp_path / "private")
        says(tab, "Following private")
        tab = Tab(extension, extension.restart())
        assert tab.page.is_hidden("#following")
        main.turn("two").save(tmp_path / "private")
        drop(extension, tab.page, tmp_path / "private")
        assert "1 added, 1 updated" in tab.ready().text("#report")
        return

    tab.page.evaluate(_WRITE_PRIVATELY, [main.path, main.data.decode()])
    says(tab.press_button("Follow a folder"), "Following private")
    main.save(tmp_path / "disk", "d.jsonl")
    drop(extension, tab.page, tmp_path / "disk")
    tab.ready().press_button("Follow disk")

    tab = Tab(extension, extension.restart("#run=one"))
    says(tab, "Following private")
    tab.page.evaluate(_WRITE_PRIVATELY, [main.path, main.turn("two").data.decode()])
    shows(tab, "s", "  one", "  two")
    says(tab, "Resume disk")

    for name in ("private", "disk"):
        tab.click("#following summary").press_button(f"Stop following {name}")
    assert tab.page.evaluate("bridge.folders.remembered('count')") == 0
