"""The results as Markdown."""

import os
import platform
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median

from runtree.packaging import browsers


def results(figures, peer, earlier, *, judged):
    """`figures` and `earlier` have a list for each browser, and `peer` a list of times for each of its figures."""
    rows, earlier_rows = _by_work(figures), _by_work(earlier)
    head = ["Work", "Target", *map(str.title, figures)]
    head += ["agentsview", "Ours ÷ theirs"] if peer else []
    head += ["Earlier", "Now ÷ earlier"] if earlier else []
    lines = [head, ["---"] * len(head)]
    for work, found in rows.items():
        firsts = [each[0] for each in found.values()]
        targets = dict.fromkeys(_amount(each.target, each.unit) for each in firsts if each.target is not None)
        cells = [_cell(found[browser], judged) if browser in found else "failed" for browser in figures]
        cells += _against(found, peer.get(firsts[0].peer)) if peer else []
        cells += _against_earlier(found, earlier_rows[work]) if earlier else []
        lines.append([work, " / ".join(targets), *cells])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def machine(names):
    described = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    model = re.search(r"model name\s*: (.*)", described)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parts = [model[1] if model else platform.processor() or platform.machine(), f"{cores} cores"]
    if hasattr(os, "sysconf"):
        parts.append(f"{os.sysconf('SC_PAGE_SIZE') * os.sysconf('SC_PHYS_PAGES') / 2**30:.0f} GiB")
    versions = (
        subprocess.check_output([browsers.require(name), "--version"], text=True, stderr=subprocess.DEVNULL).strip()
        for name in names
    )
    return f"{', '.join(parts)}; {platform.system()} {platform.release()}; {'; '.join(versions)}; headless."


def _by_work(figures):
    rows = defaultdict(lambda: defaultdict(list))
    for browser, found in figures.items():
        for figure in found:
            rows[figure.work][browser].append(figure)
    return rows


def _cell(samples, judged):
    values, (_, _, unit, target, _) = [each.value for each in samples], samples[0]
    spread = f" ({_number(min(values))}–{_number(max(values))})" if min(values) != max(values) else ""
    is_missed = judged and target is not None and median(values) > target
    return _amount(median(values), unit) + spread + (" **missed**" if is_missed else "")


def _against(found, times):
    if not times:
        return ["", ""]
    ratios = (median(each.value for each in samples) / median(times) for samples in found.values())
    return [_amount(median(times), "ms"), " / ".join(f"{ratio:.2f}" for ratio in ratios)]


def _against_earlier(found, earlier):
    amounts, ratios = [], []
    for browser, samples in found.items():
        then = median(each.value for each in earlier[browser]) if earlier[browser] else None
        amounts.append("–" if then is None else _amount(then, samples[0].unit))
        ratios.append(f"{median(each.value for each in samples) / then:.2f}" if then else "–")
    return [" / ".join(amounts), " / ".join(ratios)]


def _amount(value, unit):
    return f"{_number(value)} {unit}"


def _number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 1):g}"
