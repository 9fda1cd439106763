"""The tab with a real companion."""

import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from runtree.formats.files import zstd
from tests.browser.drivers import wait_until
from tests.browser.tab import Tab
from tests.browser.test_accessibility import AUDIT
from tests.browser.test_export import download
from tests.companion import environment, serving
from tests.generate import otlp
from tests.unit.formats.claude_code.script import Script

_TRY_FROM_A_WEB_PAGE = """async ([base, body, token]) => {
    const outcome = (path, options) =>
        fetch(base + path, {method: "POST", ...options}).then(r => r.status, () => "blocked");
    return [
        await outcome("/v1/traces", {body, headers: {"Content-Type": "application/json"}}),
        await outcome("/v1/traces", {body: new Blob([body]), mode: "no-cors"}),
        await outcome("/api/news", {body: '{"cursor": ""}', headers: {Authorization: `Bearer ${token}`}}),
    ];
}"""


def shows(tab, *rows):
    wait_until(lambda: tab.rows() == list(rows), f"the rows {rows}")


def _all_that_leaves(tab):
    """The page, the faithful export of the open run, and a backup."""
    yield tab.page.content().encode()
    yield download(tab.press_button("Export"), "webbrain").read_bytes()
    yield zstd.decompress(tab.press("Escape").back_up().read_bytes())
    tab.press("Escape")


def test_one_click_brings_an_agents_runs_and_they_stay_live_through_restarts(tab, tmp_path, axe_path):
    project, main = tmp_path / ".claude/projects/shop", Script("s").turn("one")
    main.save(project)
    live = tab.page.locator("#live")
    with serving(tmp_path) as served:
        tab.press_button("pair with the companion").fill("#pairing-code", f"{served.port}-{'0' * 32}").press("Enter")
        expect(tab.page.locator("#companion [role=alert]")).to_contain_text("The code is wrong")
        tab.fill("#pairing-code", served.pair).press_button("Pair")
        expect(live).to_contain_text("Live: OTLP")
        tab.page.evaluate(axe_path.read_text())
        assert tab.page.evaluate(AUDIT) == []
        tab.press("Escape")
        assert "Claude Code 1 file, " in tab.text(".welcome")
        assert tab.press_button("Add all").rows() == ["s"]

        tab.open_run("one").page.focus("#find")
        main.user("Delegate", "two").call("c", "Agent").result("c", toolUseResult={"agentId": "a1"}).save(project)
        shows(tab, "s", "  one", "  two")
        assert (tab.shown_run, tab.page.evaluate("document.activeElement.id")) == ("one", "find")
        token = served.token
    expect(live).to_contain_text("Companion is off")

    main.answer().turn("three").save(project)
    tab.reload()
    with serving(tmp_path, "--port", served.port):
        shows(tab, "s", "  one", "  two", "  three")
        expect(live).to_contain_text("Live: Claude Code, OTLP")
        assert token.encode() not in b"".join([*_all_that_leaves(tab), (tmp_path / "errors").read_bytes()])
        tab.click("#live button").press_button("Unpair")
        expect(live).to_be_hidden()


def test_a_real_agent_appears_while_it_runs_and_a_web_page_gets_nowhere(extension, tmp_path):
    with serving(tmp_path) as served:
        tab = Tab(extension, extension.new_tab(f"#pair={served.pair}"))
        assert tab.address == ""

        with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
            threading.Thread(target=site.serve_forever, daemon=True).start()
            page = extension.context.new_page()
            page.goto(f"http://127.0.0.1:{site.server_port}/")
            body = json.dumps(otlp.request([otlp.agent(1)]))
            assert page.evaluate(_TRY_FROM_A_WEB_PAGE, [served.otlp, body, served.token]) == ["blocked", 0, "blocked"]
            extension.close(page)
            site.shutdown()
        assert list(served.received.iterdir()) == []

        tab.page.bring_to_front()
        sessions = tab.page.locator("[role=treeitem][data-session]")
        for count, (protocol, endpoint) in enumerate({"http": served.otlp, "grpc": f"http://{served.grpc}"}.items(), 1):
            variables = {
                "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint,
                "OTEL_BSP_SCHEDULE_DELAY": "100",
                "no_proxy": "127.0.0.1",
            }
            command = [sys.executable, "-m", "tests.traced_agent", protocol]
            with subprocess.Popen(command, env=environment(tmp_path) | variables, stdin=subprocess.PIPE) as agent:
                expect(sessions).to_have_count(count)
                expect(sessions.first).to_contain_text("running")
                tab.page.select_option("#filters [name=status]", "running")
                expect(sessions).to_have_count(1)
                tab.click(tab.ready().page.locator("[role=treeitem][data-run]"))
                tab.page.select_option("#filters [name=status]", "")
                assert "parent absent" not in tab.ready().text("#detail")
                assert agent.poll() is None
            # The run that was being watched stays open, though its top span gives it another id.
            expect(tab.page.locator("#header")).to_contain_text("Go by train")
            expect(sessions.first).to_contain_text(f"Plan a trip over {protocol}")
