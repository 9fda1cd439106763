"""Cases that look at what is stored. Each checks that what it timed was drawn right."""

import json
from functools import partial
from itertools import pairwise
from statistics import quantiles

from tests.benchmarks import data
from tests.benchmarks.bench import MIB, Figure, awaited, idle_tab, timed
from tests.browser.tab import Tab

FRAMES = 240
# About as long as a finger holds a mouse button down. The other cases click in no time.
PRESS_MS = 80
_FIRST_PAINT = "performance.getEntriesByName('first-contentful-paint')[0].startTime"


def start(bench):
    yield from _start(bench, 500, 1300 if bench.browser == "firefox" else 1000)
    yield from _start(bench, 20_000, 1200)


def start_large(bench):
    yield from _start(bench, 100_000, 1300 if bench.browser == "firefox" else 1000)


def open_run(bench):
    for size, target in ((200, 50), (2000, 80), (20_000, 200)):
        events = bench.scaled(size, 2)
        with bench.holding(data.long_run(events)) as extension:
            for tab in bench.tabs(extension):
                tab.click("[data-session] .twisty")
                timing = timed(tab, "click", tab.run("long").click, "one('#timeline-0')?.id", _shows("long"))
                assert tab.page.get_attribute("#timeline .grid", "aria-rowcount") == str(events + 1)
                assert tab.page.locator("#timeline-0").is_visible()
                yield Figure(f"Open a run of {events:,} events: the rows in sight", timing.times[0])
                yield Figure(
                    f"Open a run of {events:,} events: all of it, with its findings", timing.times[1], target=target
                )
                nodes = tab.page.evaluate("stopwatch.nodes()")
                yield Figure(f"Open a run of {events:,} events: DOM size", nodes, "nodes", 3000)


def tree(bench):
    stored = data.stored_runs(bench.scaled(20_000, 50))
    among = f"among {stored.runs:,} runs"
    with bench.holding(stored) as extension:
        for tab in bench.tabs(extension):
            twisty = tab.page.locator("[data-session] .twisty").first
            timing = timed(tab, "click", twisty.click, "isReady() && one('[data-run]')?.dataset.run")
            [first] = timing.values
            assert first == stored.newest_session.replace("session", "run")
            yield Figure(f"Expand a session, {among}", timing.times[0], target=50)

            timing = timed(tab, "click", tab.run(first).click, _shows(first))
            assert tab.run(first).get_attribute("aria-selected") == "true"
            yield Figure(f"Select a run, {among}", timing.times[0], target=50)

            # A filter opens every session. The search of content, which goes on in the worker, is another case.
            titles = "all('[data-run]:not(.dimmed) [dir=auto]').map(each => each.title)"
            tab.page.focus("#search")
            press = partial(tab.page.keyboard.press, "k")
            timing = timed(tab, "keydown", press, f"!one('[data-session][aria-expanded=false]') && {titles}")
            assert timing.values[0] and all("k" in title.lower() for title in timing.values[0]), timing.values
            yield Figure(f"Filter keystroke, {among}", timing.times[0], target=50)


def press(bench):
    stored = data.stored_runs(bench.scaled(20_000, 50))
    first = stored.newest_session.replace("session", "run")
    with bench.holding(stored) as extension:
        for tab in bench.tabs(extension):
            tab.click("[data-session] .twisty >> nth=0")
            timing = timed(tab, "click", partial(tab.run(first).click, delay=PRESS_MS), _shows(first))
            yield Figure(f"Select a run, from the release of a press of {PRESS_MS} ms", timing.times[0], target=50)


def scroll_tree(bench):
    rows = bench.scaled(20_000, 200)
    with bench.holding(data.one_session(rows)) as extension, idle_tab(extension) as tab:
        tab.click("[data-session] .twisty")
        while tab.page.is_visible("#incomplete"):
            tab.click("#incomplete button")
        assert tab.press("Home").page.locator("#tree").bounding_box()["height"] > rows * 20
        yield from _scroll(bench, tab, f"a tree of {rows:,} rows", "#tree-scroller", "#tree > *")


def scroll_timeline(bench):
    yield from _scroll_view(bench, "timeline")


