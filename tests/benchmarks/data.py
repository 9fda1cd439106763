"""The seeded inputs. Each is generated once, and kept in the user's cache until a generator changes."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from runtree.packaging.cache import cached, fingerprint
from tests.generate import claude_code, codex, otlp, prose, webbrain, workloads
from tests.library import Library, aside

MB = 10**6
RUNS_IN_A_FILE = 5000
# It occurs once, in a tool result near the start, so a search must read everything and cannot stop at a page of hits.
NEEDLE = "Quetzalcoatl"


class Data(NamedTuple):
    folder: Path
    runs: int
    newest_session: str = ""

    @property
    def paths(self):
        return sorted(path for path in self.folder.rglob("*") if path.is_file())


def stored_runs(count):
    def write(folder):
        runs = webbrain.store(count)
        for at in range(0, count, RUNS_IN_A_FILE):
            webbrain.write(folder / f"{at}.json", runs[at : at + RUNS_IN_A_FILE])
        return count, runs[-1]["run"]["conversationId"]

    return _generated(f"runs-{count}", write)


def one_session(count):
    return of_runs(
        f"session-{count}", lambda: (webbrain.run(f"run-{n}", started=webbrain.START + n) for n in range(count))
    )


def long_run(events):
    return of_runs(f"events-{events}", lambda: [webbrain.long_run(events - 1)])


def diverging_runs(steps):
    """Runs `a` and `b`, which first part halfway, and again at every fiftieth step after that."""

    def clicking(name, differing):
        texts = ((step, f"other {step}" if step in differing else f"item {step % 97}") for step in range(1, steps + 1))
        events = [
            each
            for step, text in texts
            for each in (*webbrain.call(step), webbrain.tool("click", step, {"text": text}))
        ]
        return webbrain.run(name, events=events)

    return of_runs(f"steps-{steps}", lambda: [clicking("a", ()), clicking("b", range(steps // 2, steps, 50))])


def transcripts(size, *, files=1, subagents=False):
    """Claude Code sessions, laid out as in its `projects` folder."""

    def write(folder):
        written = claude_code.write_sessions(folder / "orchard", size, files, subagents=subagents, varied=True)
        _plant_needle(written[0].path)
        return (sum(each.totals["runs"] for each in written),)

    return _generated(f"claude-code-{size}-{files}-{subagents}", write)


def short_turns(count):
    return _generated(f"turns-{count}", lambda folder: (workloads.short_turns(folder / "orchard", count),))


def subagents(count):
    return _generated(f"subagents-{count}", lambda folder: (workloads.subagents(folder / "orchard", count),))


def mixed_folder(size, files):
    """With `claude` and `codex` inside it, as those agents lay them out."""
    return _generated(f"folder-{size}-{files}", lambda folder: workloads.mixed_folder(folder, size, files))


def spans(count):
    """The generator does not count runs, so the browser is held to what the terminal reads."""

    def write(folder):
        path = otlp.generate(folder / "spans.jsonl", count)
        return (len(aside(lambda: Library(path).runs())),)

    return _generated(f"otlp-{count}", write)


def of_runs(name, make):
    def write(folder):
        runs = list(make())
        webbrain.write(folder / "runs.json", runs)
        return (len(runs),)

    return _generated(name, write)


def _generated(name, write):
    def make(entry):
        (entry / "files").mkdir()
        (entry / "facts.json").write_text(json.dumps(write(entry / "files")))

    sources = (__file__, *(each.__file__ for each in (claude_code, codex, otlp, prose, webbrain, workloads)))
    entry = cached(f"bench/{name}-{fingerprint(Path(source).read_bytes() for source in sources)}", make)
    return Data(entry / "files", *json.loads((entry / "facts.json").read_text()))


def _plant_needle(path):
    """In a command's result, since agentsview does not keep what a file's reading returned."""
    with path.open("r+b") as file:
        opening = file.read(MB)
        commands = b"|".join(re.findall(rb'"id":"(\w+)","name":"Bash"', opening))
        result = rb'"tool_use_id":"(?:%s)","type":"tool_result","content":"[^"]*?([A-Za-z ]{%d})'
        file.seek(re.search(result % (commands, len(NEEDLE)), opening).start(1))
        file.write(NEEDLE.encode())
