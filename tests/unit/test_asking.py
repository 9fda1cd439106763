"""`runtree show`, `search` and `stats --by`; and the filters, bounds and tables that all commands share."""

import json
import re
import shlex
import subprocess
import sys
from datetime import datetime

import pytest
from rich.cells import cell_len

from runtree.cli import progress, tree
from runtree.cli.main import main
from tests.generate import refunds, webbrain

DAY = 86_400_000


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failing = [(*refunds.LOOKUP, False)]
    child = refunds.run("child", failing, session="session-r0", parent="r0", started=webbrain.START + 3 * DAY)
    webbrain.write(tmp_path / "runs.json", [*refunds.twelve(), child])


@pytest.fixture
def said(capsys):
    def run(command):
        assert main(shlex.split(command)) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in command else out.splitlines()

    return run


def test_show_has_findings_and_steps(said):
    shown = said("show --json runs.json#r4")
    assert [(each["kind"], each["run"], each["step"]) for each in shown["findings"]] == [("loop", "r4", 1)]
    assert [call["tool"] for step in shown["steps"] for call in step["calls"]] == ["lookup"] * 4 + ["policy", "refund"]
    assert [run["id"] for run in said("show --json runs.json#session-r0")["runs"]] == ["r0", "child"]
    assert said("show runs.json#r4")[:2] == [
        "r4  done  Refund order A1",
        "1 run · 7 steps · 6 tool calls · 770 tokens · $0.070",
    ]
    assert any('"amount": 400' in line for line in said("show runs.json#r8 --step 3"))


def test_search_names_the_run_and_event(said):
    [hit] = said("search --json 'tool:refund 400' runs.json")["hits"]
    assert (hit["run"], hit["session"], hit["step"], "400" in hit["excerpt"]) == ("r8", "session-r8", 3, True)
    found = said("search --json tool:policy --model old --limit 5 runs.json")
    assert ([hit["run"] for hit in found["hits"]], found["more"]) == (["r5", "r4", "r3", "r2", "r0"], False)


@pytest.mark.parametrize("by", ["day", "project", "model", "source", "tool"])
def test_groups_add_up_to_the_total(said, by):
    found = said(f"stats --json --by {by} runs.json")
    for name in ["toolCalls", "failedCalls"] + ["runs", "input", "cost"] * (by != "tool"):
        assert sum(group[name] or 0 for group in found["groups"]) == pytest.approx(found["total"][name])
    assert said(f"stats --by {by} runs.json")[0].startswith(by.capitalize())


def test_a_filter_counts_its_matches_and_makes_no_orphan(said):
    assert [(run["id"], run.get("matches")) for run in said("tree --json --failures runs.json")["runs"]] == [
        ("r0", False),
        ("child", None),
    ]
    day = datetime.fromtimestamp(webbrain.START / 1000 + 3 * DAY / 1000).date()
    assert said(f"stats --json --since {day} --until {day} runs.json")["total"]["runs"] == 1
    assert said("stats --json --source codex runs.json")["total"]["runs"] == 0
    assert len(said("export --to csv -o - --model new runs.json")) == 1 + 6


@pytest.mark.parametrize("flag", ["--source", "--status", "--since"])
def test_a_mistyped_filter_is_an_error(capsys, flag):
    assert main(["tree", flag, "mistyped", "runs.json"]) == 1
    assert "mistyped" in capsys.readouterr().err


def test_output_is_bounded_and_says_how_to_get_more(said, tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "MOST_RUNS", 200)
    webbrain.write(tmp_path / "many.json", [webbrain.run(f"r{at:03}") for at in range(230)])
    assert said("tree many.json")[-2:] == [
        "  r199  done  Task r199",
        "… 30 more runs: add --offset 200 for the next, or --all",
    ]
    assert len(said("tree many.json --offset 200")) == 1 + 30
    assert len(said("tree many.json --all")) == 1 + len(said("tree --json many.json")["runs"]) == 231
    assert said("show --json --limit 2 runs.json#r4")["omitted"] == 5
    assert said("search Task many.json")[-1] == "… more hits: add --offset 50 for the next, or --all"


def test_a_cut_is_told_where_a_filter_cannot_hide_it(capsys):
    for words, is_cut in ((["--limit", "2"], True), ([], False)):
        assert main(["tree", *words, "runs.json"]) == 0
        assert ("--all prints it whole" in capsys.readouterr().err) is is_cut


@pytest.mark.slow
def test_a_comparison_of_long_real_runs_is_printed_whole(said, samples):
    a, b = sorted((samples / "codex").rglob("*.jsonl"), key=lambda path: path.stat().st_size)[-2:]
    assert said(f"compare {b} {a}") == said(f"compare --all {b} {a}")


@pytest.mark.parametrize("width", [40, 80])
def test_a_terminals_table_fits_and_loses_no_figure(said, monkeypatch, width):
    figures = said("stats runs.json")[-1].split()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in {"COLUMNS": str(width), "NO_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    lines = said("stats runs.json")
    assert [cell for line in lines if line.startswith("Total") for cell in line.split()[1:]] == [
        figures[-1],
        *figures[1:-1],
    ]
    assert max(map(len, lines)) <= width and "\x1b" not in "".join(lines)


@pytest.mark.parametrize("width", [30, 60])
def test_a_terminals_lines_fit_and_a_pipes_are_whole(said, tmp_path, monkeypatch, width):
    task = "Refund 注文 " + "and more " * 8 + "now"
    webbrain.write(tmp_path / "long.json", [webbrain.run("a-long-id", parent="gone", userMessage=task)])
    commands = ["tree long.json", "search Refund long.json", "show runs.json#r4"]
    piped = list(map(said, commands))
    assert piped[0][1] == f"  a-long-id  done  {task}  [missing-parent: gone]"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in {"COLUMNS": str(width), "NO_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    tree, search, show = map(said, commands)
    assert max(map(cell_len, [*tree, *search, *show])) <= width
    assert re.search(r"a-long-id done Refund.*… \[missing-parent: gone\]$", " ".join(" ".join(tree).split()))
    assert search[0].startswith("long.json#a-long-id")
    assert " ".join(piped[2][3].split()) in " ".join(" ".join(show).split())  # the finding


def test_long_work_shows_a_bar_only_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    main(["stats", "runs.json"])
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    main(["stats", "runs.json"])
    assert "Reading" in capsys.readouterr().err


def test_help_imports_no_command():
    script = "import sys, runtree.cli.main as m; m._parser(''); print(*(n for n in sys.modules if 'runtree.' in n))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "runtree.cli",
        "runtree.cli.main",
    ]