def scroll_history(bench):
    yield from _scroll_view(bench, "history")


def compare(bench):
    steps = bench.scaled(2000, 10)
    with bench.holding(data.diverging_runs(steps)) as extension:
        for tab in bench.tabs(extension, "#run=a"):
            go = partial(tab.page.evaluate, "() => { setTimeout(() => { location.hash = 'run=a&compare=b' }) }")
            timing = timed(tab, "popstate", go, "isReady() && one('#compare')?.dataset.firstDivergence")
            assert timing.values == [str(steps // 2)]
            yield Figure(f"Align two runs of {steps:,} steps", timing.times[0], target=1000)


def select_many(bench):
    """Counts, not times, so once is enough. Selecting a run loads its session, so only the last round shows a leak."""
    count, warm_up = bench.scaled(1000, 10), bench.scaled(200, 10)
    stored = data.stored_runs(bench.scaled(20_000, 50))
    ids = [f"run-0-{stored.runs - 1 - number}" for number in range(warm_up + count)]
    with bench.holding(stored) as extension, idle_tab(extension) as tab:
        readings = []
        for some in (ids[:warm_up], ids[warm_up:], ids[warm_up:]):
            tab.page.evaluate("stopwatch.pageMemory()")
            awaited(tab, f"stopwatch.select({json.dumps(some)})")
            readings.append(tab.page.evaluate("stopwatch.pageMemory()"))
        assert tab.shown_run == ids[-1]
    works = f"Select {count:,} runs in turn", f"Select the same {count:,} again"
    for work, (before, after) in zip(works, pairwise(readings), strict=True):
        yield Figure(f"{work}: growth of memory", (after["bytes"] - before["bytes"]) / MIB, "MiB", 0)
        yield Figure(f"{work}: growth of Python's heap", after["objects"] - before["objects"], "objects")
        yield Figure(f"{work}: proxies left", after["proxies"] - before["proxies"], "proxies", 0)


def _start(bench, size, target):
    stored = data.stored_runs(bench.scaled(size))
    work = f"Open the tab on {stored.runs:,} runs"
    with bench.holding(stored) as extension:
        for _ in bench.repeats:
            # Waiting by asking again and again would slow the start.
            tab = Tab(extension, extension.new_tab(wait=False))
            tab.page.wait_for_function("() => window.stopwatch", polling=100)
            started = awaited(tab, "stopwatch.started")
            assert started["value"] == stored.newest_session
            yield Figure(f"{work}: the page's frame", tab.page.evaluate(_FIRST_PAINT))
            pictured, ready = awaited(tab, "stopwatch.pictured"), awaited(tab, "stopwatch.ready")
            assert pictured["value"] == stored.newest_session
            yield Figure(
                f"{work}: the last tree's rows, of the time to ready", 100 * pictured["at"] / ready["at"], "%", 25
            )
            yield Figure(f"{work}: a usable tree", started["at"], target=target)
            yield Figure(f"{work}: ready, with the overview", ready["at"])
            assert tab.click("[data-session] .twisty >> nth=0").page.locator("[data-run]").count()
            extension.close(tab.page)


def _scroll_view(bench, view):
    events = bench.scaled(20_000, 200)
    with bench.holding(data.long_run(events)) as extension, idle_tab(extension, f"#run=long&view={view}") as tab:
        yield from _scroll(bench, tab, f"{view.title()}, {events:,} events", f"#{view}-scroller", f"#{view}-rows > *")


def _scroll(bench, tab, what, scroller, rows):
    for _ in bench.repeats:
        found = awaited(tab, f"stopwatch.scroll('{scroller}', '{rows}', {FRAMES})")
        assert found["redraws"] > 5, "the rows did not follow the scrolling"
        yield Figure(f"Scroll {what}: a frame, 95th percentile", quantiles(found["work"], n=20)[-1], target=16)
        yield Figure(f"Scroll {what}: frame rate", FRAMES * 1000 / found["elapsed"], "a second")
        yield Figure(f"Scroll {what}: blank rows, in {FRAMES} frames", found["blanks"], "frames", 0)


def _shows(run_id):
    return f"isReady() && one('#detail').dataset.detailRun === '{run_id}'"
