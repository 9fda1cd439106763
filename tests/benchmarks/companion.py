"""The companion: how soon what it brings is drawn, what watching costs, and how much the receiver takes."""

import json
import os
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
import psutil

from runtree.companion.intake import SPANS
from tests.benchmarks.bench import MIB, PATIENCE_SECONDS, Figure, awaited, idle_tab, timed
from tests.companion import serving
from tests.generate import claude_code, otlp
from tests.unit.formats.claude_code.script import Script

WATCHED_FILES, WATCHED_BYTES = 5_000, 100 * MIB
IDLE_SECONDS = 30
RATE, BATCH, LOAD_SECONDS = 5_000, 500, 60
FUTURE = 10**9  # seconds: a turn of this time is at the top of the tree


@contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory(prefix="runtree-bench-") as home:
        yield Path(home)


def follow(bench):
    files = bench.scaled(WATCHED_FILES)
    with scratch_home() as home:
        project = home / ".claude/projects/bench"
        project.mkdir(parents=True)
        claude_code.write_sessions(project, bench.scaled(WATCHED_BYTES), files)
        with (
            serving(home) as served,
            bench.launched() as extension,
            idle_tab(extension, f"#pair={served.pair}") as tab,
        ):
            add_all = tab.page.get_by_role("button", name="Add all")
            first, whole = timed(
                tab, "click", add_all.click, 'one("[data-session]")', 'isReady() && one("[data-session]")'
            ).times
            yield Figure(f"Add a folder of {files:,} files, until the first session", first, target=3000)
            yield Figure(f"Add a folder of {files:,} files, until the last", whole / 1000, "s")
            assert "skipped" not in tab.ready(PATIENCE_SECONDS).text("#live")

            for repeat in bench.repeats:
                script = Script(f"live-{repeat}", second=FUTURE + repeat * 100).turn(f"first-{repeat}")
                script.save(project)
                tab.session(script.session).wait_for()
                tab.open_run(f"first-{repeat}")
                script.turn(f"next-{repeat}")
                taken = _until_drawn(tab, f"[data-run=next-{repeat}]", lambda script=script: script.save(project))
                yield Figure(f"From a new turn to its row, with {files:,} files watched", taken, target=1000)
            yield from _idle(served, extension, bench.scaled(IDLE_SECONDS, 2))


def arrive(bench):
    with (
        scratch_home() as home,
        serving(home) as served,
        bench.launched() as extension,
        idle_tab(extension, f"#pair={served.pair}") as tab,
    ):
        for trace in (repeat + 1 for repeat in bench.repeats):
            span = otlp.agent(1, None, {"session.id": f"s{trace}"}, trace=trace, start=trace * 1000)
            body = otlp.message([span]).SerializeToString()
            taken = _until_drawn(tab, f"[data-session=s{trace}]", lambda body=body: _post(served, body))
            yield Figure("From a span's arrival to its row", taken, target=1000)


def receive(bench):
    """No browser takes part. The sender waits for each answer, as an SDK does, and never pauses."""
    count = bench.scaled(RATE * LOAD_SECONDS, BATCH)
    with scratch_home() as scratch:
        lines = otlp.generate(scratch / "spans.jsonl", count).read_bytes().splitlines()
    requests = (json.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"] for line in lines)
    bodies = [otlp.message(spans).SerializeToString() for spans in requests]
    for protocol in ("HTTP", "gRPC"):
        with scratch_home() as home, serving(home) as served, grpc.insecure_channel(served.grpc) as channel:
            export = channel.unary_unary(f"/{SPANS.service}/Export")
            began = time.monotonic()
            for body in bodies:
                _post(served, body) if protocol == "HTTP" else export(body)
            taken = time.monotonic() - began
            served.process.kill()
            assert sum(path.read_bytes().count(b'"spanId"') for path in served.received.iterdir()) == count
        yield Figure(f"Accept {count:,} spans over {protocol}, none lost", taken, "s", target=LOAD_SECONDS)


def _post(served, body):
    assert served.post("/v1/traces", body, Content_Type="application/x-protobuf").status == 200


def _until_drawn(tab, selector, action):
    """In milliseconds, by the wall clock, which both processes share."""
    tab.page.evaluate("selector => { window.seen = shown(() => one(selector)).then(() => Date.now()) }", selector)
    began = time.time() * 1000
    action()
    return awaited(tab, "seen") - began


def _idle(served, extension, seconds):
    """The browser's share is of all its processes, so it includes what it would use with no tab."""
    ours = psutil.Process(os.getpid()).children(recursive=True)
    [top] = [each for each in ours if _names(each, extension.profile) and not _names(each.parent(), extension.profile)]
    groups = {"the companion": [psutil.Process(served.process.pid)], "the whole browser": [top, *top.children(True)]}
    time.sleep(seconds / 3)
    before = {name: _cpu_seconds(group) for name, group in groups.items()}
    time.sleep(seconds)
    for name, group in groups.items():
        used = sum(after - before[name][process] for process, after in _cpu_seconds(group).items())
        yield Figure(f"While nothing changes, {name} uses", used / seconds * 1000, "ms of CPU a second", target=10)


def _names(process, profile):
    with suppress(psutil.NoSuchProcess):
        return str(profile) in " ".join(process.cmdline())


def _cpu_seconds(processes):
    used = {}
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            used[process] = sum(process.cpu_times()[:2])
    return used
