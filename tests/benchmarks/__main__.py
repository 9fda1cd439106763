"""The benchmark, on the real extension. See docs/performance.md."""

import argparse
import sys
import traceback
from collections import defaultdict
from subprocess import CalledProcessError

from playwright.sync_api import sync_playwright

from runtree.packaging import BROWSERS, CHECKOUT
from runtree.packaging.build import build
from tests.benchmarks import agentsview, companion, data, growing, importing, overview, table, viewing
from tests.benchmarks.bench import Bench, instrumented

CASES = {
    "start": viewing.start,
    "start-large": viewing.start_large,
    "overview": overview.overview,
    "open": viewing.open_run,
    "tree": viewing.tree,
    "scroll-tree": viewing.scroll_tree,
    "scroll-timeline": viewing.scroll_timeline,
    "scroll-history": viewing.scroll_history,
    "compare": viewing.compare,
    "select-many": viewing.select_many,
    "import": importing.import_session,
    "import-large": importing.import_large,
    "import-otlp": importing.import_spans,
    "append-claude-code": growing.claude_code_turn,
    "append-codex": growing.codex_turn,
    "append-span-one-run": growing.span_in_one_run,
    "append-span-many-runs": growing.span_among_runs,
    "delete": growing.delete_session,
    "follow": companion.follow,
    "arrive": companion.arrive,
    "receive": companion.receive,
    "search": importing.search,
    "search-large": importing.search_large,
    "backup": importing.backup,
    "backup-large": importing.backup_large,
}


def main():
    options = _options()
    build(CHECKOUT)
    figures, failed = {}, []
    with sync_playwright() as playwright:
        for browser in options.browsers:
            figures[browser] = []
            with instrumented(browser) as folder:
                bench = Bench(browser, playwright, folder, options.scale, range(options.repeats))
                for name in options.cases:
                    try:
                        # A case that went wrong in any repeat gives no figure at all.
                        figures[browser] += list(_told(CASES[name](bench), browser))
                    except Exception:  # noqa: BLE001 (printed, and the other cases are still worth their time)
                        traceback.print_exc()
                        failed.append(f"{name} in {browser}")

    peer = defaultdict(list)
    for _ in range(options.repeats if options.peers else 0):
        print("agentsview", file=sys.stderr)
        try:
            for name, time in agentsview.measure(importing.session(options.scale).folder, data.NEEDLE).items():
                peer[name].append(time)
        except (OSError, CalledProcessError) as error:
            failed.append(f"agentsview ({error})")
            peer.clear()
            break

    print(table.results(figures, peer, judged=options.scale == 1))
    print(f"\nMedians of {options.repeats}, with the range. {table.machine(options.browsers)}")
    if peer:
        print(f"The peer is agentsview {agentsview.VERSION}; a ratio under 1 means that Runtree is quicker.")
    if options.scale != 1:
        print(f"Sizes are scaled by {options.scale:g}, so the targets do not apply.")
    if failed:
        print(f"Failed: {', '.join(failed)}.")
    return 1 if failed else 0


def _told(figures, browser):
    for figure in figures:
        print(f"{browser}: {figure.work}: {figure.value:,.1f} {figure.unit}", file=sys.stderr)
        yield figure


def _options():
    parser = argparse.ArgumentParser(prog="python3 build.py bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--full", action="store_true", help="with the large cases: 500 MB, and 100,000 runs")
    parser.add_argument("--browser", choices=BROWSERS, help="only this one")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="how many to take the median of (5)")
    parser.add_argument("--scale", type=float, default=1, metavar="X", help="multiply every size, as by 0.02")
    parser.add_argument("--peers", action="store_true", help="run agentsview on the same data, and print the ratios")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if options.repeats < 1 or options.scale < 0.01:
        parser.error("--repeats must be at least 1, and --scale at least 0.01")
    options.cases = options.cases or [name for name in CASES if options.full or not name.endswith("-large")]
    options.browsers = [options.browser] if options.browser else BROWSERS
    return options


if __name__ == "__main__":
    sys.exit(main())
