"""Traces hold text from hostile pages. It stays text, and viewing it loads nothing."""

import json
import select
import socket
from urllib.parse import quote

from runtree.formats import FORMATS
from tests.browser.drivers import wait_until
from tests.generate.webbrain import call, run, screenshot, tool
from tests.library import Library, aside
from tests.unit.formats.specimens import specimens

HOSTILE = (
    "'\" data-live=1 ><img data-live src=https://hostile.test/a.png></pre></title><svg data-live onload=alert(1)>"
    "[a](javascript:alert(1)) ![b](https://hostile.test/b.png) {{ 7 * 7 }} &amp; #run=x& \u202eexe.txt"
)
# Fields whose value tells a reader what a record is.
STRUCTURAL = {"type", "kind", "role", "source", "schema", "schema_version", "key", "subtype", "boundary", "intValue"}
STRUCTURAL |= {"timestamp", "startedAt", "endedAt", "startTimeUnixNano", "endTimeUnixNano", "timeUnixNano"}
STRUCTURAL |= {"traceId", "spanId", "parentSpanId", "event"}

LIVE = """() => [...document.querySelectorAll(`[data-live], [href^="javascript" i], img:not([src^="data:image/png"])`)]
    .map(element => element.outerHTML).concat(document.body.innerText.match(/.{0,40}\u202e/g) ?? [])"""
ROW_IDS = "rows => rows.map(row => row.id)"


def poisoned(value, name=""):
    if isinstance(value, dict):
        return {key: poisoned(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [poisoned(each, name) for each in value]
    return value + HOSTILE if isinstance(value, str) and name not in STRUCTURAL else value


def test_every_field_of_every_format_stays_text_in_every_view(tab, tmp_path):
    for name, records in aside(specimens).items():
        if not name.endswith("-export"):
            lines = (json.dumps(poisoned(record)) + "\n" for record in records)
            (tmp_path / f"{name} '\"><i data-live>.jsonl").write_text("".join(lines))
    (tmp_path / "<i data-live>.json").write_text("{")
    runs = aside(lambda: Library(tmp_path).runs())
    largest = {each.source: each for each in sorted(runs, key=lambda each: each.event_count)}
    assert largest.keys() == FORMATS.keys()

    def check():
        assert tab.page.evaluate(LIVE) == []

    tab.import_files(*tmp_path.iterdir())
    for each in largest.values():
        address = f"#run={quote(each.id, safe='')}"
        assert tab.go(address).shown_run == each.id
        check()
        for row_id in tab.page.eval_on_selector_all("#view .row", ROW_IDS)[:8]:
            tab.page.dispatch_event(f"#{row_id}", "click")
            tab.ready()
            check()
        for rest in (
            "view=trajectory",
            "view=statistics",
            "view=history",
            "view=changes",
            f"compare={quote(runs[0].id, safe='')}",
        ):
            tab.go(f"{address}&{rest}")
            check()
    for address in ("#period=all", "#period=all&by=model", "#variants=all"):
        assert "data-live" in tab.go(address).text("#panes > section:not([hidden])")
        check()
    for session in {each.session for each in largest.values()} - {None}:
        tab.go(f"#session={quote(session, safe='')}&view=outline")
        check()
    assert "<img data-live" in tab.fill("#search", "data-live").text("#hits")
    check()
    loaded = tab.page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert [name for name in loaded if not name.startswith((tab.extension.origin, "data:", "blob:"))] == []


def test_odd_text_and_unsafe_images_are_shown_as_text(tab, tmp_path):
    odd = "nul \0 lone \ud800 astral 🌳 عربى"
    images = [
        screenshot("data:image/svg+xml;base64,PHN2Zy8+", "Vector"),
        screenshot("https://hostile.test/a.png", "Far"),
    ]
    tab.import_runs(tmp_path, [run(odd, events=[*call(1, odd), tool(args={"text": odd}), *images], userMessage=odd)])
    tab.press("t", "ArrowRight", "ArrowDown", "Enter")
    assert "astral 🌳 عربى" in tab.reload().text("#header h2")
    assert "astral 🌳 عربى" in tab.click("#view .row:has-text('click')").text("#inspector")
    for caption in ("Vector", "Far"):
        tab.click(f"#view .row:has-text('{caption}')")
        assert tab.page.locator("img").count() == 0
    assert "astral 🌳" in tab.fill("#search", "🌳").text("#hits")


def test_the_policy_blocks_what_escaping_might_miss(tab):
    attempts = """address => {
        document.body.insertAdjacentHTML("beforeend", `<img src="${address}" onerror="window.ran = 1">`);
        fetch(address).catch(() => {});
    }"""
    blocked = ("img-src", "connect-src", "script-src")
    with socket.create_server(("127.0.0.1", 0)) as server:
        tab.page.evaluate(attempts, f"http://127.0.0.1:{server.getsockname()[1]}/")
        wait_until(lambda: all(each in tab.page.evaluate("pageErrors.join()") for each in blocked), "three refusals")
        connections, _, _ = select.select([server], [], [], 0)
    assert (connections, tab.page.evaluate("window.ran")) == ([], None)
    tab.extension.take_errors()
