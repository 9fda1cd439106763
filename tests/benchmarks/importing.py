"""Cases that put the worker to work. Each checks that its result is right."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from tests import released
from tests.benchmarks import data
from tests.benchmarks.bench import PATIENCE_SECONDS, Figure, awaited, check_import, idle_tab, timed, worker_memory
from tests.benchmarks.data import MB, NEEDLE
from tests.browser.tab import Tab

STORED = "one('#report [data-click=dismiss-report]') !== null"
# The tab is busy for longer, until the overview has added up.
REPORTED = f"isReady() && {STORED}"


def session(scale):
    """The one that the peer reads too."""
    return data.transcripts(round(50 * MB * scale), subagents=True)


def folder(scale):
    return data.mixed_folder(round(500 * MB * scale), round(2000 * scale))


def many_sessions(scale):
    return data.transcripts(round(500 * MB * scale), files=max(round(750 * scale), 2))


# The cases that have a figure of the peer's, their data, and what follows "import" or "search" in the figure's name.
BESIDE_THE_PEER = (
    (("import", "search"), session, ""),
    (("import-folder-large",), folder, "-folder"),
    (("search-large",), many_sessions, "-large"),
)


def import_session(bench):
    work = f"Import a Claude Code session of {_size(bench, 50)}"
    for _ in bench.repeats:
        timing, memory = _import(bench, session(bench.scale))
        yield Figure(work, timing.times[0], target=4000, peer="import")
        yield Figure(f"{work}: until stored and searchable", timing.times[2], peer="import")
        yield Figure(f"{work}: first rows", timing.times[1], target=1000)
        yield Figure(f"{work}: the page's longest stall", timing.stall, target=100)
        yield Figure(f"{work}: worker memory", memory, "MiB")


def import_shapes(bench):
    turns, subagents = bench.scaled(5000), bench.scaled(1000)
    shapes = {f"{turns:,} short turns": data.short_turns(turns), f"{subagents:,} subagents": data.subagents(subagents)}
    for _ in bench.repeats:
        usual, _ = _import(bench, session(bench.scale))
        for shape, files in shapes.items():
            timing, _ = _import(bench, files, as_folder=True)
            yield Figure(f"Import {shape}", timing.times[0])
            yield Figure(f"Import {shape}: against {_size(bench, 50)}", timing.times[0] / usual.times[0], "times", 1)
            yield Figure(f"Import {shape}: the page's longest stall", timing.stall, target=100)


def import_folder(bench):
    files = folder(bench.scale)
    work = f"Import a folder of {len(files.paths):,} files, {_size(bench, 500)}"
    for _ in bench.repeats:
        timing, memory = _import(bench, files, as_folder=True)
        yield Figure(work, timing.times[0], peer="import-folder")
        yield Figure(f"{work}: until stored and searchable", timing.times[2], peer="import-folder")
        yield Figure(f"{work}: its newest session", timing.times[1], target=3000)
        yield Figure(f"{work}: the page's longest stall", timing.stall, target=100)
        yield Figure(f"{work}: worker memory", memory, "MiB", 400)


def import_large(bench):
    size, many = bench.scaled(500 * MB), bench.scaled(750, 2)
    for _ in bench.repeats:
        tenth, _ = _import(bench, session(bench.scale))
        for files, form in ((1, "one file"), (many, f"{many} files")):
            timing, memory = _import(bench, data.transcripts(size, files=files))
            work = f"Import {_size(bench, 500)} as {form}"
            yield Figure(work, timing.times[0])
            yield Figure(f"{work}: against {_size(bench, 50)}", timing.times[0] / tenth.times[0], "times", 11)
            yield Figure(f"{work}: worker memory", memory, "MiB", 400)


def import_spans(bench):
    count = bench.scaled(10_000, 50)
    for _ in bench.repeats:
        timing, _ = _import(bench, data.spans(count))
        yield Figure(f"Import {count:,} OTLP spans", timing.times[0], target=2000)


def search(bench):
    for time in _search(bench, session(bench.scale)):
        yield Figure(f"Search {_size(bench, 50)}", time, target=300, peer="search")


def search_large(bench):
    for time in _search(bench, many_sessions(bench.scale)):
        yield Figure(f"Search {_size(bench, 500)}", time, target=3000, peer="search-large")


def export(bench):
    work = f"Export a session of {_size(bench, 50)}"
    with bench.holding(session(bench.scale)) as extension:
        for tab in bench.tabs(extension):
            tab.click("[data-session]").press_button("Export")
            path, timing = _download(tab, "#export-go", "one('#export-progress .sign.done') !== null")
            assert path.name in tab.text("#export-progress")
            yield Figure(work, timing.times[0])
            yield Figure(f"{work}: the page's longest stall", timing.stall, target=100)


def rebuild(bench):
    """Of what the released version has stored, from the moment that the tab is usable."""
    files, work = session(bench.scale), f"Rebuild a session of {_size(bench, 50)}"
    earlier = replace(bench, folder=released.extension(bench.browser))
    for _ in bench.repeats:
        with tempfile.TemporaryDirectory(prefix="runtree-bench-") as profile:
            with earlier.launched(Path(profile)) as extension:
                check_import(Tab(extension).import_files(*files.paths, seconds=PATIENCE_SECONDS), files)
            with bench.launched(Path(profile)) as extension:
                tab = Tab(extension, extension.new_tab(wait=False))
                tab.page.wait_for_selector("#upkeep:not([hidden])", timeout=30_000)
                begin = partial(awaited, tab, "stopwatch.started.then(() => dispatchEvent(new Event('begin')))")
                timing = timed(tab, "begin", begin, "one('#upkeep').hidden")
                assert f"{files.runs:,} runs" in tab.text("[data-session]")
        yield Figure(work, timing.times[0])
        yield Figure(f"{work}: the page's longest stall", timing.stall, target=100)


def backup(bench):
    yield from _backup(bench, session(bench.scale), _size(bench, 50))


def backup_large(bench):
    yield from _backup(bench, many_sessions(bench.scale), _size(bench, 500))


def _import(bench, files, *, as_folder=False):
    """Into a new profile: a store that was merely emptied is still being compacted."""
    with bench.launched() as extension, idle_tab(extension) as tab:
        if as_folder:
            choose = partial(extension.choose_folder, tab.page, "#import-folder", files.folder)
        else:
            choose = partial(tab.page.set_input_files, "#import-files", files.paths)
        first = f'[data-session="{files.newest_session}"]' if files.newest_session else "[data-session]"
        timing = timed(tab, "change", choose, REPORTED, f"one('{first}') !== null", STORED)
        check_import(tab, files)
        return timing, worker_memory(tab)


def _search(bench, files):
    with bench.holding(files) as extension:
        for tab in bench.tabs(extension):
            paste = partial(tab.page.fill, "#search", NEEDLE.lower())
            timing = timed(tab, "input", paste, "isReady() && !one('#hits').hidden")
            assert tab.page.locator(".hit mark").all_inner_texts() == [NEEDLE]
            yield timing.times[0]


def _backup(bench, files, size):
    for _ in bench.repeats:
        with bench.holding(files) as extension, idle_tab(extension) as tab:
            tab.click("#top-menu summary").press_button("Back up…")
            path, timing = _download(tab, "[data-click=back-up]", REPORTED)
            yield Figure(f"Back up {size}", timing.times[0])
            yield Figure(f"Back up {size}: the page's longest stall", timing.stall, target=100)
            yield Figure(f"Back up {size}: worker memory", worker_memory(tab), "MiB")
            timing, memory = _import(bench, files._replace(folder=path.parent))
        yield Figure(f"Restore {size}", timing.times[0])
        yield Figure(f"Restore {size}: worker memory", memory, "MiB")


def _download(tab, button, look):
    timings, press = [], tab.page.locator(button).click
    # The long wait lies inside the action, because the wait for a download is short.
    tab.page.set_default_timeout(0)
    path = tab.extension.download(tab.page, lambda: timings.append(timed(tab, "click", press, look)))
    return path, timings[0]


def _size(bench, megabytes):
    return f"{megabytes * bench.scale:g} MB"
