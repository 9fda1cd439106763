"""The benchmark, on the real extension. See docs/performance.md."""

import argparse
import sys
import traceback
from collections import defaultdict
from contextlib import ExitStack
from itertools import product
from subprocess import CalledProcessError, run

from playwright.sync_api import sync_playwright

from runtree.packaging import BROWSERS, CHECKOUT
from runtree.packaging.build import build
from tests.benchmarks import agentsview, companion, data, growing, importing, overview, table, variants, viewing
from tests.benchmarks.bench import Bench, instrumented

CASES = {
    "start": viewing.start,
    "start-large": viewing.start_large,
    "overview": overview.overview,
    "open": viewing.open_run,
    "tree": viewing.tree,
    "press": viewing.press,
    "scroll-tree": viewing.scroll_tree,
    "scroll-timeline": viewing.scroll_timeline,
    "scroll-history": viewing.scroll_history,
    "compare": viewing.compare,
    "variants": variants.variants,
    "select-many": viewing.select_many,
    "import": importing.import_session,
    "import-shapes": importing.import_shapes,
    "import-large": importing.import_large,
    "import-folder-large": importing.import_folder,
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
    "export": importing.export,
    "rebuild": importing.rebuild,
    "backup": importing.backup,
    "backup-large": importing.backup_large,
}


def main():
    options = _options()
    build(CHECKOUT)
    figures, earlier, failed = _measure(options)

    peer = defaultdict(list)
    try:
        for _ in range(options.repeats if options.peers else 0):
            for name, time in _peer_times(options):
                peer[name].append(time)
    except (OSError, CalledProcessError) as error:
        failed.append(f"agentsview ({error})")
        peer.clear()

    print(table.results(figures, peer, earlier, judged=options.scale == 1))
    print(f"\nMedians of {options.repeats}, with the range. {table.machine(options.browsers)}")
    if peer:
        print(f"The peer is agentsview {agentsview.VERSION}; a ratio under 1 means that Runtree is quicker.")
    if options.against:
        print(f"The earlier build is {options.against}. A case that it cannot run has no ratio.")
    if options.scale != 1:
        print(f"Sizes are scaled by {options.scale:g}, so the targets do not apply.")
    if failed:
        print(f"Failed: {', '.join(failed)}.")
    return 1 if failed else 0


def _measure(options):
    """By browser, the figures of this checkout and of the earlier commit; and the cases that failed."""
    figures, earlier, failed = defaultdict(list), defaultdict(list), []
    for browser in options.browsers:
        with sync_playwright() as playwright, ExitStack() as stack:
            benches = []
            for commit in dict.fromkeys(["", options.against]):
                folder = stack.enter_context(instrumented(browser, commit))
                benches.append(Bench(browser, playwright, folder, options.scale, range(options.repeats), commit))
            # Case by case, so that both builds meet the machine in the same mood.
            for name, bench in product(options.cases, benches):
                found = _figures(name, bench)
                (earlier if bench.commit else figures)[browser].extend(found)
                if not (found or bench.commit):
                    failed.append(f"{name} in {browser}")
    return figures, earlier, failed


def _figures(name, bench):
    """A case that went wrong in any repeat gives no figure at all."""
    found = []
    try:
        for figure in CASES[name](bench):
            build_name = f"{bench.browser} {bench.commit}".strip()
            print(f"{build_name}: {figure.work}: {figure.value:,.1f} {figure.unit}", file=sys.stderr)
            found.append(figure)
    except Exception:  # noqa: BLE001 (printed, and the other cases are still worth their time)
        traceback.print_exc()
        return []
    return found


def _peer_times(options):
    """Only on the data of the cases that were run."""
    for cases, inputs, suffix in importing.BESIDE_THE_PEER:
        if not set(cases).isdisjoint(options.cases):
            needle = data.NEEDLE if any(name.startswith("search") for name in {*cases} & {*options.cases}) else ""
            for name, time in agentsview.measure(inputs(options.scale).folder, needle).items():
                print(f"agentsview: {name}{suffix}: {time:,.1f} ms", file=sys.stderr)
                yield name + suffix, time


def _commit(name):
    """Its hash, because a name may move and the build is cached."""
    found = run(["git", "rev-parse", "--short=7", f"{name}^{{commit}}"], cwd=CHECKOUT, capture_output=True, text=True)
    if found.returncode:
        raise argparse.ArgumentTypeError(f"this checkout has no commit {name}")
    return found.stdout.strip()


def _options():
    parser = argparse.ArgumentParser(prog="python3 build.py bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--full", action="store_true", help="with the large cases: 500 MB, and 100,000 runs")
    parser.add_argument("--browser", choices=BROWSERS, help="only this one")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="how many to take the median of (5)")
    parser.add_argument("--scale", type=float, default=1, metavar="X", help="multiply every size, as by 0.02")
    parser.add_argument("--peers", action="store_true", help="run agentsview on the same data, and print the ratios")
    parser.add_argument("--against", type=_commit, metavar="COMMIT", help="run that commit's build too, likewise")
    options = parser.parse_args()
    options.against = options.against or ""
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if options.repeats < 1 or options.scale < 0.01:
        parser.error("--repeats must be at least 1, and --scale at least 0.01")
    options.cases = options.cases or [name for name in CASES if options.full or not name.endswith("-large")]
    options.browsers = [options.browser] if options.browser else BROWSERS
    return options


if __name__ == "__main__":
    sys.exit(main())
