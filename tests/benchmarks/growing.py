"""Cases in which a stored session changes: by one turn, by one span, or by being deleted."""

import json
import re
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.bench import PATIENCE_SECONDS, Figure, idle_tab, timed
from tests.benchmarks.importing import REPORTED, STORED
from tests.generate import claude_code, codex, live_spans, otlp

TURNS = (500, 5000)
SPANS = (1000, 10_000)
SPANS_IN_A_LINE = 512
MOST_RATIO = 2

_COUNTS = re.compile(r"Import finished\. ([\d,]+) added, ([\d,]+) updated")


def claude_code_turn(bench):
    yield from _turn(bench, "Claude Code", claude_code.turns)


def codex_turn(bench):
    yield from _turn(bench, "Codex", lambda folder, count: (folder / "rollout.jsonl", codex.turns(count)))


def span_in_one_run(bench):
    yield from _span(bench, "one run", live_spans.one_run)


def span_among_runs(bench):
    yield from _span(bench, "many runs", live_spans.many_runs)


def delete_session(bench):
    count = bench.scaled(TURNS[-1], 2)
    with _scratch() as folder:
        path, turns = claude_code.turns(folder, count)
        for _ in bench.repeats:
            with _holding(bench, path, turns) as tab:
                tab.click(tab.session(path.stem)).click(tab.page.locator("[role=treeitem][data-run]").first)
                tab.click("#more-menu summary").press_button("Delete session…")
                press = tab.page.get_by_role("button", name="Delete", exact=True).last.click
                timing = timed(tab, "click", press, "isReady() && one('[data-session]') === null")
                assert tab.reload().rows() == []
            yield Figure(f"Delete a session of {count:,} turns", timing.times[0], target=3000)


def _turn(bench, label, generate):
    stored, summed = {}, {}
    for count in (bench.scaled(size, 2) for size in TURNS):
        with _scratch() as folder:
            path, turns = generate(folder, count + len(bench.repeats))
            with _holding(bench, path, turns[:count]) as tab:
                imports = [_add(tab, path, turn) for turn in turns[count:]]
        assert all(added == 1 for *_, added in imports), imports
        summed[count], stored[count], _ = zip(*imports, strict=True)
    yield from _compared(f"Append a turn to a {label} session, until it is in the tree", "turns", stored)
    yield from _compared(f"Append a turn to a {label} session, with the overview", "turns", summed)


def _span(bench, label, generate):
    """The trace is live, so its top span has not arrived."""
    appended, apart = {}, {}
    for count in (bench.scaled(size, 5) for size in SPANS):
        *spans, _ = generate(count + 2 * len(bench.repeats) + 1)
        stored, later = spans[:count], (_line([each]) for each in spans[count:])
        lines = [_line(stored[at : at + SPANS_IN_A_LINE]) for at in range(0, count, SPANS_IN_A_LINE)]
        with _scratch() as folder, _holding(bench, folder / "spans.jsonl", lines) as tab:
            appended[count] = [_add(tab, folder / "spans.jsonl", next(later))[0] for _ in bench.repeats]
            apart[count] = [_add(tab, folder / f"{number}.jsonl", next(later))[0] for number in bench.repeats]
    yield from _compared(f"Append a span to a trace of {label}", "spans", appended, target=1000)
    yield from _compared(f"Import one more span of a trace of {label}", "spans", apart, target=1000)


def _compared(work, unit, times_by_size, target=None):
    (small, shorter), (large, longer) = times_by_size.items()
    for short, long in zip(shorter, longer, strict=True):
        yield Figure(f"{work}: {small:,} {unit}", short, target=target)
        yield Figure(f"{work}: {large:,} {unit}", long, target=target)
        yield Figure(f"{work}: {large:,} against {small:,}", long / short, "times", MOST_RATIO)


def _add(tab, path, data):
    """Appends to a file and imports it. Returns the times until ready and until stored, and the runs added."""
    tab.click("#report [data-click=dismiss-report]")
    with path.open("ab") as file:
        file.write(data)
    timing = timed(tab, "change", partial(tab.page.set_input_files, "#import-files", [path]), REPORTED, STORED)
    added, updated = _counts(tab)
    assert added or updated
    return *timing.times, added


@contextmanager
def _holding(bench, path, pieces):
    """A tab in a new profile, which has imported a file of these pieces."""
    path.write_bytes(b"".join(pieces))
    with bench.launched() as extension, idle_tab(extension) as tab:
        added, _ = _counts(tab.import_files(path, seconds=PATIENCE_SECONDS))
        assert added
        yield tab


@contextmanager
def _scratch():
    with TemporaryDirectory(prefix="runtree-bench-") as folder:
        yield Path(folder)


def _counts(tab):
    report = tab.text("#report")
    found = _COUNTS.search(report)
    assert found, report
    return [int(number.replace(",", "")) for number in found.groups()]


def _line(spans):
    return json.dumps(otlp.request(spans)).encode() + b"\n"
