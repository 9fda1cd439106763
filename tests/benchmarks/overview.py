"""The overview of a large store, from a click until its answer is drawn."""

from functools import partial

from tests.benchmarks import data
from tests.benchmarks.bench import Figure, await_rollups, idle_tab, timed
from tests.generate import webbrain

TARGET = 300


def overview(bench):
    stored = data.stored_runs(bench.scaled(100_000, 200))
    records = [each["run"] for each in webbrain.store(stored.runs)]
    sessions = len({record["conversationId"] for record in records})
    failing = len({record["conversationId"] for record in records if record["status"] == "error"})
    work = f"The overview of {stored.runs:,} runs"
    with bench.holding(stored) as extension:
        with idle_tab(extension) as tab:
            await_rollups(tab)
        # A run is open, so the worker has read no rollup yet.
        for tab in bench.tabs(extension, f"#run={records[-1]['runId']}&period=all"):
            timing = timed(tab, "click", tab.page.locator("#overview-entry a").click, _counts(sessions))
            yield Figure(work, timing.times[0], target=TARGET)

            sort = tab.page.get_by_role("button", name="Turns", exact=True).click
            timing = timed(
                tab, "click", sort, "isReady() && one('#overview [aria-sort]')?.textContent.includes('Turns')"
            )
            yield Figure(f"{work}: sort its sessions", timing.times[0], target=TARGET)

            choose = partial(tab.page.select_option, "#filter-status", "failed")
            timing = timed(tab, "change", choose, _counts(failing))
            yield Figure(f"{work}: choose a filter, which also reloads the tree", timing.times[0], target=TARGET)


def _counts(sessions):
    return f"one('#overview-totals b')?.textContent === '{sessions:,}'"
