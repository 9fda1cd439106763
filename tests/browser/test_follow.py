"""Following a folder of the real disk while an agent writes to it."""

import threading
from contextlib import contextmanager

import pytest

from tests.browser.drivers import wait_until
from tests.browser.dropping import drop
from tests.browser.tab import Tab
from tests.generate import claude_code
from tests.laws import assert_same, clean, files_in
from tests.library import Library, aside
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


@contextmanager
def appending(path, lines, seconds):
    """An agent that writes a line at each interval. It gives a function that waits until all are written."""
    stop = threading.Event()

    def write():
        while lines and not stop.wait(seconds):
            append(path, lines.pop(0))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield writer.join
    finally:
        stop.set()
        writer.join()


def ends_as_a_clean_import(tab, folder):
    """Last files show that following has seen all that came before them. It may see the first a round too early."""
    for number in (1, 2):
        name = Script(f"last{number}", second=10**8 * number).turn(f"end{number}").save(folder).stem
        wait_until(lambda name=name: tab.rows()[:1] == [name], "the last session", 120)
    backup = tab.back_up()
    aside(lambda: assert_same(Library(backup), clean(files_in(folder))))


def test_a_real_sample_is_followed_from_its_first_line(tab, samples, tmp_path):
    sample = min(samples.glob("claude-code/**/5c0375b4-*.jsonl"))
    lines, path = sample.read_bytes().splitlines(keepends=True), tmp_path / "projects" / sample.name
    path.parent.mkdir()
    path.write_bytes(lines.pop(0))
    drop(tab.extension, tab.page, path.parent)
    tab.ready().press_button("Follow projects")
    with appending(path, lines, 0.2) as until_written:
        until_written()
    ends_as_a_clean_import(tab, path.parent)


@pytest.mark.timeout(600)
def test_a_large_session_is_imported_and_followed_while_it_grows(tab, tmp_path):
    path = claude_code.write_session(tmp_path / "projects", 50_000_000, subagents=False).path
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:-200]))
    later = lines[-200:]
    with appending(path, later, 1):
        drop(tab.extension, tab.page, tmp_path / "projects")
        assert "skipped" not in tab.ready(300).text("#report")
        tab.press_button("Follow projects")
    append(path, b"".join(later))
    ends_as_a_clean_import(tab, tmp_path / "projects")


def test_a_deletion_takes_late_turns_and_holds_against_following(tab, tmp_path):
    folder, gone, kept = tmp_path / "projects", Script("gone").turn("one"), Script("kept", second=9).turn("other")
    gone.save(folder), kept.save(folder)
    drop(tab.extension, tab.page, folder)
    tab.ready().press_button("Follow projects").open_run("one")
    tab.click("#more-menu summary").press_button("Delete session…")
    assert "Turns that arrive before you confirm go too" in tab.text("#dialog")
    gone.turn("two").save(folder)
    shows(tab, "kept", "gone", "  one", "  two")
    assert tab.press_button("Delete").rows() == ["kept"]

    tab.click("#top-menu summary").press_button("Clear all…").press_button("Delete")
    gone.turn("three").save(folder), kept.turn("more").save(folder)
    Script("new", second=50).turn("fresh").save(folder)
    shows(tab, "new")
    assert "5 added" in tab.import_folder(folder).text("#report")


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
