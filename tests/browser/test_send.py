"""Sending from the tab, to small receivers on the loopback interface."""

import pytest

from runtree.formats.otlp.export import BATCH_SPANS
from runtree.formats.otlp.messages import decode_request
from tests.browser.drivers import wait_until
from tests.generate.leaks import GITHUB, leaky_runs
from tests.generate.webbrain import START, run
from tests.receiver import HANG_UP, receiver

KEY = "backend-key-5521"
LOOPBACK = "http://127.0.0.1/*"
# Notes each question, and lets the browser answer it unless `refusing` is set.
WATCH_PERMISSIONS = """() => {
    const request = chrome.permissions.request;
    window.asked = [];
    chrome.permissions.request = wanted =>
        (asked.push(wanted), window.refusing ? Promise.resolve(false) : request(wanted));
}"""
KEPT = """() => JSON.stringify([location.href, {...localStorage}, {...sessionStorage}, document.body.innerHTML,
    [...document.querySelectorAll("input, textarea")].map(field => field.value)])"""


@pytest.fixture
def tab(tab):
    extension = tab.extension
    if extension.browser == "chrome":
        # The prompt is part of the browser's own window, so the host is allowed on its page of extensions instead.
        settings = extension.context.new_page()
        settings.goto("chrome://extensions")
        allow = "([id, host]) => chrome.developerPrivate.addHostPermission(id, host)"
        settings.evaluate(allow, [extension.origin.partition("//")[2], LOOPBACK])
        settings.close()
    tab.page.evaluate(WATCH_PERMISSIONS)
    return tab


def fill_in(tab, url, headers=f"Authorization: Bearer {KEY}"):
    tab.page.check("[value=send]")
    tab.page.fill("#export-url", url)
    tab.page.fill("#export-headers", headers)
    return tab


def outcome(tab):
    return tab.press_button("Send").text("#export-progress")


def test_a_session_arrives_in_batches_despite_faults_and_the_header_is_kept_nowhere(tab, tmp_path, axe_path):
    runs = leaky_runs() + [run(f"r{number}", started=START + 10**5 + number) for number in range(BATCH_SPANS)]
    tab.import_runs(tmp_path, runs).click(tab.session("s")).press_button("Export")
    partly = {"partialSuccess": {"rejectedSpans": 2, "errorMessage": f"<b>Old</b> for {KEY}"}}
    with receiver(HANG_UP, (429, {"Retry-After": "0"}, {}), (200, {}, partly)) as server:
        fill_in(tab, server.url).page.check("[name=content]")
        assert tab.page.evaluate("asked") == []
        told = outcome(tab)
    assert "513 of 515 spans accepted, 2 rejected. Warning: <b>Old</b> for [hidden]" in told
    assert "GitHub token" in told
    [asked] = tab.page.evaluate("asked")
    assert asked["origins"] == [LOOPBACK]
    assert ("personalCommunications" in asked.get("data_collection", ())) == (tab.extension.browser == "firefox")

    paths, headers, bodies = zip(*server.received, strict=True)
    assert (set(paths), {each["authorization"] for each in headers}) == ({"/v1/traces"}, {f"Bearer {KEY}"})
    assert bodies[0] == bodies[1] == bodies[2]
    spans = [decode_request(body)["resourceSpans"][0]["scopeSpans"][0]["spans"] for body in bodies[2:]]
    assert list(map(len, spans)) == [BATCH_SPANS, 3]
    assert spans[0][1]["parentSpanId"] == spans[0][0]["spanId"]
    assert [text.encode() in bodies[0] for text in ("Deploy with", GITHUB, KEY)] == [True, False, False]

    tab.page.evaluate(axe_path.read_text())
    assert tab.page.evaluate("async () => (await axe.run('#dialog')).violations") == []
    tab.press("Escape")
    wait_until(lambda: KEY not in tab.page.evaluate(KEPT), "the header to be forgotten", 5)
    assert tab.press_button("Export").page.input_value("#export-url") == server.url


def test_whatever_stops_a_sending_is_told_and_nothing_goes_astray(tab, tmp_path):
    tab.import_runs(tmp_path, leaky_runs()).open_run("deploy").press_button("Export")
    with receiver() as other, receiver() as server:
        assert "must be an http or https address" in outcome(fill_in(tab, "not an address"))
        assert "does not let a page set the header cookie" in outcome(fill_in(tab, server.url, f"Cookie: {KEY}"))
        tab.page.evaluate("window.refusing = true")
        assert "was not allowed to reach this host" in outcome(fill_in(tab, server.url))
        assert server.received == []
        tab.page.evaluate("window.refusing = false")

        server.answers += [(401, {}, {"message": f"bad key {KEY}"}), (307, {"Location": other.url}, {})]
        assert "answered 401: bad key [hidden]. 0 of 2 spans accepted, 2 rejected" in outcome(tab)
        assert "redirects, which was not followed" in outcome(tab)
        assert other.received == []

        server.answers.append((200, {"Content-Type": "text/html"}, b"<h1>Sign in</h1>"))
        assert "0 of 2 spans accepted, 2 unconfirmed" in outcome(tab)

        server.answers.append((503, {"Retry-After": "100"}, {}))
        tab.page.select_option("#export-encoding", label="JSON")
        tab.page.click("#export-go")
        tab.page.wait_for_selector("#export-progress :text('503: {}; trying again in 100 s')")
        assert "Cancelled. 0 of 2 spans accepted" in tab.press_button("Cancel").text("#export-progress")
        assert [headers["content-type"] for _, headers, _ in server.received[2:]] == [
            "application/x-protobuf",
            "application/json",
        ]
