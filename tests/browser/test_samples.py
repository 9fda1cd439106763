"""Other people's real files, imported as folders."""

import json
import re
from urllib.parse import quote

import pytest

from tests.library import Library, aside

NAMES = ("cacheRead", "cacheWrite", "input", "output")
# Their expected.json gives the tokens of each file.
BY_FILE = ("pi", "opencode", "copilot-cli", "gemini-cli", "qwen-code", "chat-messages", "cline", "cursor", "inspect-ai")


def shown_totals(tab):
    cells = tab.page.locator(".ledger .total .exact").all_text_contents()
    return dict(zip(NAMES, (int(re.sub(r"\D", "", cell) or 0) for cell in cells), strict=False))


@pytest.mark.parametrize("folder", ["claude-code", "codex", "harness"])
def test_the_tab_shows_the_expected_totals(tab, samples, folder):
    expected = json.loads((samples / folder / "expected.json").read_text())
    tab.import_folder(samples / folder)
    listed = [session["id"] for session in aside(lambda: Library(samples / folder).stats())["sessions"]]
    for session in expected.get("sessions", ()):
        if (session["own"]["modelCalls"] and not session.get("parentSessionId")) or session["sessionId"] in listed:
            tab.go(f"#session={quote(session['sessionId'])}&view=statistics")
            assert shown_totals(tab) == {name: session["withSubagents"][name] for name in NAMES}
    tab.go(f"#session={quote(listed[0])}&view=statistics&scope=filter")
    assert shown_totals(tab) == {name: expected["total"][name] for name in NAMES}


def test_the_tab_and_the_terminal_show_the_expected_totals_of_the_other_agents(tab, samples):
    folders = [samples / name for name in BY_FILE]
    for folder in folders:
        tab.import_folder(folder)
    stats = aside(lambda: Library(*folders).stats())
    for session in stats["sessions"]:
        tab.go(f"#session={quote(session['id'])}&view=statistics")
        assert shown_totals(tab) == {name: session[name] or 0 for name in NAMES}, session["id"]
    shown = shown_totals(tab.go(f"#session={quote(session['id'])}&view=statistics&scope=filter"))
    assert shown == {name: stats["total"][name] for name in NAMES}

    files = [each for folder in folders for each in json.loads((folder / "expected.json").read_text())["sessions"]]
    expected = [sum(each[f"{name}_tokens"] or 0 for each in files) for name in ("input", "cached_input", "output")]
    assert [shown["input"] + shown["cacheRead"] + shown["cacheWrite"], shown["cacheRead"], shown["output"]] == expected


def test_every_other_sample_opens(tab, samples):
    folders = [samples / name for name in ("webbrain", "atif", "otlp")]
    for folder in folders:
        tab.import_folder(folder)
    for run in aside(lambda: Library(*folders).runs()):
        assert tab.open_run(run.id).shown_run == run.id
        assert tab.page.locator("#view .row").count() or not run.event_count
