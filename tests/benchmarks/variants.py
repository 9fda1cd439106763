"""Grouping many runs of one task."""

import random
from functools import partial

from tests.benchmarks import data
from tests.benchmarks.bench import Figure, timed
from tests.generate import refunds, webbrain

STEPS = 50


def attempts(count):
    """Half take the usual path. Each of the others skips one step, or gives one another argument."""
    chance = random.Random(0)
    usual = [(webbrain.TOOLS[step % 5], {"text": f"item {step}"}) for step in range(STEPS)]
    for number in range(count):
        calls, at = list(usual), chance.randrange(STEPS)
        if number % 2:
            calls[at : at + 1] = [] if number % 4 == 1 else [(calls[at][0], {"text": f"other {number}"})]
        yield refunds.run(f"r{number}", calls, started=webbrain.START + number * 60_000)


def variants(bench):
    count = bench.scaled(1000, 10)
    with bench.holding(data.of_runs(f"variants-{count}-{STEPS}", partial(attempts, count))) as extension:
        for scope, name in (("r0", "one task"), ("all", "the filter")):
            for tab in bench.tabs(extension, "#run=r0"):
                go = partial(
                    tab.page.evaluate, f"() => {{ setTimeout(() => {{ location.hash = 'variants={scope}' }}) }}"
                )
                timing = timed(tab, "popstate", go, "isReady() && one('#variants .count a')?.textContent")
                assert timing.values == [f"{(count + 1) // 2:,}"]
                assert tab.text("#variants-totals").startswith(f"{count:,} runs took")
                yield Figure(f"Variants of {name}: {count:,} runs of {STEPS} steps", timing.times[0], target=2000)
