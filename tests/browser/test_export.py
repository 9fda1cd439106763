"""The Export dialog, and the files that it makes."""

import json

from runtree.cli.main import main
from runtree.store.catalog import PAGE_BUDGET, SESSION_PAGE
from runtree.views.export.targets import TARGETS
from tests.generate import webbrain
from tests.generate.leaks import ANTHROPIC, GITHUB, HOSTILE, PASSWORD, hostile_runs, leaky_runs
from tests.generate.webbrain import START, call, event, run, screenshot, tool
from tests.library import aside

VIOLATIONS = "async scope => (await axe.run(scope)).violations.map(each => [each.id, each.nodes[0].html])"
# Holds back what the page asks of the worker, so that a job is certainly still running when it is cancelled.
HOLD_JOBS = """() => {
    const post = Worker.prototype.postMessage, held = [];
    Worker.prototype.postMessage = function (message) { held.push(() => post.call(this, message)); };
    window.release = () => { Worker.prototype.postMessage = post; held.forEach(send => send()); };
}"""


def download(tab, *choices):
    for choice in choices:
        tab.page.check(f"#dialog [value={choice}]")
    path = tab.extension.download(tab.page, lambda: tab.press_button("Download"))
    assert path.name in tab.text("#export-progress")
    return path


def test_webbrain_goes_out_as_it_came_in_loaded_or_not(tab, tmp_path):
    events = [*call(1, "Nul \0, lone \ud800, 🌳"), tool(args={"n": 2**60}), screenshot(), event("new_kind", x=[{}])]
    family = [run("top", events=events, userMessage=GITHUB, unheardOf={"a": 1.5}), run("child", "s", "top", START + 1)]
    later = [run(f"later-{number}", started=START + 2 + number) for number in range(SESSION_PAGE + PAGE_BUDGET)]
    bundle = webbrain.write(tmp_path / "bundle.json", family + later, feedbackOmissions=["images"])
    alone = webbrain.write(tmp_path / "alone.json", [run("alone", None, events=events)], standalone=True)
    tab.import_files(bundle, alone).open_run("top")
    assert "partial" in tab.session("s").inner_text()

    assert tab.press_button("Export").page.is_checked("[name=mask]")
    tab.page.check("#dialog [value=webbrain]")
    assert "Nothing is masked" in tab.text("#dialog")
    assert json.loads(download(tab).read_bytes())["runs"] == family
    assert json.loads(download(tab, "run").read_bytes())["runs"] == family[:1]
    assert json.loads(download(tab, "session").read_bytes()) == json.loads(bundle.read_bytes())
    tab.press("Escape").open_run("alone").press_button("Export")
    assert json.loads(download(tab).read_bytes()) == json.loads(alone.read_bytes())


def test_every_shared_form_is_masked_inert_and_as_the_terminal_writes_it(tab, tmp_path, axe_path):
    hostile = [each | {"run": each["run"] | {"conversationId": "s"}} for each in hostile_runs()]
    source = webbrain.write(tmp_path / "runs.json", leaky_runs() + hostile)
    tab.import_files(source).click(tab.session("s")).press_button("Export")
    tab.page.check("[value=otlp-json]")
    assert b"Deploy with" not in download(tab).read_bytes()
    tab.page.check("[name=content]")

    files = {name: download(tab, name) for name, target in TARGETS.items() if not target.is_faithful}
    for name, path in files.items():
        aside(lambda name=name: main(["export", "--to", name, "--content", "-o", str(tmp_path / name), str(source)]))
        # The command's own tests show each form to be inert.
        assert path.read_bytes() == (tmp_path / name).read_bytes(), name
    told = tab.text("#export-progress")
    assert "Anthropic key 1 1 “Deploy with [masked GitHub toke…”, step 1, shell result" in told
    assert not any(secret[:12] in told for secret in (GITHUB, ANTHROPIC, PASSWORD))
    tab.page.evaluate(axe_path.read_text())
    assert tab.page.evaluate(VIOLATIONS, "#dialog") == []

    tab.page.uncheck("[name=mask]")
    assert GITHUB in download(tab, "markdown").read_text()
    assert "Nothing was masked" in tab.text("#export-progress")
    tab.page.check("[value=csv]")
    tab.page.check("[name=steps]")
    assert download(tab).read_text("utf-8-sig").startswith("session,run,step,")

    page = tab.extension.context.new_page()
    page.goto(files["html"].as_uri())
    page.get_by_role("link", name="Jump to it: 1 failed tool call").first.click()
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert HOSTILE[:40] in page.inner_text("main")
    assert page.evaluate("[window.ran ?? null, document.scripts.length]") == [None, 0]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [1, 1]
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    assert page.evaluate("fetch('data:,').then(() => 'allowed', () => 'refused')") == "refused"
    page.evaluate(axe_path.read_text())
    assert page.evaluate(VIOLATIONS, "html") == []


def test_an_export_can_be_cancelled_and_begun_again_without_a_mouse(tab, tmp_path):
    tab.import_runs(tmp_path, leaky_runs()).open_run("thanks").press_button("Export")
    tab.press("ArrowDown", "Tab", "Tab", "Tab", "Tab").page.evaluate(HOLD_JOBS)
    tab.page.keyboard.press("Enter")
    tab.page.wait_for_selector("#export-progress progress")
    tab.page.keyboard.press("Enter")
    tab.page.evaluate("release()")
    assert "Cancelled. Nothing left the browser." in tab.ready().text("#export-progress")
    assert tab.extension.download(tab.page, lambda: tab.press("Enter")).name == "runtree-thanks.md"
