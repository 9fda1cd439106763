"""The browser's real question before a sending, on a profile that has never been asked."""

import pytest

from tests.browser.drivers import call_in_firefox, wait_until
from tests.browser.extension import launch
from tests.browser.tab import Tab
from tests.generate.webbrain import call, run
from tests.receiver import receiver

# These run in Firefox's main process, where its prompt is.
SHOW_PROMPTS = """() => {
    Services.prefs.setBoolPref("extensions.webextOptionalPermissionPrompts", true);
    Services.prefs.setIntPref("security.notification_enable_delay", 0);
}"""
READ_PROMPT = """() => [...Services.wm.getEnumerator("navigator:browser")]
    .filter(window => window.PopupNotifications.panel.state === "open")
    .map(window => window.PopupNotifications.panel.firstElementChild.textContent).join("")"""
PRESS_IN_PROMPT = """button => [...Services.wm.getEnumerator("navigator:browser")]
    .find(window => window.PopupNotifications.panel.state === "open")
    .PopupNotifications.panel.firstElementChild[button].click()"""
GRANTED = "async () => (await chrome.permissions.getAll()).origins.filter(each => each.startsWith('http'))"


@pytest.fixture
def tab(playwright, browser_name, tmp_path):
    with launch(browser_name, playwright=playwright) as extension:
        tab = Tab(extension).import_runs(tmp_path, [run("a", events=call())]).open_run("a").press_button("Export")
        tab.page.check("[value=send]")
        yield tab
        assert extension.take_errors() == []


def ask(tab):
    tab.page.click("#export-go")
    tab.page.wait_for_selector("#export-progress :text('Waiting for your permission')")


def answer(tab, button):
    """What Firefox's prompt said, and then what the dialog says."""
    context = tab.extension.context
    question = wait_until(lambda: call_in_firefox(context, READ_PROMPT, None), "Firefox's prompt")
    call_in_firefox(context, PRESS_IN_PROMPT, button)
    tab.page.wait_for_selector("#export-progress progress", state="detached")
    return question, tab.ready().text("#export-progress")


def test_nothing_leaves_until_the_browsers_own_prompt_is_accepted(tab):
    with receiver() as server:
        tab.page.fill("#export-url", server.url)
        if tab.extension.browser == "chrome":
            # Its prompt is a native window that no protocol reaches, so it can only be left unanswered.
            ask(tab)
            assert "Cancelled. Nothing left the browser." in tab.press_button("Cancel").text("#export-progress")
            assert (server.received, tab.page.evaluate(GRANTED)) == ([], [])
            return

        call_in_firefox(tab.extension.context, SHOW_PROMPTS, None)
        ask(tab)
        question, told = answer(tab, "secondaryButton")
        assert ("127.0.0.1" in question, "website activity" in question) == (True, True)
        assert "Not sent: the browser was not allowed" in told
        assert (server.received, tab.page.evaluate(GRANTED)) == ([], [])

        ask(tab)
        assert "1 of 1 spans accepted" in answer(tab, "button")[1]
        assert tab.page.evaluate(GRANTED) == ["http://127.0.0.1/*"]
        assert "1 of 1 spans accepted" in tab.press_button("Send").text("#export-progress")

        tab.page.check("[name=content]")
        ask(tab)
        assert "personal communications" in answer(tab, "secondaryButton")[0]
        assert len(server.received) == 2
