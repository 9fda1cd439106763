"""What the views of a run decide: where their keys lead, and what they keep."""

import csv
import io

import pytest

from tests.generate.webbrain import call, run, tool
from tests.unit.formats.claude_code.script import Script
from tests.unit.tab.conftest import bundles


def selected(tab):
    """The preview or the name of the event in the address."""
    address, state = tab.state.address, tab.state
    outline = tab.run(state.outlines.of(state.catalog.runs[address.inside or state.selected]))
    event = next(each for each in outline if each.id == address.event)
    return event.name if event.is_tool_call else event.preview


def test_the_arrows_select_in_the_timeline_and_leave_no_history(tab):
    tab.go("#run=return").press("v", "End")
    assert (selected(tab), len(tab.window.entries)) == ("click", 2)
    assert (selected(tab.press("ArrowUp")), tab["#inspector"].hidden) == ("Opening the basket", False)
    assert (tab.press("Escape").address, tab["#inspector"].hidden) == ("#run=return", True)


def test_the_timeline_unfolds_to_an_event_that_the_address_names(tab):
    failure = tab.go("#run=buy").press("e").address
    whole = len(tab.press("Escape").all('[data-click="choose-span"]'))
    assert len(tab.click('[data-click="fold-all"]').all('[data-click="choose-span"]')) < whole
    assert "type_text" in tab.go(failure).text('#timeline [aria-selected="true"]')


def test_the_trajectory_goes_down_by_step_and_sideways_by_call(tab):
    tab.go("#run=buy&view=trajectory").press("v", "End")
    keys = ("ArrowUp", "ArrowRight", "ArrowRight", "ArrowLeft")
    assert [selected(tab.press(key)) for key in keys] == ["Typing", "type_text", "type_text", "Typing"]


def test_history_shows_the_context_of_a_model_call_and_comes_back(tab):
    assert tab.go("#run=buy&view=history").press("c").text("#message").startswith("Select a model call")
    before = tab.fill("#find", "typing").press("Escape").address
    assert tab.press("c").state.address.context == tab.state.address.event != ""
    assert "Bought the kettle" not in tab.text("#view")
    assert (tab.press("c").address, "Bought the kettle" in tab.text("#view")) == (before, True)


def test_the_selected_event_is_shared_by_the_views(tab):
    tab.go("#run=buy").press("e").click("#tab-history")
    assert "type_text" in tab.text("#history [aria-current]")
    assert tab.click("#tab-statistics")["#inspector"].hidden
    assert "type_text failed" in tab.click("#tab-trajectory").text("#inspector")


@pytest.mark.parametrize(("scope", "runs"), [("", 2), ("session", 3), ("filter", 4)])
def test_statistics_count_the_runs_of_their_scope(tab, scope, runs):
    tab.go(f"#run=buy&view=statistics&scope={scope}")
    assert tab.text('#statistics-tiles dt:-soup-contains("Runs") + dd strong') == str(runs)


def test_a_comparison_steps_through_its_differences_and_names_each_in_the_address(browser):
    def steps(*tools):
        return [each for step, name in enumerate(tools, 1) for each in (*call(step, f"To {name}"), tool(name, step))]

    long, short = steps("open", "scroll", "click", "wait", "submit"), steps("open", "click", "submit")
    tab = browser.open().import_files(bundles(run("a", events=long), run("b", events=short))).go("#run=a&compare=b")
    assert tab["#compare"].getAttribute("data-first-divergence") == "2"
    assert [selected(tab.press(key)) for key in "nnpp"] == ["To wait", "To wait", "To scroll", "To scroll"]
    assert "Run gone is not stored" in tab.go("#run=a&compare=gone").text("#view")


def test_changes_open_the_file_that_the_address_names_and_save_a_patch(browser):
    script = Script().user("Write it", "u").call("c", "Write", file_path="/app/a.txt", content="one\n")
    script.result("c", toolUseResult={"type": "create", "filePath": "/app/a.txt", "content": "one\n"}).answer()
    tab = browser.open().import_files({script.path: script.data}).go("#run=u&view=changes&file=a.txt")
    assert tab['[data-click="toggle-file"]'].getAttribute("aria-expanded") == "true"
    assert tab.click('[data-click="toggle-file"]').address == "#run=u&view=changes"
    assert tab.click('[data-click="save-patch"]').window.downloads["changes.patch"].endswith(b"+one\n")


def test_a_name_and_tags_are_saved_by_enter(tab):
    tab.go("#run=buy").press("r").fill("#annotation-name", " A  kettle ").fill("#annotation-tags", "bug").press("Enter")
    assert (tab["#dialog"].open, tab.document.title) == (False, "A kettle – Traces")
    assert tab.fill("#search", "tag:bug")[".hit"].getAttribute("href").startswith("#run=buy")


def test_an_event_is_copied_as_markdown(tab):
    assert tab.go("#run=buy").press("m").text("#message").startswith("Select an event")
    assert "type_text failed" in tab.press("e", "m").window.copied[0]


@pytest.mark.parametrize(("scope", "count"), [("run", 1), ("family", 2), ("session", 3)])
def test_an_export_holds_the_runs_of_its_scope(tab, scope, count):
    tab.go("#run=buy").click('[data-click="offer-exports"]')
    tab.fill(f'[name="scope"][value="{scope}"]', scope, "change").fill('[value="csv"]', "csv", "change")
    [file] = tab.click("#export-go").window.downloads.values()
    assert len(list(csv.DictReader(io.StringIO(file.decode())))) == count


def test_the_arrows_step_through_the_turns_of_a_session(tab):
    first, second = tab.go("#session=shop").all("a.turn")
    first.focus()
    keys = ("ArrowDown", "ArrowDown", "ArrowUp", "End", "Home")
    assert [tab.press(key).document.activeElement for key in keys] == [second, second, first, second, first]


def test_the_arrows_go_round_the_tabs(tab):
    tab.go("#run=buy")["#tab-timeline"].focus()
    keys = ("ArrowRight", "Home", "ArrowLeft", "ArrowRight")
    assert [tab.press(key).state.address.view for key in keys] == ["trajectory", "timeline", "changes", "timeline"]


def test_a_splitter_keeps_within_bounds_and_is_remembered(browser):
    tab = browser.open()
    tab["#sessions"].offsetWidth = 210
    tab["#tree-splitter"].focus()
    assert tab.press("ArrowLeft")["#tree-splitter"].getAttribute("aria-valuenow") == "200"
    tab.press("ArrowRight")
    assert browser.open()["#tree-splitter"].getAttribute("aria-valuenow") == "234"
